import assert from 'node:assert/strict';
import { test } from 'node:test';
import { race } from '#dist/choose/race.js';
import { EFFORT } from '#dist/choose/search.js';
import { gainOver } from '#dist/evaluate/comparison.js';
import { slow } from '#test/cli.js';
import { seeded } from '#test/random.js';

const DRAWS = 200;
const { most, budget } = EFFORT.whole;
const values = { most, budget };
const geometry = { most, budget, margin: 0.1 };

/** Recipes with these accuracies. On a share `alike` of the samples, all meet the same difficulty. */
function recipes(random, accuracies, alike) {
  const difficulty = Array.from({ length: most }, () => random.next());
  return accuracies.map((accuracy) => {
    const merits = [];
    async function advanceTo(count) {
      while (merits.length < count)
        merits.push(Number((random.next() < alike ? difficulty[merits.length] : random.next()) < accuracy));
    }
    return { merits, advanceTo };
  });
}

/** The share of draws in which the recipe at `place` wins, and the mean number of runs. */
async function simulate(accuracies, alike, rules, place) {
  const random = seeded(7);
  let wins = 0;
  let runs = 0;
  for (let draw = 0; draw < DRAWS; draw++) {
    const runners = recipes(random, accuracies, alike);
    const { winner, unsettledBy } = await race(runners, rules);
    if (winner === runners[place] && !unsettledBy) wins++;
    for (const { merits } of runners) runs += merits.length;
  }
  return { share: wins / DRAWS, runs: runs / DRAWS };
}

for (const [name, rules, count] of [
  ['two channel orders', values, 2],
  ['twelve scalings', values, 12],
  ['four geometries', geometry, 4],
]) {
  for (const alike of [0, 0.8]) {
    const errors = alike ? 'mostly on the same samples' : 'independently';
    test(
      `of ${name} that are equal and err ${errors}, the usual one is kept in 95% of draws`,
      count > 4 ? slow : {},
      async (t) => {
        const { share, runs } = await simulate(Array(count).fill(0.7), alike, rules, 0);
        t.diagnostic(`${share} after ${runs} runs`);
        assert.ok(share >= 0.95, `it was kept in ${share}`);
      },
    );
    test(
      `of ${name} that err ${errors}, one that is 20 points better is found in 95% of draws`,
      count > 4 ? slow : {},
      async (t) => {
        const { share, runs } = await simulate([...Array(count - 1).fill(0.55), 0.75], alike, rules, count - 1);
        t.diagnostic(`${share} after ${runs} runs`);
        assert.ok(share >= 0.95, `it was found in ${share}`);
      },
    );
  }
}

test("a classifier's usual geometry stays against one that is five points better", async () => {
  const { share } = await simulate([0.68, 0.73, 0.6, 0.6], 0.8, geometry, 0);
  assert.ok(share >= 0.95, `it was kept in ${share}`);
});

test("a regressor's geometry changes where that cuts its error, however small the errors are", async () => {
  const erring = (size) => ({
    merits: Array.from({ length: 40 }, (_, i) => -size * (1 + (i % 3))),
    advanceTo: async () => {},
  });
  const runners = [erring(0.01), erring(0.001)];
  assert.equal((await race(runners, geometry)).winner, runners[1]);
});

test('a rival that is far ahead on too few samples leaves the question open', async () => {
  const fixed = (merits) => ({ merits, advanceTo: async () => {} });
  const runners = [[0, 0, 0, 0, 0, 0, 0, 1], ...Array(10).fill([0, 0, 0, 0, 0, 0, 0, 0]), Array(8).fill(1)].map(fixed);
  assert.equal((await race(runners, values)).unsettledBy, runners[11]);
});

test("the luck of a lead is McNemar's exact probability", () => {
  const wonNineOfTen = gainOver([...Array(9).fill(1), 0, 1], [...Array(9).fill(0), 1, 1], 1);
  assert.equal(wonNineOfTen.luck, 11 / 1024);
});

test('errors that are steadily smaller win on eight samples, and errors that only scatter do not', async () => {
  const errors = [3, 9, 5, 14, 7, 4, 11, 6];
  const runner = (factors) => ({ merits: errors.map((error, i) => -error * factors[i]), advanceTo: async () => {} });
  const usual = runner(new Array(8).fill(1));
  const rivals = new Array(10).fill(0).map(() => runner(new Array(8).fill(1)));
  const steady = runner([0.8, 0.82, 0.79, 0.85, 0.8, 0.78, 0.83, 0.8]);
  const scattered = runner([0.99, 0.6, 0.99, 0.98, 0.7, 0.99, 0.97, 0.99]);
  assert.equal((await race([usual, ...rivals, steady], values)).winner, steady);
  assert.equal((await race([usual, ...rivals, scattered], values)).winner, usual);
});

for (const [figure, place] of [
  [0.3, 1],
  [0.21, 0],
]) {
  test(`where merits tie, a figure of ${figure} against the usual recipe's 0.2 ${place ? 'wins' : 'does not win'}`, async () => {
    const runners = [0.2, figure].map((own, side) => {
      const merits = [];
      async function advanceTo(count) {
        while (merits.length < count) merits.push((merits.length + side) % 2);
      }
      return { merits, advanceTo, figure: () => own };
    });
    const { winner } = await race(runners, EFFORT.located);
    assert.equal(winner, runners[place]);
  });
}
