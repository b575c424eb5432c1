// The manual's commands for heartbeats, labelled rows and keywords, from the file to the labels or the classes.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { prepare, verify } from '#dist/index.js';
import { needsSharedData, shared, succeeds } from '#test/cli.js';
import { ask, needsPython } from '#test/oracle.js';
import { file, newPath, text } from '#test/scratch.js';
import { assertNear, doubles } from '#test/signals.js';
import { loadNpy } from '#test/tensors.js';

function labelNames(output) {
  const { classes } = JSON.parse(text(join(output, 'manifest.json'))).subsets.val;
  const lines = text(join(output, 'samples.jsonl')).trim().split('\n');
  return lines.map((line) => classes[JSON.parse(line).label]);
}

const withWfdb = { skip: needsSharedData.skip || needsPython('wfdb', 'obspy').skip };

test("one command turns MIT-BIH record 100 into wfdb's beats, as int8 with their labels", withWfdb, () => {
  const [record, output] = [shared('signals/100'), newPath()];
  succeeds('run', 'signal', {
    input: `${record}.hea`,
    labels: `${record}.atr`,
    shape: '1,1,256',
    set: ['channels.order=MLII', 'window.mode=events', 'standardize.method=deviation'],
    quantize: 'scale=0.06,zero-point=0',
    target: 'stacked',
    output,
  });
  const { values, labels } = ask('signals.beats', record, 256);
  const { dtype, shape, data } = loadNpy(output, 'tensors/val.npy');
  assert.deepEqual([dtype, shape, labelNames(output)], ['int8', [2271, 1, 256], labels]);
  assertNear(
    data,
    doubles(values).map((value) => value / 0.06),
    0.5001,
  );
});

test("a table's column labels its windows, and a window without a label can be given one", async () => {
  const activities = [...'wwww', ...'wsss', '', '', '', 's'];
  const input = file('walk.csv', `x,activity\n${activities.map((name, row) => `${row % 5},${name}\n`).join('')}`);
  const output = newPath();
  await prepare('signal', { input, labels: 'column:activity', shape: [1, 4], set: ['window.unlabelled=rest'], output });
  assert.deepEqual(labelNames(output), ['w', 's', 'rest']);
});

test("mlperf-kws gives the reference's classes, its mistake on no included", needsSharedData, async () => {
  const expected = { 'yes_1000ms.wav': 9, 'silence_1000ms.wav': 10, 'marvin_617de221_0.wav': 11, 'no_1000ms.wav': 1 };
  const labels = file(
    'map.txt',
    Object.entries(expected)
      .map((pair) => `${pair.join(' ')}\n`)
      .join(''),
  );
  const [model, output] = [shared('models/kws_ref_model.tflite'), newPath()];
  const input = Object.keys(expected).map((name) => shared(`signals/${name}`));
  const { outputs } = await prepare('mlperf-kws', { input, labels, model, output });
  assert.deepEqual([outputs[0].dtype, outputs[0].shape], ['int8', [49, 10, 1]]);
  assert.equal((await verify(output, { model })).top1, 1);
});
