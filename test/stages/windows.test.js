import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createTransform } from '#dist/index.js';
import { Notes } from '#dist/stages/notes.js';
import { mixedToMono } from '#dist/stages/signal/mix.js';
import { resample } from '#dist/stages/signal/resample.js';
import { trim } from '#dist/stages/signal/trim.js';
import { window } from '#dist/stages/signal/window.js';
import { dataError, usageError } from '#test/cli.js';
import { recorded } from '#test/oracle.js';
import { seeded } from '#test/random.js';
import { assertNear, doubles, mono, windowsOf } from '#test/signals.js';

/** Each value is its own sample number, plus 1. */
function ramp(length, marks) {
  const read = (from, into) => into.set(into.map((_, i) => from + i + 1));
  const traces = [{ channel: 0, first: 0, length, read }];
  return { length, sampleRate: 10, skipped: 0, channels: ['0'], named: false, finite: true, traces, ...marks };
}

function cut(recording, options) {
  const notes = new Notes();
  const cuts = window.cut(recording, window.options.parse(options), notes);
  const windows = Array.from(cuts.read(0, cuts.count, notes), ({ label, value, facts }) => ({
    label,
    values: [...value.data],
    facts,
  }));
  const [labels, values] = ['label', 'values'].map((key) => windows.map((each) => each[key]));
  return { windows, labels, values, counts: notes.counts, numbered: cuts.numbered };
}

const rows = (labels) => ({ rowLabels: (from, to) => labels.slice(from, to) });
const at = (samples) => Object.entries(samples).map(([name, sample]) => ({ name, sample }));

test('clip gives exactly one sample: the whole recording, or cut or padded at its end', () => {
  assert.deepEqual(cut(ramp(3), { mode: 'clip' }).values, [[1, 2, 3]]);
  const [long, short] = [2, 5].map((length) => cut(ramp(3), { mode: 'clip', length }));
  assert.deepEqual([long.values, long.counts, long.numbered], [[[1, 2]], { 'clips cut to length': 1 }, false]);
  assert.deepEqual([short.values, short.windows[0].facts.padded], [[[1, 2, 3, 0, 0]], 2]);
  assert.throws(() => cut(ramp(2 ** 27), { mode: 'clip' }), dataError(/limit for one clip/));
});

test('events centres a window on each event, and tail says what happens at the ends', () => {
  const recording = ramp(100, { events: at({ d: 99, a: 1, b: 2, c: 60, outside: 100 }) });
  const made = (options) => cut(recording, { mode: 'events', length: 4, ...options });
  assert.deepEqual(
    [made().labels, made().values.flat()],
    [
      ['b', 'c'],
      [1, 2, 3, 4, 59, 60, 61, 62],
    ],
  );
  assert.deepEqual(made().counts, { 'events outside the recording': 1, 'events dropped for lying too near an end': 2 });
  const ends = ({ values }) => [...values[0], ...values.at(-1)];
  assert.deepEqual(ends(made({ tail: 'pad' })), [0, 1, 2, 3, 98, 99, 100, 0]);
  assert.deepEqual(ends(made({ tail: 'end' })), [1, 2, 3, 4, 97, 98, 99, 100]);
  assert.deepEqual(made({ before: 0 }).values[0], [2, 3, 4, 5]);
  assert.throws(() => cut(ramp(9), { mode: 'events', length: 4 }), dataError(/has no events.*--labels/s));
});

test('events and row labels keep their places through trimming and resampling', () => {
  const moved = (marks) => {
    const trimmed = trim.record(ramp(400, { start: 5e6, ...marks }), trim.options.parse({ start: 100 }));
    return resample.record(trimmed, { rate: 5 });
  };
  const events = [...at({ a: 200 }), { name: 'b', time: 35e6 }];
  const { values, windows } = cut(moved({ events }), { mode: 'events', length: 1 });
  assertNear(values.flat(), [201, 301], 0.1);
  assert.equal(windows[0].facts.sourceRate, 10);
  const labels = Array.from({ length: 400 }, (_, row) => Math.floor(row / 100));
  const labelled = cut(moved(rows(labels)), { length: 50 });
  assert.deepEqual([labelled.labels, labelled.counts], [[1, 2, 3], undefined]);
});

test("a window takes the majority of its rows' labels, and mixed and unlabelled ones are counted", () => {
  const recording = ramp(17, rows([...'aaaa', ...'babb', ...'ccbb', '', Number.NaN, '', 'a', 'z']));
  const { labels, counts } = cut(recording, { length: 4, tail: 'pad' });
  assert.deepEqual(labels, [...'abbz']);
  assert.deepEqual([counts['windows with mixed labels'], counts['windows dropped for having no label']], [2, 1]);
  assert.deepEqual(cut(recording, { length: 4, unlabelled: 'rest' }).labels, [...'abb', 'rest']);
});

test('annotations label windows by how many there are, or by how long they last', () => {
  const beats = [0, 2, 3, 5].map((sample, i) => ({ name: 'VNNV'[i], sample }));
  assert.deepEqual(cut(ramp(12, { annotations: beats }), { length: 4, unlabelled: '-' }).labels, [...'NV-']);
  const stages = [
    { name: 'wake', sample: 0, duration: 0.5 },
    { name: 'sleep', sample: 5, duration: 0.4 },
  ];
  assert.deepEqual(cut(ramp(12, { annotations: stages }), { length: 4 }).labels, ['wake', 'sleep']);
  assert.deepEqual(cut(ramp(8, { events: beats }), { length: 4 }).labels, [undefined, undefined]);
});

test('mixing to mono averages, and a gap in one channel is a gap in the mean', () => {
  const [left] = ramp(4).traces;
  const right = { channel: 1, first: 1, length: 3, read: (_, into) => into.fill(10) };
  const { values, windows } = cut(mixedToMono(ramp(4, { channels: ['L', 'R'], traces: [left, right] })), { length: 4 });
  assert.deepEqual([values, windows[0].facts.missing], [[[0, 6, 6.5, 7]], 1]);
});

test("over: moving is PhaseNet's normalisation of the whole record, however it is cut", async () => {
  const noise = seeded(2).bytes(3 * 130);
  // The second channel is dead, and the third stands still for a while.
  const data = Float64Array.from(noise, (byte, i) => (i >= 130 && i < 330 ? 0 : byte * (1 + (i % 130) / 20)));
  const expected = doubles(recorded('moving', 'signals.moving', data, 3, 40));
  const sample = { dtype: 'float64', shape: [3, 130], axes: ['channel', 'time'], data };
  const set = ['standardize.over=moving', 'standardize.span=40'];
  assertNear((await (await createTransform('array', { set }))(sample)).data, expected, 1e-12);
  const windows = await (await createTransform('signal', { set, shape: [1, 3, 26] })).all(sample);
  const joined = [0, 1, 2].flatMap((row) =>
    windows.flatMap((each) => [...each.data.subarray(row * 26, row * 26 + 26)]),
  );
  assertNear(joined, expected, 1e-6);
  const [short] = await windowsOf(mono([1, 3]), [{ standardize: { over: 'moving' } }], { length: 2 });
  assert.deepEqual([...short.data], [-1, 1]);
  await assert.rejects(createTransform('gpd', { set }), usageError(/over: moving/));
});
