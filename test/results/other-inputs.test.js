// A model's further inputs: a state that is carried, and a stack with a row for each sample.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { prepare } from '#dist/index.js';
import { evidentState } from '#dist/models/state.js';
import { dataError, usageError } from '#test/cli.js';
import { onnxFile } from '#test/onnx.js';
import { file, folder, newPath, text } from '#test/scratch.js';
import { npyBytes } from '#test/tensors.js';

const vector = (...values) => npyBytes('float32', [values.length], values);
const row = ['float32', [1, 1]];

/** Its answer is the sum of all that it has been given. */
const summing = onnxFile({
  inputs: { x: row, state: row },
  outputs: { y: row, stateN: row },
  nodes: [
    ['Add', ['x', 'state'], 'stateN'],
    ['Identity', ['stateN'], 'y'],
  ],
});
const stream = { model: summing, input: folder({ 'a.npy': vector(1, 2, 3), 'b.npy': vector(10, 20) }) };
const oneByOne = ['window.length=1'];

async function predictions(pipeline, options) {
  const savePredictions = newPath('predictions.csv');
  const result = await prepare(pipeline, { verify: true, task: 'regression', savePredictions, ...options });
  const lines = text(savePredictions).trim().split('\n').slice(1);
  return { values: lines.map((line) => Number(line.split(',')[1])), warnings: result.verification.warnings };
}

for (const keeps of [true, false]) {
  test(`--carry runs the state through a source and restarts with the next, ${keeps ? 'with' : 'without'} --output`, async () => {
    const output = keeps ? newPath() : undefined;
    const { values } = await predictions('signal', { ...stream, set: oneByOne, carry: ['stateN=state'], output });
    assert.deepEqual(values, [1, 3, 6, 10, 30]);
  });
}

test('a model with a state that is not given is refused, with the --carry that it needs', async () => {
  for (const modelInput of [undefined, 'x'])
    await assert.rejects(
      predictions('signal', { ...stream, set: oneByOne, modelInput }),
      usageError(/--carry stateN=state/),
    );
});

test('a state that --feed holds constant gets a warning', async () => {
  const { values, warnings } = await predictions('signal', { ...stream, set: oneByOne, feed: ['state=0'] });
  assert.deepEqual(values, [1, 2, 3, 10, 20]);
  assert.match(warnings.join(), /starts afresh.*--carry stateN=state/);
});

test('--carry refuses a name that the model lacks', async () => {
  await assert.rejects(
    predictions('signal', { ...stream, carry: ['stateM=state'] }),
    usageError(/Did you mean "stateN"/),
  );
});

test("a state is known by its names, and a denoiser's signal is none", () => {
  const ports = (...names) => names.map((name) => ({ name, dtype: 'float32', shape: [1, 8] }));
  const pairsOf = (inputs, outputs) =>
    evidentState({ inputs: ports(...inputs), outputs: ports(...outputs) }).map(
      ({ output, input }) => `${output}=${input}`,
    );
  assert.deepEqual(pairsOf(['x', 'h0', 'c0'], ['y', 'cn', 'hn']), ['hn=h0', 'cn=c0']);
  assert.deepEqual(pairsOf(['audio', 'cache_in'], ['audio_out', 'cache_out']), ['cache_out=cache_in']);
  assert.deepEqual(pairsOf(['left', 'right'], ['depth', 'confidence']), []);
});

const adding = onnxFile({ inputs: { x: row, more: row }, outputs: { y: row }, nodes: [['Add', ['x', 'more'], 'y']] });
const column = (...values) => file('x.npy', npyBytes('float32', [values.length, 1], values));
const withStack = (...values) => ({ model: adding, feed: [`more=${column(...values)}`] });

test('--feed gives each sample of a stack its row of another, also where only some are taken', async () => {
  const options = { ...withStack(10, 20, 30), input: column(1, 2, 3) };
  assert.deepEqual((await predictions('array', options)).values, [11, 22, 33]);
  const { values } = await predictions('array', { ...options, sample: 2, seed: 4, output: newPath() });
  assert.ok(values.length === 2 && values.every((value) => value % 11 === 0));
});

test('--feed gives each file its row of a stack, in the order of their names', async () => {
  const input = folder({ 'b.npy': vector(2), 'a.npy': vector(1) });
  assert.deepEqual((await predictions('array', { ...withStack(10, 20), input })).values, [11, 22]);
});

test('a stack for --feed with another number of rows is refused', async () => {
  const options = { ...withStack(10, 20, 30), input: column(1, 2) };
  await assert.rejects(predictions('array', options), dataError(/3 rows.*2 samples/));
});
