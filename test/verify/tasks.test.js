// verify and score from a prepared dataset to a figure, with models that hand their input back.
import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import sharp from 'sharp';
import { prepare, score, verify } from '#dist/index.js';
import { derivedToSource } from '#dist/results/geometry.js';
import { palettePng } from '#dist/tasks/segmentation/palette.js';
import { bytesOf } from '#dist/tensor/dtype.js';
import { dataError, fails, usageError } from '#test/cli.js';
import { echoModel, onnxFile } from '#test/onnx.js';
import { irFile, needsOpenVino } from '#test/openvino.js';
import { file, folder, jsonLines, newPath, text } from '#test/scratch.js';
import { assertClose } from '#test/tasks.js';
import { decode, loadNpy, noise, npyBytes, pipelineFile } from '#test/tensors.js';
import { int8Classifier, tfliteFile } from '#test/tflite.js';

async function prepared(pipeline, options) {
  const output = newPath();
  await prepare(pipeline, { output, jobs: 1, ...options });
  return output;
}

/** A model whose output is its input, for each runtime. */
const echoes = {
  ONNX: (shape) => echoModel('float32', shape),
  TFLite: (shape) =>
    tfliteFile({
      tensors: { x: ['float32', shape], one: ['float32', [1], { values: [1] }], y: ['float32', shape] },
      inputs: ['x'],
      outputs: ['y'],
      operators: [['MUL', ['x', 'one'], 'y']],
    }),
  OpenVINO: (shape) =>
    irFile({
      tensors: { x: ['float32', shape], y: ['float32', shape] },
      inputs: ['x'],
      outputs: ['y'],
      layers: [['ReLU', ['x'], 'y']],
    }),
};

const stackOf = (rows, labels) => ({
  input: file('x.npy', npyBytes('float32', [rows.length, rows[0].length], rows.flat())),
  inputAxes: ['sample', 'time'],
  labels: file('y.npy', npyBytes('float64', [labels.length], labels)),
});
const png = (width, height, channels, values) =>
  sharp(Buffer.from(values), { raw: { width, height, channels } }).png().toBuffer();
const asFloats = (...stages) => pipelineFile([decode(), ...stages, { cast: { dtype: 'float32' } }]);

const classes = await prepared(
  'array',
  stackOf(
    [
      [1, 9, 2],
      [8, 0, 3],
      [0, 1, 7],
      [5, 4, 0],
    ],
    [1, 0, 2, 1],
  ),
);
const quantities = await prepared('array', stackOf([[1], [2], [4]], [1.5, 2.5, 3.5]));
// The red half is class 0 and the green half class 1, and the mask calls one green pixel red.
const masks = folder({
  'a.png': palettePng({ width: 4, height: 4, data: Uint16Array.from({ length: 16 }, (_, i) => Number(i > 8)) }),
});
const halves = await prepared(asFloats({ 'center-crop': { size: 4 } }), {
  input: file(
    'a.png',
    await png(4, 4, 3, Array.from({ length: 16 }, (_, i) => (i < 8 ? [9, 0, 0] : [0, 9, 0])).flat()),
  ),
  labels: masks,
});
// A grey picture of 6x8, whose first row reads as one box: corners, score and class.
const coco = {
  images: [{ id: 5, file_name: 'b.png', width: 6, height: 8 }],
  categories: [{ id: 3, name: 'thing' }],
  annotations: [{ id: 1, image_id: 5, category_id: 3, bbox: [1, 2, 4, 5], area: 20, iscrowd: 0 }],
};
const cocoFile = file('instances.json', JSON.stringify(coco));
const boxes = await prepared(asFloats({ 'center-crop': { size: [8, 6] } }, 'grayscale', { layout: { axes: 'chw' } }), {
  input: file('b.png', await png(6, 8, 1, [1, 2, 5, 7, 1, ...new Array(43).fill(0)])),
  labels: cocoFile,
});
const trace = Array.from({ length: 600 }, (_, time) => [0, Number(time === 250), Number(time === 420)]);
const windows = await prepared(
  pipelineFile([
    { 'read-signal': { sampleRate: 100 } },
    { window: { length: 200, stride: 100 } },
    { cast: { dtype: 'float32' } },
  ]),
  {
    input: file('day.npy', npyBytes('float32', [600, 3], trace.flat())),
    labels: file('picks.csv', 'fname,itp,its\nday.npy,255,380\n'),
  },
);
const cases = [
  ['classification', classes, [1, 3], { top1: 0.75 }],
  ['regression', quantities, [1, 1], { mae: 0.5 }],
  ['segmentation', halves, [1, 4, 4, 3], { pixelAccuracy: 15 / 16, miou: (8 / 9 + 7 / 8) / 2 }],
  ['detection', boxes, [1, 1, 8, 6], { map: 1 }],
  ['picks', windows, [1, 3, 200], { 'P.f1': 1, 'P.mae': 0.05, 'S.f1': 0 }],
];

for (const [runtime, echo] of Object.entries(echoes)) {
  test(`every task is scored on ${runtime}`, runtime === 'OpenVINO' ? needsOpenVino() : {}, async () => {
    for (const [task, dataset, shape, expected] of cases) {
      const result = await verify(dataset, { model: echo(shape) });
      assert.deepEqual([result.task, result.problems], [task, []]);
      assertClose(result.metrics, expected);
    }
  });
}

test("score gives verify's figures and predictions, from saved results and from QNN's bare files", async () => {
  for (const [task, dataset, shape] of cases) {
    const [model, saveResults, savePredictions, again] = [echoes.ONNX(shape), newPath(), newPath(), newPath()];
    const { metrics } = await verify(dataset, { model, saveResults, savePredictions });
    assert.deepEqual((await score(saveResults, { savePredictions: again })).metrics, metrics, task);
    const content = (path) => readFileSync(task === 'segmentation' ? join(path, 'a.png') : path);
    assert.deepEqual(content(again), content(savePredictions));
    const names = jsonLines(dataset, 'samples.jsonl').map(({ name }) => `${name}.npy`);
    const device = folder(
      Object.fromEntries(names.map((name, i) => [`Result_${i}/y.raw`, bytesOf(loadNpy(saveResults, name).data)])),
    );
    const result = await score(device, { labels: dataset, model, against: saveResults });
    assert.deepEqual([result.metrics, result.against.agreement, result.disagreements], [metrics, 1, []], task);
    if (shape.length > 2) await assert.rejects(score(device, { labels: dataset }), usageError(/--model/));
  }
});

for (const [task, dataset, shape, expected] of cases) {
  test(`score reads the predictions that verify saves for ${task}`, async () => {
    const savePredictions = newPath({ segmentation: 'masks', detection: 'found.json' }[task] ?? 'found.csv');
    await verify(dataset, { model: echoes.ONNX(shape), savePredictions });
    const result = await score(savePredictions, { dataset, against: echoes.ONNX(shape) });
    assert.deepEqual([result.task, result.against.agreement], [task, 1]);
    assertClose(result.metrics, expected);
  });
}

test('a table of picks may give only samples, and a phase that it lacks is missed', async () => {
  const { metrics } = await score(file('picks.csv', 'Source;Phase;Sample\nday.npy;p;256\n'), { dataset: windows });
  assertClose(metrics, { 'P.f1': 1, 'P.mae': 0.01, 'S.recall': 0 });
});

test('what was cropped away does not count in a saved mask, and needs the dataset', async () => {
  const input = file('a.png', await png(8, 8, 3, new Array(64).fill([9, 0, 0]).flat()));
  const labels = folder({ 'a.png': palettePng({ width: 8, height: 8, data: new Uint16Array(64).fill(1, 32) }) });
  const dataset = await prepared(asFloats({ 'center-crop': { size: 2 } }), { input, labels });
  const savePredictions = newPath();
  const { metrics } = await verify(dataset, { model: echoes.ONNX([1, 2, 2, 3]), savePredictions });
  assert.deepEqual((await score(savePredictions, { dataset })).metrics, metrics);
  await assert.rejects(score(savePredictions, { labels }), dataError(/cropped away.*--dataset/s));
});

test("QNN's numbered results meet a file of annotations in the order of the pictures' names", async () => {
  const images = [{ id: 9, file_name: 'c.png', width: 6, height: 8 }, ...coco.images];
  const labels = file('instances.json', JSON.stringify({ ...coco, images }));
  const rows = (...values) => bytesOf(Float32Array.from({ length: 48 }, (_, i) => values[i] ?? 0));
  const device = folder({ 'Result_0/y.raw': rows(1, 2, 5, 7, 1), 'Result_1/y.raw': rows() });
  const { metrics, assumptions } = await score(device, { labels, model: echoes.ONNX([1, 1, 8, 6]) });
  assertClose(metrics, { map: 1 });
  assert.match(assumptions[0], /Result_0 is taken for b.png/);
});

test('--against also takes saved results that are one JSON file', async () => {
  const [model, against] = [echoes.ONNX([1, 1, 8, 6]), newPath('detections.json')];
  await verify(boxes, { model, savePredictions: against });
  assert.equal((await verify(boxes, { model, against })).against.agreement, 1);
  assert.deepEqual((await score(against, { labels: boxes, against })).disagreements, []);
});

test("LoadGen's log of detections is read as MLPerf writes it", async () => {
  const data = Buffer.from(Float32Array.of(0, 2 / 8, 1 / 6, 7 / 8, 5 / 6, 0.9, 3).buffer).toString('hex');
  const log = folder({ 'mlperf_log_accuracy.json': JSON.stringify([{ seq_id: 0, qsl_idx: 0, data }]) });
  for (const labels of [cocoFile, boxes]) assertClose((await score(log, { labels })).metrics, { map: 1 });
});

test('--min and --max give exit status 1 where they are missed, and 2 for a metric that does not exist', async () => {
  const model = echoes.ONNX([1, 1]);
  const problems = async (options) => (await verify(quantities, { model, ...options })).problems;
  assert.deepEqual(await problems({ max: ['mae=0.5'], min: ['r2=-1'] }), []);
  assert.deepEqual(await problems({ max: ['mae=0.4'], min: ['mae=50%'] }), ['mae is 0.5; --max asks for at most 0.4.']);
  await assert.rejects(problems({ min: ['maee=1'] }), usageError(/Did you mean "mae"/));
  await assert.rejects(problems({ min: ['map=1'] }), usageError(/regression has no metric "map"/));
  await assert.rejects(problems({ minTop1: 0.5 }), usageError(/regression has no metric "top1"/));
  await assert.rejects(problems({ min: ['mae=1'], labels: 'none' }), usageError(/needs labels/));
  fails(1, /mae is 0.5/, 'verify', quantities, { model, max: 'mae=0.1' });
});

test("--against gives each model the samples in its own input's type", async () => {
  const quantised = tfliteFile(int8Classifier(3, 3, [64, 0, 0, 0, 64, 0, 0, 0, 64]));
  const float = echoes.ONNX([1, 3]);
  const stack = stackOf(
    [
      [2, 40, 4],
      [30, 0, 6],
      [0, 2, 20],
      [10, 10.5, 0],
    ],
    [1, 0, 2, 1],
  );
  for (const model of [quantised, float]) {
    const dataset = await prepared('array', { ...stack, model });
    // The quantised output's step is 2, so the last sample is a tie there.
    const { metrics, against } = await verify(dataset, { model: quantised, against: float });
    assert.deepEqual([metrics.top1, against.metrics.top1, against.agreement], [0.75, 1, 0.75]);
    assert.ok(against.cosine > 0.999 && against.cosine < 1);
  }
});

test("a dataset's outputs feed the model's inputs of the same names", async () => {
  const model = onnxFile({
    inputs: { a: ['float32', [null, 3]], b: ['float32', [null, 3]] },
    outputs: { y: ['float32', [null, 3]] },
    nodes: [['Sub', ['a', 'b'], 'y']],
  });
  const pipeline = pipelineFile(['read-array'], {
    outputs: { b: [{ normalize: { divisor: 4 } }], a: [{ cast: { dtype: 'float32' } }] },
  });
  const dataset = await prepared(pipeline, {
    ...stackOf(
      [
        [4, 8, 0],
        [8, 0, 4],
      ],
      [1, 0],
    ),
    model,
  });
  const saveResults = newPath();
  assert.equal((await verify(dataset, { model, saveResults })).top1, 1);
  assert.deepEqual([...loadNpy(saveResults, readdirSync(saveResults)[0]).data], [3, 6, 0]);
});

test('predictions replace only earlier predictions, and a failed call leaves none', async () => {
  const model = echoes.ONNX([1, 1, 8, 6]);
  const savePredictions = newPath('found.json');
  for (const _ of [1, 2]) await verify(boxes, { model, savePredictions });
  assert.deepEqual(JSON.parse(text(savePredictions)), [{ image_id: 5, category_id: 3, bbox: [1, 2, 4, 5], score: 1 }]);
  writeFileSync(savePredictions, 'my notes');
  for (const path of [savePredictions, cocoFile, model, join(boxes, 'samples.jsonl')])
    await assert.rejects(verify(boxes, { model, savePredictions: path }), usageError(/--save-predictions/));
  await assert.rejects(
    verify(halves, { model: echoes.ONNX([1, 4, 4, 3]), savePredictions: masks }),
    usageError(/no record of writing/),
  );
  const unwritten = join(folder(), 'found.json');
  const labels = file('other.json', JSON.stringify({ ...coco, images: [{ ...coco.images[0], width: 60 }] }));
  await assert.rejects(verify(boxes, { model, labels, savePredictions: unwritten }), dataError(/60x8/));
  assert.ok(!existsSync(unwritten) && readdirSync(join(unwritten, '..')).length === 0);
});

test('a table that only starts like saved predictions is kept, and so are the labels of a run', async () => {
  const savePredictions = newPath('found.csv');
  for (const [dataset, shape] of [
    [classes, [1, 3]],
    [quantities, [1, 1]],
    [classes, [1, 3]],
  ])
    await verify(dataset, { model: echoes.ONNX(shape), savePredictions });
  writeFileSync(savePredictions, 'name,prediction,notes\nx,1,sure\n');
  await assert.rejects(
    verify(classes, { model: echoes.ONNX([1, 3]), savePredictions }),
    usageError(/not a file that this command wrote/),
  );

  const labels = file('picks.csv', 'source,station,phase,sample,time,probability\nday.npy,,P,255,,1\n');
  const input = file('day.npy', npyBytes('float32', [600, 3], trace.flat()));
  await assert.rejects(
    prepared('signal', { input, labels, model: echoes.ONNX([1, 3, 200]), verify: true, savePredictions: labels }),
    usageError(/which this command reads/),
  );
});

test("--classes alone renumbers a dataset's classes by name, or names bare numbers", async () => {
  const [cat, dog] = [npyBytes('float32', [2], [0, 1]), npyBytes('float32', [2], [1, 0])];
  const pets = await prepared('array', { input: folder({ 'cat/a.npy': cat, 'dog/b.npy': dog }), labels: 'folders' });
  const listing = (dataset, width, ...names) =>
    verify(dataset, { model: echoes.ONNX([1, width]), classes: file('classes.txt', names.join('\n')) });
  assert.equal((await listing(pets, 2, 'cat', 'dog')).top1, 0);
  assert.equal((await listing(pets, 2, 'Dog', 'Cat')).top1, 1);
  await assert.rejects(listing(pets, 2, 'dog', 'owl'), usageError(/another order.*--labels/s));
  assert.equal((await listing(classes, 3, 'ant', 'bee', 'cow')).top1, 0.75);
});

test('detections that were saved with classes from 0 are read so again, and --classes moves boxes too', async () => {
  const root = folder({
    'data.yaml': 'val: images\nnames: [nut, bolt]',
    'images/b.png': await png(6, 8, 1, [1, 2, 5, 7, 1, ...new Array(43).fill(0)]),
    'labels/b.txt': `0 ${3 / 6} ${4.5 / 8} ${4 / 6} ${5 / 8}`,
  });
  const [labels, model, savePredictions] = [join(root, 'data.yaml'), echoes.ONNX([1, 1, 8, 6]), newPath('found.json')];
  const pipeline = asFloats({ 'center-crop': { size: [8, 6] } }, 'grayscale', { layout: { axes: 'chw' } });
  const dataset = await prepared(pipeline, { input: join(root, 'images'), labels });
  assertClose((await verify(dataset, { model, savePredictions })).metrics, { map: 1 });
  assertClose((await score(savePredictions, { labels: dataset })).metrics, { map: 1 });
  assertClose((await verify(dataset, { model, classes: file('c.txt', 'bolt\nnut') })).metrics, { map: 0 });
});

test('toSource is derived for a dataset that lacks it, unless one stage hid what another did', async () => {
  const method = 'opencv-linear';
  const input = file('a.png', await noise(30, 47).png().toBuffer());
  const derived = async (...stages) => {
    const dataset = await prepared(pipelineFile([decode(), ...stages]), { input });
    const [{ toSource, ...facts }] = jsonLines(dataset, 'samples.jsonl');
    return [derivedToSource(facts, JSON.parse(text(dataset, 'manifest.json')).outputs.tensors), toSource];
  };
  assertClose(...(await derived({ fit: { size: 32, mode: 'letterbox', method } })));
  assertClose(
    ...(await derived(
      { pad: { margins: [1, 2, 3, 4] } },
      { resize: { shortSide: 20, method } },
      { 'center-crop': { size: 9 } },
    )),
  );
  assert.equal((await derived({ crop: { size: 20, left: 3 } }, { 'center-crop': { size: 9 } }))[0], undefined);
});
