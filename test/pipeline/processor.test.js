import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createTransform } from '#dist/index.js';
import { stagesOfProcessor } from '#dist/pipeline/recipe/processor.js';
import { usageError } from '#test/cli.js';
import { file, folder } from '#test/scratch.js';

const stagesOf = (config) => stagesOfProcessor(file('preprocessor_config.json', JSON.stringify(config))).stages;
const geometryOf = (config) => stagesOf(config).slice(0, -1).flatMap(Object.values);
const [bilinear, bicubic] = ['pillow-bilinear', 'pillow-bicubic'];

test("a number for size means what the processor's class takes it to", () => {
  assert.deepEqual(stagesOf({ size: 224 }), [
    { resize: { size: 224, method: bilinear } },
    { normalize: { divisor: 255, mean: 0.5, std: 0.5 } },
  ]);
  assert.deepEqual(geometryOf({ feature_extractor_type: 'CLIPFeatureExtractor', size: 336, crop_size: 336 }), [
    { shortSide: 336, method: bicubic },
    { size: 336 },
  ]);
  assert.deepEqual(geometryOf({ crop_pct: 0.9, size: 224 }), [{ shortSide: 248, method: bicubic }, { size: 224 }]);
  assert.deepEqual(
    geometryOf({ image_processor_type: 'ConvNextImageProcessorFast', size: { shortest_edge: 384 }, do_pad: null }),
    [{ size: 384, method: bicubic }],
  );
  assert.deepEqual(
    geometryOf({
      image_processor_type: 'BitImageProcessor',
      size: { shortest_edge: 256 },
      crop_size: { height: 2, width: 3 },
    })[1],
    { size: [2, 3] },
  );
});

test("timm's config is cropped as torchvision crops, and a model's folder will do", async () => {
  const config = { pretrained_cfg: { input_size: [3, 224, 224], crop_pct: 0.95, test_crop_pct: 1, tag: 'a' } };
  assert.deepEqual(geometryOf(config), [
    { shortSide: 235, method: bicubic },
    { size: [224, 224], rounding: 'half-even' },
  ]);
  const processor = folder({ 'config.json': `\ufeff${JSON.stringify(config)}` });
  assert.deepEqual((await createTransform('huggingface', { processor })).spec.shape, [3, 224, 224]);
});

test('what is not implemented is an error', async () => {
  const refusals = [
    [{ size: 224, do_flip_channel_order: true }, /unknown option "do_flip_channel_order"/],
    [{ size: 224, do_pad: true }, /do_pad cannot be true/],
    [{ size: 224, resample: 5 }, /resample cannot be 5/],
    [{ size: { max_height: 8, max_width: 9 } }, /only a number/],
    [{ image_processor_type: 'YolosImageProcessor' }, /YolosImageProcessor, which is not implemented/],
    [{ size: 224, crop_size: 200 }, /names no image_processor_type/],
    [{ model_type: 'vit' }, /describes the network/],
    [{ pretrained_cfg: { input_size: [3, 8, 8], crop_mode: 'border' } }, /crop_mode cannot be "border"/],
  ];
  for (const [config, message] of refusals) assert.throws(() => stagesOf(config), usageError(message));
  await assert.rejects(createTransform('huggingface'), usageError(/needs --processor/));
  await assert.rejects(
    createTransform('image', { processor: 'a.json' }),
    usageError(/is for the pipeline huggingface/),
  );
});
