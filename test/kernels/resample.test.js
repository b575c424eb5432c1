import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tensorFromRaster } from '#dist/kernels/look-up.js';
import { releaseAll } from '#dist/kernels/memory.js';
import { cropped, packedRaster, padded } from '#dist/kernels/raster.js';
import { resized, resizeMethods } from '#dist/kernels/resample.js';
import { ask, digest, needsPython, recorded } from '#test/oracle.js';
import { seeded } from '#test/random.js';

const noise = seeded(1).bytes(3 * 700 * 700);
const upTo = (n) => Array.from({ length: n }, (_, i) => i + 1);
const allSizes = (n) =>
  upTo(n).map((h) => upTo(n).flatMap((w) => upTo(n).flatMap((toH) => upTo(n).map((toW) => [h, w, toH, toW]))));
const randomSizes = (seed, count) => {
  const random = seeded(seed);
  return upTo(count).map(() => [upTo(4).map(() => random.integer(1, random.pick([20, 250, 700])))]);
};
// Whole factors, the factor that OpenCV takes for fractional, one axis kept, and Pillow's tall pictures.
const special = [
  [64, 64, 32, 32],
  [66, 90, 22, 30],
  [64, 96, 16, 48],
  [490, 98, 10, 2],
  [50, 70, 50, 35],
  [50, 70, 80, 70],
  [1200, 5, 300, 9],
  [1200, 5, 1300, 3],
  [3, 3000, 2, 7],
  [600, 600, 1, 1],
].map((sizes) => [sizes]);

function resizedNoise(method, [height, width, toHeight, toWidth], variant) {
  releaseAll();
  return resized(packedRaster(noise, { width, height }, 3), { width: toWidth, height: toHeight }, method, variant);
}
const pixelsOf = async (raster) => (await tensorFromRaster(raster, 3)).data.slice();

async function assertSame(method, groups, expected, variant) {
  for (const [i, group] of groups.entries()) {
    const results = [];
    for (const sizes of group) results.push(await pixelsOf(resizedNoise(method, sizes, variant)));
    assert.equal(digest(...results), expected[i], `the group that starts with ${group[0]}`);
  }
}

for (const method of resizeMethods) {
  test(`${method} equals its library on all sizes to 7, special ones and random ones`, () => {
    const groups = [...allSizes(7), ...special, ...randomSizes(2, 30)];
    return assertSame(method, groups, recorded(`resized-${method}`, 'resizing.resized', noise, method, groups));
  });

  // torch is too large to install for tests, so only its recorded answers are used.
  if (!method.startsWith('torch')) {
    test(
      `${method} equals the installed library on all sizes to 13 and 400 random ones`,
      needsPython('cv2', 'PIL'),
      () => {
        const groups = [...allSizes(13), ...randomSizes(3, 400)];
        return assertSame(method, groups, ask('resizing.resized', noise, method, groups));
      },
    );
  }

  test(`a window of ${method} equals that part of the whole`, async () => {
    const random = seeded(4);
    for (const [sizes] of [...special, ...randomSizes(5, 40)]) {
      const size = { height: sizes[2], width: sizes[3] };
      const [top, left] = [random.integer(0, size.height - 1), random.integer(0, size.width - 1)];
      const region = {
        top,
        left,
        height: random.integer(1, size.height - top),
        width: random.integer(1, size.width - left),
      };
      const fromWhole = await pixelsOf(
        cropped(packedRaster(await pixelsOf(resizedNoise(method, sizes)), size, 3), region),
      );
      assert.equal(
        digest(await pixelsOf(cropped(resizedNoise(method, sizes), region))),
        digest(fromWhole),
        String(sizes),
      );
    }
  });
}

test('a picture that is resized straight into its padding leaves margins of any width whole', async () => {
  const random = seeded(7);
  for (const sizes of allSizes(5).flat()) {
    const [left, top, right, bottom] = upTo(4).map(() => random.integer(0, 3));
    const pad = (raster) => pixelsOf(padded(raster, { left, top, right, bottom }, [1, 2, 3]));
    const apart = packedRaster(
      await pixelsOf(resizedNoise('opencv-linear', sizes)),
      { height: sizes[2], width: sizes[3] },
      3,
    );
    assert.deepEqual(await pad(resizedNoise('opencv-linear', sizes)), await pad(apart), String(sizes));
  }
});

for (const method of ['pillow-bilinear', 'pillow-bicubic', 'pillow-lanczos']) {
  test(`${method} equals Pillow 13, which often resizes vertically first`, () => {
    const groups = [...allSizes(7), ...special, ...randomSizes(6, 60)];
    const expected = recorded(`resized-${method}-13`, 'resizing.resized', noise, method, groups, 13);
    return assertSame(method, groups, expected, { pillow: 13 });
  });
}
