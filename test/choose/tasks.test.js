import assert from 'node:assert/strict';
import { test } from 'node:test';
import { chooseRecipe } from '#dist/index.js';
import { onnxFile } from '#test/onnx.js';
import { seeded } from '#test/random.js';
import { file } from '#test/scratch.js';
import { npyBytes } from '#test/tensors.js';
import { tintJob } from '#test/toy-task.js';

test('the search finds the recipe for a new task whose score is better when lower', async () => {
  const { description, winner } = await chooseRecipe(await tintJob(64));
  assert.match(description, /^RGB, 0 to 1;/);
  assert.equal(winner.metric, 'tintError');
  assert.ok(winner.score < 1e-6, `the error is ${winner.score}`);
});

test("a regressor's scaling is found, however small its errors are", async () => {
  const random = seeded(5);
  const rows = Array.from({ length: 80 }, () => [0, 1, 2, 3].map(() => 1 + random.next()));
  const standardised = ([first, ...rest]) => {
    const mean = (first + rest[0] + rest[1] + rest[2]) / 4;
    return (first - mean) / (Math.hypot(...[first, ...rest].map((value) => value - mean)) / 2);
  };
  const model = onnxFile({
    inputs: { x: ['float32', [1, 4]] },
    outputs: { y: ['float32', [1, 1]] },
    nodes: [['MatMul', ['x', 'w'], 'y']],
    weights: { w: ['float32', [4, 1], [1e-4, 0, 0, 0]] },
  });
  const targets = rows.map((row) => 1e-4 * standardised(row));
  const { set } = await chooseRecipe({
    model,
    input: file('x.npy', npyBytes('float32', [80, 4], rows.flat())),
    labels: file('y.npy', npyBytes('float32', [80], targets)),
  });
  assert.deepEqual(set, ['standardize.method=deviation']);
});
