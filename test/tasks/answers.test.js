// Which of a classifier's outputs is its answer, and outputs that are no answer at all.
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { test } from 'node:test';
import { prepare, score, verify } from '#dist/index.js';
import { Scoring } from '#dist/tasks/scoring.js';
import { dataError } from '#test/cli.js';
import { echoModel } from '#test/onnx.js';
import { encode } from '#test/protobuf.js';
import { file, folder, newPath } from '#test/scratch.js';
import { output, plain, scored } from '#test/tasks.js';
import { npyBytes } from '#test/tensors.js';

const of = (label) => plain({ kind: 'class', label });
const choice = (value, name = 'label') => output([], [value], { name, kind: 'index' });
const features = (name, length = 64) =>
  output(
    [length],
    Array.from({ length }, (_, i) => Math.sin(i) * 3),
    { name },
  );

test("a classifier's own label wins over scores that say otherwise", async () => {
  const pairs = [0, 1, 2, 3].map((label) => [of(label), [output([6], [0, 0, 0, 0, 0, 9]), choice(label)]]);
  const { metrics } = await scored(pairs, { highestLabel: 3 });
  assert.deepEqual([metrics.top1, metrics.top5], [1, undefined]);
});

test('scores that back the label still give top-5 and AUC', async () => {
  const pairs = [0, 1].map((label) => [of(label), [choice(label), output([2], [1 - label, label])]]);
  assert.deepEqual((await scored(pairs, { highestLabel: 1 })).metrics, { top1: 1, top5: 1, macroF1: 1, auc: 1 });
});

test('two scores that point against the label are turned round for the AUC', async () => {
  const pairs = [0, 1].map((label) => [of(label), [choice(label), output([2], [label, 1 - label])]]);
  const model = { classes: ['0', '1'], answersByName: true };
  assert.equal((await scored(pairs, { highestLabel: 1, model })).metrics.auc, 1);
});

test('an integer that counts something is no label', async () => {
  const { metrics } = await scored([[of(2), [choice(1, 'lengths'), output([3], [0, 0, 9])]]]);
  assert.equal(metrics.top1, 1);
});

for (const [reading, answers] of [
  ['names', [1, -1, 1, -1]],
  ['places', [1, 0, 1, 0]],
]) {
  test(`among classes named -1 and 1, a model that answers with ${reading} is read so`, async () => {
    const pairs = answers.map((answer, i) => [of(1 - (i % 2)), choice(answer)]);
    const { metrics } = await scored(pairs, { classes: ['-1', '1'], classOrigin: 'list', highestLabel: 1 });
    assert.equal(metrics.top1, 1);
  });
}

test('without labels, an embedding has no task and no count of classes', async () => {
  for (const vector of [features('embedding', 10), features('y', 128)]) {
    const scoring = new Scoring();
    await scoring.add(plain(), [vector]);
    const { task, outputs, details } = scoring.finish();
    assert.deepEqual([task, outputs, details], [null, [{ name: vector.name, shape: vector.shape }], {}]);
  }
});

test('without labels, scores beside an embedding are the answer', async () => {
  const { details } = await scored([[plain(), [features('y'), output([3], [0, 9, 0], { name: 'z' })]]]);
  assert.equal(details.classes, 3);
});

test('an embedding that is no better than chance on the labels is refused', async () => {
  const pairs = Array.from({ length: 60 }, (_, i) => [of(i % 3), features('y')]);
  assert.match((await scored(pairs, { highestLabel: 2 })).refusal, /y \[64\] seems to be an embedding/);
});

async function datasetOf(shape, rows, options = {}) {
  const arrays = rows.map((values, i) => [`${i}.npy`, npyBytes('float32', shape, values)]);
  const dataset = newPath();
  await prepare('array', { input: folder(Object.fromEntries(arrays)), output: dataset, ...options });
  return dataset;
}

const cubes = [0, 1].map((first) => Array.from({ length: 16 }, (_, i) => first + i));

test('outputs that no task reads are named, saved and compared', async () => {
  const dataset = await datasetOf([2, 2, 2, 2], cubes);
  const model = echoModel('float32', [1, 2, 2, 2, 2]);
  const saveResults = newPath();
  const { task, outputs } = await verify(dataset, { model, saveResults });
  assert.deepEqual([task, outputs], [null, [{ name: 'y', shape: [2, 2, 2, 2] }]]);
  assert.ok(readdirSync(saveResults).includes('0.npy.npy'));
  assert.equal((await score(saveResults, { against: model })).against.cosine, 1);
});

test('labels for outputs that no task reads are an error, which --labels none avoids', async () => {
  const dataset = await datasetOf([2, 2, 2, 2], cubes, { labels: file('y.txt', '0.npy 0\n1.npy 2\n') });
  const model = echoModel('float32', [1, 2, 2, 2, 2]);
  await assert.rejects(verify(dataset, { model }), dataError(/gives y \[2,2,2,2\].*--labels none/s));
  assert.equal((await verify(dataset, { model, labels: 'none' })).task, null);
});

/** As skl2onnx writes a linear classifier: its label, and a sequence of maps. Field numbers are those of onnx.proto. */
function scikitModel(classes) {
  const isText = typeof classes[0] === 'string';
  const list = (name) => (isText ? { 1: 'classlabels_strings', 9: classes, 20: 8 } : { 1: name, 8: classes, 20: 7 });
  const weights = { 1: 'coefficients', 7: Buffer.from(Float32Array.of(1, 0, 0, 0, 1, 0, 0, 0, 1).buffer), 20: 6 };
  const zeros = { 1: 'intercepts', 7: Buffer.alloc(12), 20: 6 };
  const node = (operator, from, to, attributes) => ({ 1: from, 2: to, 4: operator, 5: attributes, 7: 'ai.onnx.ml' });
  const tensor = (type, lengths) => ({ 1: { 1: type, 2: lengths && { 1: lengths.map((length) => ({ 1: length })) } } });
  const key = isText ? 8 : 7;
  const graph = {
    1: [
      node('LinearClassifier', ['x'], ['label', 'scores'], [list('classlabels_ints'), weights, zeros]),
      node('ZipMap', ['scores'], ['maps'], [list('classlabels_int64s')]),
    ],
    2: 'test',
    11: { 1: 'x', 2: tensor(1, [1, 3]) },
    12: [
      { 1: 'label', 2: tensor(key, [1]) },
      { 1: 'maps', 2: { 4: { 1: { 5: { 1: key, 2: tensor(1) } } } } },
    ],
  };
  return file('model.onnx', encode({ 1: 8, 7: graph, 8: [{ 2: 13 }, { 1: 'ai.onnx.ml', 2: 1 }] }));
}

for (const classes of [
  [0, 1, 2],
  [1, 2, 7],
  ['pear', 'fig', 'lime'],
]) {
  test(`scikit-learn's export with a map among its outputs is scored by its label, of ${classes}`, async () => {
    const labels = file('y.txt', `0.npy ${classes[0]}\n1.npy ${classes[1]}\n`);
    const dataset = await datasetOf(
      [3],
      [
        [9, 0, 0],
        [0, 9, 0],
      ],
      { labels },
    );
    assert.equal((await verify(dataset, { model: scikitModel(classes) })).top1, 1);
  });
}
