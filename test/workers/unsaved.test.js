// run --verify without --output.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { cpSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { prepare } from '#dist/index.js';
import { bin, demo, fails, usageError, words } from '#test/cli.js';
import { echoModel } from '#test/onnx.js';
import { contents, file, folder, newPath, text } from '#test/scratch.js';

const { model, input, labels } = demo;
const pictures = { model, input, labels, verify: true };

/** Both ways must give the same figures, and the same outputs under the same names. */
async function assertAsWithOutput(pipeline, options) {
  const run = async (output) => {
    const saveResults = newPath();
    const { verification, outputs, failures } = await prepare(pipeline, { ...options, output, saveResults });
    const results = Object.entries(contents(saveResults)).filter(([name]) => name.endsWith('.npy'));
    return { verification, results, failures, counts: outputs.map(({ counts }) => counts) };
  };
  const unsaved = await run(undefined);
  assert.deepEqual(unsaved, await run(newPath()));
  return unsaved;
}

const table = (rows, labelOf) =>
  file('rows.csv', `a,y\n${Array.from({ length: rows }, (_, i) => `${i / 8},${labelOf(i)}\n`).join('')}`);

test('it prints the score, and writes no file', () => {
  const cwd = folder();
  const temporary = folder();
  const env = { ...process.env, TMPDIR: temporary, NODE_DISABLE_COMPILE_CACHE: '1' };
  const { stdout } = spawnSync(process.execPath, [bin, ...words('run', pictures)], { cwd, env, encoding: 'utf8' });
  assert.match(stdout, /No tensor was written[\s\S]*top-1 +\d+/);
  assert.deepEqual([...readdirSync(cwd), ...readdirSync(temporary)], []);
});

test('pictures score as they do from a dataset', () => assertAsWithOutput(undefined, pictures));

test('rows with their labels inside score as they do from a dataset', async () => {
  const options = { model: echoModel('float32', [null, 1]), labels: 'column:y', verify: true, limit: 1100 };
  const { verification } = await assertAsWithOutput('array', { ...options, input: table(1200, (i) => i / 8 + 0.5) });
  assert.deepEqual([verification.samples, verification.metrics.mae], [1100, 0.5]);
});

test("a recording's windows score as they do from a dataset", async () => {
  const set = ['read-signal.sampleRate=100', 'read-signal.columns=a,y', 'detrend.type=mean'];
  const options = { model: echoModel('float32', [1, 2, 50]), input: table(400, (i) => i % 7), set, verify: true };
  assert.equal((await assertAsWithOutput('signal', options)).verification.samples, 8);
});

test('the predictions do not depend on --jobs', async () => {
  const predictions = async (jobs) => {
    const savePredictions = newPath('predictions.csv');
    await prepare(demo.pipeline, { ...pictures, jobs, savePredictions });
    return text(savePredictions);
  };
  assert.equal(await predictions(3), await predictions(1));
});

function withBrokenPicture() {
  const copy = newPath();
  cpSync(input, copy, { recursive: true });
  const name = readdirSync(copy).sort()[3];
  writeFileSync(join(copy, name), 'no picture');
  return { name, options: { ...pictures, input: copy } };
}

test('a broken picture stops it, and is named', async () => {
  const { name, options } = withBrokenPicture();
  await assert.rejects(prepare(demo.pipeline, options), { code: 'ERR_FAILED_SAMPLES', message: new RegExp(name) });
});

test('--max-failed leaves a broken picture out, and the others keep their labels', async () => {
  const { name, options } = withBrokenPicture();
  const { failures } = await assertAsWithOutput(demo.pipeline, { ...options, maxFailed: 1 });
  assert.equal(failures[0].source, name);
});

test('--against takes a second model', async () => {
  const { verification } = await prepare(demo.pipeline, { ...pictures, against: model });
  assert.equal(verification.against.agreement, 1);
});

test('--against takes saved results', async () => {
  const saveResults = newPath();
  await prepare(demo.pipeline, { ...pictures, saveResults });
  const { verification } = await prepare(demo.pipeline, { ...pictures, against: saveResults });
  assert.equal(verification.against.agreement, 1);
});

test('an abort stops it', async () => {
  const stop = new AbortController();
  const onProgress = ({ done }) => done === 2 && stop.abort();
  await assert.rejects(prepare(demo.pipeline, { ...pictures, signal: stop.signal, onProgress }), {
    name: 'AbortError',
  });
});

test('a run needs --output or --verify', () => {
  fails(2, /give --output for the tensors, or --verify/, 'run', { model, input });
});

test('an option about files needs --output', () =>
  assert.rejects(prepare({ ...pictures, target: 'raw' }), usageError(/^--target needs --output/)));
