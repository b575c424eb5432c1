import assert from 'node:assert/strict';
import { test } from 'node:test';
import { parseAippConfig } from '#dist/formats/aipp/config.js';
import { createTransform, prepare } from '#dist/index.js';
import { toNumbers } from '#dist/tensor/dtype.js';
import { needsSharedData, shared, usageError } from '#test/cli.js';
import { exported, recipeOf } from '#test/exports.js';
import { newPath } from '#test/scratch.js';
import { pixels } from '#test/tensors.js';

const fieldsOf = async (...given) => parseAippConfig((await exported(given[0], 'aipp', given[1])).text, 'aipp.cfg')[0];
const three = (fields, name) => [0, 1, 2].map((channel) => fields[name + channel]);
const small = { shape: [1, 3, 16, 16] };

test("ImageNet's means are split into a whole part and a fraction", async () => {
  const fields = await fieldsOf('torchvision-imagenet');
  assert.deepEqual(three(fields, 'mean_chn_'), [123, 116, 103]);
  assert.deepEqual(three(fields, 'min_chn_'), [0.675, 0.28, 0.53]);
  assert.deepEqual(
    three(fields, 'var_reci_chn_').map((value) => value.toFixed(7)),
    ['0.0171248', '0.0175070', '0.0174292'],
  );
});

test('the error of float16 is reported, and bounds what the proof finds', async () => {
  const { float16Error, proof } = await exported('torchvision-imagenet', 'aipp');
  assert.ok(float16Error > 1e-4 && float16Error < 4e-3, String(float16Error));
  assert.ok(Math.abs(proof.largestDifference - float16Error) < 1e-6);
});

for (const [pixelFormat, colorMatrix, tolerance] of [
  ['RGB888_U8', undefined, 0],
  ['XRGB8888_U8', undefined, 0],
  ['NV12', undefined, 1],
  ['YUV420SP_U8', 'bt709-limited', 2],
])
  test(`a BGR model with no means gets BGR back from its config: ${pixelFormat}`, async () => {
    const { output } = await exported('yolox', 'aipp', { ...small, pixelFormat, colorMatrix });
    const device = await createTransform('ascend-aipp', { aipp: output, emit: 'host' });
    const { data } = await device(
      pixels(
        16,
        16,
        Uint8Array.from({ length: 768 }, (_, i) => [200, 100, 30][i % 3]),
      ),
    );
    const values = toNumbers(data, 'float16');
    for (const [channel, level] of [30, 100, 200].entries())
      assert.ok(Math.abs(values[channel * 256] - level) <= tolerance);
  });

for (const pipeline of ['caffe-imagenet', 'torchvision-imagenet', 'yolox'])
  test(`ascend-aipp fits pictures as the recipe of its config does: ${pipeline}`, async () => {
    const { output, float16Error } = await exported(pipeline, 'aipp', small);
    const frame = pixels(45, 77);
    const device = await (await createTransform('ascend-aipp', { aipp: output, emit: 'host' }))(frame);
    const host = await (await createTransform(pipeline, small))(frame);
    assert.ok(
      toNumbers(device.data, 'float16').every((value, i) => Math.abs(value - host.data[i]) <= float16Error + 1e-4),
    );
  });

test("--set wins over the config's comment", async () => {
  const { output } = await exported('yolox', 'aipp', small);
  const { facts } = await (await createTransform('ascend-aipp', { aipp: output, set: ['fit.mode=stretch'] }))(
    pixels(45, 77),
  );
  assert.deepEqual([facts.resize, facts.padding], [{ width: 16, height: 16 }, undefined]);
});

test('an odd side comes one longer as NV12, and is cropped', async () => {
  const fields = await fieldsOf('image', { shape: [1, 3, 15, 16], pixelFormat: 'NV12' });
  assert.deepEqual([fields.src_image_size_h, fields.crop_size_h, fields.crop_size_w], [16, 15, 16]);
});

test('a grey recipe takes YUV400', async () => {
  const { text, proof } = await exported('image', 'aipp', { shape: [1, 1, 16, 16] });
  assert.match(text, /input_format: YUV400_U8/);
  assert.ok(proof.largestDifference < 1e-3);
});

test('a negative mean is refused, by its stage', () =>
  assert.rejects(
    exported(recipeOf({ normalize: { mean: -3 } }), 'aipp'),
    usageError(/stage normalize: .*means are -3/),
  ));

test('quantising is refused, by its stage', () =>
  assert.rejects(exported('mlperf-resnet50', 'aipp'), usageError(/cannot state the stage quantize/)));

test("SqueezeNet's config keeps its top-1 within a point as RGB, and three as NV12", needsSharedData, async () => {
  const given = {
    model: shared('models/SqueezeNet_fp16.onnx'),
    input: shared('imagenet/images'),
    labels: shared('imagenet/val_map.txt'),
    verify: true,
  };
  const output = newPath();
  const { top1 } = (await prepare(undefined, { ...given, output })).verification.metrics;
  for (const [pixelFormat, allowed] of [
    ['RGB888_U8', 0.01],
    ['YUV420SP_U8', 0.03],
  ]) {
    const config = await exported(output, 'aipp', { pixelFormat });
    const { verification } = await prepare('ascend-aipp', { ...given, aipp: config.output, output: newPath() });
    assert.ok(
      Math.abs(verification.metrics.top1 - top1) <= allowed,
      `${pixelFormat}: ${verification.metrics.top1}, not ${top1}`,
    );
  }
});
