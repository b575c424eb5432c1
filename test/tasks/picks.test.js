import assert from 'node:assert/strict';
import { test } from 'node:test';
import { dataError } from '#test/cli.js';
import { recorded } from '#test/oracle.js';
import { seeded } from '#test/random.js';
import { assertClose, output, scored, window } from '#test/tasks.js';

const zeros = (length) => new Array(length).fill(0);
const curves = (p, s = zeros(p.length)) => output([3, p.length], [zeros(p.length), p, s]);
const spikes = (...places) => zeros(400).map((_, time) => (places.includes(time) ? 0.75 : 0));
const rowsOf = ({ saved }) =>
  saved
    .trim()
    .split('\n')
    .slice(1)
    .map((line) => line.split(','));
const samplesOf = (result) => rowsOf(result).map((row) => Number(row[3]));
const arrivals = (...events) => ({ kind: 'events', events });

/** Runs of equal values, so that there are flat tops. No two runs are equally high. */
function randomCurve(seed, length) {
  const random = seeded(seed);
  const runs = Array.from({ length }, (_, i) =>
    zeros(random.integer(1, 4)).fill((random.integer(0, 62) * 1024 + i) / 65536),
  );
  return runs.flat().slice(0, length);
}

test("overlapping windows are averaged, and their peaks are those of SciPy's find_peaks", async () => {
  const wholes = [1, 2, 3, 4, 5, 6].map((seed) => randomCurve(seed, 1000));
  const expected = recorded('find-peaks', 'tasks.peaks', wholes, 0.3, 50);
  for (const [i, whole] of wholes.entries()) {
    // Where two windows overlap, one is too high by as much as the other is too low.
    const windows = [0, 200, 400, 600].map((start, n) => {
      const error = (time) => (start + time < 200 || start + time >= 800 ? 0 : ((-1) ** n * (time % 2)) / 128);
      return [
        window(undefined, start, 400),
        curves(whole.slice(start, start + 400).map((value, time) => value + error(time))),
      ];
    });
    assert.deepEqual(samplesOf(await scored(windows)), expected[i]);
  }
});

test("a model that classes whole windows follows GPD's trigger, timed at the window's centre", async () => {
  const whole = [...randomCurve(9, 600), 0];
  const [expected] = recorded('trigger-onset', 'tasks.triggers', [whole], 0.95, 0.1);
  const windows = whole.map((p, i) => [window(undefined, i * 10, 400), output([3], [p, 0, 1 - p])]);
  assert.ok(expected.length > 3);
  assert.deepEqual(
    samplesOf(await scored(windows, { task: 'picks' })),
    expected.map((i) => i * 10 + 200),
  );
});

test('a pick is right within the tolerance, that much included, and only once', async () => {
  const truth = arrivals(
    { name: 'P', sample: 100 },
    { name: 'P', sample: 300 },
    { name: 'S', sample: 200 },
    { name: 'S', sample: 900 },
  );
  const pair = [window(truth, 0, 400), curves(spikes(110, 311), spikes(196, 203))];
  const { metrics, warnings } = await scored([pair], { set: ['picks.distance=0.05'] });
  assertClose(metrics, { 'P.f1': 0.5, 'P.mae': 0.1, 'S.precision': 0.5, 'S.recall': 1, 'S.mae': 0.03, f1: 4 / 7 });
  assert.match(warnings.join(), /1 arrival lies outside/);
  assert.equal((await scored([pair], { set: ['picks.tolerance=0.11'] })).metrics['P.f1'], 1);
});

test("picks have the source's own sample and UTC, and none falls in the padding", async () => {
  const facts = { start: '2024-05-01T12:00:10.000250Z', station: 'NC.MEM..EH', sourceRate: 200, padded: 50 };
  const time = Date.parse('2024-05-01T12:00:11.100Z') * 1000 + 250;
  const truth = arrivals({ name: 'P', time }, { name: 'S', sample: 2400 });
  const result = await scored([[window(truth, 1000, 400, facts), curves(spikes(100, 380), spikes(200))]]);
  assertClose(result.metrics, { 'P.f1': 1, 'S.f1': 1 });
  assert.deepEqual(rowsOf(result)[0], ['day', 'NC.MEM..EH', 'P', '2200', '2024-05-01T12:00:11.000250Z', '0.75']);
});

test('the order of the classes can be stated, and a wrong one is named', async () => {
  const truth = arrivals(...[50, 150, 250].map((sample) => ({ name: 'S', sample })));
  const pair = [window(truth, 0, 400), curves(spikes(50, 150, 250))];
  assert.match((await scored([pair])).warnings.join(), /wrong phase/);
  assert.equal((await scored([pair], { set: ['picks.classes=noise,S,P'] })).metrics['S.f1'], 1);
});

test('arrivals that cannot be scored are refused', async () => {
  const refused = (event, pattern) =>
    assert.rejects(scored([[window(arrivals(event), 0, 400), curves(spikes(5))]]), dataError(pattern));
  await refused({ name: 'P', time: 1e15 }, /has no clock/);
  await refused({ name: 'P', sample: 1e6 }, /outside the windows/);
  await refused({ name: 'blast', sample: 5 }, /hold blast, and the model picks P and S/);
});
