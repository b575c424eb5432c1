import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import sharp from 'sharp';
import { prepare } from '#dist/index.js';
import { release } from '#dist/tensor/release.js';
import { demo } from '#test/cli.js';
import { colourModel } from '#test/onnx.js';
import { contents, newPath } from '#test/scratch.js';

test('large values that own their buffer are freed', () => {
  const data = new Float32Array(100_000);
  release([{ data }]);
  assert.equal(data.length, 0);
});

test('values that share their buffer with another sample are left', () => {
  const batch = new Float32Array(200_000);
  release([{ data: batch.subarray(0, 100_000) }]);
  assert.equal(batch.length, 200_000);
});

test('large tensors give the same results in a batch as alone, although each is freed after its turn', async () => {
  const resultsOf = async (batch) => {
    const model = colourModel('float32', [batch, 3, 128, 128], [1, 0, 0, 0, 1, 0, 0, 0, 1]);
    const saveResults = newPath();
    const options = { model, input: demo.input, limit: 7, verify: true, task: 'classification', saveResults };
    await prepare('image', { ...options, output: newPath() });
    const names = Object.keys(contents(saveResults)).filter((name) => name.endsWith('.npy'));
    return names.map((name) => readFileSync(join(saveResults, name)));
  };
  const alone = await resultsOf(1);
  assert.equal(alone.length, 7);
  assert.deepEqual(await resultsOf(3), alone);
});

test("a native library's memory is left to it", async () => {
  const create = { width: 200, height: 200, channels: 3, background: 'white' };
  const data = await sharp({ create }).raw().toBuffer();
  release([{ data }]);
  assert.equal(data.at(-1), 255);
});
