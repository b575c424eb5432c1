import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { valueStages } from '#dist/diagnose/identify/values.js';
import { diff, identify, prepare } from '#dist/index.js';
import { resizeMethods } from '#dist/kernels/resample.js';
import { demo, needsSharedData, shared, slow, succeeds, tensorprep } from '#test/cli.js';
import { onnxFile } from '#test/onnx.js';
import { ask, needsPython } from '#test/oracle.js';
import { seeded } from '#test/random.js';
import { contents, file, folder, newPath } from '#test/scratch.js';
import { decode, noise, pipelineFile } from '#test/tensors.js';

const select = file('list.txt', ['circle_1', 'ring_2', 'star_3', 'cross_4', 'square_5', 'stripe_6'].join('\n'));

async function reproduced(options, tensor, tolerance) {
  const [savePipeline, output] = [newPath('found.yaml'), newPath()];
  const { match } = await identify({ ...options, tensor, savePipeline });
  assert.match(match, /exact|close/);
  await prepare(savePipeline, { ...options, output });
  const { maxDifference, pairs, causes } = await diff(output, tensor);
  assert.ok(
    pairs > 1 && maxDifference <= tolerance && causes.every(({ kind }) => kind === 'rounding'),
    `off by ${maxDifference}`,
  );
}

const recipes = {
  'a crop, BGR and means of its own': [
    { resize: { shortSide: 58, method: 'pillow-bicubic' } },
    { 'center-crop': { size: 50 } },
    { color: { order: 'bgr' } },
    { normalize: { mean: [101.5, 99, 120.25], std: 57.1 } },
  ],
  'a stretch that is not square, truncated to int8': [
    { resize: { size: [40, 64], method: 'opencv-area' } },
    { normalize: { mean: 120.3 } },
    { quantize: { scale: 0.9, rounding: 'toward-zero' } },
    { layout: { axes: 'chw' } },
  ],
  "torchvision's resize of tensors": [
    { resize: { shortSide: 46, method: 'torch-bilinear' } },
    { 'center-crop': { size: 40, rounding: 'half-even' } },
    { normalize: { divisor: 255 } },
  ],
  'a crop before the resize': [
    { 'center-crop': { square: 0.875 } },
    { resize: { size: 40, method: 'pillow-bicubic' } },
    { normalize: { divisor: 255 } },
  ],
  "TensorFlow's central crop, resized in float": [
    { 'center-crop': { fraction: 0.8 } },
    { normalize: { divisor: 255, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225] } },
    { interpolate: { size: [36, 44] } },
  ],
  'a grey letterbox in float16': [
    'grayscale',
    { fit: { size: 48, mode: 'letterbox', method: 'opencv-linear', fill: 114 } },
    { normalize: { divisor: 255 } },
    { cast: { dtype: 'float16' } },
  ],
};

for (const [index, [name, stages]] of Object.entries(recipes).entries()) {
  test(`the recipe is recovered exactly from ${name}`, index > 0 ? slow : {}, async () => {
    const [options, output] = [{ input: demo.input, select }, newPath()];
    await prepare(pipelineFile([decode(), ...stages]), { ...options, output });
    await reproduced(options, output, 0);
  });
}

test("torchvision's normalisation is reported by its usual constants", () => {
  const usual = { divisor: 255, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225] };
  const levels = [...Array(256).keys()];
  const { fround } = Math;
  const tables = usual.mean.map((mean, i) => ({
    levels,
    values: levels.map((level) => fround(fround(fround(level / 255) - fround(mean)) / fround(usual.std[i]))),
  }));
  assert.deepEqual(valueStages(tables, 'float32')[0], { normalize: { ...usual, precision: 'float32' } });
});

test('files without a header are understood, and tensors of other pictures give no recipe', slow, async () => {
  const [output, savePipeline] = [newPath(), newPath('found.yaml')];
  await prepare('caffe-imagenet', { input: demo.input, select, output, target: 'raw', shape: [1, 3, 56, 56] });
  const tensor = folder(contents(join(output, 'tensors')));
  assert.match(
    succeeds('identify', { input: demo.input, tensor, savePipeline }).stdout,
    /Exact match on 6 pairs.*shortSide=64.*mean=\[103.94,116.78,123.68\].*"chw"/s,
  );
  const { status, stdout } = tensorprep('identify', {
    input: file('star_3.jpg', await noise(90, 70).jpeg().toBuffer()),
    tensor,
  });
  assert.deepEqual([status, /No recipe was found/.test(stdout)], [1, true]);
});

const withoutTorch = resizeMethods.filter((method) => !method.startsWith('torch'));

function randomRecipe(random) {
  const three = (value) => [value(), value(), value()];
  const between = (low, high) => Number((low + random.next() * (high - low)).toPrecision(random.integer(3, 5)));
  const side = random.integer(64, 224);
  const crop = random.next() < 0.7 ? [side, side] : [side, random.integer(64, 224)];
  const larger = Math.max(...crop) + random.integer(0, 60);
  const values = random.pick([
    {},
    { mean: three(() => between(90, 130)) },
    { divisor: 255, mean: three(() => between(0.3, 0.6)), std: three(() => between(0.2, 0.3)) },
    { divisor: 127.5, mean: 1 },
  ]);
  const quantised = {
    dtype: random.pick(['int8', 'uint8']),
    scale: between(0.7, 1.5) / (values.divisor ? (values.std ? 60 : 128) : 1),
    rounding: random.pick(['rint', 'trunc']),
    zeroPoint: random.integer(0, 120),
  };
  return {
    ...{
      crop,
      method: random.pick(withoutTorch),
      like: random.pick(['opencv', 'pillow']),
      precision: random.pick(['float32', 'float64']),
    },
    ...random.pick([
      { shortSide: larger },
      { shortSide: larger },
      { size: crop },
      { size: [larger, larger] },
      { size: [larger + 9, larger] },
    ]),
    ...{ halfEven: random.next() < 0.5, bgr: random.next() < 0.5, chw: random.next() < 0.5, ...values },
    ...random.pick([{ dtype: 'float32' }, { dtype: 'float32' }, { dtype: 'float16' }, quantised, quantised]),
  };
}

test('random recipes of an independent Python script are recovered from ten real pictures', {
  skip: needsSharedData.skip || needsPython('cv2', 'PIL').skip,
}, async (context) => {
  const images = shared('imagenet/images');
  for (let seed = 1; seed <= Number(process.env.RECIPES ?? 4); seed++) {
    const random = seeded(seed);
    const recipe = randomRecipe(random);
    const input = readdirSync(images)
      .slice(random.integer(0, 190))
      .slice(0, 10)
      .map((name) => join(images, name));
    await context.test(JSON.stringify(recipe), () => {
      const tensor = folder();
      ask('pictures.write_by_recipe', input, recipe, tensor);
      return reproduced({ input }, tensor, recipe.dtype === 'float32' ? 1e-5 : 0);
    });
  }
});

test('for a model, the recipe that it needs wins, clear losers are dropped, and a tie is called one', async () => {
  const random = seeded(3);
  const colours = Array.from({ length: 60 }, () => [random.integer(0, 255), 128, 0]);
  const pictures = await Promise.all(
    colours.map(async ([r, g, b], i) => [
      `${Number(r > 124)}/${i}.png`,
      await noise(8, 8).linear([0, 0, 0], [r, g, b]).png().toBuffer(),
    ]),
  );
  // Class 1 wins where the last channel is above 0: that is, red, with its mean removed.
  const model = onnxFile({
    inputs: { x: ['float32', [1, 3, 8, 8]] },
    outputs: { y: ['float32', [1, 2]] },
    nodes: [
      ['ReduceMean', ['x'], 'm', { axes: [2, 3], keepdims: 0 }],
      ['MatMul', ['m', 'w'], 'y'],
    ],
    weights: { w: ['float32', [3, 2], [0, 0, 0, 0, 0, 1]] },
  });
  const { stdout } = succeeds('identify', { input: folder(Object.fromEntries(pictures)), labels: 'folders', model });
  assert.match(stdout, /by top-1:\n +100.0% +BGR, 0 to 255 with the means removed/);
  assert.match(stdout, /RGB, 0 to 1 +-\d+ to -\d+ points from the first +dropped after/);
  assert.match(stdout, /too small to tell the first apart from: BGR, torchvision/);
});

test('SqueezeNet is found to want BGR with the means removed', needsSharedData, async () => {
  const { values, stages } = await identify({
    input: shared('imagenet/images'),
    labels: shared('imagenet/val_map.txt'),
    model: shared('models/SqueezeNet_fp16.onnx'),
    sample: 48,
  });
  assert.equal(values[0].recipe, 'BGR, 0 to 255 with the means removed');
  assert.deepEqual(stages.find(({ stage }) => stage === 'normalize').options.mean, [103.94, 116.78, 123.68]);
});
