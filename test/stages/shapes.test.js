import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createTransform } from '#dist/index.js';
import { usageError } from '#test/cli.js';
import { pipelineFile } from '#test/tensors.js';

const twoRows = {
  dtype: 'float32',
  shape: [2, 4],
  axes: ['band', 'time'],
  data: Float32Array.of(1, 2, 3, 4, 10, 20, 30, 40),
};

async function made(stage) {
  const [{ shape, data }] = await (await createTransform(pipelineFile(['read-array', stage]))).all(twoRows);
  return [shape, [...data]];
}

test('reshape keeps the order of the values, and works out a length of -1', async () => {
  assert.deepEqual(await made({ reshape: { shape: [-1, 2] } }), [[4, 2], [...twoRows.data]]);
});

test('reshape can put the axes in another order first', async () => {
  const flat = await made({ reshape: { shape: 8, order: ['time', 'band'] } });
  assert.deepEqual(flat, [[8], [1, 10, 2, 20, 3, 30, 4, 40]]);
});

test('reshape refuses a shape of another size', async () => {
  await assert.rejects(made({ reshape: { shape: [3, -1] } }), usageError(/cannot make \[3,-1\] of \[2,4\]/));
});

test("stack-frames puts the earliest frame's bands first", async () => {
  const [shape, values] = await made({ 'stack-frames': { frames: 2, stride: 2 } });
  assert.deepEqual(shape, [4, 2]);
  assert.deepEqual(values, [1, 3, 10, 30, 2, 4, 20, 40]);
});

test('stack-frames refuses too few frames', async () => {
  await assert.rejects(made({ 'stack-frames': { frames: 5 } }), usageError(/gets 4 frames, and joins 5/));
});
