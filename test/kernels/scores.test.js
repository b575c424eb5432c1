import assert from 'node:assert/strict';
import { test } from 'node:test';
import { hasNonFiniteBySimd, highestInRows, highestPlanes, visitRuns } from '#dist/kernels/scores.js';
import { range } from '#dist/lists.js';
import { seeded } from '#test/random.js';

const random = seeded(3);
const SCORES = [Number.NaN, -Infinity, Infinity, -0, 0, -2, 1, 1, 3];

function firstHighest(scores) {
  const highest = Math.max(...scores.filter((score) => !Number.isNaN(score)));
  return highest === -Infinity ? 0 : scores.indexOf(highest);
}

test('the first highest score wins in either layout, and NaN never does', () => {
  for (const [pixels, classes] of [...range(4, 13).map((length) => [50 + length, length]), [20_001, 5]]) {
    const rows = range(1, pixels).map(() => range(1, classes).map(() => random.pick(SCORES)));
    rows[0].fill(Number.NaN);
    const planes = range(0, classes - 1).flatMap((index) => rows.map((row) => row[index]));
    const expected = Uint16Array.from(rows, firstHighest);
    assert.deepEqual(highestInRows(Float32Array.from(rows.flat()), classes), expected);
    assert.deepEqual(highestPlanes(Float32Array.from(planes), classes), expected);
  }
});

test('one NaN or infinity is found wherever it lies', () => {
  const values = new Float32Array(70_003).fill(-3e38);
  const bytes = new Uint8Array(values.buffer);
  assert.equal(hasNonFiniteBySimd(bytes, 'float32'), false);
  for (const at of [...range(0, 16), 32_767, 32_768, 65_536, 70_002]) {
    values[at] = random.pick([Number.NaN, Infinity, -Infinity]);
    assert.equal(hasNonFiniteBySimd(bytes, 'float32'), true);
    values[at] = 3e38;
  }
});

test('runs cover both lists, and neither changes within one', () => {
  const runsOf = (Type, levels) => {
    const list = new Type(140_001);
    for (let at = 0; at < list.length; at += random.integer(1, 70)) list.fill(random.pick(levels), at, at + 70);
    return list;
  };
  const [mask, map] = [runsOf(Uint8Array, [0, 1, 255]), runsOf(Uint16Array, [0, 1, 256, 257])];
  const [maskAgain, mapAgain] = [new Uint8Array(mask.length), new Uint16Array(map.length)];
  let next = 0;
  visitRuns(mask, map, (start, end) => {
    assert.equal(start, next);
    maskAgain.fill(mask[start], start, end);
    mapAgain.fill(map[start], start, end);
    next = end;
  });
  assert.deepEqual([next, maskAgain, mapAgain], [mask.length, mask, map]);
});
