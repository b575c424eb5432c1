import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createTransform, DataError } from '#dist/index.js';
import { decodeJpegRegion, hasFastLane } from '#dist/kernels/jpeg.js';
import { releaseAll } from '#dist/kernels/memory.js';
import { cropped, packedRaster, rasterOf, tensorFromRaster } from '#dist/kernels/raster.js';
import { dataError, needs } from '#test/cli.js';
import { digest, recorded } from '#test/oracle.js';
import { seeded } from '#test/random.js';
import { decode, pipelineFile } from '#test/tensors.js';

const forms = recorded('jpeg-forms', 'pictures.jpeg_forms');
const bytesOf = (name) => Buffer.from(forms[name].file, 'base64');
const needsFastLane = needs(hasFastLane(), 'needs the JPEG fast lane: npm run build:jpeg');
const decoderOf = (like, decoder, ...stages) => createTransform(pipelineFile([decode(like), ...stages]), { decoder });

for (const like of ['opencv', 'pillow']) {
  for (const decoder of ['auto', 'sharp']) {
    test(`${decoder} decodes every form of JPEG as ${like} does, harmless defects included`, async () => {
      const transform = await decoderOf(like, decoder);
      for (const name of Object.keys(forms)) {
        const { shape, data } = await transform(bytesOf(name));
        assert.deepEqual([...shape, digest(data)], forms[name][like], name);
      }
    });
  }
}

test('a window of a turned picture equals that part of the whole', async () => {
  const crop = { 'center-crop': { size: [8, 11] } };
  const [whole, window] = [await decoderOf('opencv', 'auto'), await decoderOf('opencv', 'auto', crop)];
  for (let orientation = 2; orientation <= 8; orientation++) {
    const bytes = bytesOf(`orientation ${orientation}`);
    assert.deepEqual((await window(bytes)).data, (await window(await whole(bytes))).data);
  }
});

test('any window of the fast lane equals that part of the whole', needsFastLane, async () => {
  const random = seeded(1);
  const transform = await decoderOf('pillow', 'sharp');
  for (const name of ['444', '422', '420', '440', '411', 'optimised', 'progressive', 'restarts', 'grey', 'strip']) {
    const {
      shape: [height, width],
      data,
    } = await transform(bytesOf(name));
    for (let round = 0; round < 300; round++) {
      releaseAll();
      const [top, left] = [random.integer(0, height - 1), random.integer(0, width - 1)];
      const region = { top, left, height: random.integer(1, height - top), width: random.integer(1, width - left) };
      const found = await tensorFromRaster(rasterOf(decodeJpegRegion(bytesOf(name), region)), 3);
      const expected = await tensorFromRaster(cropped(packedRaster(data, { width, height }, 3), region), 3);
      assert.equal(digest(found.data), digest(expected.data), `${name} ${JSON.stringify(region)}`);
    }
  }
});

test('damage past the window is refused by either decoder', async () => {
  for (const decoder of ['auto', 'sharp']) {
    const transform = await decoderOf('opencv', decoder, { 'center-crop': { size: 4 } });
    for (const name of ['420', 'restarts', 'progressive']) {
      await assert.rejects(transform(bytesOf(name).subarray(0, -60)), dataError(/corrupt or truncated/));
    }
    await assert.rejects(transform(Buffer.from('plain text')), dataError(/not a picture/));
    await assert.rejects(transform(Buffer.alloc(0)), dataError(/empty/));
  }
});

test('both decoders accept the same damaged files, and give the same pixels', needsFastLane, async () => {
  const random = seeded(2);
  const crop = { 'center-crop': { size: 16 } };
  const lanes = [await decoderOf('opencv', 'auto', crop), await decoderOf('opencv', 'sharp', crop)];
  const outcome = (transform, bytes) =>
    transform(bytes).then(
      ({ data }) => digest(data),
      (error) => (error instanceof DataError ? 'refused' : error),
    );
  for (let round = 0; round < 600; round++) {
    const bytes = random.damaged(bytesOf(random.pick(['444', '420', 'optimised', 'restarts', 'grey'])));
    assert.equal(await outcome(lanes[0], bytes), await outcome(lanes[1], bytes), `round ${round}`);
  }
});

test('a picture past the pixel limit is refused before it is decoded', async () => {
  const bytes = bytesOf('420');
  bytes.fill(0xf0, bytes.indexOf('ffc0', 'hex') + 5, bytes.indexOf('ffc0', 'hex') + 9);
  await assert.rejects((await decoderOf('opencv', 'auto'))(bytes), dataError(/61680x61680.*limit is 250,000,000/));
});
