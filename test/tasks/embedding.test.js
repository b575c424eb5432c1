import assert from 'node:assert/strict';
import { test } from 'node:test';
import { range } from '#dist/lists.js';
import { recorded } from '#test/oracle.js';
import { seeded } from '#test/random.js';
import { assertClose, output, plain, scored } from '#test/tasks.js';

const scoredAs = ({ labels, vectors }) =>
  scored(
    vectors.map((vector, i) => [plain({ kind: 'class', label: labels[i] }, `s${i}`), output([vector.length], vector)]),
    { task: 'embedding' },
  );

function randomCase(seed) {
  const random = seeded(seed);
  const axes = range(1, random.integer(5, 19));
  const centres = range(0, 4).map(() => axes.map(() => random.next() - 0.5));
  const labels = range(1, random.integer(20, 150)).map(() => random.integer(0, 4));
  return { labels, vectors: labels.map((label) => centres[label].map((at) => Math.fround(at + random.next() - 0.5))) };
}

test("recall at 1 and the equal error rate are scikit-learn's", async () => {
  const cases = range(1, 12).map(randomCase);
  const expected = recorded('embedding', 'scores.embedding', cases);
  for (const [i, each] of cases.entries()) assertClose((await scoredAs(each)).metrics, expected[i]);
});

test('the earlier of two equally near samples is the neighbour', async () => {
  const vectors = range(0, 129).map(() => [1, 2]);
  const { judgements } = await scoredAs({ labels: vectors.map((_, i) => i % 2), vectors });
  assert.deepEqual(
    [0, 1, 129].map((i) => judgements[i].draw().neighbour),
    ['s1', 's0', 's0'],
  );
});

test('labels that make no pair of one class are refused', async () => {
  const { refusal } = await scoredAs({ labels: [0, 1], vectors: [0, 1].map((x) => [x, 1]) });
  assert.match(refusal, /two samples of one class/);
});

test('vectors that tell nothing are at chance', async () => {
  const { labels, vectors } = randomCase(3);
  assert.equal((await scoredAs({ labels, vectors })).atChance, false);
  assert.equal((await scoredAs({ labels: labels.toSorted(), vectors })).atChance, true);
});
