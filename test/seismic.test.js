import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { inspect, prepare, verify } from '#dist/index.js';
import { json, needsSharedData, shared } from '#test/cli.js';
import { ask, needsPython } from '#test/oracle.js';
import { newPath, text } from '#test/scratch.js';
import { assertNear, doubles } from '#test/signals.js';
import { loadNpy } from '#test/tensors.js';

const [input, model] = [shared('phasenet/waveforms'), shared('models/phasenet.onnx')];
const withPython = (...modules) => ({ skip: needsSharedData.skip || needsPython(...modules).skip });
const allOf = (folder) =>
  readdirSync(folder)
    .sort()
    .map((name) => loadNpy(folder, name));

test(
  'inspect agrees with ObsPy on every real miniSEED file, and version 3 with its twin',
  needsSharedData,
  async () => {
    const expected = JSON.parse(text(shared('miniseed/expected.json')));
    for (const name of readdirSync(shared('miniseed/files'))) {
      const { traces } = await inspect(shared(`miniseed/files/${name}`));
      const wanted = expected[name.replace('.mseed3', '.mseed2')];
      const exact = ({ id, start, sampleRate, samples, min, max }) => [id, start, sampleRate, samples, min, max];
      assert.deepEqual(traces.map(exact), wanted.map(exact), name);
      assertNear(
        traces.map(({ mean }) => mean),
        wanted.map(({ mean }) => mean),
        1e-6,
        name,
      );
    }
  },
);

test('the real records are within 1e-5 of numpy', withPython('obspy'), async () => {
  const output = newPath();
  await prepare('phasenet', { input, model, output });
  const ours = allOf(join(output, 'tensors'));
  assert.deepEqual([ours.length, ours[0].dtype, ours[0].shape], [48, 'float32', [3, 3000, 1]]);
  assertNear(
    ours.flatMap(({ data }) => [...data]),
    doubles(ask('signals.phasenet_arrays', input)),
    1e-5,
  );
});

test("PhaseNet finds the analysts' P within 10 samples on 11 of 12", needsSharedData, async () => {
  const [output, saveResults] = [newPath(), newPath()];
  await prepare('phasenet', { input, model, output, set: ['trim.start=2000', 'trim.end=5000'] });
  await verify(output, { model, saveResults });
  const picks = text(shared('phasenet/picks.csv'))
    .trim()
    .split('\n')
    .slice(1)
    .map((line) => line.split(','));
  const hits = picks.filter(([name, pick]) => {
    const probabilities = loadNpy(saveResults, `${name}_000000.npy`).data.subarray(3000, 6000);
    return Math.abs(2000 + probabilities.indexOf(Math.max(...probabilities)) - pick) <= 10;
  });
  assert.ok(hits.length >= 11, `${hits.length} of ${picks.length}`);
});

test("one command turns STEAD's traces into the reference's picks", needsSharedData, () => {
  const savePredictions = newPath('picks.csv');
  const options = { input: shared('signals/stead_4.hdf5'), model, output: newPath(), verify: true, savePredictions };
  const { metrics } = json('run', 'phasenet', options).verification;
  const picks = text(savePredictions)
    .trim()
    .split('\n')
    .slice(1)
    .map((line) => line.split(',').slice(2, 4).join(' '));
  assert.deepEqual(picks, ['P 713', 'S 1911', 'P 602', 'S 1769', 'P 491', 'S 1668', 'P 897', 'S 2084']);
  assert.deepEqual([metrics['P.f1'], metrics['S.f1']], [0.75, 0.75]);
});

test(
  "OpenVINO's runtime reads the openvino target's files, and agrees with verify",
  withPython('openvino', 'obspy'),
  async () => {
    const [ir, output, saveResults] = [newPath('phasenet.xml'), newPath(), newPath()];
    ask('signals.openvino_outputs', model, null, ir);
    await prepare('phasenet', { input, model: ir, output, target: 'openvino', limit: 3 });
    await verify(output, { model, saveResults });
    const theirs = ask('signals.openvino_outputs', model, join(output, 'tensors'), ir).flatMap((each) => [
      ...doubles(each),
    ]);
    assertNear(
      allOf(saveResults).flatMap(({ data }) => [...data]),
      theirs,
      1e-4,
    );
  },
);

test('real IR files of versions 3 to 11 give their inputs', needsSharedData, async () => {
  const inputsOf = async (name) => {
    const { inputs, warnings } = await inspect(shared(`models/${name}.xml`));
    return inputs.map(({ dtype, shape }) => `${dtype} ${shape}${warnings ?? ''}`).join('; ');
  };
  const names = ['v3_emotions', 'v6_face_detection', 'v10_test_model_fp16', 'v11_dynamic_f64', 'v11_two_inputs_i8'];
  assert.deepEqual(await Promise.all(names.map(inputsOf)), [
    'float16 1,3,64,64',
    'float16 1,3,300,300',
    'float16 1,3,32,32',
    'float64 ,10',
    'int8 1,10; int8 1,10',
  ]);
});
