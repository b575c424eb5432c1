import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { prepare } from '#dist/index.js';
import { dataError, usageError } from '#test/cli.js';
import { onnxFile } from '#test/onnx.js';
import { file, folder, newPath } from '#test/scratch.js';
import { npyBytes } from '#test/tensors.js';

const COUNT = 96;
const times = (length, valueAt) => Array.from({ length }, (_, i) => valueAt(i));
const classes = times(COUNT, (i) => i % 4);
const labelsOf = (values) => file('y.npy', npyBytes('int32', [COUNT], values));
const run = (options) => prepare({ labels: labelsOf(classes), output: newPath(), verify: true, ...options });

/** Its class is the nearest of four levels of mean red, on a scale from 0 to 1. */
function redModel({ isPlanar = true, properties, weights = [1, 3, 5, 7].map((eighths) => eighths / 8) } = {}) {
  return onnxFile({
    inputs: { x: ['float32', isPlanar ? [1, 3, 8, 8] : [1, 8, 8, 3]] },
    outputs: { y: ['float32', [1, 4]] },
    nodes: [
      ['ReduceMean', ['x'], 'm', { axes: isPlanar ? [2, 3] : [1, 2], keepdims: 0 }],
      ['MatMul', ['m', 'w'], 'p'],
      ['Add', ['p', 'b'], 'y'],
    ],
    weights: {
      w: ['float32', [3, 4], [...weights, ...Array(8).fill(0)]],
      b: ['float32', [4], weights.map((level) => (-level * level) / 2)],
    },
    properties,
  });
}

function stack(dtype, { isPlanar = false, factor = 1, side = 8 } = {}) {
  const isRed = (i) => (isPlanar ? i < side * side : i % 3 === 0);
  const values = classes.flatMap((label) => times(3 * side * side, (i) => factor * (isRed(i) ? 32 + 64 * label : 99)));
  return file('x.npy', npyBytes(dtype, isPlanar ? [COUNT, 3, side, side] : [COUNT, side, side, 3], values));
}

for (const [what, input, model] of [
  ['interleaved bytes for a planar model', stack('uint8'), redModel()],
  ['planar bytes for an interleaved model', stack('uint8', { isPlanar: true }), redModel({ isPlanar: false })],
  ['whole floats', stack('float32'), redModel()],
  ['floats up to 255 with fractions', stack('float32', { factor: 0.999 }), redModel()],
]) {
  test(`the labels show that ${what} are divided by 255`, async () => {
    const { recipe, verification } = await run({ model, input });
    assert.deepEqual([recipe.description, verification.top1], ['RGB, 0 to 1', 1]);
  });
}

test('floats from 0 to 1 stay as they are', async () => {
  const { recipe, verification } = await run({ model: redModel(), input: stack('float32', { factor: 1 / 255 }) });
  assert.deepEqual([recipe.description, verification.top1], ['the values as they are', 1]);
});

test('bytes for a float model are refused without labels', async () => {
  const options = { model: redModel(), input: stack('uint8'), labels: undefined };
  await assert.rejects(run(options), usageError(/Nothing settles the values/));
});

test("a model's own properties, or a config beside it, state the scale of bytes", async () => {
  const properties = { 'Image.BitmapPixelFormat': 'Rgb8', 'Image.NominalPixelRange': 'Normalized_0_1' };
  const config = { image_processor_type: 'ViTImageProcessor', size: 8, do_normalize: false };
  const root = folder({ 'a.onnx': readFileSync(redModel()), 'preprocessor_config.json': JSON.stringify(config) });
  for (const model of [redModel({ properties }), join(root, 'a.onnx')]) {
    const { recipe, warnings } = await run({ model, input: stack('uint8'), labels: undefined });
    assert.deepEqual([recipe.evidence, warnings], ['metadata', []]);
    assert.ok(recipe.set.includes('normalize.divisor=255'));
  }
});

test('pictures of another size are refused as such', async () => {
  const options = { model: redModel(), input: stack('uint8', { side: 10 }) };
  await assert.rejects(run(options), dataError(/pictures of 10 by 10, and .* takes 8 by 8/));
});

test('labels that count from 1 are found although the likeliest recipe is wrong, and nothing is written', async () => {
  const output = newPath();
  const labels = labelsOf(classes.map((label) => label + 1));
  const refusal = dataError(/With the recipe "RGB, 0 to 1".* 100.00% with --label-offset -1.$/);
  await assert.rejects(run({ model: redModel(), input: stack('uint8'), labels, output }), refusal);
  assert.ok(!existsSync(output));
});

test('a broken model is not blamed on the labels', async () => {
  const model = redModel({ weights: [0, 0, 0, 0] });
  const { message } = await run({ model, input: stack('uint8') }).catch((thrown) => thrown);
  assert.match(message, /model may be broken/);
  assert.doesNotMatch(message, /--label-offset|--classes/);
});
