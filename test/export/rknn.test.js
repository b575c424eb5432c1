import assert from 'node:assert/strict';
import { test } from 'node:test';
import { prepare } from '#dist/index.js';
import { demo } from '#test/cli.js';
import { exported, recipeOf } from '#test/exports.js';
import { newPath } from '#test/scratch.js';

test("ImageNet's mean and deviation are given on the scale of pixels", async () => {
  const { text } = await exported('torchvision-imagenet', 'rknn');
  assert.match(
    text,
    /mean_values=\[\[123.675, 116.28, 103.53\]\],\n +std_values=\[\[58.395, 57.12, 57.375\]\],\n +quant_img_RGB2BGR=False/,
  );
});

test('a .json file gets JSON, with the values of a BGR model in its order', async () => {
  const { text } = await exported('caffe-imagenet', 'rknn', { name: 'config.json' });
  assert.deepEqual(JSON.parse(text), {
    mean_values: [[103.94, 116.78, 123.68]],
    std_values: [[1, 1, 1]],
    quant_img_RGB2BGR: true,
  });
});

test('several steps become one mean and deviation, which follow their colours', async () => {
  const stages = [
    { normalize: { mean: [1, 2, 3], std: 2 } },
    { color: { order: 'bgr' } },
    { normalize: { mean: [10, 0, 0], scale: 4 } },
  ];
  const { config } = await exported(recipeOf(...stages), 'rknn');
  assert.deepEqual([config.mean_values, config.std_values], [[[23, 2, 1]], [[0.5, 0.5, 0.5]]]);
});

test('a dataset of raw pixels for RKNN gives the values of its whole recipe', async () => {
  const output = newPath();
  await prepare('caffe-imagenet', { input: demo.input, limit: 1, output, target: 'rknn', quantize: 'raw' });
  assert.deepEqual((await exported(output, 'rknn')).config, (await exported('caffe-imagenet', 'rknn')).config);
});
