// The library shares no memory with its caller, nor between calls that overlap.
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { test } from 'node:test';
import { calibrate, createTransform, prepare } from '#dist/index.js';
import { demo } from '#test/cli.js';
import { file, folder, jsonLines, newPath } from '#test/scratch.js';
import { decode, noise, npyBytes, pipelineFile, pixels } from '#test/tensors.js';

const ramp = Array.from({ length: 40 }, (_, i) => i);

test('a caller may reuse its buffer at once, and may change what it gets back', async () => {
  const cases = [
    [[decode()], pixels(4, 5)],
    [[decode()], await noise(4, 5).png().toBuffer()],
    [['read-array'], npyBytes('float32', [40], ramp)],
    [['read-array'], { dtype: 'float32', shape: [40], axes: ['time'], data: Float32Array.from(ramp) }],
    [['read-signal', { window: { length: 40 } }], npyBytes('float64', [40], ramp)],
  ];
  for (const [stages, sample] of cases) {
    const transform = await createTransform(pipelineFile(stages));
    const first = await transform(sample);
    const expected = structuredClone(first);
    first.data.fill(1);
    const pending = transform(sample);
    (sample.data ?? sample).fill(0);
    assert.deepEqual(await pending, expected, JSON.stringify(stages));
  }
});

test('a calibration that runs between two windows of a transform changes neither', async () => {
  const waits = file(
    'wait.mjs',
    'export default { apply: async (tensor) => (await globalThis.meanwhile?.(), tensor) };',
  );
  const transform = await createTransform(pipelineFile(['read-signal', { window: { length: 10 } }, waits]));
  const calibration = () => calibrate('torchvision-imagenet', { input: demo.input, limit: 1 });
  const alone = await calibration();
  let overlapping;
  globalThis.meanwhile = () => {
    overlapping ??= calibration();
    return new Promise((done) => setTimeout(done, 20));
  };
  const windows = await transform.all(npyBytes('float64', [40], ramp));
  assert.deepEqual(
    windows.flatMap(({ data }) => [...data]),
    ramp,
  );
  assert.deepEqual({ ...(await overlapping), seconds: 0 }, { ...alone, seconds: 0 });
});

test("each window keeps its own facts, though a user's stage reuses one list for them", async () => {
  const reuses = file(
    'reuse.mjs',
    `const list = [];
    export default {
      apply(tensor, _, { facts }) {
        list[0] = tensor.data[0];
        facts.first = list;
        return tensor;
      },
    };`,
  );
  const [input, output] = [folder({ 'ramp.npy': npyBytes('float64', [40], ramp) }), newPath()];
  await prepare(pipelineFile(['read-signal', { window: { length: 10 } }, reuses]), { input, output });
  assert.deepEqual(
    jsonLines(output, 'samples.jsonl').map(({ first }) => first),
    [[0], [10], [20], [30]],
  );
});

test('a run leaves no file open', { skip: process.platform === 'win32' && 'Windows has no /dev/fd' }, async () => {
  const openAfterRun = async (limit) => {
    await prepare('torchvision-imagenet', { input: demo.input, output: newPath(), limit });
    return readdirSync('/dev/fd').length;
  };
  // Three pictures are converted on this thread, and twenty on workers.
  for (const limit of [3, 20]) assert.equal(await openAfterRun(limit), await openAfterRun(limit));
});
