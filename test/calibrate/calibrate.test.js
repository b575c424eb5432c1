import assert from 'node:assert/strict';
import { test } from 'node:test';
import { calibrate, prepare, verify } from '#dist/index.js';
import { demo, succeeds } from '#test/cli.js';
import { seeded } from '#test/random.js';
import { file, newPath } from '#test/scratch.js';
import { assertNear } from '#test/signals.js';
import { loadNpy, npyBytes } from '#test/tensors.js';

const random = seeded(1);
/** Laplacian noise, with one value far out. */
const values = Float32Array.from({ length: 100_000 }, () => Math.log(random.next() / random.next())).fill(60, 0, 1);
const signal = { input: file('a.npy', npyBytes('float32', [100_000], values)), shape: [1, 1000] };

test('min-max keeps the outlier, and percentile and entropy clip it', async () => {
  const {
    methods: [minmax, percentile, entropy],
    samples,
  } = await calibrate('signal', { ...signal, percentile: 99.9 });
  assert.deepEqual(
    [samples, Math.fround(minmax.scale[0]), minmax.zeroPoint, minmax.clipped],
    [100, Math.fround(60 / 127), [0], 0],
  );
  assertNear([percentile.scale[0] * 127], [values.map(Math.abs).sort()[99_899]], 0.01);
  assert.ok(entropy.scale[0] * 127 > 5 && entropy.scale[0] * 127 < 20, `entropy keeps ${entropy.scale[0] * 127}`);
});

test('the clipping and noise that it predicts are those of a run with the saved pipeline', async () => {
  const [savePipeline, output] = [newPath('int8.yaml'), newPath()];
  const { scale, zeroPoint, clipped, snr } = await calibrate('signal', {
    ...signal,
    method: 'percentile',
    percentile: 99,
    dtype: 'uint8',
    savePipeline,
  });
  const { outputs } = await prepare(savePipeline, { input: signal.input, output, target: 'stacked' });
  const { data } = loadNpy(output, 'tensors/val.npy');
  const power = (of) => values.reduce((sum, value, i) => sum + of(value, i) ** 2, 0);
  assertNear(
    [10 * Math.log10(power((value) => value) / power((value, i) => (data[i] - zeroPoint[0]) * scale[0] - value))],
    [snr],
    0.05,
  );
  assertNear([outputs[0].clipped, clipped], [0.01, 0.01], 0.0005);
});

test('by channel and asymmetric, each channel gets the whole of the type', async () => {
  const input = file('a.npy', npyBytes('float32', [2, 4], [0, 1, 2, 255, -51, 0, 0, 459]));
  const { scale, zeroPoint } = await calibrate('array', {
    input,
    inputAxes: ['channel', 'time'],
    perChannel: true,
    symmetric: false,
    method: 'min-max',
  });
  assert.deepEqual(
    [scale, zeroPoint],
    [
      [1, 2],
      [-128, -102],
    ],
  );
});

test('verify compares the calibrated output with its float twin', async () => {
  const [savePipeline, output] = [newPath('int8.yaml'), newPath()];
  const { input, labels, model } = demo;
  assert.match(
    succeeds('calibrate', demo.pipeline, { input, model, savePipeline }).stdout,
    /minmax.*dB.*percentile.*entropy.*--quantize scale=/s,
  );
  await prepare(savePipeline, { input, labels, output, emit: ['int8_linear', 'fp32'] });
  assert.deepEqual((await verify(output, { model })).comparison, {
    float: 'fp32',
    quantized: 'int8_linear',
    agreement: 1,
    floatMetrics: { top1: 1, top5: 1, macroF1: 1 },
    quantizedMetrics: { top1: 1, top5: 1, macroF1: 1 },
    floatTop1: 1,
    quantizedTop1: 1,
    top1Lost: 0,
  });
  await prepare(savePipeline, { input, labels, output, quantize: 'scale=1.5', overwrite: true });
  assert.match(
    succeeds('verify', output, { model }).stdout,
    /agrees with fp32 on \d\d\.\d\d%.*[1-9]\d?\.\d\d points lost/s,
  );
});
