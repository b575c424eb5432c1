// How a model's classes meet the labels', in every task.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { placesIn } from '#dist/labels/class-names.js';
import { imagenetIds, imagenetNames } from '#dist/labels/imagenet.js';
import { COCO_IDS, COCO_NAMES } from '#dist/tasks/detection/coco-names.js';
import { FINISHED } from '#dist/tasks/detection/heads/finished.js';
import { palettePng } from '#dist/tasks/segmentation/palette.js';
import { dataError } from '#test/cli.js';
import { file } from '#test/scratch.js';
import { assertClose, output, picture, plain, scored, window } from '#test/tasks.js';

const oneHot = (count, index) => Array.from({ length: count }, (_, i) => Number(i === index));

/** For each task: a sample whose truth is `label`, with the outputs of a model of `count` classes that gives `index`. */
const answers = {
  classification: (label, index, count) => [plain({ kind: 'class', label }), output([count], oneHot(count, index))],
  detection(label, index, count) {
    const rows = [16, 16, 8, 8, ...oneHot(count, index)].map((value) => [value, ...new Array(199).fill(0)]);
    return [picture({ kind: 'boxes', boxes: [{ label, box: [24, 24, 16, 16] }] }), output([4 + count, 200], rows)];
  },
  segmentation(label, index, count) {
    const path = file('a.png', palettePng({ width: 8, height: 8, data: new Uint16Array(64).fill(label) }));
    const planes = oneHot(count, index).map((score) => new Array(64).fill(score));
    return [picture({ kind: 'mask', path }, [8, 8], [8, 8]), output([count, 8, 8], planes)];
  },
};

/** `pairs` are a label and the model's index for it. Each makes three samples. */
const run = (task, count, pairs, context) =>
  scored(
    pairs.flatMap(([label, index]) => [1, 2, 3].map(() => answers[task](label, index, count))),
    { highestLabel: Math.max(...pairs.map(([label]) => label)), ...context },
  );
const named = (task, own, classes, pairs, context) =>
  run(task, own.length, pairs, { model: { classes: own }, classes, ...context });
const isPerfect = ({ metrics, headline }) => assertClose(metrics, { [headline]: 1 });
const aboutClasses = ({ decisions }) => decisions.filter(({ subject }) => subject === 'classes');
const inOrder = (...indices) => indices.map((index, label) => [label, index]);

for (const task of Object.keys(answers)) {
  test(`${task} matches the model's own names to the labels', in any order and case`, async () => {
    const result = await named(task, ['Red', 'green', 'sky_blue'], ['green', 'red', 'sky blue'], inOrder(1, 0, 2));
    isPerfect(result);
    assert.deepEqual(aboutClasses(result), [
      { subject: 'classes', choice: 'matched by name', evidence: 'stated', source: "the model's own list" },
    ]);
  });

  test(`${task} scores a model on the classes that it has, and says what was left out`, async () => {
    const result = await named(task, ['cow', 'ant', 'tv'], ['ant', 'cow', 'television'], inOrder(1, 0, 2));
    isPerfect(result);
    assert.deepEqual(result.details.leftOut.classes, ['television']);
    assert.match(result.warnings.join(), /lacks 1 class of the labels \(television\), so the figures leave out \d/);
  });

  test(`${task} keeps classes apart whose names differ only in case`, async () => {
    isPerfect(await named(task, ['k', 'K', 'q'], ['K', 'k', 'q'], inOrder(1, 0, 2)));
  });

  test(`${task} refuses names of which the model has none`, async () => {
    await assert.rejects(
      named(task, [...'xyz'], [...'abc'], inOrder(0, 1, 2)),
      dataError(/lacks: a, b, c.*--classes/s),
    );
  });

  test(`${task} takes the order of --classes where the model has other names`, async () => {
    const result = await named(task, [...'xyz'], [...'abc'], inOrder(0, 1, 2), { classOrigin: 'list' });
    isPerfect(result);
    assert.equal(aboutClasses(result)[0].source, '--classes');
  });

  test(`${task} refuses an unstated order in which two classes are swapped`, async () => {
    const { refusal } = await run(task, 4, inOrder(0, 2, 1, 3), { classes: [...'abcd'] });
    assert.match(refusal, /swapped: the model takes b.* for c.*100.00%.*--classes/);
  });

  test(`${task} only warns of swapped classes where their order is stated`, async () => {
    const { refusal, warnings } = await run(task, 4, inOrder(0, 2, 1, 3), { classes: [...'abcd'], labelOffset: 0 });
    assert.equal(refusal, undefined);
    assert.match(warnings.join(), /swapped/);
  });
}

test("a classifier's choice of a class that the labels lack is a mistake, under that class's name", async () => {
  const { metrics, details } = await named('classification', ['wren', 'jay', 'gull'], ['gull', 'jay'], inOrder(2, 0));
  assert.equal(metrics.top1, 0.5);
  assert.match(details.examples[0].predicted, /^wren/);
});

test("folders that are numbers match the model's list as names", async () => {
  const pairs = [
    [10, 1],
    [2, 2],
  ];
  isPerfect(await named('classification', ['1', '10', '2'], undefined, pairs, { classOrigin: 'folders' }));
});

test("a table's numbers stay indices where they can be", async () => {
  isPerfect(await named('classification', ['2', '0', '1'], undefined, inOrder(0, 1, 2)));
});

test("ImageNet's English names are classes of an unnamed model, with or without a background class", async () => {
  const classes = ['Tinca_tinca', 'goldfish', 'great white shark'];
  isPerfect(await run('classification', 1000, inOrder(0, 1, 2), { classes }));
  isPerfect(await run('classification', 1001, inOrder(1, 2, 3), { classes }));
});

test("the first name of each of ImageNet's classes finds that class", () => {
  const firsts = imagenetNames().map((name) => name.split(',')[0]);
  const places = placesIn(firsts, imagenetNames());
  assert.deepEqual(
    places.map((place) => firsts[place]),
    firsts,
  );
});

test("a model whose names are WordNet ids meets ImageNet's labels", async () => {
  const own = [imagenetIds()[217], imagenetIds()[0]];
  const pairs = [
    [217, 0],
    [0, 1],
  ];
  isPerfect(await named('classification', own, imagenetNames(), pairs));
});

test('a shift that only turns one answer for all into the commonest label is not advised', async () => {
  const lopsided = [...new Array(20).fill([0, 1]), [2, 1]];
  const { refusal, warnings } = await run('classification', 3, lopsided);
  assert.equal(refusal, undefined);
  assert.doesNotMatch(warnings.join(), /label-offset/);
});

/** Saved detections that each lie on an object. `pairs` are its label and the detection's category id. */
const results = (pairs, context) =>
  scored(
    pairs.map(([label, id], i) => [
      picture({ kind: 'boxes', imageId: i, boxes: [{ label, box: [8, 8, 16, 16] }] }),
      output([1, 6], [8, 8, 16, 16, 0.9, id], { name: FINISHED.source }),
    ]),
    context,
  );
const numbered = (labels, idOf) => labels.map((label) => [label, idOf(label)]);

for (const first of [0, 1]) {
  test(`results that count from ${first} are read so, although they never name the first class`, async () => {
    const result = await results(
      numbered([1, 2], (label) => label + first),
      { classes: [...'abcd'] },
    );
    isPerfect(result);
    assert.equal(result.decisions[0].choice, `the results count the labels' classes from ${first}`);
  });
}

test("results for COCO's classes may have its ids, or count from 0 or 1", async () => {
  for (const categoryIds of [undefined, COCO_IDS])
    for (const idOf of [(label) => COCO_IDS[label], (label) => label, (label) => label + 1])
      isPerfect(await results(numbered([1, 11, 12, 25, 60], idOf), { classes: COCO_NAMES, categoryIds }));
});

test('results that fit two numberings equally are refused', async () => {
  const pairs = [
    [1, 1],
    [1, 2],
  ];
  await assert.rejects(results(pairs, { classes: [...'abc'] }), dataError(/Two readings fit.*--label-offset/s));
});

const spike = (at) => Array.from({ length: 200 }, (_, time) => (time === at ? 0.9 : 0));
const arrivals = window({ kind: 'events', events: [{ name: 'P', sample: 50 }] }, 0, 200);

test("a picker's classes come from the model's own list", async () => {
  const curves = output([3, 200], [spike(-1), spike(-1), spike(50)]);
  isPerfect(await scored([[arrivals, curves]], { model: { classes: ['S', 'noise', 'P'] } }));
});

test("a picker's last class is the noise where it is high throughout", async () => {
  const noise = spike(50).map((value) => 1 - value);
  isPerfect(await scored([[arrivals, output([3, 200], [spike(50), spike(-1), noise])]]));
});

test('level 255 stays out beside another ignored level', async () => {
  const data = Uint16Array.from({ length: 64 }, (_, i) => [0, 255][i] ?? 2);
  const truth = { kind: 'mask', path: file('a.png', palettePng({ width: 8, height: 8, data })) };
  const [, outputs] = answers.segmentation(0, 1, 3);
  const options = { set: ['segmentation.ignore=0'], labelOffset: -1 };
  isPerfect(await scored([[picture(truth, [8, 8], [8, 8]), outputs]], options));
});

const withEmbedding = (label, scores) => [
  plain({ kind: 'class', label }),
  [output([16], oneHot(16, 0), { name: 'embedding' }), output([scores], oneHot(scores, label), { name: 'logits' })],
];
const thirty = (scores) => Array.from({ length: 30 }, (_, i) => withEmbedding(i % 3, scores));

test('of several vectors, the scores are the one that fits the labels', async () => {
  isPerfect(await scored(thirty(3), { highestLabel: 2 }));
});

test('of several vectors that could be the scores, one at chance is refused until another is named', async () => {
  assert.match((await scored(thirty(5), { highestLabel: 2 })).refusal, /classification.scores/);
  isPerfect(await scored(thirty(5), { highestLabel: 2, set: ['classification.scores=logits'] }));
});

test('an order of classes in which a phase is high throughout is refused', async () => {
  const curves = output([3, 200], [spike(50), spike(-1), spike(50).map((value) => 1 - value)]);
  const { refusal } = await scored([[arrivals, curves]], { set: ['picks.classes=noise,P,S'] });
  assert.match(refusal, /read as S is likely .*picks.classes/);
});
