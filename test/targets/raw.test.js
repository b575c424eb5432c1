import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { prepare } from '#dist/index.js';
import { usageError } from '#test/cli.js';
import { echoModel } from '#test/onnx.js';
import { contents, file, newPath } from '#test/scratch.js';
import { npyBytes } from '#test/tensors.js';

const input = file('stack.npy', npyBytes('uint8', [3, 2], [1, 2, 3, 4, 5, 6]));
const run = (options) =>
  prepare('array', { input, inputAxes: ['sample', 'time'], output: newPath(), target: 'raw', ...options });

test('--batch writes whole batches, fills up the last with zeros, and gives the command', async () => {
  const output = newPath();
  const { usage } = await run({ output, batch: 2, model: echoModel('uint8', [null, 2]) });
  assert.deepEqual(contents(join(output, 'tensors')), {
    'val_000000.bin': Buffer.from([1, 2, 3, 4]),
    'val_000001.bin': Buffer.from([5, 6, 0, 0]),
  });
  assert.match(usage, /^trtexec --onnx=\S+ --shapes=x:2x2 --loadInputs=x:\S+val_000000.bin$/);
});

test("a model's fixed batch is suggested, and cannot be contradicted", async () => {
  const model = echoModel('uint8', [4, 2]);
  assert.match((await run({ model })).warnings.join(), /add --batch 4/);
  await assert.rejects(run({ model, batch: 2 }), usageError(/--batch 2 contradicts the model/));
});
