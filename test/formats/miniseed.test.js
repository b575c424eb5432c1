import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createTransform, DataError, inspect } from '#dist/index.js';
import { dataError } from '#test/cli.js';
import { recorded } from '#test/oracle.js';
import { seeded } from '#test/random.js';
import { file } from '#test/scratch.js';
import { doubles, unpacked, windowsOf } from '#test/signals.js';

const encodings = recorded('miniseed-encodings', 'signals.encodings').map(([name, bytes, values]) => [
  name,
  unpacked(bytes),
  doubles(values),
]);
const [, steim, values] = encodings.find(([name]) => name === 'STEIM2>');
const recordsOf = (bytes) =>
  Array.from({ length: bytes.length / 256 }, (_, i) => Buffer.from(bytes.subarray(i * 256, (i + 1) * 256)));
const read = async (bytes) => (await windowsOf(bytes, [], { length: 400, tail: 'pad' }))[0].data;
const tracesOf = async (...records) => (await inspect(file('a.mseed', Buffer.concat(records)))).traces;

function crc32c(bytes) {
  let crc = -1;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (-(crc & 1) & 0x82f63b78);
  }
  return ~crc;
}

function version3(samples) {
  const id = 'FDSN:XX_ABC__H_H_Z';
  const record = Buffer.concat([
    Buffer.alloc(40),
    Buffer.from(`${id}{}`),
    Buffer.from(Int32Array.from(samples).buffer),
  ]);
  record.write('MS\x03');
  record.writeUInt32LE(5000, 4);
  record.writeUInt16LE(2024, 8);
  record.set([60, 0, 1, 2, 3, 3], 10);
  record.writeDoubleLE(-10, 16);
  record.writeUInt32LE(samples.length, 24);
  record.set([id.length, 2], 33);
  record.writeUInt32LE(samples.length * 4, 36);
  record.writeInt32LE(crc32c(record), 28);
  return record;
}

test("every encoding gives ObsPy's samples, in both byte orders", async () => {
  for (const [name, bytes, expected] of encodings) assert.deepEqual(await read(bytes), expected, name);
});

test('version 3 has nanoseconds, periods and a checksum', async () => {
  const [{ id, start, sampleRate, mean }] = await tracesOf(version3([1, 2, 6]));
  assert.deepEqual([id, start, sampleRate, mean], ['XX.ABC..HHZ', '2024-02-29T01:02:03.000005Z', 0.1, 3]);
  await assert.rejects(tracesOf(version3([1, 2, 6]).fill(9, 60, 61)), dataError(/checksum/));
});

test('records out of order, repeated, or with blanks between them give the same samples', async () => {
  const records = recordsOf(steim);
  for (const changed of [
    records.toReversed(),
    [...records, records[1]],
    records.toSpliced(1, 0, Buffer.alloc(256, ' ')),
  ]) {
    assert.deepEqual(await read(Buffer.concat(changed)), values);
  }
  assert.equal((await tracesOf(...records.toReversed())).length, 1);
  assert.equal((await tracesOf(...records.toSpliced(1, 1))).length, 2);
});

test('a time correction counts unless the record says that it is applied', async () => {
  const [record] = recordsOf(steim);
  assert.equal((await tracesOf(record))[0].start, '2024-02-29T23:59:50.123456Z');
  record.writeInt32BE(100_000, 40);
  assert.equal((await tracesOf(record))[0].start, '2024-03-01T00:00:00.123456Z');
  record[36] |= 2;
  assert.equal((await tracesOf(record))[0].start, '2024-02-29T23:59:50.123456Z');
});

test('truncation, damage and a gap of years get a clear error', async () => {
  const records = recordsOf(steim);
  await assert.rejects(tracesOf(Buffer.from(steim).fill(0x55, 150, 170)), dataError(/damaged Steim-2/));
  await assert.rejects(tracesOf(Buffer.from(steim).fill(0xff, 30, 32)), dataError(/claims 65,535 samples/));
  await assert.rejects(
    tracesOf(Buffer.from('time,value\n'.repeat(9))),
    dataError(/not the miniSEED file that its name says/),
  );
  records.at(-1).writeUInt16BE(2031, 20);
  await assert.rejects(read(Buffer.concat(records)), dataError(/has a gap of 220,.*maxGap/s));
});

test('a damaged file is read or refused, never a crash', async () => {
  const random = seeded(1);
  const transform = await createTransform('signal', {
    set: ['window.length=400', 'window.tail=pad', 'read-signal.maxGap=60'],
  });
  const files = [...encodings.map(([, bytes]) => bytes.subarray(0, 512)), version3([1, 2, 3])];
  for (let round = 0; round < 1500; round++) {
    await transform.all(random.damaged(random.pick(files))).then(
      (windows) => assert.ok(windows.length > 0),
      (error) => assert.ok(error instanceof DataError && error.cause instanceof DataError, error.cause),
    );
  }
});

test("a cut last record, a wrong last sample and a SEED volume's header cost no whole record", async () => {
  const records = recordsOf(steim);
  const described = (...parts) => inspect(file('a.mseed', Buffer.concat(parts)));
  const cut = await described(steim.subarray(0, -100));
  assert.deepEqual(cut.traces, await tracesOf(...records.slice(0, -1)));
  assert.match(cut.warnings.join(), /truncated in the record at byte 768/);

  // The third word of the first frame repeats the record's last sample.
  const wrong = Buffer.from(steim);
  wrong[wrong.readUInt16BE(44) + 11] ^= 1;
  assert.deepEqual(await read(wrong), await read(steim));
  assert.equal((await described(wrong)).warnings.length, 1);

  const volume = Buffer.from('000001V 0100018 2.408'.padEnd(256));
  assert.deepEqual(await tracesOf(volume, ...records), await tracesOf(steim));
});
