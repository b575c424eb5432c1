import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { prepare } from '#dist/index.js';
import { readModel } from '#dist/models/index.js';
import { OnnxEditor } from '#dist/models/onnx/editor.js';
import { demo, needsSharedData, shared, usageError } from '#test/cli.js';
import { exported, recipeOf } from '#test/exports.js';
import { echoModel, onnxFile } from '#test/onnx.js';
import { ask, needsPython } from '#test/oracle.js';
import { newPath } from '#test/scratch.js';

const fitted = { fit: { size: [6, 8], method: 'opencv-linear' } };
const scaled = { normalize: { divisor: 255, mean: [0.1, 0.5, 0.9], std: 0.3, scale: 2 } };
const bgr = { color: { order: 'bgr' } };
const planar = [1, 3, 6, 8];

/** Each model gives back its input, so the proof compares the tensors themselves. */
const cases = [
  ['BGR planes', [fitted, bgr, scaled], 'float32', planar],
  ['colours that are ordered before the resize', [bgr, fitted, scaled], 'float32', [null, 6, 8, 3]],
  ['float16', [fitted, scaled], 'float16', planar],
  ['grey with no channel axis', ['grayscale', fitted, { normalize: { divisor: 255 } }], 'float32', [null, 6, 8]],
  ['a model with no batch axis', [fitted, scaled], 'float32', [3, 6, 8]],
  ['raw pixels', [fitted], 'uint8', planar],
  ['levels that the device dequantises', [fitted, scaled, { quantize: { scale: 0.05 } }], 'float32', planar],
  ...['half-even', 'half-away', 'toward-zero', 'floor', 'truncate-sum'].map((rounding) => [
    `int8, rounded ${rounding}`,
    [fitted, { normalize: { mean: 128 } }, { quantize: { scale: [0.5, 2, 4], zeroPoint: 3, rounding } }],
    'int8',
    planar,
  ]),
];
const exportedCase = (stages, dtype, shape) =>
  exported(recipeOf(...stages), 'onnx', { model: echoModel(dtype, shape), input: demo.input });

for (const [title, ...given] of cases)
  test(`the new operators give the recipe's values: ${title}`, async () => {
    const { proof, output } = await exportedCase(...given);
    assert.deepEqual([proof.samples, proof.largestDifference], [8, 0]);
    assert.ok(proof.largestValue > 0.1);
    const [{ dtype, shape }] = readModel(output).inputs;
    assert.deepEqual([dtype, ...shape.slice(1, 3)], ['uint8', 6, 8]);
  });

test("ONNX's own checker accepts each of them", needsPython('onnx'), async () => {
  const paths = [];
  for (const [, ...given] of cases) paths.push((await exportedCase(...given)).output);
  assert.equal(ask('exported.checked', paths), cases.length);
});

test('the input is cast first, and the resize stays outside', async () => {
  const { output, remaining } = await exportedCase([bgr, fitted, scaled], 'float32', planar);
  const operators = new OnnxEditor(output).nodes.map(({ operator }) => operator);
  assert.deepEqual(operators.slice(0, -1), ['Cast', 'Transpose', 'Split', 'Concat', 'Div', 'Sub', 'Div', 'Mul']);
  assert.deepEqual(
    remaining.stages.map(({ stage }) => stage),
    ['decode-image', 'fit'],
  );
});

test('a dataset of raw pixels for RKNN gives its normalising to a float16 model', async () => {
  const model = echoModel('float16', planar);
  const output = newPath();
  await prepare(recipeOf(fitted, scaled), {
    input: demo.input,
    limit: 1,
    model,
    output,
    target: 'rknn',
    quantize: 'raw',
  });
  const { proof } = await exported(output, 'onnx', { model });
  assert.ok(proof.largestDifference < 0.01 && proof.largestValue < 7, JSON.stringify(proof));
});

const twoInputs = onnxFile({
  inputs: { x: ['float32', planar], pixels: ['float32', [1]] },
  outputs: { y: ['float32', planar] },
  nodes: [['Mul', ['x', 'pixels'], 'y']],
  properties: { 'Image.NominalPixelRange': 'Normalized_0_1', author: 'me' },
});
const withTwoInputs = (options) =>
  exported(recipeOf(fitted, scaled), 'onnx', { model: twoInputs, modelInput: 'x', ...options });

test("the model's other inputs stay, and the proof needs --feed for them", async () => {
  const { output, notProved } = await withTwoInputs();
  assert.deepEqual(
    readModel(output).inputs.map(({ name }) => name),
    ['pixels_2', 'pixels'],
  );
  assert.match(notProved, /also takes pixels/);
  assert.equal((await withTwoInputs({ feed: ['pixels=2'] })).proof.largestDifference, 0);
});

test('metadata that would have an app normalise again is dropped', async () =>
  assert.deepEqual(new OnnxEditor((await withTwoInputs()).output).properties, { author: 'me' }));

test('the model that is read is never replaced', async () => {
  const model = echoModel('float32', planar);
  const before = readFileSync(model);
  await assert.rejects(exported(recipeOf(fitted), 'onnx', { model, output: model }), usageError(/would replace/));
  assert.deepEqual(readFileSync(model), before);
});

test('a model is needed', () => assert.rejects(exported('yolox', 'onnx'), usageError(/needs --model/)));

async function assertSameTop1(pipeline, { model, ...data }) {
  const output = newPath();
  const original = await prepare(pipeline, { ...data, model, output, verify: true });
  const made = await exported(output, 'onnx', { model });
  const stages = made.remaining.stages.map(({ stage, options }) => ({ [stage]: options }));
  const again = await prepare({ stages }, { ...data, model: made.output, output: newPath(), verify: true });
  assert.ok(original.verification.metrics.top1 > 0.5);
  assert.equal(again.verification.metrics.top1, original.verification.metrics.top1);
}

test("the demo's exported model gives the original's top-1 on raw pixels", () => {
  const { pipeline, ...data } = demo;
  return assertSameTop1(pipeline, data);
});

test("the exported SqueezeNet gives the original's top-1", needsSharedData, () =>
  assertSameTop1(undefined, {
    model: shared('models/SqueezeNet_fp16.onnx'),
    input: shared('imagenet/images'),
    labels: shared('imagenet/val_map.txt'),
  }),
);
