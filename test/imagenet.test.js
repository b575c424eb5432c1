import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { prepare, verify } from '#dist/index.js';
import { needsSharedData, shared } from '#test/cli.js';
import { newPath, text } from '#test/scratch.js';

for (const set of ['imagenet', 'odd-images']) {
  for (const decoder of ['auto', 'sharp']) {
    test(`${set} has the checksums of the reference Python, with the decoder ${decoder}`, needsSharedData, async () => {
      const lists = readdirSync(shared(`${set}/expected`)).map((list) => [list, ...list.split('.').slice(0, -1)]);
      assert.ok(lists.length >= 3);
      for (const [list, pipeline, emit = 'tensors'] of lists) {
        const output = newPath();
        await prepare(pipeline, { input: shared(`${set}/images`), output, emit: [emit], decoder });
        for (const [, sum, name] of text(shared(`${set}/expected/${list}`)).matchAll(/^(\w+) {2}(.+)$/gm)) {
          assert.equal(
            createHash('sha256')
              .update(readFileSync(join(output, emit, name)))
              .digest('hex'),
            sum,
            `${list}: ${name}`,
          );
        }
      }
    });
  }
}

test("SqueezeNet in float16 has the reference's accuracy, on the native runtime", needsSharedData, async () => {
  const [model, output] = [shared('models/SqueezeNet_fp16.onnx'), newPath()];
  const { outputs } = await prepare('caffe-imagenet', {
    input: shared('imagenet/images'),
    labels: shared('imagenet/val_map.txt'),
    model,
    output,
  });
  const { correct, backend } = await verify(output, { model });
  assert.deepEqual([outputs[0].dtype, backend], ['float16', 'onnxruntime-node']);
  assert.ok(Math.abs(correct - 140) <= 1, `top-1 is ${correct}`);
});
