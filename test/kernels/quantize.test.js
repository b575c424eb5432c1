import assert from 'node:assert/strict';
import { test } from 'node:test';
import { releaseAll } from '#dist/kernels/memory.js';
import { clipLevels, ROUNDINGS, toLevels } from '#dist/kernels/quantize.js';
import { clamp, roundings } from '#dist/tensor/rounding.js';
import { seeded } from '#test/random.js';

test('quantising in vectors equals doing it a value at a time, for any length and layout', () => {
  const random = seeded(1);
  const edges = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY, 1e30, -0, 0.49999997, -0.49999997];
  for (let round = 0; round < 500; round++) {
    releaseAll();
    const channels = Array.from({ length: random.integer(1, 5) }, () => ({
      scale: random.pick([1, 0.5, 0.3]),
      zeroPoint: random.integer(0, 20),
    }));
    const [run, rounding] = [random.integer(1, 9), random.pick(ROUNDINGS)];
    const [min, max] = random.pick([
      [-128, 127],
      [0, 255],
    ]);
    const values = random
      .pick([Float32Array, Float64Array])
      .from({ length: run * channels.length * random.integer(1, 4) }, () =>
        random.next() < 0.1 ? random.pick(edges) : random.integer(-600, 600) / 4,
      );
    const levels = [...values].map((value, i) => {
      const { scale, zeroPoint } = channels[Math.floor(i / run) % channels.length];
      const steps = Math.fround(Math.fround(value) / Math.fround(scale));
      if (rounding === 'truncate-sum') return Math.trunc(Math.fround(steps + zeroPoint)) + 0;
      return roundings[rounding](steps) + zeroPoint;
    });
    const kept = levels.map((level) => clamp(level, min, max) + 0);
    const { bytes, ...counts } = clipLevels(toLevels(values, channels, run, rounding), min, max);
    assert.deepEqual(
      [...bytes],
      kept.map((level) => level & 255),
    );
    const clipped = levels.filter((level, i) => level !== kept[i]).length;
    assert.deepEqual(counts, { clipped, lowest: Math.min(...kept), highest: Math.max(...kept) });
  }
});

test('NaN is refused wherever it lies, and not where it lies past the end', () => {
  const quantised = (values) => clipLevels(toLevels(values, [{ scale: 1, zeroPoint: 0 }], 1, 'floor'), 0, 255);
  for (let at = 0; at < 11; at++) {
    releaseAll();
    assert.throws(() => quantised(new Float32Array(11).with(at, Number.NaN)), /holds NaN/);
    releaseAll();
    assert.equal(quantised(new Float32Array(Math.max(at, 1))).highest, 0);
  }
});
