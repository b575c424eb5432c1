import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { prepare } from '#dist/index.js';
import { cifarBatch } from '#test/downloads.js';
import { echoModel } from '#test/onnx.js';
import { file, newPath, text } from '#test/scratch.js';
import { npyBytes } from '#test/tensors.js';

const target = 'mlperf-tiny';
const batch = () => file('test_batch.bin', cifarBatch([[3], [1]]));

async function written(pipeline, options) {
  const output = newPath();
  await prepare(pipeline, { output, target, ...options });
  const table = text(output, 'tensors/y_labels.csv');
  return { table, first: readFileSync(join(output, 'tensors', table.split(',')[0])) };
}

test("pictures for an int8 model are stored as interleaved pixels, with the benchmark's number of classes", async () => {
  const model = echoModel('int8', [1, 32, 32, 3]);
  const { table, first } = await written('array', { input: batch(), model, quantize: 'raw' });
  assert.equal(table, 'test_batch_000000.bin,10,3\ntest_batch_000001.bin,10,1\n');
  assert.deepEqual([first.length, ...first.subarray(0, 4)], [3072, 30, 31, 32, 30]);
});

test('pictures in planes are refused', async () => {
  await assert.rejects(written('array', { input: batch() }), /interleaved. Give --layout hwc/);
});

test("keywords' features must be quantised", async () => {
  const input = file('a.npy', npyBytes('float32', [49, 10], Array(490).fill(0)));
  await assert.rejects(written('array', { input }), /kws01 files are int8/);
});
