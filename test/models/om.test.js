import assert from 'node:assert/strict';
import { test } from 'node:test';
import { memoryBytes } from '#dist/formats/bytes.js';
import { check, DataError, inspect, prepare, verify } from '#dist/index.js';
import { readOm } from '#dist/models/om.js';
import { aippFile, jpegMatrix, omBytes, sized } from '#test/ascend.js';
import { dataError, demo, succeeds, usageError } from '#test/cli.js';
import { seeded } from '#test/random.js';
import { file, newPath } from '#test/scratch.js';

const nv12 = {
  name: 'data',
  dtype: 4,
  shape: [8, 32, 32, 3],
  size: 8 * 1536,
  aipp: { aipp_mode: 1, input_format: 1, ...jpegMatrix, min_chn_0: 1.5 },
};
const plain = { name: 'x', dtype: 1, shape: [1, 3, 32, 32], size: 12288 };
const om = (...parts) => file('model.om', omBytes(...parts));
const run = (pipeline, options) => prepare(pipeline, { input: demo.input, limit: 2, output: newPath(), ...options });

test('inputs have their true sizes and AIPP settings, in the order of their index, with either table', async () => {
  for (const wide of [false, true]) {
    const { inputs } = await inspect(
      om(
        [
          { ...plain, index: 1 },
          { ...nv12, index: 0 },
        ],
        { wide },
      ),
    );
    assert.deepEqual(
      inputs.map(({ name, dtype, bytes, sampleBytes }) => [name, dtype, bytes, sampleBytes]),
      [
        ['data', 'uint8', 12288, 1536],
        ['x', 'float32', 12288, 12288],
      ],
    );
    assert.deepEqual(inputs[0].aipp, {
      aipp_mode: 'static',
      input_format: 'YUV420SP_U8',
      ...jpegMatrix,
      min_chn_0: 1.5,
      ...sized(32),
    });
  }
  assert.match(succeeds('inspect', om([nv12])).stdout, /takes +32x32 NV12, 1,536 bytes/);
});

test('an .om with AIPP needs no config, and refuses a pipeline or config that is not for it', async () => {
  const [model, output] = [om([nv12]), newPath()];
  assert.equal((await run('ascend-aipp', { model, output, target: 'ais-bench' })).outputs[0].fileBytes, 1536);
  assert.deepEqual((await check(output, { model })).findings, []);
  await assert.rejects(verify(output, { model }), usageError(/needs an ONNX model/));
  await assert.rejects(run('caffe-imagenet', { model }), dataError(/ascend-aipp/));
  await assert.rejects(
    run('ascend-aipp', { model, aipp: aippFile({ input_format: 'RGB888_U8' }) }),
    dataError(/takes 32x32 NV12/),
  );
});

test('an .om without AIPP takes the work done on the host', async () => {
  const options = { model: om([plain]), aipp: aippFile({ input_format: 'RGB888_U8' }) };
  await assert.rejects(run('ascend-aipp', options), dataError(/without AIPP.*--emit host/s));
  const [{ dtype, shape }] = (await run('ascend-aipp', { ...options, emit: ['host'] })).outputs;
  assert.deepEqual([dtype, shape], ['float32', [3, 32, 32]]);
});

test('dynamic AIPP takes its settings from the run-time config, within its limit', async () => {
  const model = om([
    { name: 'x', dtype: 4, shape: [1, 800], size: 800, aipp: { aipp_mode: 2, max_src_image_size: 800 } },
    { ...plain, type: 'AippData' },
  ]);
  const config = (side) =>
    file('run.config', `[aipp_op]\ninput_format: RGB888_U8\nsrc_image_size_w: ${side}\nsrc_image_size_h: ${side}`);
  await assert.rejects(run('ascend-aipp', { model }), dataError(/dynamic/));
  assert.match(
    (await run('ascend-aipp', { model, aipp: config(16), target: 'ais-bench' })).usage,
    /--aipp_config \S+run.config/,
  );
  await assert.rejects(run('ascend-aipp', { model, aipp: config(18) }), dataError(/at most 800/));
});

test('a truncated, encrypted or damaged .om gets a clear error', async () => {
  const bytes = omBytes([nv12]);
  await assert.rejects(inspect(file('m.om', bytes.subarray(0, -10))), dataError(/truncated/));
  await assert.rejects(inspect(file('m.om', Buffer.from(bytes).fill(1, 80, 81))), dataError(/encrypted/));
  const random = seeded(1);
  for (let round = 0; round < 3000; round++) {
    try {
      assert.equal(readOm(memoryBytes(random.damaged(bytes))).inputs.length, 1);
    } catch (error) {
      assert.ok(error instanceof DataError, error);
    }
  }
});
