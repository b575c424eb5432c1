import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createTransform } from '#dist/index.js';
import { dataError, usageError } from '#test/cli.js';
import { ask, needsPython, recorded } from '#test/oracle.js';
import { seeded } from '#test/random.js';
import { assertNear, doubles, mono, windowsOf } from '#test/signals.js';
import { pipelineFile } from '#test/tensors.js';

const noise = (length) => Float64Array.from(seeded(1).bytes(length), (byte, i) => byte / 128 + i / length);
const joined = (windows, length) => windows.flatMap(({ data }) => [...data]).slice(0, length);
const valuesOf = (windows) => windows.map(({ data }) => [...data]);

const steps = [
  [{ detrend: { type: 'mean' } }, ['detrend', { type: 'demean' }]],
  [{ detrend: { type: 'linear' } }, ['detrend', { type: 'linear' }]],
  [{ filter: { lowpass: 10, corners: 3 } }, ['lowpass', { freq: 10, corners: 3 }]],
  [{ filter: { highpass: 0.5, zeroPhase: true } }, ['highpass', { freq: 0.5, zerophase: true }]],
  [{ filter: { highpass: 2, corners: 1 } }, ['highpass', { freq: 2, corners: 1 }]],
  [{ filter: { highpass: 3, lowpass: 20 } }, ['bandpass', { freqmin: 3, freqmax: 20 }]],
  [
    { filter: { highpass: 1, lowpass: 45, corners: 5, zeroPhase: true } },
    ['bandpass', { freqmin: 1, freqmax: 45, corners: 5, zerophase: true }],
  ],
  [{ filter: { bandstop: [24, 26], corners: 3 } }, ['bandstop', { freqmin: 24, freqmax: 26, corners: 3 }]],
  [{ resample: { rate: 40 } }, ['resample', { up: 2, down: 5 }]],
  [{ resample: { rate: 250 } }, ['resample', { up: 5, down: 2 }]],
  [{ resample: { rate: 1 } }, ['resample', { up: 1, down: 100 }]],
];

async function assertAgree(values, answers, length) {
  for (const [i, [stage]] of steps.entries()) {
    const expected = doubles(answers[i]);
    assertNear(
      joined(await windowsOf(mono(values), [stage], { length, tail: 'pad' }), expected.length),
      expected,
      1e-9,
      JSON.stringify(stage),
    );
  }
}

test('detrend, filters and resampling agree with ObsPy and SciPy within 1e-9', () =>
  assertAgree(
    noise(303),
    recorded(
      'signal-steps',
      'signals.processed',
      noise(303),
      100,
      steps.map(([, step]) => step),
    ),
    50,
  ));

test('they agree as well across the seams between units of work', needsPython('obspy'), () =>
  assertAgree(
    noise(40_000),
    ask(
      'signals.processed',
      noise(40_000),
      100,
      steps.map(([, step]) => step),
    ),
    7,
  ),
);

test('a filter gives the same whichever stretch is read', async () => {
  const stages = [{ filter: { highpass: 1, zeroPhase: true } }, { resample: { rate: 150 } }];
  const sample = mono(noise(9000));
  assertNear(
    joined(await windowsOf(sample, stages, { length: 3 })),
    joined(await windowsOf(sample, stages, { length: 13_500 })),
    1e-10,
  );
});

test('the tail is dropped, padded or aligned to the end, for all small sizes', async () => {
  for (let total = 1; total <= 7; total++) {
    const values = Array.from({ length: total }, (_, i) => i + 1);
    for (const [length, stride] of [
      [3, 3],
      [3, 1],
      [4, 3],
      [2, 3],
    ]) {
      const whole = values.filter((_, i) => i % stride === 0 && i + length <= total).map((value) => value - 1);
      const left = (whole.length > 0 ? whole.at(-1) + length : 0) < total;
      const starts = {
        drop: whole,
        pad: left && whole.length * stride < total ? [...whole, whole.length * stride] : whole,
        end: left && whole.length > 0 ? [...whole, total - length] : whole,
      };
      for (const [tail, expected] of Object.entries(starts)) {
        const windows = await windowsOf(mono(values), [], { length, stride, tail });
        const cut = (start) => Array.from({ length }, (_, i) => values[start + i] ?? 0);
        assert.deepEqual(
          windows.map(({ data, facts }) => [facts.firstSample, [...data]]),
          expected.map((start) => [start, cut(start)]),
        );
      }
    }
  }
});

test('NaN is a gap: it spoils no mean or filter, and is zero, dropped or refused', async () => {
  const sample = mono([1, 3, Number.NaN, 2]);
  assert.deepEqual(valuesOf(await windowsOf(sample, ['detrend'], { length: 2 })), [
    [-1, 1],
    [0, 0],
  ]);
  assert.deepEqual(valuesOf(await windowsOf(sample, [], { length: 2, gaps: 'drop' })), [[1, 3]]);
  await assert.rejects(windowsOf(sample, [], { length: 2, gaps: 'error' }), dataError(/from sample 2 has a gap/));
  const [{ data, facts }] = await windowsOf(sample, [{ filter: { lowpass: 20 } }, { resample: { rate: 200 } }], {
    length: 8,
  });
  assert.deepEqual([data.every(Number.isFinite), facts.missing], [true, 2]);
});

test('trim takes samples or seconds, and windows keep their place on the clock', async () => {
  const sample = mono(Array.from({ length: 500 }, (_, i) => i));
  for (const trim of [
    { start: 200, end: 204 },
    { start: '2s', length: '0.04s' },
  ]) {
    assert.deepEqual(
      (await windowsOf(sample, [{ trim }], { length: 2 })).map(({ data, facts }) => [data[0], facts.offset]),
      [
        [200, 2],
        [202, 2.02],
      ],
    );
  }
  await assert.rejects(windowsOf(sample, [{ trim: { start: 600 } }], { length: 2 }), dataError(/nothing is left/));
  await assert.rejects(windowsOf(sample, [{ filter: { lowpass: 50 } }], { length: 2 }), dataError(/Nyquist/));
  await assert.rejects(
    windowsOf(sample, [{ filter: { lowpass: 5 } }], { length: 2 }, {}),
    dataError(/read-signal.sampleRate/),
  );
});

test('channels are found by component, with 1 and 2 for the horizontals', async () => {
  const sample = { dtype: 'int8', shape: [1, 3], axes: ['time', 'channel'], data: Int8Array.of(1, 2, 3) };
  const ordered = async (channels, options) => [
    ...(await windowsOf(sample, [{ channels: options }], { length: 1 }, { channels }))[0].data,
  ];
  const order = ['E', 'N', 'Z'];
  assert.deepEqual(await ordered(['BHZ', 'BH1', 'BH2'], { order }), [3, 2, 1]);
  assert.deepEqual(await ordered(['DP1', 'DP3', 'DP2'], { order }), [2, 3, 1]);
  assert.deepEqual(await ordered(['n', 'z', 'pressure'], { order, missing: 'zero' }), [0, 1, 2]);
  assert.deepEqual(await ordered(undefined, { order: [2, 0] }), [3, 1]);
  await assert.rejects(ordered(['N', 'Z', 'pressure'], { order }), dataError(/no channel E/));
});

test('standardize is by deviation or peak, by channel or jointly, and a flat channel gives zeros', async () => {
  const sample = {
    dtype: 'float64',
    shape: [3, 3],
    axes: ['channel', 'time'],
    data: Float64Array.of(1, 2, 6, 0.1, 0.1, 0.1, 0, 6, 12),
  };
  const made = async (...set) =>
    (
      await (
        await createTransform('signal', {
          shape: [1, 3, 3],
          layout: 'ct',
          set: ['standardize.method=deviation', ...set],
        })
      )(sample)
    ).data;
  const over = (first, third) => [-2 / first, -1 / first, 3 / first, 0, 0, 0, -6 / third, 0, 6 / third];
  assertNear(await made(), over(Math.sqrt(14 / 3), Math.sqrt(24)), 1e-6);
  assertNear(await made('standardize.ddof=1'), over(Math.sqrt(7), 6), 1e-6);
  assertNear(await made('standardize.joint=true'), over(Math.sqrt(86 / 9), Math.sqrt(86 / 9)), 1e-6);
  assertNear(await made('standardize.method=peak'), over(3, 6), 1e-6);
});

test('windows are quantised and cast as pictures are, and counts that overflow float16 name the remedy', async () => {
  const made = async (options) =>
    (await (await createTransform('signal', { shape: [1, 3], ...options }))(mono([1, -2.5, 70000]))).data;
  assert.deepEqual(await made({ quantize: 'scale=1/2,zero-point=1' }), Int8Array.of(3, -4, 127));
  await assert.rejects(made({ dtype: 'float16' }), dataError(/70000 overflows float16.*standardize.method=deviation/s));
  await assert.rejects(made({ dtype: 'int8' }), dataError(/--quantize raw/));
});

test('stages on the wrong side of the window are refused', async () => {
  const run = async (...stages) => (await createTransform(pipelineFile(['read-signal', ...stages])))(mono([1]));
  await assert.rejects(run('standardize', { window: { length: 1 } }), usageError(/must come after window/));
  await assert.rejects(run({ window: { length: 1 } }, 'detrend'), usageError(/between read-signal and window/));
  await assert.rejects(run('detrend'), usageError(/needs a window stage/));
  await assert.rejects(run('window'), usageError(/needs a length/));
});
