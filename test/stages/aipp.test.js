import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createTransform } from '#dist/index.js';
import { aippFile, jpegMatrix, sized } from '#test/ascend.js';
import { dataError, usageError } from '#test/cli.js';
import { digest, recorded } from '#test/oracle.js';
import { seeded } from '#test/random.js';
import { pixels, through } from '#test/tensors.js';

const [height, width] = [6, 22];
const colours = seeded(1).bytes(3 * 3 * 11);
/** Blocks of 2 x 2 in one colour each, which lose nothing to chroma subsampling. */
const blocks = pixels(
  height,
  width,
  Uint8Array.from(
    { length: height * width * 3 },
    (_, i) => colours[(Math.floor(i / 3 / width / 2) * 11 + (((i / 3) % width) >> 1)) * 3 + (i % 3)],
  ),
);
const yuv = { input_format: 'YUV420SP_U8', ...sized(width, height) };
const furthest = (a, b) => Math.max(...Array.from(a, (value, i) => Math.abs(value - b[i])));

test("OpenCV's decoder turns NV12 and NV21 for the default matrix back into the picture", async () => {
  for (const [name, swap] of [
    ['NV12', false],
    ['NV21', true],
  ]) {
    const { data, shape } = await through(
      [{ 'aipp-input': { config: { ...yuv, csc_switch: true, rbuv_swap_switch: swap } } }],
      blocks,
    );
    assert.deepEqual(shape, [9, 22]);
    assert.ok(
      furthest(Buffer.from(recorded(name, 'ascend.decoded', data, height, width, name), 'base64'), blocks.data) <= 2,
    );
  }
});

test("the device sees true colours, in the order of the config's own matrix", async () => {
  const seen = async (config, ...stages) =>
    (await through([{ aipp: { config: { ...yuv, ...config }, dtype: 'uint8' } }, ...stages], blocks)).data;
  assert.ok(furthest(await seen(jpegMatrix), blocks.data) <= 2);
  assert.ok(furthest(await seen({ ...jpegMatrix, rbuv_swap_switch: true }), blocks.data) <= 2);
  assert.ok(
    furthest(await seen({ csc_switch: true }), (await through([{ color: { order: 'bgr' } }], blocks)).data) <= 2,
  );
});

test('packed formats have the byte order that gives the model its channels', async () => {
  const sample = pixels(1, 2, Uint8Array.of(10, 20, 200, 0, 0, 0));
  const cases = [
    [{ input_format: 'RGB888_U8' }, undefined, [10, 20, 200], [10, 20, 200]],
    [{ input_format: 'RGB888_U8' }, 'bgr', [200, 20, 10], [200, 20, 10]],
    [{ input_format: 'RGB888_U8', rbuv_swap_switch: true }, 'bgr', [10, 20, 200], [200, 20, 10]],
    [{ input_format: 'RGB888_U8', mean_chn_0: 104, mean_chn_2: 123 }, undefined, [200, 20, 10], [200, 20, 10]],
    [{ input_format: 'XRGB8888_U8', ax_swap_switch: true }, undefined, [255, 10, 20, 200], [10, 20, 200]],
    [{ input_format: 'XRGB8888_U8', rbuv_swap_switch: true }, undefined, [200, 20, 10, 255], [10, 20, 200]],
    [{ input_format: 'RGB888_U8', csc_switch: true }, undefined, [10, 20, 200], [48, 208, 111]],
    [{ input_format: 'YUV400_U8' }, undefined, [38], [38]],
  ];
  for (const [fields, order, stored, seen] of cases) {
    const options = { config: { ...fields, ...sized(2, 1) }, order };
    assert.deepEqual([...(await through([{ 'aipp-input': options }], sample)).data.slice(0, stored.length)], stored);
    assert.deepEqual(
      [...(await through([{ aipp: { ...options, dtype: 'uint8' } }], sample)).data.slice(0, seen.length)],
      seen,
    );
  }
});

test("mean, min and var_reci equal numpy's half precision on every level", async () => {
  const [mean, min, reciprocal] = [
    [0, 3, 120],
    [123.675, 116.28, 0.5],
    [0.0171247538, 1 / 255, -2.3],
  ];
  const config = { input_format: 'RGB888_U8', ...sized(256, 1) };
  for (const i of [0, 1, 2])
    Object.assign(config, {
      [`mean_chn_${i}`]: mean[i],
      [`min_chn_${i}`]: min[i],
      [`var_reci_chn_${i}`]: reciprocal[i],
    });
  const { data } = await through(
    [{ aipp: { config, order: 'rgb' } }],
    pixels(
      1,
      256,
      Uint8Array.from({ length: 768 }, (_, i) => i / 3),
    ),
  );
  assert.equal(digest(data), recorded('aipp-half', 'ascend.half_precision', mean, min, reciprocal));
});

test('the crop is cut, int8 saturates, and padding is written as it is', async () => {
  const crop = { crop: true, load_start_pos_w: 1, crop_size_w: 2, crop_size_h: 1 };
  const config = aippFile({
    input_format: 'YUV400_U8',
    ...sized(3, 1),
    ...crop,
    mean_chn_0: 100,
    padding: true,
    left_padding_size: 1,
    bottom_padding_size: 1,
    padding_value: -7,
  });
  const { shape, data } = await through(
    [{ aipp: { config, dtype: 'int8' } }],
    pixels(1, 3, Uint8Array.of(0, 0, 0, 90, 90, 90, 255, 255, 255)),
  );
  assert.deepEqual(
    [shape, [...data]],
    [
      [2, 3, 1],
      [-7, -10, 127, -7, -7, -7],
    ],
  );
});

test('the model sees the middle 87.5%, whether the host or AIPP crops', async () => {
  const geometry = async (fields, options) => {
    const { shape, facts } = await (
      await createTransform('ascend-aipp', { aipp: aippFile({ input_format: 'RGB888_U8', ...fields }), ...options })
    )(pixels(30, 40));
    return [shape, facts.resize, facts.padding?.top];
  };
  const resize = { width: 341, height: 256 };
  const crop = { ...sized(256), crop: true, load_start_pos_w: 16, load_start_pos_h: 16 };
  assert.deepEqual(await geometry({}, { shape: [1, 3, 224, 224] }), [[224, 224, 3], resize, undefined]);
  assert.deepEqual(await geometry(crop, { shape: [1, 224, 224, 3] }), [[256, 256, 3], resize, undefined]);
  assert.deepEqual(await geometry(sized(64), { set: ['fit.mode=stretch'] }), [
    [64, 64, 3],
    { width: 64, height: 64 },
    undefined,
  ]);
  assert.deepEqual(await geometry(sized(64), { set: ['fit.mode=letterbox'] }), [
    [64, 64, 3],
    { width: 64, height: 48 },
    8,
  ]);
  await assert.rejects(geometry({}), usageError(/leaves the picture's size to the model/));
  await assert.rejects(geometry(sized(64), { shape: [1, 3, 32, 32] }), dataError(/gives 64x64.* is 32x32/));
  await assert.rejects(geometry({ aipp_mode: 'dynamic', max_src_image_size: 9 }), dataError(/dynamic.*--aipp_config/s));
  await assert.rejects(createTransform('ascend-aipp'), usageError(/Give --aipp/));
});
