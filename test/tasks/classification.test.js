import assert from 'node:assert/strict';
import { test } from 'node:test';
import { dataError } from '#test/cli.js';
import { seeded } from '#test/random.js';
import { assertClose, output, plain, scored } from '#test/tasks.js';

const oneHot = (count, index) =>
  output(
    [count],
    Array.from({ length: count }, (_, i) => Number(i === index)),
  );
const classify = (labels, outputs, options) =>
  scored(
    labels.map((label, i) => [plain({ kind: 'class', label }, `s${i}`), outputs[i]]),
    { highestLabel: Math.max(...labels), ...options },
  );
const choosing = (count, choices) => choices.map((choice) => oneHot(count, choice));

async function warned(...args) {
  const { refusal, warnings } = await classify(...args);
  return refusal ?? warnings.join();
}

test('macro F1, recall and the confusion matrix cover the classes that occur', async () => {
  const { metrics, details, summary } = await classify([0, 0, 0, 1, 1, 2], choosing(5, [0, 0, 1, 1, 3, 2]));
  assertClose(metrics, { top1: 4 / 6, macroF1: (0.8 + 0.5 + 1 + 0) / 4 });
  assert.deepEqual(
    details.perClass.map(({ recall }) => recall),
    [2 / 3, 0.5, 1, 0],
  );
  assert.deepEqual(details.confusion.slice(0, 2), [
    [2, 1, 0, 0, 0],
    [0, 1, 0, 1, 0],
  ]);
  assert.equal(metrics.top5, 1);
  assert.doesNotMatch(summary.join('\n'), /top-5/);
});

test('AUC is the share of ordered pairs, from one probability, one logit or two scores', async () => {
  const random = seeded(3);
  const labels = Array.from({ length: 80 }, () => random.integer(0, 1));
  const logits = labels.map((label) => random.integer(-6, 4) / 2 + label * 1.5 + 0.25);
  const [negatives, positives] = [0, 1].map((wanted) => logits.filter((_, i) => labels[i] === wanted));
  const pairs = positives.flatMap((a) => negatives.map((b) => (Math.sign(a - b) + 1) / 2));
  const expected = {
    auc: pairs.reduce((a, b) => a + b) / pairs.length,
    top1: labels.filter((label, i) => label === Number(logits[i] > 0)).length / 80,
  };
  for (const form of [(x) => [x], (x) => [1 / (1 + Math.exp(-x))], (x) => [-x, x]]) {
    const outputs = logits.map(form).map((values) => output([values.length], values));
    assertClose((await classify(labels, outputs)).metrics, expected);
  }
});

test('early logits between 0 and 1 are not mistaken for probabilities', async () => {
  const { metrics, saved } = await classify([1, 0], [output([1], [0.3]), output([1], [-2])]);
  assert.equal(metrics.top1, 1);
  assert.match(saved, /^s0,1,,0.5744\d*,1$/m);
});

test('guessing, one answer for all, shifted labels and swapped classes are each named', async () => {
  const labels = Array.from({ length: 100 }, (_, i) => i % 10);
  assert.match(
    await warned(
      labels,
      choosing(
        10,
        labels.map((_, i) => Math.floor(i / 10)),
      ),
    ),
    /no better than chance/,
  );
  const rare = labels.map((label) => Number(label === 0));
  assert.match(
    await warned(
      rare,
      choosing(
        2,
        rare.map(() => 0),
      ),
    ),
    /90.00%, which is no better than chance/,
  );
  assert.match(
    await warned(
      rare,
      choosing(
        2,
        rare.map((label) => 1 - label),
      ),
    ),
    /swapped/,
  );
  const shifted = [labels.map((label) => label + 1), choosing(20, labels)];
  assert.match(await warned(...shifted), /100.00% with --label-offset -1/);
  assert.equal(await warned(...shifted, { labelOffset: -1 }), '');
  assert.equal(await warned(rare, choosing(2, rare)), '');
  assert.equal(
    await warned(
      labels.map(() => 3),
      choosing(
        10,
        labels.map(() => 3),
      ),
    ),
    '',
  );
});

test("labels beyond the model's classes are refused, with the remedy where they count from 1", async () => {
  const chosen = Array.from({ length: 12 }, (_, i) => i % 3);
  const fromOne = chosen.map((label) => label + 1);
  assert.match(await warned(fromOne, choosing(3, chosen)), /100.00% with --label-offset -1/);
  const stuck = await warned(fromOne, choosing(3, Array(12).fill(0)));
  assert.match(stuck, /a label is 3, and the model has 3 classes/);
  assert.doesNotMatch(stuck, /--label-offset/);
  await assert.rejects(classify([1, 7], choosing(3, [0, 2])), dataError(/another model/));
});

test('a name stays text in the CSV', async () => {
  const { saved } = await scored([[plain(undefined, '=1+1,"x"'), oneHot(2, 1)]], { classes: ['no', 'yes'] });
  assert.equal(saved, `name,prediction,class,probability,label\n"'=1+1,""x""",1,yes,1,\n`);
});
