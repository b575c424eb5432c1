// Which of a miniSEED file's channels make one station, and in which order.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { prepare } from '#dist/index.js';
import { openTensors } from '#dist/store/tensors.js';
import { file, newPath } from '#test/scratch.js';

/** One version 2 record of 32-bit integers at 100 Hz, all equal to `value`. */
function record(code, value) {
  const bytes = Buffer.alloc(256);
  bytes.write(`000001D ABC    ${code.padEnd(3)}XX`);
  for (const [at, number] of Object.entries({ 20: 2024, 22: 1, 30: 8, 32: 100, 34: 1, 44: 64, 46: 48, 48: 1000 }))
    bytes.writeUInt16BE(number, Number(at));
  bytes[39] = 1;
  bytes.set([3, 1, 8], 52);
  for (let i = 0; i < 8; i++) bytes.writeInt32BE(value, 64 + i * 4);
  return bytes;
}

/** For each recording in a file of these channels, the codes in the order of its tensor. */
async function recordingsOf(codes, order = 'E,N,Z') {
  const [input, output] = [file('a.mseed', Buffer.concat(codes.map(record))), newPath()];
  const { warnings } = await prepare('signal', { input, output, set: ['window.length=8', `channels.order=${order}`] });
  const dataset = openTensors(output);
  const codesOf = ({ data }) => [...data].filter((_, i) => i % 8 === 0).map((value) => codes[value]);
  const found = [...dataset.samples()].map((sample) => codesOf(dataset.read(sample, 'tensors')).join());
  return { found, said: warnings.join() };
}

test('codes of every usual kind are grouped by sensor and ordered by direction', async () => {
  for (const expected of [['BHE,BHN,BHZ'], ['EW,NS,UD'], ['EW1,NS1,UD1', 'EW2,NS2,UD2'], ['S E,S N,S Z'], ['E,N,Z']]) {
    const codes = expected.join().split(',').reverse();
    assert.deepEqual((await recordingsOf(codes)).found, expected);
  }
});

test('channels that are named by their whole codes are one station', async () => {
  assert.deepEqual((await recordingsOf(['BHZ', 'HDF', 'LKO'], 'LKO,BHZ')).found, ['LKO,BHZ']);
});

test("a station's other channels are passed over, and one without a direction is refused", async () => {
  const { found, said } = await recordingsOf(['BHZ', 'LDO', 'BHN', 'VM1', 'BHE']);
  assert.deepEqual(found, ['BHE,BHN,BHZ']);
  assert.match(said, /LDO, VM1 are not seismic/);
  await assert.rejects(recordingsOf(['']), /channel/);
});
