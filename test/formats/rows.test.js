// Delimited text, as Python's csv module and pandas write it.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { memoryBytes } from '#dist/formats/bytes.js';
import { delimiterAmong, rowsOf } from '#dist/formats/tables/rows.js';

const rows = (text, delimiter) =>
  Array.from(rowsOf(memoryBytes(Buffer.from(text)), delimiter), ({ line, cells }) => [line, ...cells]);

test('a quoted cell keeps its line breaks, and later rows keep their line numbers', () => {
  assert.deepEqual(rows('a,"one\r\n\r\n# two","x\ny"\r\nb,2,3', ','), [
    [1, 'a', 'one\n\n# two', 'x\ny'],
    [5, 'b', '2', '3'],
  ]);
});

test('spaces around a quoted cell are dropped, and those inside it stay', () => {
  assert.deepEqual(rows('a, "he said, ""no""" ', ','), [[1, 'a', 'he said, "no"']]);
});

test('a line with quotes keeps its empty first and last cells', () => {
  assert.deepEqual(rows('\t"a"\t', '\t'), [[1, '', 'a', '']]);
});

test('a separator inside quotes is not taken for the delimiter', () => {
  assert.equal(delimiterAmong(['a,"x; y"', 'b,"x; z"'], [';', ',']), ',');
});
