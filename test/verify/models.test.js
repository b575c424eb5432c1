// Several models in one table, and the goals that compare them.
import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { test } from 'node:test';
import { intervalByParts, lossBetween } from '#dist/evaluate/loss.js';
import { prepare, score, verify } from '#dist/index.js';
import { OnnxEditor, onnxNode } from '#dist/models/onnx/editor.js';
import { demo, fails, usageError } from '#test/cli.js';
import { onnxFile } from '#test/onnx.js';
import { datasetOf, floatModel, quantizedModel, rows, weights } from '#test/quantized.js';
import { file, newPath } from '#test/scratch.js';
import { assertClose } from '#test/tasks.js';
import { npyBytes, pipelineFile } from '#test/tensors.js';

const dataset = await datasetOf();
const float = floatModel();
const sound = quantizedModel();
/** It always answers class 0, and so has 6 of the 24 right. */
const broken = quantizedModel({ scales: { r: 4 } });
const compare = (model, against, more) => verify(dataset, { model, against, jobs: 1, ...more });

test('each model has its metric, and its loss and agreement beside the float one, wherever that is named', async () => {
  const { models, against } = await compare(sound, [broken, float]);
  assert.deepEqual(
    models.map(({ model, isReference, metrics, loss, agreement }) => [
      model,
      isReference,
      metrics.top1,
      loss,
      agreement,
    ]),
    [
      [sound, false, 1, 0, 1],
      [broken, false, 0.25, 0.75, 0.25],
      [float, true, 1, 0, 1],
    ],
  );
  assert.equal(against, undefined);
});

test('a model has a size and a time, and saved results have neither', async () => {
  const saveResults = newPath();
  await verify(dataset, { model: sound, saveResults });
  const [saved, run] = (await score(saveResults, { against: float })).models;
  assert.deepEqual([saved.bytes, saved.milliseconds, run.bytes], [undefined, undefined, statSync(float).size]);
  assert.ok(run.milliseconds > 0);
});

test('one --against also keeps its own key', async () => {
  const { agreement, metrics } = (await compare(broken, float)).against;
  assert.deepEqual([agreement, metrics.top1], [0.25, 1]);
});

test("a classifier's interval counts the samples that only one model has right", async () => {
  // 18 and 0 of 24, with one more each way: 18/26 give or take 1.96 * sqrt((20/26 - (18/26)^2) / 26).
  assertClose((await compare(broken, float)).models[0].lossInterval, [0.4853, 0.8993], 1e-4);
});

test("another metric's interval is Student's, over the parts that have a score", () => {
  assertClose(intervalByParts(3, [1, 2, 3, 4, 5, undefined]), [1.037, 4.963], 1e-3);
  assert.equal(intervalByParts(3, [1, 2, 3, 4]), undefined);
});

test('where lower is better, a larger error is a loss', () => {
  assert.equal(lossBetween({ mae: 1 }, { mae: 3 }, { headline: 'mae', better: 'lower' }), 2);
});

test('a metric that is no share of samples gets its interval from parts of the dataset', async () => {
  const output = newPath();
  const labels = file('y.npy', npyBytes('float32', [120, 4], Array(5).fill(rows).flat(2)));
  await prepare('array', { input: labels, inputAxes: ['sample', 'time'], labels, task: 'regression', output, jobs: 1 });
  const [{ loss, lossInterval }] = (await verify(output, { model: broken, against: float })).models;
  assert.ok(0 < lossInterval[0] && lossInterval[0] < loss && loss < lossInterval[1], `${loss} in ${lossInterval}`);
});

test('of two float models the better is the reference, in either order', async () => {
  const worse = floatModel({ w2: weights.w2.map((value, i) => (i % 4 === 0 ? value : value - 100)) });
  for (const [model, against] of [
    [worse, float],
    [float, worse],
  ]) {
    const { loss, lossInterval } = (await compare(model, against)).models.find((row) => row.model === worse);
    assert.equal(loss, 0.75);
    assertClose(lossInterval, [0.4853, 0.8993], 1e-4);
  }
});

test('a model at chance is blamed, and not the recipe or the labels', async () => {
  assert.deepEqual((await compare(broken, float)).warnings, [
    `${broken} is no better than chance. ${float} has top-1 100.00% on the same samples, so the labels are not at fault.`,
  ]);
});

test('a constant output is not put down to the input, where the float model works on that', async () => {
  assert.deepEqual((await compare(broken, float)).problems, [
    "the model's output is constant: the same for every sample.",
  ]);
  assert.match((await compare(broken, [])).problems.join(), /The input may saturate it/);
});

test('a missed goal names the model', async () => {
  const { problems } = await compare(float, [sound, broken], { min: { agreement: 0.9 }, max: ['loss=1%'] });
  assert.deepEqual(problems, [
    `${broken}: agreement is 0.25; --min asks for at least 0.9.`,
    `${broken}: loss is 0.75; --max asks for at most 0.01.`,
  ]);
});

test('--against repeats on the command line, and a loss fails the call', () => {
  const { stdout } = fails(1, /loss is 0.75/, 'verify', dataset, {
    model: float,
    against: [broken, sound],
    max: 'loss=0',
  });
  assert.match(stdout, /top-1 +points lost +95% interval +agreement +cosine +size +ms per sample/);
  assert.match(stdout, /25.00% +75.00 +48.53 to 89.93 +25.00%/);
});

test("a goal for a metric holds only for --model's", async () => {
  assert.deepEqual((await compare(float, broken, { min: { top1: 0.9 } })).problems, []);
});

test('agreement needs no labels, and loss does', async () => {
  const unlabelled = await datasetOf(rows, null);
  const options = { model: broken, against: float, jobs: 1 };
  assert.match(
    (await verify(unlabelled, { ...options, min: { agreement: 0.9 } })).problems.join(),
    /agreement is 0.25/,
  );
  await assert.rejects(verify(unlabelled, { ...options, max: { loss: 0 } }), usageError(/needs labels/));
});

test('a goal that compares needs something to compare with', async () => {
  await assert.rejects(compare(float, [], { max: { loss: 0 } }), usageError(/Give the other with --against/));
});

test('a missed goal says whether the float or the quantised output missed it', async () => {
  const pipeline = pipelineFile(['read-array'], {
    outputs: { real: [{ cast: { dtype: 'float32' } }], coarse: [{ quantize: { dtype: 'int8', scale: 4 } }] },
  });
  const output = newPath();
  const input = file('x.npy', npyBytes('float32', [4, 4], rows.slice(0, 4).flat()));
  await prepare(pipeline, {
    input,
    inputAxes: ['sample', 'time'],
    labels: file('y.npy', npyBytes('int64', [4], [0, 1, 2, 3])),
    output,
    jobs: 1,
  });
  const { problems } = await verify(output, { model: float, min: { top1: 0.9 }, max: { loss: 0.1 } });
  assert.deepEqual(problems, [
    'the output "coarse": top1 is 0.25; --min asks for at least 0.9.',
    'the output "coarse": loss is 0.75; --max asks for at most 0.1.',
  ]);
});

/** A YOLOv8 head with two classes and 84 candidates, of which the first is an object. */
function detector(scoreScale) {
  const columns = [30, 30, 20, 20, 0.9, 0.01].flatMap((value, row) =>
    Array.from({ length: 84 }, (_, i) => (i === 0 || row < 4 ? value : 0.01)),
  );
  const rounding = [
    ['QuantizeLinear', ['head', 'scale'], 'levels'],
    ['DequantizeLinear', ['levels', 'scale'], 'y'],
  ];
  return onnxFile({
    inputs: { x: ['float32', [1, 3, 64, 64]] },
    outputs: { y: ['float32', [1, 6, 84]] },
    nodes: scoreScale ? rounding : [['Identity', ['head'], 'y']],
    weights: { head: ['float32', [1, 6, 84], columns], scale: ['float32', [], [scoreScale ?? 1]] },
    properties: { task: 'detect', names: "{0: 'a', 1: 'b'}" },
  });
}

test("a detector's dead scores show in their own cosine, which the boxes hide in the whole", async () => {
  const options = { input: demo.input, limit: 2, labels: 'none', verify: true, jobs: 1 };
  const { verification } = await prepare({ ...options, model: detector(2), against: detector(), assume: true });
  const { cosine, cosines } = verification.against;
  assert.ok(cosine > 0.9999, String(cosine));
  assert.deepEqual(cosines, { boxes: 1, scores: 0 });
});

test('run chooses the recipe on the float model, where the quantised one could show nothing', async () => {
  const editor = new OnnxEditor(demo.model);
  const last = editor.nodes.at(-1);
  const scale = editor.addWeight('scale', 'float32', [], [1e4]);
  editor.nodes.push(
    onnxNode('QuantizeLinear', ['exact', scale], ['levels']),
    onnxNode('DequantizeLinear', ['levels', scale], last.outputs),
  );
  last.outputs = ['exact'];
  const options = { input: demo.input, labels: demo.labels, verify: true, jobs: 1 };
  const { verification } = await prepare({ ...options, model: file('dead.onnx', editor.bytes()), against: demo.model });
  assert.ok(verification.models[1].metrics.top1 > 0.95);
  assert.equal(verification.atChance, true);
});

test("without labels, the quantised model's scale still tells the range that the float one leaves open", async () => {
  const ports = { inputs: { x: ['float32', [1, 3, 8, 8]] }, outputs: { y: ['float32', [1, 3, 8, 8]] } };
  const against = onnxFile({ ...ports, nodes: [['Identity', ['x'], 'y']] });
  const nodes = [
    ['QuantizeLinear', ['x', 'scale', 'zero'], 'levels'],
    ['DequantizeLinear', ['levels', 'scale', 'zero'], 'y'],
  ];
  const model = onnxFile({ ...ports, nodes, weights: { scale: ['float32', [], [1]], zero: ['int8', [], [-128]] } });
  const options = { input: demo.input, labels: 'none', limit: 2, verify: true, assume: true, jobs: 1 };
  assert.match((await prepare({ ...options, model, against })).recipe.description, /0 to 255/);
});
