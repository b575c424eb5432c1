// The annotations of EDF+ and WFDB keep their own times, and label only their own recording.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { prepare } from '#dist/index.js';
import { openTensors } from '#dist/store/tensors.js';
import { dataError, usageError } from '#test/cli.js';
import { file, folder, newPath } from '#test/scratch.js';

const NOTE_BYTES = 120;

/** An EDF+ file with a record of 10 s at each of `starts`. `stages` are [onset, duration, name]. */
function edf({ started = '01.01.2022.00.00', starts = [0, 10, 20, 30], rates = [1], stages = [], unit = 'uV' }) {
  const signals = [...rates.map((rate, i) => [`EEG${i}`, rate * 10]), ['EDF Annotations', NOTE_BYTES / 2]];
  const each = (width, textOf) => signals.map((signal) => String(textOf(signal)).padEnd(width)).join('');
  const counts = [starts.length, 10].map((count) => String(count).padEnd(8)).join('');
  const header = [
    '0'.padEnd(168) + started + String(256 * (signals.length + 1)).padEnd(8) + 'EDF+D'.padEnd(44),
    counts + String(signals.length).padEnd(4),
    each(16, ([name]) => name) + each(80, () => ''),
    ...[unit, -100, 100, -100, 100].map((field) => each(8, () => field)),
    each(80, () => '') + each(8, ([, samples]) => samples) + each(32, () => ''),
  ];
  const notes = stages.map(([onset, duration, name]) => `+${onset}\x15${duration}\x14${name}\x14\0`).join('');
  const samples = rates.map((rate) => '\x01\0'.repeat(rate * 10)).join('');
  const records = starts.map((start, i) => samples + `+${start}\x14\x14\0${i ? '' : notes}`.padEnd(NOTE_BYTES, '\0'));
  return Buffer.from([...header, ...records].join(''), 'latin1');
}

const hypnogram = (names, started) =>
  edf({ started, starts: [0], rates: [], stages: names.map((name, i) => [i * 10, 10, name]) });

/** A record of 40 samples at 10 Hz, with annotations of [samples since the last, type, text]. */
function wfdb(annotations) {
  const word = (type, value) => Buffer.from(Uint16Array.of((type << 10) | value).buffer);
  const textOf = (text) => (text ? [word(63, text.length), Buffer.from(text + '\0'.repeat(text.length % 2))] : []);
  const words = annotations.flatMap(([elapsed, type, text]) => [word(type, elapsed), ...textOf(text)]);
  const path = folder({
    'r.hea': 'r 1 10 40\nr.dat 16',
    'r.dat': Buffer.alloc(80),
    'r.atr': Buffer.concat([...words, word(0, 0)]),
  });
  return { input: join(path, 'r.hea'), labels: join(path, 'r.atr') };
}
const BEAT = 1;
const NOTE = 22;
const RHYTHM = 28;

/** Each window as "source first-sample class". */
async function windows({ set = [], ...options }) {
  const output = newPath();
  await prepare('signal', { labels: 'annotations', output, set: ['window.length=10', ...set], ...options });
  const dataset = openTensors(output);
  const { classes } = dataset.record;
  return Array.from(
    dataset.samples(),
    ({ source, firstSample, label }) => `${source} ${firstSample} ${classes[label]}`,
  );
}

test("a hypnogram's onsets count from its own start, also across midnight", async () => {
  const input = file('n.edf', edf({ started: '31.12.9923.59.50' }));
  const labelled = (started) => windows({ input, labels: file('s.edf', hypnogram(['W', 'R'], started)) });
  assert.deepEqual(await labelled('01.01.0000.00.10'), ['n.edf 20 W', 'n.edf 30 R']);
  assert.deepEqual(await labelled('31.12.9923.59.40'), ['n.edf 0 R']);
  await assert.rejects(labelled('02.01.0000.00.00'), dataError(/s.edf: has no annotation within the recording's time/));
});

test('annotations keep their place across the break of a discontinuous file', async () => {
  const input = file('n.edf', edf({ starts: [0.5, 50.5], stages: [[50.5, 10, 'R']] }));
  assert.deepEqual(await windows({ input, set: ['window.gaps=error'] }), ['n.edf 50 R']);
});

test('each night takes the hypnogram of its name, also where only that night is chosen', async () => {
  const input = folder({
    'SC4011E0-PSG.edf': edf({}),
    'SC4011EH-Hypnogram.edf': hypnogram(['W']),
    'SN2.edf': edf({}),
    'SN2_sleepscoring.edf': hypnogram(['R']),
  });
  assert.deepEqual(await windows({ input }), ['SC4011E0-PSG.edf 0 W', 'SN2.edf 0 R']);
  assert.deepEqual(await windows({ input, select: file('list.txt', 'SN2.edf') }), ['SN2.edf 0 R']);
  assert.deepEqual(await windows({ input: join(input, 'SN2.edf') }), ['SN2.edf 0 R']);
});

test('a hypnogram of another name belongs to the only recording that starts with it', async () => {
  const input = folder({ 'a.edf': edf({}), 'b.edf': edf({ started: '02.01.2022.00.00' }), 'x.edf': hypnogram(['W']) });
  assert.deepEqual(await windows({ input }), ['a.edf 0 W']);
});

test("no night takes another's hypnogram", async () => {
  const orphans = folder({ 'SC4011E0-PSG.edf': edf({}), 'SC4012EH-Hypnogram.edf': hypnogram(['W']) });
  await assert.rejects(windows({ input: orphans }), dataError(/no recording has an annotation/));
  const input = folder({ 'a.edf': edf({}), 'b.edf': edf({}) });
  await assert.rejects(
    windows({ input, labels: file('s.edf', hypnogram(['W'])) }),
    dataError(/s.edf holds one recording's/),
  );
});

test('a night with two hypnograms is refused', async () => {
  const input = folder({ 'a.edf': edf({}), 'a-hyp.edf': hypnogram(['W']), 'a-stages.edf': hypnogram(['R']) });
  await assert.rejects(windows({ input }), dataError(/by a-hyp.edf or by a-stages.edf/));
});

test('EDF files in different units are refused', async () => {
  const input = folder({ 'a.edf': edf({}), 'b.edf': edf({ unit: 'mV' }) });
  await assert.rejects(windows({ input, labels: undefined }), dataError(/b.edf: has EEG0 in mV/));
});

test("signals of two rates that both fit the model's shape must be named", async () => {
  const input = file('n.edf', edf({ rates: [2, 1] }));
  await assert.rejects(
    prepare('signal', { input, shape: [1, 1, 10], output: newPath() }),
    usageError(/EEG0 at one rate and EEG1/),
  );
});

test("WFDB's annotations count at their own resolution, before and after resampling", async () => {
  const record = wfdb([
    [0, NOTE, '## time resolution: 40'],
    [80, BEAT],
  ]);
  const set = ['window.mode=events'];
  assert.deepEqual(await windows({ ...record, set }), ['r.hea 15 N']);
  assert.deepEqual(await windows({ input: record.input, set: [...set, 'resample.rate=20'] }), ['r.hea 35 N']);
});

test('a rhythm lasts until the next, and the last until the end, also after a trim', async () => {
  const record = wfdb([
    [1, RHYTHM, '(N'],
    [21, RHYTHM, '(AFIB'],
  ]);
  assert.deepEqual(await windows(record), ['r.hea 0 (N', 'r.hea 10 (N', 'r.hea 20 (AFIB', 'r.hea 30 (AFIB']);
  assert.deepEqual(await windows({ ...record, set: ['trim.start=30'] }), ['r.hea 30 (AFIB']);
});

test('of a file with beats and rhythms, the rhythms are taken where they are asked for', async () => {
  const record = wfdb([
    [5, BEAT],
    [25, RHYTHM, '(VT'],
  ]);
  assert.deepEqual(await windows(record), ['r.hea 0 N']);
  assert.deepEqual(await windows({ ...record, labels: 'annotations:rhythms' }), ['r.hea 30 (VT']);
  assert.deepEqual(await windows({ ...record, classes: file('classes.txt', '(N\n(VT') }), ['r.hea 30 (VT']);
});
