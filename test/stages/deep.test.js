import assert from 'node:assert/strict';
import { test } from 'node:test';
import sharp from 'sharp';
import { createTransform } from '#dist/index.js';
import { resizeMethods } from '#dist/kernels/resample.js';
import { usageError } from '#test/cli.js';
import { digest, recorded } from '#test/oracle.js';
import { seeded } from '#test/random.js';
import { pipelineFile } from '#test/tensors.js';

const random = seeded(1);
const noise = random.bytes(2 * 60 * 60);
const depths = new Uint16Array(noise.buffer);
const deep = (height, width, value) => ({
  dtype: 'uint16',
  shape: [height, width, 3],
  axes: ['height', 'width', 'channel'],
  data: Uint16Array.from({ length: height * width * 3 }, (_, i) => value(Math.floor(i / 3), i % 3)),
});
const through = async (stages, sample) =>
  (await createTransform(pipelineFile([{ 'decode-image': { like: 'opencv', depth: 16 } }, ...stages])))(sample);

const cases = [
  [40, 40, 20, 20],
  [42, 60, 14, 20],
  [30, 20, 30, 33],
  [49, 35, 21, 15],
];
while (cases.length < 16) cases.push([0, 1, 2, 3].map(() => random.integer(2, 60)));

for (const method of resizeMethods) {
  test(`${method} on 16 bits equals its library`, async () => {
    // torchvision lets a cubic's overshoot wrap around, where we clip it. Values in the middle of the range have none.
    const values = method === 'torch-bicubic' ? depths.map((value) => 16384 + (value >> 1)) : depths;
    const expected = recorded(`deep-${method}`, 'resizing.resized_grey', values, 'uint16', method, cases);
    for (const [i, [height, width, ...size]] of cases.entries()) {
      const { data } = await through(
        ['grayscale', { resize: { size, method } }],
        deep(height, width, (pixel) => values[pixel]),
      );
      assert.equal(digest(data), expected[i], String(cases[i]));
    }
  });
}

test('crop and pad keep all 16 bits of each channel, and record their move once', async () => {
  const picture = deep(1, 3, (pixel, channel) => 1000 * (pixel + 1) + channel);
  const { data, facts } = await through(
    [{ crop: { size: 1, left: 2 } }, { pad: { margins: [1, 0, 0, 0], fill: [60000, 1, 2] } }],
    picture,
  );
  assert.deepEqual([...data], [60000, 1, 2, 3000, 3001, 3002]);
  assert.deepEqual(facts.toSource, [1, 1, 1, 0]);
  await assert.rejects(through([{ pad: { multiple: 2, fill: 70000 } }], picture), usageError(/0 to 65535/));
});

test('the image pipeline brings a 16-bit file to the range 0 to 1, or gives it raw', async () => {
  const values = depths.map((value) => value >> 4).slice(0, 64);
  const png = await sharp(values, { raw: { width: 8, height: 8, channels: 1 } })
    .toColourspace('grey16')
    .png()
    .toBuffer();
  const made = async ({ set = [], ...options }) =>
    (
      await (
        await createTransform('image', { shape: [1, 1, 8, 8], set: ['decode-image.depth=16', ...set], ...options })
      )(png)
    ).data;
  assert.deepEqual(
    await made({}),
    Float32Array.from(values, (value) => value / 65535),
  );
  assert.deepEqual(
    await made({ set: ['normalize.divisor=4095'] }),
    Float32Array.from(values, (value) => value / 4095),
  );
  assert.deepEqual(await made({ quantize: 'raw' }), values);
  await assert.rejects(made({ dtype: 'uint16' }), { message: /float32 \[1,8,8\].*--quantize raw/s });
});
