import assert from 'node:assert/strict';
import { test } from 'node:test';
import sharp from 'sharp';
import { createTransform } from '#dist/index.js';
import { families } from '#dist/pipeline/recipe/processor-families.js';
import { usageError } from '#test/cli.js';
import { digest, recorded } from '#test/oracle.js';
import { file } from '#test/scratch.js';
import { pixels } from '#test/tensors.js';

const pictures = [pixels(37, 50), pixels(71, 30)];
const files = await Promise.all(
  pictures.map(({ shape: [height, width, channels], data }) =>
    sharp(data, { raw: { width, height, channels } }).png().toBuffer(),
  ),
);

const config = (name, options) => ({ image_processor_type: `${name}ImageProcessor`, ...options });
const configs = [
  // MobileViT's default crop is larger than its default size. Its published configs have this size.
  ...families.map(({ name }) => config(name, name === 'MobileViT' && { size: 288 })),
  // A plain number means a square to some classes, and the shorter side to others.
  ...families.map(({ name }) => config(name, { size: 24, do_center_crop: true, crop_size: 17 })),
  config('CLIP', { size: 24, do_center_crop: null, do_normalize: null }),
  config('CLIP', { crop_size: 17, do_resize: null, do_rescale: null }),
  config('Segformer', { size: 24, do_reduce_labels: true }),
  config('Detr', { size: 40, max_size: 60, format: 'coco_detection' }),
  config('Detr', { size: { shortest_edge: 40, longest_edge: 60 }, pad_size: { height: 64, width: 64 } }),
  config('Detr', { size: { height: 20, width: 30 }, do_pad: false }),
];

const processorOf = (each) => file('preprocessor_config.json', JSON.stringify(each));

async function assertEqualTo(name, suffix, set) {
  const expected = recorded(
    name,
    'processors.outputs',
    suffix,
    configs,
    pictures.map(({ shape, data }) => [shape, data]),
  );
  for (const [i, each] of configs.entries()) {
    const outputs = Object.keys(expected[i][0]);
    for (const output of outputs) {
      const emit = outputs.length > 1 ? output : undefined;
      const transform = await createTransform('huggingface', { processor: processorOf(each), set, emit });
      for (const [j, bytes] of files.entries()) {
        const { shape, data } = await transform(bytes);
        assert.deepEqual([shape, digest(data)], expected[i][j][output], `${JSON.stringify(each)}: ${output}`);
      }
    }
  }
}

test("every family gives the bytes of transformers' Pillow backend", () => assertEqualTo('processors-pil', 'Pil'));

// Recording this needs TENSORPREP_PYTHON to name a Python with torchvision.
test("every family gives the bytes of transformers' torchvision backend", () =>
  assertEqualTo('processors-torchvision', '', ['processor.backend=torchvision']));

test('a crop that is larger than the resized picture is refused, where transformers would pad', async () => {
  const transform = await createTransform('huggingface', { processor: processorOf(config('MobileViT')) });
  await assert.rejects(transform(files[0]), /a crop of 256x256 does not fit/);
});

test("torch's resize by name is the torchvision backend too, and an unknown backend is refused", async () => {
  const processor = processorOf(config('CLIP', { size: 24, crop_size: 17 }));
  const bytesWith = async (setting) =>
    (await (await createTransform('huggingface', { processor, set: [setting] }))(files[0])).data;
  assert.deepEqual(await bytesWith('resize.method=torch-bicubic'), await bytesWith('processor.backend=torchvision'));
  await assert.rejects(bytesWith('processor.backend=torch'), usageError(/processor.backend=torchvision/));
});
