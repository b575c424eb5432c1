import assert from 'node:assert/strict';
import { test } from 'node:test';
import { score } from '#dist/index.js';
import { listLabels } from '#dist/labels/labels.js';
import { range } from '#dist/lists.js';
import { dataError } from '#test/cli.js';
import { recorded } from '#test/oracle.js';
import { seeded } from '#test/random.js';
import { file } from '#test/scratch.js';
import { assertClose, output, plain, scored } from '#test/tasks.js';

const tags = (row) => ({ kind: 'tags', labels: row.flatMap((bit, label) => (bit ? label : [])) });
const pairsOf = (truth, scores) => truth.map((row, i) => [plain(tags(row)), output([row.length], scores[i])]);
const labelsIn = (text, options) => listLabels({ kind: 'file', path: file('tags.csv', text) }, options);

/** The scores are sixteenths, so that many are equal. The first sample has every class. */
function randomCase(seed, count = 40, noise = 10) {
  const random = seeded(seed);
  const classes = range(1, random.integer(2, 6));
  const truth = range(1, count).map((i) => classes.map(() => Number(i === 1 || random.next() < 0.3)));
  return { truth, scores: truth.map((row) => row.map((bit) => (bit * (16 - noise) + random.integer(0, noise)) / 16)) };
}

test("mAP and macro F1 are scikit-learn's", async () => {
  const cases = range(1, 20).map((seed) => randomCase(seed));
  const expected = recorded('multi-label', 'scores.multi_label', cases);
  for (const [i, { truth, scores }] of cases.entries())
    assertClose((await scored(pairsOf(truth, scores))).metrics, expected[i], 1e-12);
});

test('logits give the figures of their probabilities', async () => {
  const { truth, scores } = randomCase(1);
  const logits = scores.map((row) => row.map((score) => 8 * (score - 0.5)));
  assert.deepEqual((await scored(pairsOf(truth, logits))).metrics, (await scored(pairsOf(truth, scores))).metrics);
});

test("columns in another order than the model's are refused, or matched by the model's names", async () => {
  const { truth, scores } = randomCase(2, 100, 4);
  const classes = truth[0].map((_, i) => `tag ${'abcdef'[i]}`);
  const pairs = pairsOf(
    truth,
    scores.map((row) => row.toReversed()),
  );
  assert.match((await scored(pairs, { classes })).refusal, /--classes/);
  const named = await scored(pairs, { classes, model: { classes: classes.toReversed() } });
  assert.deepEqual([named.metrics.map, named.refusal], [1, undefined]);
});

test('probabilities that add up to 1 are not taken for tags unasked', async () => {
  await assert.rejects(scored(pairsOf([[1, 1]], [[0.25, 0.75]])), dataError(/--task multi-label/));
});

test('a table in which samples have several classes, or none, holds tags', () => {
  const { samples, classes } = labelsIn('file,cat,dog\na.jpg,1,1\nb.jpg,0,0\nc.jpg,0,1\n');
  assert.deepEqual(classes, ['cat', 'dog']);
  assert.deepEqual(
    samples.map(({ truth }) => truth),
    [tags([1, 1]), tags([0, 0]), tags([0, 1])],
  );
});

test('one row that is not one-hot may be a slip, so --task must say', () => {
  const text = 'file,cat,dog\na.jpg,1,0\nb.jpg,1,1\nc.jpg,0,1\n';
  assert.throws(() => labelsIn(text), dataError(/--task multi-label/));
  assert.equal(labelsIn(text, { task: 'multi-label' }).kind, 'tags');
});

test('saved predictions with several classes in each row score as they did', async () => {
  const pairs = [0.75, 0.875].map((top, i) => [plain(tags([1, i, 1]), `s${i}`), output([3], [top, 0.625, 0.75])]);
  const { saved, metrics } = await scored(pairs);
  const labels = file('tags.csv', 'file,a,b,c\ns0,1,0,1\ns1,1,1,1\n');
  assert.deepEqual((await score(file('found.csv', saved), { labels })).metrics, metrics);
});
