import assert from 'node:assert/strict';
import { test } from 'node:test';
import { dataError, usageError } from '#test/cli.js';
import { digest, recorded } from '#test/oracle.js';
import { pixels, through } from '#test/tensors.js';

const ramp = pixels(
  1,
  256,
  Uint8Array.from({ length: 768 }, (_, i) => i / 3),
);
const grey = (...levels) => pixels(1, levels.length, Uint8Array.from(levels.flatMap((level) => [level, level, level])));
const firstChannel = ({ data }) => [...data].filter((_, i) => i % 3 === 0);

for (const dtype of ['float16', 'float32', 'float64']) {
  test(`normalize and cast to ${dtype} equal numpy on every level`, async () => {
    const options = { divisor: 255, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225], scale: 1.7 };
    const { data } = await through([{ normalize: options }, { cast: { dtype } }], ramp);
    assert.equal(
      digest(data),
      recorded(`normalize-${dtype}`, 'arrays.normalized', ramp.data, ...Object.values(options), dtype),
    );
  });
}

test('quantize rounds as it is told, and clips', async () => {
  // Less the mean and over the scale, these are -2.5, -1.5, -0.5, 0.5, 1.5 and 125.
  const sample = grey(0, 2, 4, 6, 8, 255);
  const expected = {
    'half-even': [8, 8, 10, 10, 12, 127],
    'half-away': [7, 8, 9, 11, 12, 127],
    'toward-zero': [8, 9, 10, 10, 11, 127],
    floor: [7, 8, 9, 10, 11, 127],
  };
  for (const [rounding, values] of Object.entries(expected)) {
    const stages = [{ normalize: { mean: 5 } }, { quantize: { scale: 2, zeroPoint: 10, rounding } }];
    assert.deepEqual(firstChannel(await through(stages, sample)), values, rounding);
  }
});

test('quantize takes a scale and zero point for each channel', async () => {
  const stages = [
    { layout: { axes: 'chw' } },
    { quantize: { dtype: 'uint8', scale: [1, 2, 4], zeroPoint: [0, 1, 2] } },
  ];
  assert.deepEqual((await through(stages, grey(8, 255))).data, Uint8Array.of(8, 255, 5, 129, 4, 66));
  await assert.rejects(through([{ quantize: { scale: [1, 2] } }], ramp), usageError(/scale has 2 values.* 3 channels/));
  await assert.rejects(through([{ quantize: { scale: 1, zeroPoint: 128 } }], ramp), usageError(/outside int8/));
});

test('cast refuses to overflow or to round, but only where the value occurs', async () => {
  const stages = [{ normalize: { scale: 1000 } }, { cast: { dtype: 'float16' } }];
  await assert.rejects(through(stages, grey(66)), dataError(/66000 overflows float16.*\n.*normalize/));
  assert.deepEqual(firstChannel(await through(stages, grey(1))), [0x63d0]);
  await assert.rejects(
    through([{ normalize: { divisor: 2 } }, { cast: { dtype: 'uint8' } }], grey(3)),
    dataError(/1.5 .*quantize/),
  );
});

test('color and layout move values where they belong', async () => {
  const sample = pixels(1, 2, Uint8Array.of(1, 2, 3, 4, 5, 6));
  const laidOut = async (axes) => {
    const { shape, data } = await through([{ color: { order: 'bgr' } }, { layout: { axes } }], sample);
    return [shape, [...data]];
  };
  assert.deepEqual(await laidOut('chw'), [
    [3, 1, 2],
    [3, 6, 2, 5, 1, 4],
  ]);
  assert.deepEqual(await laidOut('hwc'), [
    [1, 2, 3],
    [3, 2, 1, 6, 5, 4],
  ]);
  assert.deepEqual(await laidOut('chw4'), [
    [1, 2, 4],
    [3, 2, 1, 0, 6, 5, 4, 0],
  ]);
  assert.deepEqual(await laidOut('wch1'), [
    [2, 3, 1, 1],
    [3, 2, 1, 6, 5, 4],
  ]);
  await assert.rejects(laidOut('hw'), usageError(/cannot arrange/));
});

test('an odd margin is floored, or rounded to even as torchvision does', async () => {
  const sample = grey(0, 1, 2, 3, 4);
  const crop = async (rounding) => firstChannel(await through([{ 'center-crop': { size: [1, 2], rounding } }], sample));
  assert.deepEqual(
    [await crop('floor'), await crop('half-even')],
    [
      [1, 2],
      [2, 3],
    ],
  );
  await assert.rejects(through([{ 'center-crop': { size: 2 } }], sample), dataError(/2x2 does not fit in 5x1/));
});
