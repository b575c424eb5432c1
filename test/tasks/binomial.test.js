import assert from 'node:assert/strict';
import { test } from 'node:test';
import { verify } from '#dist/index.js';
import { binomialTail, wilsonInterval } from '#dist/tasks/classes/binomial.js';
import { demo, succeeds } from '#test/cli.js';
import { newPath } from '#test/scratch.js';

// The expected values are SciPy's: binomtest(k, n).proportion_ci(method='wilson'), and binom.sf(k - 1, n, p).
test("the interval of an accuracy is Wilson's", () => {
  assert.deepEqual(
    wilsonInterval(140, 204).map((bound) => bound.toFixed(5)),
    ['0.61966', '0.74601'],
  );
});

test('the luck of an accuracy is the binomial tail, also for many samples', () => {
  assert.equal(binomialTail(9, 10, 0.5).toFixed(6), '0.010742');
  assert.equal(binomialTail(2600, 5000, 0.5).toFixed(6), '0.002442');
});

test('verify prints the interval of top-1, and gives it in the JSON', async () => {
  const { pipeline, input, labels, model } = demo;
  const output = newPath();
  const { stdout } = succeeds('run', pipeline, { input, labels, model, output, verify: true });
  assert.match(stdout, /top-1 +100.00% +\(64 of 64\), 95% interval 94.3% to 100.0%/);
  assert.deepEqual((await verify(output, { model })).intervals.top1, wilsonInterval(64, 64));
});
