import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import sharp from 'sharp';
import { check, createTransform, prepare } from '#dist/index.js';
import { openTensors } from '#dist/store/tensors.js';
import { dataError, demo } from '#test/cli.js';
import { echoModel } from '#test/onnx.js';
import { file, folder, newPath } from '#test/scratch.js';
import { decode, loadNpy, npyBytes, pipelineFile } from '#test/tensors.js';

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

test('of pictures that a thread takes together, only the bad ones fail', async () => {
  const names = readdirSync(demo.input).sort();
  const bad = new Map([
    [3, () => Buffer.alloc(0)],
    [4, (bytes) => bytes.subarray(0, -200)],
    [9, () => Buffer.from('no picture')],
  ]);
  const files = Array.from({ length: 100 }, (_, i) => {
    const bytes = readFileSync(join(demo.input, names[i % names.length]));
    return [`${100 + i}.jpg`, bad.get(i)?.(bytes) ?? bytes];
  });
  const [input, output] = [folder(Object.fromEntries(files)), newPath()];
  const { failures, written, outputs } = await prepare(demo.pipeline, { input, output, jobs: 1, maxFailed: 3 });
  assert.deepEqual([failures.map(({ source }) => source), written], [['103.jpg', '104.jpg', '109.jpg'], 97]);
  const transform = await createTransform(demo.pipeline);
  for (const [name, bytes] of files.filter((_, i) => !bad.has(i)))
    assert.deepEqual(loadNpy(outputs[0].folder, `${name}.npy`).data, (await transform(bytes)).data, name);
});
