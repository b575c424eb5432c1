import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { createTransform, prepare, verify } from '#dist/index.js';
import { readModel } from '#dist/models/index.js';
import { open, whyNotRunnable } from '#dist/runtimes/index.js';
import { findOpenVino } from '#dist/runtimes/openvino/library.js';
import { fromNumbers } from '#dist/tensor/dtype.js';
import { needsSharedData, shared, usageError } from '#test/cli.js';
import { irFile, needsOpenVino } from '#test/openvino.js';
import { ask, digest, needsPython } from '#test/oracle.js';
import { folder, newPath, text } from '#test/scratch.js';
import { decode, pipelineFile } from '#test/tensors.js';
import { twins } from '#test/twins.js';

const needsLibrary = needsOpenVino();
const needsAll = { skip: needsLibrary.skip || needsSharedData.skip || needsPython('openvino').skip };

test('the library is found wherever an installation keeps it', () => {
  const places = [
    ['VIRTUAL_ENV', 'lib/python3.12/site-packages/openvino/libs/libopenvino_c.so.2651'],
    ['VIRTUAL_ENV', 'Lib/site-packages/openvino/libs/openvino_c.dll'],
    ['CONDA_PREFIX', 'lib/libopenvino_c.2025.1.0.dylib'],
    ['INTEL_OPENVINO_DIR', 'runtime/lib/intel64/libopenvino_c.so'],
    ['LD_LIBRARY_PATH', 'libopenvino_c.so'],
    ['TENSORPREP_OPENVINO', 'libopenvino_c.so.2651'],
  ];
  for (const [variable, path] of places) {
    const root = folder({ [path]: '', 'libopenvino_cpu.so': '' });
    assert.equal(findOpenVino({ [variable]: root }), join(root, path));
  }
  const active = folder({ 'lib/libopenvino_c.so': '' });
  assert.equal(findOpenVino({ TENSORPREP_OPENVINO: folder(), CONDA_PREFIX: active }), undefined);
});

test('what stands in the way is said in one line', async (context) => {
  const model = readModel(twins([1, 3]).openvino());
  const named = process.env.TENSORPREP_OPENVINO ?? '';
  context.after(() => Object.assign(process.env, { TENSORPREP_OPENVINO: named }));
  process.env.TENSORPREP_OPENVINO = folder();
  assert.match(whyNotRunnable(model), /holds no openvino_c library: "pip install openvino"/);
  process.env.TENSORPREP_OPENVINO = folder({ 'libopenvino_c.so': 'not a library' });
  await assert.rejects(open(model), { message: /^OpenVINO cannot load [^\n]*$/ });
  assert.match(whyNotRunnable({ ...model, version: 6 }), /has version 6/);
  rmSync(model.weights);
  await assert.rejects(open(model), usageError(/needs its weights, and .*model.bin does not exist/));
});

test('a version 10 IR in float16 runs, although OpenVINO widens its ports', needsLibrary, async () => {
  const tensors = { x: ['float16', [1, 2]], y: ['float16', [1, 2]] };
  const path = irFile({ version: 10, tensors, inputs: ['x'], outputs: ['y'], layers: [['Negative', ['x'], 'y']] });
  const session = await open(readModel(path));
  const outputs = await session.run({
    x: { dtype: 'float16', shape: [1, 2], data: fromNumbers([1.5, -2], 'float16') },
  });
  assert.deepEqual([...outputs.get('y').data], [-1.5, 2]);
  await session.close();
});

test("a real detector gives Python OpenVINO's outputs", needsAll, async () => {
  const model = readModel(shared('models/person-detection-0200.xml'));
  const stages = [decode(), { resize: { size: 256, method: 'opencv-linear' } }, { color: { order: 'bgr' } }];
  const transform = await createTransform(pipelineFile(stages), { model: model.path });
  const { dtype, data } = await transform(readFileSync(shared('imagenet/images/n01440764_tench.JPEG')));
  const session = await open(model);
  const [output] = (await session.run({ image: { dtype, shape: [1, 3, 256, 256], data } })).values();
  await session.close();
  assert.equal(digest(output.data), ask('runtimes.openvino_digest', model.path, data));
});

test('PhaseNet as an IR gives the picks of its ONNX file', needsAll, async () => {
  const [onnx, ir, output] = [shared('models/phasenet.onnx'), newPath('phasenet.xml'), newPath()];
  ask('runtimes.convert_to_ir', onnx, ir);
  await prepare('phasenet', { input: shared('phasenet/waveforms'), model: onnx, limit: 8, output });
  const picksOf = async (model) => {
    const savePredictions = newPath('picks.csv');
    await verify(output, { model, savePredictions });
    // The last column is the probability, whose seventh digit may differ.
    return text(savePredictions)
      .replace(/,[^,]*$/gm, '')
      .split('\n');
  };
  const picks = await picksOf(onnx);
  assert.ok(picks.length > 10);
  assert.deepEqual(await picksOf(ir), picks);
});
