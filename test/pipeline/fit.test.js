import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { createTransform, prepare } from '#dist/index.js';
import { dataError, demo, usageError } from '#test/cli.js';
import { echoModel } from '#test/onnx.js';
import { contents, newPath } from '#test/scratch.js';
import { decode, pipelineFile, pixels } from '#test/tensors.js';

const fitted = async (pipeline, options) => {
  const { dtype, shape, facts } = await (await createTransform(pipeline, options))(pixels(100, 100));
  return [dtype, shape, facts.resize?.width];
};

test("a built-in takes the model's size, layout and float type, and keeps its crop ratio", async () => {
  assert.deepEqual(await fitted('torchvision-imagenet', { model: echoModel('float16', [8, 299, 299, 3]) }), [
    'float16',
    [299, 299, 3],
    341,
  ]);
  assert.deepEqual(await fitted('caffe-imagenet', { shape: [1, 3, 112, 56] }), ['float32', [3, 112, 56], 128]);
  assert.deepEqual(await fitted('caffe-imagenet', { model: echoModel('float32', [3, 56, 56]) }), [
    'float32',
    [3, 56, 56],
    64,
  ]);
  assert.deepEqual(await fitted('caffe-imagenet', { dtype: 'float16', layout: 'NHWC' }), [
    'float16',
    [224, 224, 3],
    256,
  ]);
});

test("dynamic axes keep the recipe's size, unless --shape fills them", async () => {
  const model = echoModel('float32', [null, 3, null, null]);
  assert.deepEqual((await fitted('caffe-imagenet', { model }))[1], [3, 224, 224]);
  assert.deepEqual((await fitted('caffe-imagenet', { model, shape: [1, 3, 28, 28] }))[1], [3, 28, 28]);
  await assert.rejects(fitted('caffe-imagenet', { model, shape: [1, 28, 28, 3] }), dataError(/contradicts/));
});

test('axes that can be read in two ways need --layout', async () => {
  await assert.rejects(fitted('caffe-imagenet', { shape: [1, 3, 9, 3] }), usageError(/--layout chw or --layout hwc/));
  const { spec } = await createTransform('caffe-imagenet', { shape: [1, 3, 9, 3], layout: 'nhwc' });
  assert.deepEqual(spec.axes, ['height', 'width', 'channel']);
});

test('what a pipeline or --set pins is an error before anything is written', async () => {
  const refused = async (pipeline, options, message) => {
    const output = newPath();
    await assert.rejects(prepare(pipeline, { input: demo.input, output, ...options }), dataError(message));
    assert.ok(!existsSync(output));
  };
  await refused('mlperf-resnet50', { shape: [1, 3, 299, 299] }, /int8 \[3,224,224\].*\[1,3,299,299\].*\n.*pins/);
  await refused('mlperf-mobilenet', { shape: [1, 3, 224, 224] }, /another order/);
  await refused('mlperf-resnet50', { emit: ['fp32'], dtype: 'float16' }, /float32.*float16/);
  await refused('caffe-imagenet', { shape: [1, 3, 64, 64], set: ['center-crop.size=60'] }, /pins/);
  await refused('caffe-imagenet', { model: echoModel('float32', [1, 3, 3000, 1]) }, /No order of its axes/);
  await refused('caffe-imagenet', { model: echoModel('int8', [1, 3, 8, 8]) }, /no known scale/);
});

test('what a pipeline file leaves unsaid, the model fills in', async () => {
  const pipeline = pipelineFile([decode(), { resize: { size: 8, method: 'opencv-area' } }]);
  assert.deepEqual(await fitted(pipeline, { model: echoModel('float32', [1, 3, 8, 8]) }), ['float32', [3, 8, 8], 8]);
});

test('a saved pipeline gives the same dataset with no other option', async () => {
  const [first, second, saved] = [newPath(), newPath(), newPath('saved.yaml')];
  const samples = { input: demo.input, limit: 2 };
  await prepare('caffe-imagenet', {
    ...samples,
    output: first,
    shape: [1, 20, 20, 3],
    dtype: 'float16',
    set: ['normalize.std=2'],
    savePipeline: saved,
  });
  await prepare(saved, { ...samples, output: second });
  assert.deepEqual(contents(join(second, 'tensors')), contents(join(first, 'tensors')));
  assert.equal((await prepare(saved, { ...samples, output: first })).reused, 2);
});

test('transforms called at once do not disturb each other', async () => {
  const transform = await createTransform('torchvision-imagenet', { shape: [1, 3, 16, 16] });
  const samples = [pixels(30, 40), pixels(50, 20), pixels(33, 33)];
  const inTurn = [];
  for (const sample of samples) inTurn.push(await transform(sample));
  assert.deepEqual(await Promise.all(samples.map(transform)), inTurn);
  await assert.rejects(transform({ ...pixels(2, 2), data: new Uint8Array(3) }), dataError(/3 values/));
});
