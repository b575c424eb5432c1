// The figures of the Python references, on real data.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { prepare, score, verify } from '#dist/index.js';
import { needsSharedData, shared } from '#test/cli.js';
import { ask, needsPython } from '#test/oracle.js';
import { newPath, text } from '#test/scratch.js';
import { assertClose } from '#test/tasks.js';
import { decode, pipelineFile } from '#test/tensors.js';

const [pictures, instances] = [shared('coco/images'), shared('coco/instances_val2017.json')];
const needsBoth = (...modules) => ({ skip: needsSharedData.skip || needsPython(...modules).skip });

async function verified(pipeline, name, options, more) {
  const [output, model] = [newPath(), shared(`models/${name}`)];
  await prepare(pipeline, { input: pictures, output, model, ...options });
  return verify(output, { model, ...more });
}

test("COCO's twelve figures for real detections are those of pycocotools", needsBoth('pycocotools'), async () => {
  const detections = shared('coco/expected/yolox_nano.json');
  const [expected] = ask('tasks.coco', [[instances, detections]]);
  assertClose(Object.values((await score(detections, { labels: instances })).metrics), expected, 1e-9);
});

test('YOLOX gives its reference mAP', needsSharedData, async () => {
  const { metrics, predictions } = await verified('yolox', 'yolox_nano.onnx', { labels: instances });
  assertClose(metrics, { map: 0.3196 }, 0.002);
  assert.ok(Math.abs(predictions - 2651) < 10);
});

test('DeepLab gives its reference mIoU', needsSharedData, async () => {
  const stages = [
    decode(),
    { resize: { size: 257, method: 'opencv-linear' } },
    { normalize: { divisor: 127.5, mean: 1 } },
  ];
  const { metrics } = await verified(pipelineFile(stages), 'deeplabv3_257.onnx', { labels: shared('masks') });
  assertClose(metrics, { miou: 0.3875, pixelAccuracy: 0.9126 }, 0.001);
});

test(
  "PhaseNet gives the picks and the F1 of a reference built on SciPy's find_peaks",
  needsBoth('scipy', 'onnxruntime'),
  async () => {
    const [input, labels, savePredictions] = [shared('phasenet/waveforms'), shared('phasenet/picks.csv'), newPath()];
    const { metrics } = await verified(
      'phasenet',
      'phasenet.onnx',
      { input, set: ['window.stride=1500'] },
      { labels, savePredictions },
    );
    const rows = text(savePredictions)
      .trim()
      .split('\n')
      .map((line) => line.split(','));
    for (const [phase, { picks, f1 }] of Object.entries(
      ask('tasks.phasenet', shared('models/phasenet.onnx'), input, labels, 1500),
    )) {
      assert.deepEqual(
        rows.filter((row) => row[2] === phase).map((row) => [row[0], Number(row[3])]),
        picks,
      );
      assertClose(metrics, { [`${phase}.f1`]: f1 });
    }
  },
);
