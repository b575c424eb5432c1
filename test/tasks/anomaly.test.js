import assert from 'node:assert/strict';
import { test } from 'node:test';
import { dataError } from '#test/cli.js';
import { output, scored } from '#test/tasks.js';

/** A sample of zeros, which the model gives back as `value`. Its error is the square of that. */
const pair = (name, source, label, value) => [
  {
    name,
    source,
    truth: label === undefined ? undefined : { kind: 'class', label },
    facts: {},
    input: { shape: [4], axes: ['band'] },
    readInput: () => [0, 0, 0, 0],
  },
  output([4], [value, value, value, value]),
];
const windows = [
  pair('a0', 'a', 0, 1),
  pair('a1', 'a', 0, 3),
  pair('b0', 'b', 1, 2),
  pair('b1', 'b', 1, 3),
  pair('c0', 'c', 1, 2),
];
const options = { task: 'anomaly' };

test("a source's score is the mean of its windows' errors, and the AUC is over sources", async () => {
  const { metrics, saved } = await scored(windows, options);
  assert.equal(saved, 'name,anomaly,label\na,5,0\nb,6.5,1\nc,4,1\n');
  assert.equal(metrics.auc, 0.5);
});

test('the rows of a stack, which have labels of their own, are each a case', async () => {
  const rows = [pair('0', 's', 0, 1), pair('1', 's', 1, 3), pair('2', 's', 0, 2)];
  assert.equal((await scored(rows, options)).metrics.auc, 1);
});

test('an autoencoder with labels of 0 and 1 gets this task unasked', async () => {
  assert.equal((await scored(windows, { highestLabel: 1 })).task, 'anomaly');
});

test('the class called normal is normal, wherever it sorts', async () => {
  const sources = [pair('a', 'a', 0, 9), pair('b', 'b', 1, 1)];
  assert.equal((await scored(sources, { ...options, classes: ['anomaly', 'normal'] })).metrics.auc, 1);
});

test('classes that do not say which is normal are refused', async () => {
  await assert.rejects(scored(windows, { ...options, classes: ['fan', 'pump'] }), dataError(/none is called normal/));
});

test('without both kinds there is no AUC, and a warning says so', async () => {
  const { metrics, warnings } = await scored([pair('a', 'a', 0, 1), pair('b', 'b', 0, 2)], options);
  assert.deepEqual(metrics, {});
  assert.match(warnings.join(), /needs both kinds/);
});

test('without labels, the most anomalous sources are listed first', async () => {
  const { summary } = await scored([pair('a', 'a', undefined, 1), pair('b', 'b', undefined, 2)], options);
  assert.match(summary[1], /b +4/);
});
