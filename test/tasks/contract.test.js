// What every task must do. A new task needs an entry in `examples`.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import sharp from 'sharp';
import { kindWantedBy } from '#dist/labels/wanted.js';
import { range } from '#dist/lists.js';
import { readSaved } from '#dist/results/saved/saved.js';
import { tasks } from '#dist/tasks/index.js';
import { metricNamed } from '#dist/tasks/metric-text.js';
import { realOutputs } from '#dist/tasks/outputs.js';
import { Scoring } from '#dist/tasks/scoring.js';
import { palettePng } from '#dist/tasks/segmentation/palette.js';
import { isTaskSetting, readSettings } from '#dist/tasks/settings.js';
import { dataError, usageError } from '#test/cli.js';
import { file, folder } from '#test/scratch.js';
import { output, picture, plain, scored, window } from '#test/tasks.js';
import '#test/toy-task.js';

const spike = (at) => Array.from({ length: 200 }, (_, time) => (time === at ? 0.9 : 0));
const halves = Array.from({ length: 64 }, (_, i) => Number(i % 8 >= 4));
const mask = file('a.png', palettePng({ width: 8, height: 8, data: Uint16Array.from(halves) }));
const box = (x) => output([2, 6], [[x, 5, x + 10, 15, 0.9, 0], new Array(6).fill(0)]);
const ofZeros = (name, label) => ({
  ...plain({ kind: 'class', label }, name),
  input: { shape: [3], axes: ['band'] },
  readInput: () => [0, 0, 0],
});
const withMask = (x) => [
  output(
    [37, 84],
    [x, 10, 10, 10, 0.9, ...new Array(32).fill(1)].map((value) => [value, ...new Array(83).fill(0)]),
  ),
  output([32, 4, 4], new Array(512).fill(1)),
];
const bodyAt = (x) =>
  output(
    [1, 17, 3],
    range(1, 17).map(() => [0.125, x, 0.9]),
  );
const pickAt = (at) => output([3, 200], [spike(-1), spike(at), spike(-1)]);

const target = file(
  'a.png',
  await sharp(Buffer.from(halves.map((bit) => 255 * bit)), { raw: { width: 8, height: 8, channels: 1 } })
    .png()
    .toBuffer(),
);
const ofClass = (label, name) => plain({ kind: 'class', label }, name);
const tagged = (label, name) => plain({ kind: 'tags', labels: [label] }, name);
const others = (sampleOf, label, count, values) =>
  range(1, count).map((i) => [sampleOf(label, `${label}-${i}`), output([2], values)]);

/**
 * For each task: a sample with its truth, outputs that are right, and outputs that are wrong. Then, where needed:
 * the samples `before` it, the call's `options`, whether the task must be `asked` for without labels, its `perfect`
 * figure, and a figure that the wrong outputs fall `below`.
 */
const examples = {
  anomaly: [
    ofZeros('a', 1),
    output([3], [9, 9, 9]),
    output([3], [0, 0, 0]),
    { before: [[ofZeros('b', 0), output([3], [1, 1, 1])]], options: { task: 'anomaly' } },
  ],
  tint: [
    picture({ kind: 'tint', rgb: [1, 0, 0] }),
    output([3], [1, 0, 0], { name: 'rgb' }),
    output([3], [0, 0, 1], { name: 'rgb' }),
  ],
  classification: [plain({ kind: 'class', label: 2 }), output([3], [0, 1, 5]), output([3], [5, 1, 0])],
  regression: [plain({ kind: 'values', values: [1.5] }), output([1], [1.5]), output([1], [40])],
  detection: [picture({ kind: 'boxes', boxes: [{ label: 0, box: [10, 10, 20, 20] }] }), box(5), box(40)],
  segmentation: [
    picture({ kind: 'mask', path: mask }, [8, 8], [8, 8]),
    output([8, 8], halves, { kind: 'index' }),
    output([8, 8], halves.toReversed(), { kind: 'index' }),
  ],
  instances: [
    picture({
      kind: 'boxes',
      masks: true,
      boxes: [{ label: 0, box: [10, 10, 20, 20], mask: [[10, 10, 30, 10, 30, 30, 10, 30]] }],
    }),
    withMask(10),
    withMask(45),
    { options: { model: { head: 'yolov8', classes: ['thing'] } } },
  ],
  keypoints: [
    picture({
      kind: 'boxes',
      joints: 17,
      boxes: [{ label: 0, box: [10, 10, 20, 20], keypoints: range(1, 17).flatMap(() => [16, 16, 2]) }],
    }),
    bodyAt(0.125),
    bodyAt(0.875),
  ],
  'multi-label': [
    tagged(0),
    output([2], [0.75, 0.125]),
    output([2], [0.125, 0.75]),
    { before: others(tagged, 1, 3, [0.25, 0.625]), asked: true, below: 0.6 },
  ],
  embedding: [
    ofClass(0),
    output([2], [1, 0]),
    output([2], [0, 1]),
    {
      before: [...others(ofClass, 0, 2, [1, 0]), ...others(ofClass, 1, 2, [0, 1])],
      options: { task: 'embedding' },
      below: 0.9,
    },
  ],
  restoration: [
    picture({ kind: 'picture', path: target }, [8, 8], [8, 8]),
    output([1, 8, 8], halves),
    output([1, 8, 8], halves.toReversed()),
    { options: { set: ['restoration.range=0..1'], task: 'restoration' }, perfect: 100, below: 5 },
  ],
  text: [
    plain({ kind: 'text', text: 'a' }),
    output([2, 3], [0, 1, 0, 1, 0, 0]),
    output([2, 3], [0, 0, 1, 1, 0, 0]),
    { options: { model: { task: 'text', classes: ['<pad>', 'a', 'b'] } } },
  ],
  picks: [window({ kind: 'events', events: [{ name: 'P', sample: 50 }] }, 0, 200), pickAt(50), pickAt(150)],
};

/** The tasks that have `splitAdd` for their example. */
const SPLIT = ['detection', 'instances', 'restoration', 'segmentation'];

for (const task of tasks) {
  const [sample, right, wrong, { before = [], options, asked, perfect, below = 0.1 } = {}] = examples[task.name];
  const scoredWith = (outputs) => scored([...before, [sample, outputs]], options);

  const [headline] = task.metrics;
  const judged = async (outputs) => (await scoredWith(outputs)).judgements.at(-1);

  test(`${task.name} is chosen, and names its first metric as the headline`, async () => {
    const score = await scoredWith(right);
    assert.equal(score.task, task.name);
    assert.equal(score.headline, headline.name);
    assert.equal(score.better, headline.better);
    assert.deepEqual(score.warnings, []);
  });

  test(`${task.name} scores a right answer as perfect, and a wrong one as far worse`, async () => {
    const good = (await scoredWith(right)).metrics[headline.name];
    const bad = (await scoredWith(wrong)).metrics[headline.name];
    assert.ok(Math.abs(good - (perfect ?? Number(headline.better === 'higher'))) < 1e-9);
    assert.ok(headline.better === 'higher' ? bad < below : bad > 0.9);
  });

  test(`${task.name} describes every metric that it gives`, async () => {
    const { metrics, details } = await scoredWith(right);
    for (const [name, value] of Object.entries(metrics))
      assert.ok(metricNamed(name, task.name) && Number.isFinite(value), name);
    for (const { name } of task.classMetrics ?? []) assert.ok(Number.isFinite(details.perClass[0][name]), name);
  });

  test(`${task.name} means by a metric's name what every other task does`, () => {
    const facts = ({ title, format, better }) => ({ title, format, better });
    for (const metric of task.metrics) assert.deepEqual(facts(metricNamed(metric.name)), facts(metric));
  });

  test(`${task.name} gives a quality from 0 to 1 for every labelled sample, or for none`, async () => {
    const good = (await judged(right)).quality;
    const bad = (await judged(wrong)).quality;
    if (good === undefined) assert.equal(bad, undefined);
    else assert.ok(good > 0.999 && good <= 1 && bad >= 0 && bad < 0.1);
  });

  test(`${task.name} draws its prediction as plain data`, async () => {
    const drawing = (await judged(right)).draw();
    assert.deepEqual(structuredClone(drawing), drawing);
    assert.notDeepEqual(drawing, (await judged(wrong)).draw());
  });

  test(`${task.name} agrees with itself, and not with a wrong answer`, async () => {
    const { scoring, judgements } = await scoredWith(right);
    const same = scoring.agreement(judgements.at(-1), judgements.at(-1));
    const different = scoring.agreement(judgements.at(-1), await judged(wrong));
    assert.ok(same.all > 0 && same.same === same.all && different.all > 0 && different.same === 0);
  });

  test(`${task.name} leaves the outputs as they were`, async () => {
    const copy = structuredClone(right);
    await judged(right);
    assert.deepEqual(right, copy);
  });

  test(`${task.name} scores alike where another thread decodes, if it can`, async () => {
    const { set, ...rest } = options ?? {};
    const started = async () => {
      const scoring = new Scoring({ ...rest, settings: readSettings(set) });
      for (const [each, outputs] of [[sample, right], ...before]) await scoring.add(each, [outputs].flat());
      return scoring;
    };
    const [whole, split] = [await started(), await started()];
    const decode = split.decoder && (await Scoring.decoderFrom(structuredClone(split.decoder.setup)));
    assert.equal(Boolean(decode), SPLIT.includes(task.name));
    for (const outputs of decode ? [[wrong].flat(), [right].flat()] : []) {
      await whole.add(sample, outputs);
      // The main thread's own scorer decodes too, and must count nothing by that.
      await split.decoder.decode(sample, outputs);
      split.addDecoded(sample, structuredClone(await decode(sample, outputs)));
    }
    assert.deepEqual(split.finish(), whole.finish());
  });

  test(`${task.name} saves predictions without labels`, async () => {
    const {
      task: chosen,
      metrics,
      saved,
      files,
      judgements,
      summary,
    } = await scored([[{ ...sample, truth: undefined }, right]], { task: asked && task.name, ...options });
    assert.deepEqual([chosen, metrics, judgements[0].quality], [task.name, {}, undefined]);
    assert.ok(summary.length > 0 && judgements[0].describe().length > 0);
    assert.ok(task.saves === 'file' ? saved.trim().split('\n').length > 1 : files[`a${task.saves.folderOf}`]);
  });

  test(`${task.name} reads the predictions that it saves, and scores them alike`, async () => {
    for (const outputs of [right, wrong]) {
      const { saved, files, metrics } = await scoredWith(outputs);
      const path = task.saves === 'file' ? file(task.finished.table ? 'a.csv' : 'a.json', saved) : folder(files);
      const samples = [...before.map(([each]) => each), sample];
      const { results } = await readSaved(path, samples, {});
      const pairs = [...results].map(({ raw }, i) => [samples[i], realOutputs(raw)]);
      const again = await scored(pairs, { labelOffset: 0, ...options });
      assert.deepEqual([again.task, again.metrics[headline.name]], [task.name, metrics[headline.name]]);
    }
  });

  test(`--task ${task.name} asks the labels for its own kind of truth`, () => {
    assert.equal(kindWantedBy(task.name), task.truths[0]);
  });

  test(`${task.name} refuses labels of another kind, and settings that it lacks`, async () => {
    const [other] = Object.values(examples).find(([{ truth }]) => !task.truths.includes(truth.kind));
    await assert.rejects(
      scored([[other, right]], { task: task.name }),
      dataError(/the labels are \w+, which do not suit/),
    );
    assert.throws(() => readSettings([`${task.name}.nothing=1`]), usageError(/has no setting "nothing"/));
    assert.ok(isTaskSetting(`${task.name}.x=1`) && !isTaskSetting(`${task.name}.x=1`, [task.name]));
  });
}

test('an object of a class that the model lacks is left out once, wherever it is decoded', async () => {
  const [{ truth }, outputs, , { options }] = examples.instances;
  const sample = picture({ ...truth, boxes: [...truth.boxes, { ...truth.boxes[0], label: 1 }] });
  const scoring = new Scoring({ ...options, classes: ['thing', 'other'] });
  await scoring.add(sample, outputs);
  scoring.addDecoded(sample, await scoring.decoder.decode(sample, outputs));
  assert.deepEqual(scoring.finish().details.leftOut, { classes: ['other'], count: 2 });
});

test('labels that no output suits are an error that names both', async () => {
  for (const name of ['detection', 'segmentation', 'picks'])
    await assert.rejects(
      scored([[examples[name][0], output([1000], new Array(1000).fill(0))]]),
      dataError(/labels are .*gives y \[1000\]/),
    );
});

test("--set outweighs a pipeline's settings, and its values are checked", () => {
  const stated = { picks: { classes: ['P', 'S', 'noise'], threshold: 0.5 } };
  assert.deepEqual(readSettings(['picks.classes=noise,P,S', 'detection.every-class=true'], stated), {
    picks: { classes: ['noise', 'P', 'S'], threshold: 0.5 },
    detection: { everyClass: true },
  });
  assert.throws(() => readSettings(['detection.iou=45']), usageError(/detection.iou=45: .*<=1/));
  assert.throws(() => readSettings(['detecton.iou=0.4']), usageError(/Did you mean "detection"/));
});
