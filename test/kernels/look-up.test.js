import assert from 'node:assert/strict';
import { test } from 'node:test';
import { computing, LEVELS, lookUpWith } from '#dist/kernels/look-up.js';
import { releaseAll } from '#dist/kernels/memory.js';
import { packedRaster } from '#dist/kernels/raster.js';
import { clamp } from '#dist/tensor/rounding.js';
import { seeded } from '#test/random.js';

const { trunc } = Math;
const floats = (value) => ['float32', Float32Array.from(LEVELS, value)];
const bytes = (value) => ['int8', Int8Array.from(LEVELS, (level) => clamp(value(level), -128, 127))];

const computed = {
  'a zero point': bytes((level) => level - 128),
  'a mean, truncated and clipped above': bytes((level) => trunc(level - 103.94)),
  'a mean, truncated and clipped below': bytes((level) => trunc(level - 140.5)),
};
const lookedUp = {
  'a deviation': floats((level) => (level / 255 - 0.485) / 0.229),
  'a line through minus zero': floats((level) => (level === 0 ? -0 : level)),
  'a shift with one level off': bytes((level) => (level === 200 ? 0 : level - 128)),
  'a scale': bytes((level) => trunc(level / 2)),
};
const constant = { 'one float': floats(() => 3), 'one byte': bytes(() => 3) };

test('a table is computed only where a formula gives every one of its values', () => {
  for (const [name, [, values]] of Object.entries(computed)) assert.ok(computing({ source: 0, values }), name);
  for (const [name, [, values]] of Object.entries(lookedUp))
    assert.equal(computing({ source: 0, values }), undefined, name);
});

test("a window of any size gets its table's values, as planes or as pixels", async () => {
  const random = seeded(1);
  const size = { width: 40, height: 12 };
  const pixels = Uint8Array.from({ length: size.width * size.height * 3 }, () => random.integer(0, 255));
  const all = Object.entries({ ...computed, ...lookedUp, ...constant });
  for (const [name, [dtype, values]] of all) {
    const others = all.filter(([, [type]]) => type === dtype).map(([, [, table]]) => table);
    for (let width = 1; width <= 35; width++) {
      const tables = [2, 0, 1, 2].slice(width % 4).map((source) => ({
        source,
        values: source === 1 ? others[random.integer(0, others.length - 1)] : values,
      }));
      releaseAll();
      const region = { left: random.integer(0, 5), top: 1, width, height: random.integer(1, 11) };
      const frame = await packedRaster(pixels, size, 3).read(region);
      const starts = Array.from(
        { length: width * region.height },
        (_, i) => ((region.top + trunc(i / width)) * size.width + region.left + (i % width)) * 3,
      );
      const planes = tables.flatMap(({ source, values }) => starts.map((start) => values[pixels[start + source]]));
      const interleaved = starts.flatMap((start) => tables.map(({ source, values }) => values[pixels[start + source]]));
      assert.deepEqual([...lookUpWith(tables, dtype, true)(frame)], planes, name);
      assert.deepEqual([...lookUpWith(tables, dtype, false)(frame)], interleaved, name);
    }
  }
});
