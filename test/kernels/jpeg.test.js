import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Marker, readJpegHeader } from '#dist/formats/picture/jpeg.js';
import { createTransform, DataError, prepare } from '#dist/index.js';
import { tensorFromRaster } from '#dist/kernels/look-up.js';
import { releaseAll } from '#dist/kernels/memory.js';
import { loadSharp, openPicture } from '#dist/kernels/picture.js';
import { cropped, packedRaster, rasterOf } from '#dist/kernels/raster.js';
import { dataError, slow } from '#test/cli.js';
import { digest, recorded } from '#test/oracle.js';
import { seeded } from '#test/random.js';
import { folder, newPath } from '#test/scratch.js';
import { decode, pipelineFile } from '#test/tensors.js';

const forms = recorded('jpeg-forms', 'pictures.jpeg_forms');
const bytesOf = (name) => Buffer.from(forms[name].file, 'base64');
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

/** Holds seeded windows from our own decoder against sharp's whole picture. */
async function assertWindows(file, random, rounds, label) {
  const { raster } = await openPicture(file, { like: 'pillow', fastLane: true });
  const { width, height } = raster;
  const pixels = await (await loadSharp())(file).raw().toBuffer();
  for (let round = 0; round < rounds; round++) {
    releaseAll();
    const [top, left] = round === 0 ? [0, 0] : [random.integer(0, height - 1), random.integer(0, width - 1)];
    const extent = (most) => (round === 0 ? most : random.integer(1, most));
    const region = { top, left, height: extent(height - top), width: extent(width - left) };
    const frame = raster.read(region);
    assert.ok(!(frame instanceof Promise), `${label} was left to sharp`);
    const found = await tensorFromRaster(rasterOf(frame), 3);
    const expected = await tensorFromRaster(cropped(packedRaster(pixels, raster, 3), region), 3);
    assert.equal(digest(found.data), digest(expected.data), `${label} ${JSON.stringify(region)}`);
  }
}

test('any window of the fast lane equals that part of the whole', async () => {
  const random = seeded(1);
  for (const name of ['444', '422', '420', '440', 'optimised', 'progressive', 'restarts', 'grey'])
    await assertWindows(bytesOf(name), random, 150, name);
});

test('the fast lane equals sharp at any size, quality and sampling, sequential or progressive', async () => {
  const [random, sharp] = [seeded(3), await loadSharp()];
  for (let round = 0; round < 200; round++) {
    const raw = { width: random.integer(5, 70), height: random.integer(1, 70), channels: 3 };
    const contrast = random.pick([(level) => level, (level) => level >> 4, (level) => (level & 1) * 255]);
    const options = {
      quality: random.pick([1, 30, 75, 95, 100]),
      chromaSubsampling: random.pick(['4:2:0', '4:4:4']),
      progressive: random.next() < 0.5,
      optimiseCoding: random.next() < 0.5,
      optimiseScans: random.next() < 0.2,
    };
    const image = sharp(random.bytes(raw.width * raw.height * 3).map(contrast), { raw });
    const file = await image
      .toColourspace(random.pick(['srgb', 'srgb', 'b-w']))
      .jpeg(options)
      .toBuffer();
    await assertWindows(file, random, 3, JSON.stringify([raw, options]));
  }
});

test('red chroma may have Huffman tables of its own', async () => {
  const file = bytesOf('420');
  const { segments } = readJpegHeader(file);
  const scan = segments.at(-1);
  // Copies of the chroma tables, which have the number 1, get the number 2.
  const copies = segments
    .filter(({ marker, start }) => marker === Marker.huffmanTables && file[start] & 1)
    .map(({ start, end }) => file.subarray(start - 4, end).with(4, file[start] + 1));
  assert.equal(copies.length, 2);
  file[scan.start + 6] = 0x22;
  const changed = Buffer.concat([file.subarray(0, scan.start - 4), ...copies, file.subarray(scan.start - 4)]);
  await assertWindows(changed, seeded(4), 20, 'tables of its own');
});

test('a progressive file without its last scans has one result with either decoder, and a warning', async () => {
  const whole = bytesOf('progressive');
  const file = Buffer.concat([whole.subarray(0, whole.lastIndexOf('ffda', 'hex')), whole.subarray(-2)]);
  const [ours, sharps] = [await decoderOf('pillow', 'auto'), await decoderOf('pillow', 'sharp')];
  assert.deepEqual(await ours(file), await sharps(file));
  assert.match((await openPicture(file, { like: 'pillow', fastLane: true })).difference, /lacks its last scans/);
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

for (const decoder of ['auto', 'sharp']) {
  test(`${decoder} names a JPEG that has lost part of its coded data`, async () => {
    const whole = bytesOf('420');
    const input = folder({
      'whole.jpg': whole,
      'lost.jpg': Buffer.concat([whole.subarray(0, -60), whole.subarray(-2)]),
    });
    const { warnings } = await prepare(pipelineFile([decode()]), { input, output: newPath(), decoder });
    assert.deepEqual(warnings, [
      'lost.jpg: is a damaged JPEG (premature end of data segment); it is used as OpenCV decodes it.',
    ]);
  });
}

test('both decoders accept the same damaged files, and give the same pixels', slow, async () => {
  const random = seeded(2);
  const crop = { 'center-crop': { size: 16 } };
  const lanes = [await decoderOf('opencv', 'auto', crop), await decoderOf('opencv', 'sharp', crop)];
  const outcome = (transform, bytes) =>
    transform(bytes).then(
      ({ data }) => digest(data),
      (error) => (error instanceof DataError ? 'refused' : error),
    );
  for (let round = 0; round < 700; round++) {
    const bytes = random.damaged(
      bytesOf(random.pick(['444', '420', 'optimised', 'restarts', 'grey', 'progressive', '422'])),
    );
    assert.equal(await outcome(lanes[0], bytes), await outcome(lanes[1], bytes), `round ${round}`);
  }
});

test('a picture past the pixel limit is refused before it is decoded', async () => {
  const bytes = bytesOf('420');
  bytes.fill(0xf0, bytes.indexOf('ffc0', 'hex') + 5, bytes.indexOf('ffc0', 'hex') + 9);
  await assert.rejects((await decoderOf('opencv', 'auto'))(bytes), dataError(/61680x61680.*limit is 250,000,000/));
});
