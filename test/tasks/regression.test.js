import assert from 'node:assert/strict';
import { test } from 'node:test';
import { dataError } from '#test/cli.js';
import { assertClose, output, plain, scored } from '#test/tasks.js';

const sample = (...values) => plain({ kind: 'values', values });

test('the errors of several targets are pooled, and their R2 averaged', async () => {
  const rows = [
    [
      [1, 10],
      [1.5, 10],
    ],
    [
      [2, 20],
      [2, 22],
    ],
    [
      [3, 30],
      [2, 29],
    ],
  ];
  const expected = { mae: 4.5 / 6, rmse: Math.sqrt(6.25 / 6), r2: (1 - 1.25 / 2 + 1 - 5 / 200) / 2, '1.mae': 1 };
  const together = await scored(rows.map(([truth, predicted]) => [sample(...truth), output([2], predicted)]));
  const apart = await scored(
    rows.map(([truth, predicted]) => [sample(...truth), predicted.map((value) => output([1], value))]),
  );
  for (const { metrics } of [together, apart]) assertClose(metrics, expected);
  assert.match(together.saved, /^name,prediction0,prediction1,label0,label1\na,1.5,10,1,10\n/);
});

test('whole numbers are quantities where the model gives one float', async () => {
  const pairs = [20, 40].map((label) => [plain({ kind: 'class', label }), output([1], label + 2)]);
  const { task, metrics } = await scored(pairs, { highestLabel: 40 });
  assert.deepEqual([task, metrics.mae], ['regression', 2]);
});

test('a model no better than the mean is named, and one with other targets is refused', async () => {
  const { atChance, warnings } = await scored(Array.from({ length: 12 }, (_, i) => [sample(i + 0.5), output([1], 0)]));
  assert.ok(atChance);
  assert.match(warnings[0], /no better than guessing the mean/);
  await assert.rejects(
    scored([[sample(1.5, 2), output([3], [1, 2, 3])]]),
    dataError(/2 values, and the model gives y \[3\]/),
  );
});
