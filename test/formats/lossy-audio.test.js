// MP3, Vorbis and Opus against soundfile, and the resampling of soxr.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createTransform, inspect } from '#dist/index.js';
import { dataError } from '#test/cli.js';
import { recorded } from '#test/oracle.js';
import { file } from '#test/scratch.js';
import { assertNear, doubles, mono, unpacked, windowsOf } from '#test/signals.js';
import { pipelineFile } from '#test/tensors.js';

const cases = recorded('lossy-audio', 'downloads.lossy');
const clip = pipelineFile(['read-signal', { window: { mode: 'clip' } }]);
const decoded = async (bytes) => (await (await createTransform(clip)).all(bytes))[0];
const described = (name, bytes) => inspect(file(name, bytes));

for (const [name, { file: packed, shape, some }] of Object.entries(cases)) {
  const bytes = unpacked(packed);

  test(`${name} gives soundfile's samples, and as many`, async () => {
    const { shape: found, data } = await decoded(bytes);
    assert.deepEqual(found, shape);
    const sampled = data.filter((_, i) => i % 37 === 0);
    assertNear(sampled, doubles(some), name.endsWith('opus') ? 1e-4 : 2e-6);
  });

  test(`${name} is refused when it is cut`, async () => {
    await assert.rejects(described(name, bytes.subarray(0, -20)), dataError(/truncated/));
  });
}

test('an Ogg file with a flipped bit is refused', async () => {
  const bytes = unpacked(cases['mono.ogg'].file);
  bytes[bytes.length - 50] ^= 1;
  await assert.rejects(described('a.ogg', bytes), dataError(/wrong checksum/));
});

test('an Ogg file that ends between two pages is refused', async () => {
  const bytes = unpacked(cases['mono.opus'].file);
  await assert.rejects(described('a.opus', bytes.subarray(0, bytes.lastIndexOf('OggS'))), dataError(/last Ogg page/));
});

test('an MP3 that ends between two frames is refused, since its first frame counts them', async () => {
  const bytes = unpacked(cases['mono.mp3'].file);
  const lastFrame = bytes.lastIndexOf(bytes.subarray(0, 2));
  await assert.rejects(described('a.mp3', bytes.subarray(0, lastFrame)), dataError(/states \d+ MP3 frames/));
});

test("an MP3's tags at either end change no sample", async () => {
  const bytes = unpacked(cases['mono.mp3'].file);
  const before = Buffer.from('ID3\x03\0\0\0\0\0\x04abcd', 'latin1');
  const tagged = Buffer.concat([before, bytes, Buffer.from('TAG'.padEnd(128))]);
  assert.deepEqual((await decoded(tagged)).data, (await decoded(bytes)).data);
});

for (const [rate, wanted] of [
  [8000, 16000],
  [44100, 16000],
]) {
  test(`soxr-hq follows soxr from ${rate} to ${wanted} Hz, on a sweep through every frequency that fades as speech does`, async () => {
    const sweep = Array.from({ length: 882 }, (_, i) =>
      Number((Math.sin((Math.PI * i * i) / 1764) / (1 + i / 200)).toFixed(4)),
    );
    const stages = [{ resample: { rate: wanted, method: 'soxr-hq' } }];
    const [{ data }] = await windowsOf(mono(sweep), stages, { mode: 'clip' }, { sampleRate: rate });
    assertNear(data, recorded(`soxr-${rate}`, 'downloads.resampled', sweep, rate, wanted), 1e-3);
  });
}
