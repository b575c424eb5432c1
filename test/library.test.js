import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { calibrate, chooseRecipe, FailedSamplesError, openDataset, prepare, score, verify } from '#dist/index.js';
import { demo } from '#test/cli.js';
import { arrays } from '#test/datasets.js';
import { contents, folder, newPath } from '#test/scratch.js';

const { input, labels, model } = demo;
const few = { input, labels, model, limit: 4 };

for (const target of ['npy', 'stacked', 'raw']) {
  test(`openDataset gives the names, values and labels of a dataset for the target ${target}`, async () => {
    const output = newPath();
    await prepare('array', { input: arrays({ 'cat/a': 1, 'dog/b': 2 }), labels: 'folders', output, target });
    const samples = [];
    for await (const { name, tensor, label } of await openDataset(output))
      samples.push({ name, label, values: [...tensor.data] });
    assert.deepEqual(samples, [
      { name: 'cat/a.npy', label: 0, values: [1, 1, 1, 1] },
      { name: 'dog/b.npy', label: 1, values: [2, 2, 2, 2] },
    ]);
  });
}

test('objects give the same bytes as the strings of the command line and a named pipeline', async () => {
  const strings = {
    output: newPath(),
    set: ['fit.mode=stretch', 'normalize.mean=0.1,0.2,0.3'],
    quantize: 'scale=0.01,zero-point=3',
  };
  await prepare('image', { ...few, ...strings });
  const output = newPath();
  const stages = [
    { 'decode-image': { like: 'pillow', upright: true } },
    { fit: { size: 48, method: 'pillow-bilinear' } },
    { normalize: { divisor: 255 } },
    { layout: { axes: 'chw' } },
  ];
  const set = { fit: { mode: 'stretch' }, normalize: { mean: [0.1, 0.2, 0.3] } };
  await prepare({ stages }, { ...few, output, set, quantize: { scale: 0.01, zeroPoint: 3 } });
  assert.deepEqual(contents(join(output, 'tensors')), contents(join(strings.output, 'tensors')));
});

test('a goal can be an object', async () => {
  const { verification } = await prepare('image', { ...few, output: newPath(), verify: true, min: { top1: 1.5 } });
  assert.match(verification.problems[0], /top1 is .*at least 1.5/);
});

test('one callback follows the search, the conversion and the verification', async () => {
  const phases = new Set();
  await prepare({ ...few, output: newPath(), verify: true, onProgress: ({ phase }) => phases.add(phase) });
  assert.deepEqual([...phases], ['search', 'convert', 'verify']);
});

test('every long call stops when its signal is aborted', async () => {
  const output = newPath();
  const saveResults = newPath();
  await prepare('image', { ...few, output, verify: true, saveResults });
  for (const call of [
    (options) => chooseRecipe({ ...few, ...options }),
    (options) => verify(output, { model, ...options }),
    (options) => score(saveResults, options),
    (options) => calibrate('image', { ...few, ...options }),
  ]) {
    const controller = new AbortController();
    await assert.rejects(call({ signal: controller.signal, onProgress: () => controller.abort() }), {
      name: 'AbortError',
    });
  }
});

test('errors have a code', async () => {
  await assert.rejects(prepare('absent', { input, output: newPath() }), { code: 'ERR_USAGE' });
  await assert.rejects(prepare('image', { input: folder({}), output: newPath() }), { code: 'ERR_DATA' });
  await assert.rejects(chooseRecipe({ input, model }), { code: 'ERR_UNSETTLED_RECIPE' });
});

test('the error for failed sources lists them', async () => {
  const error = await prepare('image', { input: folder({ 'a.jpg': 'no picture' }), output: newPath() }).catch(
    (each) => each,
  );
  assert.ok(error instanceof FailedSamplesError);
  assert.equal(error.code, 'ERR_FAILED_SAMPLES');
  assert.equal(error.converted.failures[0].source, 'a.jpg');
});
