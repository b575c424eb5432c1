// Less usual forms of binary files open, and damage that a format can show is refused.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { gunzipSync, gzipSync } from 'node:zlib';
import { Header } from 'tar/header';
import { readMask } from '#dist/labels/mask.js';
import { findSources } from '#dist/sources/find.js';
import { withOpenFiles } from '#dist/sources/source.js';
import { dataError } from '#test/cli.js';
import { recorded } from '#test/oracle.js';
import { file } from '#test/scratch.js';
import { assertNear, mono, unpacked, windowsOf } from '#test/signals.js';

const packed = recorded('binary-forms', 'binary_forms.files');
const bytesOf = (name) => gunzipSync(unpacked(packed[name]));
const flipped = (bytes, at) => bytes.with(at, bytes[at] ^ 1);
const replaced = (bytes, from, to) => Buffer.from(bytes.toString('latin1').replaceAll(from, to), 'latin1');
const samplesOf = async (bytes) => [...(await windowsOf(Buffer.from(bytes), [], { mode: 'clip' }, {}))[0].data];

/** The text of each entry of an archive, by name. */
async function entriesOf(name, bytes) {
  const { sources } = await findSources([file(name, bytes)], { accepts: () => true, avoid: [] });
  const textOf = (content) => Buffer.from(content.read(0, content.size)).toString('latin1');
  return withOpenFiles((files) => Object.fromEntries(sources.map((each) => [each.name, textOf(files.bytes(each))])));
}

describe('a TIFF mask', () => {
  const levelsOf = async (name) => [...(await readMask({ path: file(name, bytesOf(name)) })).data];
  for (const kind of ['int8', 'int16', 'uint16', 'int32', 'float32', 'palette', 'bigtiff'])
    test(`of ${kind} gives its classes`, async () =>
      assert.deepEqual(await levelsOf(`${kind}.tif`), [0, 1, 2, 2, 1, 0]));
  test('of one bit gives 0 and 1', async () => assert.deepEqual(await levelsOf('bilevel.tif'), [0, 1, 1, 1, 1, 0]));
  test('with a negative level is refused', () => assert.rejects(levelsOf('negative.tif'), dataError(/holds -1,/)));
  test('with a fraction is refused', () => assert.rejects(levelsOf('fraction.tif'), dataError(/holds 0\.5,/)));
  test('that holds a JPEG is refused', () => assert.rejects(levelsOf('lossy.tif'), dataError(/changes the classes/)));
});

for (const [name, pack] of Object.entries({ 'a.tar': (bytes) => bytes, 'a.tar.gz': gzipSync })) {
  describe(name, () => {
    const ENTRY_BYTES = 8192;
    function tarOf(totalBytes) {
      const entries = ['a', 'b', 'c'].flatMap((stem) => {
        const header = new Header({ path: `${stem}.png`, size: ENTRY_BYTES - 512, type: 'File', mode: 0o644 });
        header.encode();
        return [header.block, Buffer.alloc(ENTRY_BYTES - 512, stem)];
      });
      return Buffer.concat(entries, totalBytes);
    }
    const namesIn = async (tar) => Object.keys(await entriesOf(name, pack(tar)));

    test('with zeros for an entry is refused', () =>
      assert.rejects(namesIn(tarOf(30_720).fill(0, ENTRY_BYTES, 2 * ENTRY_BYTES)), dataError(/zeros .* byte 8,192/)));
    test('with zeros for its last entries is refused', () =>
      assert.rejects(namesIn(tarOf(30_720).fill(0, ENTRY_BYTES)), dataError(/last 22,528 bytes are zeros/)));
    test('padded to a large record is read', async () =>
      assert.deepEqual(await namesIn(tarOf(1 << 20)), ['a.png', 'b.png', 'c.png']));
  });
}

describe('a zip', () => {
  test("with names in a code page has those that Python's zipfile gives", async () => {
    const zip = replaced(replaced(bytesOf('classes.zip'), 'AAA', 'b\x84r'), 'BBB', 'b\x94r');
    assert.deepEqual(Object.keys(await entriesOf('a.zip', zip)), ['bär/0.png', 'bör/0.png']);
  });
  test('with UTF-8 names that lack their flag keeps them', async () => {
    const zip = replaced(bytesOf('classes.zip'), 'AAA', 'A\xc3\xa4');
    assert.deepEqual(Object.keys(await entriesOf('a.zip', zip)), ['Aä/0.png', 'BBB/0.png']);
  });
  test('with a damaged name in its directory is refused', async () => {
    const zip = bytesOf('classes.zip');
    await assert.rejects(entriesOf('a.zip', flipped(zip, zip.lastIndexOf('BBB'))), dataError(/another name/));
  });
});

describe('a Parquet file', () => {
  for (const name of ['lz4.parquet', 'checksums.parquet', 'gzip.parquet'])
    test(`${name} with no paths gives its bytes`, async () =>
      assert.deepEqual(Object.values(await entriesOf(name, bytesOf(name))), ['\x89PNG picture']));
  test('with a wrong page checksum is refused by name', async () => {
    const damaged = replaced(bytesOf('checksums.parquet'), 'picture', 'pixture');
    await assert.rejects(entriesOf('a.parquet', damaged), dataError(/a\.parquet.*wrong checksum/));
  });
});

test('an HDF5 dataset far larger than its file is refused', () =>
  assert.rejects(samplesOf(bytesOf('endless.h5')), dataError(/never filled: "data" is \[1000000000000000,3\]/)));

test("an HDF5 file may start with a large block of its writer's", async () =>
  assert.deepEqual(await samplesOf(bytesOf('userblock.h5')), [1, 2, 3]));

test('a WAV file whose rate contradicts its bytes per second is refused', () =>
  assert.rejects(samplesOf(flipped(bytesOf('stereo.wav'), 25)), dataError(/7,744 Hz contradicts/)));

test('a WAV file whose channels do not fill its frames is refused', () =>
  assert.rejects(samplesOf(bytesOf('stereo.wav').with(22, 1)), dataError(/1 channel of 16 bits/)));

test('a FLAC file of an early encoder, whose blocks vary without their flag, gives its samples', async () => {
  function withCrc(bytes, polynomial, bits) {
    let crc = 0;
    for (const byte of bytes) {
      crc ^= byte << (bits - 8);
      for (let bit = 0; bit < 8; bit++) crc = (crc << 1) ^ (crc >> (bits - 1) ? polynomial : 0);
    }
    return bits === 8 ? [...bytes, crc] : [...bytes, crc >> 8, crc & 255];
  }
  const constantFrame = (first, count, highByte) =>
    withCrc([...withCrc([0xff, 0xf8, 0x65, 0x08, first, count - 1], 0x107, 8), 0, highByte, 0], 0x18005, 16);
  // Blocks of 16 to 32 samples; 16 kHz, mono, 16 bits; 48 samples.
  const info = Buffer.from(
    `80000022 00100020 000000000000 03e800f000000030 ${'00'.repeat(16)}`.replaceAll(' ', ''),
    'hex',
  );
  const flac = [...Buffer.from('fLaC'), ...info, ...constantFrame(0, 16, 0x40), ...constantFrame(16, 32, 0x20)];
  assert.deepEqual(await samplesOf(flac), [...new Array(16).fill(0.5), ...new Array(32).fill(0.25)]);
});

for (const from of [11_024, 44_101]) {
  test(`a tone at ${from} Hz is resampled to the same tone at 22,050 Hz`, async () => {
    const tone = (rate) => Array.from({ length: rate }, (_, i) => Math.sin((2 * Math.PI * 440 * i) / rate));
    const stages = [{ resample: { rate: 22_050 } }];
    const [{ data }] = await windowsOf(mono(tone(from)), stages, { mode: 'clip' }, { sampleRate: from });
    assertNear(data.slice(100, -100), tone(22_050).slice(100, -100), 2e-3);
  });
}
