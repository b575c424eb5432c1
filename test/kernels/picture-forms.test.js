import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createTransform, prepare } from '#dist/index.js';
import { dataError } from '#test/cli.js';
import { digest, recorded } from '#test/oracle.js';
import { folder, newPath } from '#test/scratch.js';
import { noise, pipelineFile } from '#test/tensors.js';

const orientations = recorded('picture-orientations', 'picture_forms.orientations');
const netpbm = recorded('picture-netpbm', 'picture_forms.netpbm');
const deep = recorded('picture-sixteen-bits', 'picture_forms.sixteen_bits');
const masks = recorded('picture-masks', 'picture_forms.masks');

const bytesOf = (text) => Buffer.from(text, 'base64');
const decoding = (options) => pipelineFile([{ 'decode-image': options }]);

/** The names of the forms whose pixels are not those that the library gave under `answer`. */
async function differing(forms, answer, options, decoder) {
  const transform = await createTransform(decoding(options), { decoder });
  const names = [];
  for (const [name, form] of Object.entries(forms)) {
    const { shape, data } = await transform(bytesOf(form.file));
    // An AVIF's pixels are not promised, but its turn is.
    const found = name.startsWith('AVIF') ? [...shape, form[answer][3]] : [...shape, digest(data)];
    if (form[answer] && String(found) !== String(form[answer])) names.push(name);
  }
  return names;
}

const warningsOf = async (files, options) =>
  (await prepare(decoding(options), { input: folder(files), output: newPath(), jobs: 1 })).warnings.join('\n');

for (const decoder of ['auto', 'sharp']) {
  test(`${decoder} finds an orientation wherever exif_transpose does`, async () => {
    assert.deepEqual(await differing(orientations, 'upright', { like: 'pillow', upright: true }, decoder), []);
  });

  for (const like of ['opencv', 'pillow']) {
    test(`${decoder} by default turns only the pictures that ${like} turns`, async () => {
      // libheif applies an AVIF's own rotation as it decodes.
      assert.deepEqual(await differing(orientations, like, { like }, decoder), ['AVIF EXIF']);
    });
  }
}

for (const like of ['opencv', 'pillow']) {
  test(`PBM, PGM and PPM of any maximum have the pixels of ${like}`, async () => {
    assert.deepEqual(await differing(netpbm, like, { like }), []);
  });

  test(`depth 16 keeps the values that ${like} gives`, async () => {
    assert.deepEqual(await differing(deep, like, { like, depth: 16 }), []);
  });
}

test('a PPM that is cut, or that exceeds its own maximum, is refused', async () => {
  const transform = await createTransform('image');
  const cut = Object.values(netpbm).map(({ file }) => bytesOf(file).subarray(0, -8));
  for (const file of [...cut, 'P2 1 1 15 16', 'P6 0 0 255 ', 'P5 ', 'P3 15000 15000 255 1'])
    await assert.rejects(transform(Buffer.from(file)), dataError(/corrupt or truncated/));
});

test('a run says where 16 bits are cut to 8, and where 8 are all that there is', async () => {
  const files = { 'deep.pgm': bytesOf(deep['P5 to 4095'].file), 'shallow.ppm': bytesOf(netpbm['P6 to 255'].file) };
  assert.match(await warningsOf(files, { like: 'opencv' }), /^deep.pgm: has 16 bits.*decode-image.depth=16.*$/);
  assert.match(await warningsOf(files, { like: 'opencv', depth: 16 }), /^shallow.ppm: has only 8 bits.*$/);
  assert.equal(await warningsOf(files, { like: 'opencv', depth: 8 }), '');
});

test("a palette PNG can give its indices, which are a mask's class ids", async () => {
  const transform = await createTransform(
    pipelineFile([{ 'decode-image': { like: 'pillow', palette: 'indices' } }, 'grayscale']),
  );
  for (const file of masks.files) assert.deepEqual([...(await transform(bytesOf(file))).data], masks.ids);
});

test('a run that takes the colours of a mask says so, and is silent on a photograph with a palette', async () => {
  const photograph = await noise(20, 20).png({ palette: true }).toBuffer();
  const files = { 'mask.png': bytesOf(masks.files[0]), 'photograph.png': photograph };
  assert.match(await warningsOf(files, { like: 'pillow' }), /^mask.png: has a palette.*palette=indices.*$/);
});

test('a file of another kind is named for what it is', async () => {
  const transform = await createTransform('image');
  await assert.rejects(
    transform(Buffer.from('fLaC\0\0\0"'.padEnd(64, '\0'))),
    dataError(/is FLAC audio, not a picture/),
  );
  await assert.rejects(transform(Buffer.from('\0\0\0\x18ftypheic\0\0\0\0mif1heic')), dataError(/is a HEIC picture/));
});
