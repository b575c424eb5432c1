import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { test } from 'node:test';
import { prepare } from '#dist/index.js';
import { demo, json, usageError } from '#test/cli.js';
import { needsOpenVino } from '#test/openvino.js';
import { newPath } from '#test/scratch.js';

const { pipeline, model, input, labels } = demo;
const options = { model, input, labels, verify: true, limit: 8 };

test('the result names the device', async () => {
  assert.equal((await prepare(pipeline, { ...options, device: 'CPU' })).verification.device, 'cpu');
});

test('a device that is absent stops a run before it writes, even without --verify', async () => {
  const output = newPath();
  await assert.rejects(prepare(pipeline, { model, input, output, device: 'toaster' }), usageError(/no such provider/));
  assert.equal(existsSync(output), false);
});

test('--runtime openvino runs an ONNX file', needsOpenVino(), () => {
  const { backend, metrics } = json('run', pipeline, { ...options, runtime: 'openvino' }).verification;
  assert.deepEqual([backend, metrics.top1], ['openvino', 1]);
});
