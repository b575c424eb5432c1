// How the search reads arrays whose files leave their type or order open, and models that take several of them.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { prepare } from '#dist/index.js';
import { dataError, usageError } from '#test/cli.js';
import { idxBytes, zipOf } from '#test/downloads.js';
import { onnxFile } from '#test/onnx.js';
import { seeded } from '#test/random.js';
import { file, folder, newPath } from '#test/scratch.js';
import { npyBytes } from '#test/tensors.js';

const CLASSES = 4;
const classes = Array.from({ length: 80 }, (_, i) => i % CLASSES);
const labels = file('labels.npy', npyBytes('int64', [classes.length], classes));
const verified = (options) => prepare({ output: newPath(), verify: true, jobs: 1, ...options });

/** A class's score is the value at its place in the flat sample. */
function pickingModel(shape, places, dtype = 'float32') {
  const count = shape.reduce((a, b) => a * b);
  const weights = Array.from({ length: count * CLASSES }, (_, i) =>
    Number(places[i % CLASSES] === Math.floor(i / CLASSES)),
  );
  return onnxFile({
    inputs: { x: [dtype, [1, ...shape]] },
    outputs: { y: ['float32', [1, CLASSES]] },
    nodes: [
      ['Cast', ['x'], 'f', { to: 1 }],
      ['Flatten', ['f'], 'flat'],
      ['MatMul', ['flat', 'w'], 'y'],
    ],
    weights: { w: ['float32', [count, CLASSES], weights] },
  });
}

/** Each row is noise, with a high value at its class's place. */
function rowsOf(count, places, { high = 9, low = () => seededNoise.next() } = {}) {
  return classes.map((label) => Array.from({ length: count }, (_, i) => (i === places[label] ? high : low())));
}
const seededNoise = seeded(3);
const stackOf = (rows) => file('x.npy', npyBytes('float32', [rows.length, rows[0].length], rows.flat()));

test('the labels show that flat rows hold their channels last, where the model takes them first', async () => {
  const { verification, decisions } = await verified({
    model: pickingModel([2, 5], [1, 2, 3, 4]),
    input: stackOf(rowsOf(10, [2, 4, 6, 8])),
    labels,
  });
  assert.equal(verification.metrics.top1, 1);
  assert.ok(decisions.some(({ choice, evidence }) => choice === 'rows read as 5x2' && evidence === 'shown'));
});

test('without labels, flat rows that fit in two orders are refused', async () => {
  const options = { model: pickingModel([2, 5], [1, 2, 3, 4]), input: stackOf(rowsOf(10, [2, 4, 6, 8])) };
  await assert.rejects(verified(options), usageError(/sampleShape=2,5.*sampleShape=5,2/s));
});

test('a square is read row by row, unless the labels show that it is stored by columns', async () => {
  const model = pickingModel([1, 5, 5], [1, 2, 3, 4]);
  for (const places of [
    [1, 2, 3, 4],
    [5, 10, 15, 20],
  ]) {
    const { verification } = await verified({ model, input: stackOf(rowsOf(25, places)), labels });
    assert.equal(verification.metrics.top1, 1);
  }
});

test('pictures are laid flat for a model that takes one row', async () => {
  const pixels = rowsOf(64, [1, 2, 3, 4], { high: 255, low: () => 0 }).flat();
  const input = file('a.idx', idxBytes([classes.length, 8, 8], pixels));
  const { verification } = await verified({ model: pickingModel([64], [1, 2, 3, 4]), input, labels });
  assert.equal(verification.metrics.top1, 1);
});

test('colour pictures are laid flat in the order that the labels show, and not without labels', async () => {
  const pixels = rowsOf(192, [3, 6, 9, 12], { high: 255, low: () => 0 }).flat();
  const options = {
    model: pickingModel([192], [1, 2, 3, 4]),
    input: file('a.idx', idxBytes([classes.length, 8, 8, 3], pixels)),
  };
  assert.equal((await verified({ ...options, labels })).verification.metrics.top1, 1);
  await assert.rejects(verified(options), usageError(/order of values/));
});

for (const [stored, high, low] of [
  ['int8', 100, -100],
  ['uint8', 200, 50],
]) {
  test(`the labels show that headerless bytes for an int8 model are ${stored}`, async () => {
    const rows = rowsOf(6, [0, 1, 2, 3], { high, low: () => low });
    const input = folder(Object.fromEntries(rows.map((row, i) => [`${100 + i}.bin`, Buffer.from(row)])));
    const { verification, recipe } = await verified({ model: pickingModel([6], [0, 1, 2, 3], 'int8'), input, labels });
    assert.equal(verification.metrics.top1, 1);
    assert.ok(recipe.set.includes(`read-array.stored=${stored}`));
  });
}

test('int8 values for a float model are refused until their scale is stated', async () => {
  const rows = rowsOf(6, [0, 1, 2, 3], { high: 100, low: () => -100 });
  const input = folder(Object.fromEntries(rows.map((row, i) => [`${100 + i}.bin`, Buffer.from(row)])));
  const options = { model: pickingModel([6], [0, 1, 2, 3]), input, labels };
  await assert.rejects(verified(options), dataError(/nothing states the scale between them/));
  const { verification } = await verified({ ...options, set: ['normalize.mean=3', 'normalize.scale=0.5'] });
  assert.equal(verification.metrics.top1, 1);
});

test('the labels show the order of sensors whose channels have a file each', async () => {
  const rows = rowsOf(5, [0, 1, 2, 3]);
  const table = (of) => of.map((row) => row.map((value) => value.toFixed(3)).join(' ')).join('\n');
  const noise = table(rowsOf(5, []));
  const files = { 'a_x.txt': noise, 'a_y.txt': noise, 'b_x.txt': table(rows), 'b_y.txt': noise };
  const { verification } = await verified({ model: pickingModel([4, 5], [0, 1, 2, 3]), input: folder(files), labels });
  assert.equal(verification.metrics.top1, 1);
});

/** Its output is a - b, so that the inputs cannot be swapped unnoticed. */
const difference = (width, [a, b] = ['a', 'b']) =>
  onnxFile({
    inputs: { [a]: ['float32', [null, width]], [b]: ['float32', [null, width]] },
    outputs: { y: ['float32', [null, width]] },
    nodes: [['Sub', [a, b], 'y']],
  });
const matrix = (...values) => npyBytes('float32', [values.length / 2, 2], values);
const npz = (arrays) => file('x.npz', zipOf(Object.entries(arrays).map(([key, bytes]) => [`${key}.npy`, bytes])));
const arrays = { a: matrix(5, 6, 7, 9, 3, 3), b: matrix(1, 1, 2, 2, 0, 1), y: matrix(4, 5, 5, 7, 3, 2) };
const errorOf = async (options) => (await verified({ task: 'regression', ...options })).verification.metrics.mae;

test("arrays that are named as the model's inputs feed them", async () => {
  assert.equal(await errorOf({ model: difference(2), input: npz(arrays), labels: 'key:y' }), 0);
});

test("a table's columns feed the inputs of their names, as skl2onnx spells them", async () => {
  const input = file('x.csv', 'b,y,mean a\n1.5,3.5,5\n2,-1,1\n0,4.5,4.5\n');
  assert.equal(await errorOf({ model: difference(1, ['mean_a', 'b']), input, labels: 'column:y' }), 0);
});

test('--feed names the key of an input, and --key that of the one that is left', async () => {
  const input = npz({ first: arrays.a, second: arrays.b, y: arrays.y });
  assert.equal(
    await errorOf({ model: difference(2), input, labels: 'key:y', key: 'first', feed: ['b=key:second'] }),
    0,
  );
});

test('arrays of other names are not given to the inputs by their order', async () => {
  const options = { model: difference(2), input: npz({ first: arrays.a, second: arrays.b }) };
  await assert.rejects(verified(options), usageError(/has no key "a".*--feed <input>=key:<name>/s));
});

test('arrays with different numbers of samples are refused', async () => {
  const options = { model: difference(2), input: npz({ a: arrays.a, b: matrix(1, 1, 2, 2) }) };
  await assert.rejects(prepare('array', { ...options, output: newPath() }), dataError(/not as many samples/));
});
