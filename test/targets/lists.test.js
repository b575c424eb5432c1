// The targets whose consumer reads a list of paths: qnn and rknn.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { test } from 'node:test';
import { prepare } from '#dist/index.js';
import { dataError, usageError } from '#test/cli.js';
import { folder, newPath, text } from '#test/scratch.js';
import { decode, loadNpy, noise, pipelineFile } from '#test/tensors.js';
import { twins } from '#test/twins.js';

const picture = await noise(4, 6).png().toBuffer();
const input = folder({ 'a.png': picture, 'deep/b.png': picture });
const sized = [decode(), { resize: { size: [2, 5], method: 'opencv-linear' } }];
const floats = [...sized, { cast: { dtype: 'float32' } }];
const planar = [...sized, { normalize: { divisor: 255 } }, { layout: { axes: 'chw' } }];

async function run(target, stages, { outputs, output = newPath(), ...options } = {}) {
  const pipeline = pipelineFile(stages, { outputs });
  return { output, ...(await prepare(pipeline, { input, output: relative('.', output), target, ...options })) };
}

test('qnn lists headerless files by absolute path, in the order of the map', async () => {
  const { output, usage, warnings } = await run('qnn', floats);
  const paths = ['a.raw', 'deep/b.raw'].map((name) => join(output, 'tensors', name));
  assert.equal(text(output, 'input_list.txt'), `${paths.join('\n')}\n`);
  assert.equal(readFileSync(paths[0]).length, 2 * 5 * 3 * 4);
  assert.match(usage, /^qnn-net-run .*--input_list \S+input_list.txt$/);
  assert.deepEqual(warnings, []);
});

test('qnn says what a type or a layout depends on', async () => {
  const bytes = await run('qnn', sized);
  assert.match(bytes.usage, / --use_native_input_files$/);
  assert.match(bytes.warnings.join(), /is uint8.*as float32/);
  assert.match((await run('qnn', planar)).warnings.join(), /is NCHW.*--layout nhwc/);
});

test('rknn lists arrays with a batch axis, and warns of values and layouts that it would take wrongly', async () => {
  const { output, usage, warnings } = await run('rknn', planar);
  assert.deepEqual(loadNpy(text(output, 'dataset.txt').split('\n')[1]).shape, [1, 3, 2, 5]);
  assert.match(usage, /^rknn.build\(do_quantization=True, dataset=".*dataset.txt"\)$/);
  assert.match(warnings.join(), /normalised already.*--quantize raw/);
  assert.deepEqual((await run('rknn', planar, { quantize: 'raw' })).warnings, []);
  assert.match((await run('rknn', sized)).warnings.join(), /is NHWC/);
});

test("several inputs share a line, in the model's order", async () => {
  const options = { model: twins([1, 2, 5, 3]).onnx(), outputs: { other: [], x: [] } };
  const firstLine = ({ output }, list) => text(output, list).split('\n')[0].replaceAll(`${output}/`, '');
  assert.equal(firstLine(await run('qnn', floats, options), 'input_list.txt'), 'x:=x/a.raw other:=other/a.raw');
  assert.equal(firstLine(await run('rknn', floats, options), 'dataset.txt'), 'x/a.npy other/a.npy');
  const { warnings } = await run('qnn', floats, { model: options.model, modelInput: 'x' });
  assert.match(warnings.join(), /also takes "other"/);
});

test("a second subset has its own list, and leaves val's alone", async () => {
  const { output } = await run('rknn', floats, { subset: 'cal', limit: 1 });
  const lines = (name) => text(output, name).trimEnd().split('\n').length;
  assert.equal(lines('dataset.txt'), 1);
  await run('rknn', floats, { output });
  await run('rknn', floats, { output, subset: 'cal', limit: 1 });
  assert.deepEqual([lines('dataset.txt'), lines('cal_dataset.txt')], [2, 1]);
});

test('spaces in paths and samples of several sizes are refused', async () => {
  for (const target of ['qnn', 'rknn']) {
    await assert.rejects(run(target, floats, { output: newPath('my data') }), usageError(/at spaces.*my data/));
    await assert.rejects(
      run(target, floats, { input: folder({ 'a b.png': picture }) }),
      dataError(/"a b.png".*at spaces/),
    );
    await assert.rejects(run(target, [decode()]), usageError(/differ in size/));
  }
});

test('rknn refuses quantised tensors, whose levels it would calibrate on', () =>
  assert.rejects(run('rknn', planar, { quantize: 'scale=0.02' }), usageError(/is quantised.*Prepare float tensors/)));
