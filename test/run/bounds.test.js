import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import sharp from 'sharp';
import { check, prepare } from '#dist/index.js';
import { openTensors } from '#dist/store/tensors.js';
import { dataError } from '#test/cli.js';
import { echoModel } from '#test/onnx.js';
import { file, folder, newPath } from '#test/scratch.js';
import { decode, npyBytes, pipelineFile } from '#test/tensors.js';

test('very large pictures go through one thread, however many there are', async () => {
  const create = { width: 9000, height: 9000, channels: 3, background: 'grey' };
  const picture = await sharp({ create }).jpeg({ optimiseCoding: false }).toBuffer();
  const marksThread = file(
    'thread.mjs',
    `import { threadId } from 'node:worker_threads';
    export default { apply: (tensor) => ({ ...tensor, data: tensor.data.fill(threadId) }) };`,
  );
  const [input, output] = [folder({ 'a.jpg': picture, 'b.jpg': picture, 'c.jpg': picture }), newPath()];
  await prepare(pipelineFile([decode(), { crop: { size: 2 } }, marksThread]), { input, output, jobs: 3 });
  const dataset = openTensors(output);
  assert.equal(new Set([...dataset.samples()].map((sample) => dataset.read(sample, 'tensors').data[0])).size, 1);
});

test("a recording's channels never land on the batch axis", async () => {
  const values = Array.from({ length: 64 }, (_, i) => i);
  const [input, model] = [file('stereo.npy', npyBytes('float32', [32, 2], values)), echoModel('float32', [null, 32])];
  for (const demand of [{ model }, { shape: [null, 32] }, { shape: [1, 32] }])
    await assert.rejects(prepare('signal', { input, output: newPath(), ...demand }), dataError(/channels.mix=mono/));
  const output = newPath();
  const { outputs } = await prepare('signal', { input, output, model, set: ['channels.mix=mono'] });
  assert.equal(
    outputs[0].shape.reduce((a, b) => a * b),
    32,
  );
  const loose = folder({
    'a.npy': npyBytes('float32', [2, 32], values),
    'b.npy': npyBytes('float32', [2, 32], values),
  });
  assert.match(JSON.stringify((await check(loose, { model })).findings), /batch of 2/);
  assert.deepEqual(
    (await check(join(output, 'tensors'), { model })).findings.filter(({ severity }) => severity === 'error'),
    [],
  );
});

test('a picture that is cut short is not completed by the one read before it', async () => {
  const noise = { type: 'gaussian', mean: 128, sigma: 40 };
  const picture = sharp({ create: { width: 96, height: 96, channels: 3, background: 'grey', noise } });
  for (const format of ['jpeg', 'png', 'webp']) {
    const whole = await picture.clone().toFormat(format).toBuffer();
    const input = folder({ [`a.${format}`]: whole, [`b.${format}`]: whole.subarray(0, whole.length >> 1) });
    const { failures } = await prepare(pipelineFile([decode()]), { input, output: newPath(), jobs: 1, maxFailed: 1 });
    assert.deepEqual(
      failures.map(({ source }) => source),
      [`b.${format}`],
    );
  }
});
