import assert from 'node:assert/strict';
import { test } from 'node:test';
import { linesOf, memoryBytes } from '#dist/formats/bytes.js';

test('lines come whole and with their places, however they lie across the blocks that are read', () => {
  const block = 1 << 20;
  for (const lengths of [[], [0, 0], [3], [block - 1, 5], [block, 0, 7], [10, block - 11, 2.5 * block, 1, 0]]) {
    const text = lengths.map((length, i) => String(i).repeat(length)).join('\n');
    const found = Array.from(linesOf(memoryBytes(Buffer.from(text))), ({ line, offset }) => [`${line}`, offset]);
    const expected = Array.from(text.matchAll(/.+/g), (match) => [match[0], match.index]);
    assert.deepEqual(found, expected);
  }
});
