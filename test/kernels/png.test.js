import assert from 'node:assert/strict';
import { test } from 'node:test';
import { crc32, deflateSync } from 'node:zlib';
import sharp from 'sharp';
import { decodeLevels } from '#dist/kernels/decode/levels.js';
import { decodePngLevels, decodePngRegion, plainPng } from '#dist/kernels/decode/png.js';
import { tensorFromRaster } from '#dist/kernels/look-up.js';
import { releaseAll } from '#dist/kernels/memory.js';
import { openPicture } from '#dist/kernels/picture.js';
import { cropped, rasterOf } from '#dist/kernels/raster.js';
import { slow } from '#test/cli.js';
import { digest } from '#test/oracle.js';
import { seeded } from '#test/random.js';

const word = (value) => Buffer.from(value.toString(16).padStart(8, '0'), 'hex');

function chunk(name, data = '') {
  const body = Buffer.concat([Buffer.from(name), Buffer.from(data)]);
  return Buffer.concat([word(body.length - 4), body, word(crc32(body))]);
}

/** Any bytes are valid filtered rows, so noise reaches every branch of every filter. */
function randomPng(
  random,
  { extra = [], spoil = (stream) => stream, lastFilter = 4, channels = random.integer(3, 4) } = {},
) {
  const [width, height] = [random.integer(1, 20), random.integer(1, 20)];
  const rows = Array.from({ length: height }, () => [random.integer(0, lastFilter), ...random.bytes(width * channels)]);
  const stream = spoil(deflateSync(Buffer.from(rows.flat())));
  const header = Buffer.concat([word(width), word(height), Buffer.of(8, { 1: 0, 3: 2, 4: 6 }[channels], 0, 0, 0)]);
  const data = [stream.subarray(0, 9), stream.subarray(9)].map((part) => chunk('IDAT', part));
  return Buffer.concat([
    Buffer.from('89504e470d0a1a0a', 'hex'),
    chunk('IHDR', header),
    ...extra,
    ...data,
    chunk('IEND'),
  ]);
}

const pixelsOf = async (raster) => digest((await tensorFromRaster(raster, 3)).data);

test("any window of a plain PNG equals that part of sharp's picture", async () => {
  const random = seeded(1);
  for (let round = 0; round < 300; round++) {
    releaseAll();
    const file = randomPng(random, { extra: [chunk('gAMA', word(30000)), chunk('tEXt', 'Title\0noise')] });
    const png = plainPng(file);
    const [top, left] = [random.integer(0, png.height - 1), random.integer(0, png.width - 1)];
    const region = {
      top,
      left,
      height: random.integer(1, png.height - top),
      width: random.integer(1, png.width - left),
    };
    const { raster } = await openPicture(file, { like: 'opencv', fastLane: false });
    assert.equal(await pixelsOf(rasterOf(decodePngRegion(png, region))), await pixelsOf(cropped(raster, region)));
  }
});

test('a PNG with transparency or frames is left to sharp', () => {
  const extras = [chunk('tRNS', 'abcdef'), chunk('acTL')];
  for (const each of extras) assert.equal(plainPng(randomPng(seeded(2), { extra: [each] })), undefined);
});

test('both lanes accept the same damaged PNG files, and give the same pixels', slow, async () => {
  const random = seeded(3);
  const outcome = (file, fastLane) =>
    openPicture(file, { like: 'pillow', fastLane })
      .then(({ raster }) => pixelsOf(cropped(raster, { left: 0, top: 0, width: 1, height: 1 })))
      .catch((error) => error.exitCode);
  for (let round = 0; round < 300; round++) {
    releaseAll();
    const fault = [{ spoil: random.damaged }, { lastFilter: 5 }][round % 3];
    const file = fault ? randomPng(random, fault) : random.damaged(randomPng(random));
    assert.equal(await outcome(file, true), await outcome(file, false), `round ${round}`);
  }
});

test("the levels of a grey PNG equal sharp's, with every filter", async () => {
  const random = seeded(9);
  for (let round = 0; round < 100; round++) {
    const png = randomPng(random, { channels: 1 });
    assert.deepEqual([...decodePngLevels(png).data], [...(await sharp(png).extractChannel(0).raw().toBuffer())]);
  }
});

test('a mask that lacks its palette is refused as damaged', async () => {
  const grey = randomPng(seeded(2), { channels: 1 });
  const header = Buffer.from(grey.subarray(16, 29)).fill(3, 9, 10);
  const png = Buffer.concat([grey.subarray(0, 8), chunk('IHDR', header), grey.subarray(33)]);
  await assert.rejects(decodeLevels(png), /lacks its palette/);
});
