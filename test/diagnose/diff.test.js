import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import sharp from 'sharp';
import { diff, prepare } from '#dist/index.js';
import { needsSharedData, shared, succeeds, tensorprep } from '#test/cli.js';
import { seeded } from '#test/random.js';
import { contents, file, folder, newPath } from '#test/scratch.js';
import { loadNpy, noise, npyBytes } from '#test/tensors.js';

const texture = async (i) => [
  `${i}.jpg`,
  await sharp(await noise(30, 40, i).png().toBuffer())
    .resize(322, 240, { fit: 'fill' })
    .withMetadata({ orientation: i === 3 ? 6 : 1 })
    .jpeg()
    .toBuffer(),
];
const textures = folder(Object.fromEntries(await Promise.all([1, 2, 3, 4].map(texture))));

async function made(samples, pipeline, options) {
  const output = newPath();
  await prepare(pipeline, { ...samples, output, ...options });
  return output;
}

const faults = [
  ['channel-order', 'caffe-imagenet', ['color.order=rgb', 'normalize.mean=123.68,116.78,103.94']],
  ['layout', 'caffe-imagenet', ['layout.axes=hwc']],
  ['scale', 'caffe-imagenet', ['normalize.mean=104,117,123']],
  ['scale', 'mlperf-resnet50', ['normalize.std=2']],
  ['rounding', 'mlperf-resnet50', ['quantize.rounding=half-even']],
  ['shift', 'caffe-imagenet', ['center-crop.rounding=half-even']],
  ['resampler', 'caffe-imagenet', ['resize.method=pillow-bicubic']],
  ['resampler', 'mlperf-resnet50', ['resize.method=pillow-bilinear']],
  ['size', 'caffe-imagenet', ['resize.shortSide=232']],
  ['rotation', 'caffe-imagenet', ['decode-image.like=pillow']],
];

for (const [what, samples, options] of [
  ['textures', { input: textures }, {}],
  ['real pictures', { input: shared('imagenet/images'), limit: 8 }, needsSharedData],
]) {
  test(`each single fault is named, and no other, on ${what}`, options, async () => {
    const plain = {
      'caffe-imagenet': await made(samples, 'caffe-imagenet'),
      'mlperf-resnet50': await made(samples, 'mlperf-resnet50'),
    };
    for (const [kind, pipeline, set] of samples.limit ? faults.slice(0, -1) : faults) {
      const { causes } = await diff(plain[pipeline], await made(samples, pipeline, { set }));
      assert.deepEqual(
        causes.map((cause) => cause.kind),
        [kind],
        `${set}: ${JSON.stringify(causes)}`,
      );
    }
  });
}

test('files are paired by stem across containers; a difference, or a file on one side only, exits with 1', async () => {
  const samples = { input: textures, limit: 2 };
  const ours = await made(samples, 'mlperf-resnet50');
  const bare = async (set) =>
    contents(join(await made(samples, 'mlperf-resnet50', { target: 'raw', set }), 'int8_linear'));
  const same = await bare();
  assert.match(succeeds('diff', ours, folder(same)).stdout, /^Equal: 2 pairs/);
  const reshaped = tensorprep('diff', folder(await bare(['layout.axes=hwc'])), ours);
  assert.deepEqual(
    [reshaped.status, /of the values differ.*Likely cause: the layout/s.test(reshaped.stdout)],
    [1, true],
  );
  const lonely = tensorprep('diff', ours, folder({ ...same, 'extra.bin': same['1.bin'] }));
  assert.deepEqual([lonely.status, /Only in \S+: extra.bin/.test(lonely.stdout)], [1, true]);
});

test('a scale and a mean are given as figures', async () => {
  const path = join(await made({ input: textures, limit: 1 }, 'image'), 'tensors/1.jpg.npy');
  const { shape, data } = loadNpy(path);
  const { causes } = await diff(
    path,
    file(
      'b.npy',
      npyBytes(
        'float32',
        shape,
        data.map((value) => 2 * value - 1),
      ),
    ),
  );
  assert.match(causes[0].message, /times 2, plus -1$/);
});

test("a model's outputs that differ a little are not blamed on a resampler", async () => {
  const random = seeded(1);
  for (const shape of [[1000], [84, 300], [60, 85], [3, 500]]) {
    const scores = Array.from({ length: shape.reduce((a, b) => a * b) }, () => random.next());
    const sides = [scores, scores.map((score) => score + (random.next() - 0.5) / 50)];
    const { causes } = await diff(...sides.map((values) => file('a.npy', npyBytes('float32', shape, values))));
    assert.deepEqual(
      causes.map(({ kind }) => kind),
      ['noise'],
    );
  }
});
