import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { prepare, verify } from '#dist/index.js';
import { json, usageError } from '#test/cli.js';
import { echoModel, tensorProto } from '#test/onnx.js';
import { ask, needsPython } from '#test/oracle.js';
import { encode } from '#test/protobuf.js';
import { contents, file, folder, newPath } from '#test/scratch.js';
import { decode, noise, npyBytes, pipelineFile } from '#test/tensors.js';
import { twins } from '#test/twins.js';

const target = 'onnx-test-data';
const input = file('stack.npy', npyBytes('uint8', [2, 2], [1, 2, 3, 4]));
const run = (options) =>
  prepare('array', { input, inputAxes: ['sample', 'time'], output: newPath(), target, ...options });

test('each sample is a named TensorProto beside the model, and --verify adds its answer', async () => {
  const [model, output] = [echoModel('uint8', [null, 2]), newPath()];
  json('run', 'array', { input, inputAxes: 'sample,time', output, target, model, verify: true });
  const proto = (name, dtype, values) => encode(tensorProto(name, [dtype, [1, 2], values]));
  assert.deepEqual(contents(join(output, 'tensors')), {
    'model.onnx': readFileSync(model),
    'test_data_set_0/input_0.pb': proto('x', 'uint8', [1, 2]),
    'test_data_set_0/output_0.pb': proto('y', 'float32', [1, 2]),
    'test_data_set_1/input_0.pb': proto('x', 'uint8', [3, 4]),
    'test_data_set_1/output_0.pb': proto('y', 'float32', [3, 4]),
  });
});

test("verify adds the answers of the dataset's own model, and of no other", async () => {
  const [model, output] = [echoModel('uint8', [null, 2]), newPath()];
  await run({ model, output });
  const before = contents(output);
  await verify(output, { model: echoModel('uint8', [1, 2]) });
  assert.deepEqual(contents(output), before);
  await verify(output, { model: file('copy.onnx', readFileSync(model)) });
  assert.ok(contents(output)['tensors/test_data_set_1/output_0.pb']);
});

test('what the runner could not feed is refused, and a missing model is named', async () => {
  await assert.rejects(run({ model: echoModel('uint8', [4, 2]) }), usageError(/batches of 4/));
  const quantized = { model: echoModel('float32', [1, 2]), quantize: 'scale=1,zero-point=0' };
  await assert.rejects(run(quantized), usageError(/first needs dequantising/));
  assert.match((await run()).warnings.join(), /needs a model.onnx/);
});

test(
  'onnx loads several inputs of any size, and ONNX Runtime reproduces the outputs',
  needsPython('onnx', 'onnxruntime'),
  async () => {
    const pictures = folder({
      'a.png': await noise(2, 3).png().toBuffer(),
      'b.png': await noise(5, 4).png().toBuffer(),
    });
    const [model, output] = [twins([null, null, null, 3]).onnx(), newPath()];
    const outputs = { other: [{ normalize: { divisor: 255 } }], x: [{ cast: { dtype: 'float32' } }] };
    await prepare(pipelineFile([decode()], { outputs }), { input: pictures, output, target, model });
    await verify(output, { model });
    const set = (...shape) => [['x', 'other'].map((name) => [name, [1, ...shape, 3]]), true];
    assert.deepEqual(ask('consumers.replay', join(output, 'other')), [set(2, 3), set(5, 4)]);
  },
);
