// What holds for every model format.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, test } from 'node:test';
import { inspect, prepare } from '#dist/index.js';
import { demandsOf, readGivenModel } from '#dist/models/demand.js';
import { modelFormats, readModel } from '#dist/models/index.js';
import { dataError, usageError } from '#test/cli.js';
import { seeded } from '#test/random.js';
import { file, newPath } from '#test/scratch.js';
import { loadNpy, npyBytes } from '#test/tensors.js';
import { MEAN, twins } from '#test/twins.js';

const shape = [2, 4, 5, 3];

for (const { name, extension } of modelFormats) {
  describe(name, () => {
    const make = twins(shape)[name];

    test('gives its inputs in order, as plain data, under any file name', async () => {
      const { format, inputs, ...rest } = await inspect(file('renamed', readFileSync(make())));
      assert.equal(format, name);
      assert.deepEqual(
        inputs.map((input) => [input.name, input.dtype, input.shape, input.bytes, input.sampleBytes]),
        ['x', 'other'].map((input) => [input, 'float32', shape, 480, 240]),
      );
      assert.deepEqual(structuredClone({ inputs, ...rest }), { inputs, ...rest });
    });

    test('shows the normalisation that its graph starts with', () => {
      const { inputs, appliesAipp } = readModel(make());
      // A compiled model's graph cannot be read.
      const expected = appliesAipp ? undefined : { mean: MEAN, std: [4] };
      assert.deepEqual([inputs[0].embedded, inputs[1].embedded], [expected, undefined]);
    });

    test('sizes a dataset', async () => {
      const [input, output] = [file('a.npy', npyBytes('int16', shape.slice(1), new Array(60).fill(7))), newPath()];
      await prepare('array', { input, output, model: make(), modelInput: 'x' });
      const { dtype, shape: written } = loadNpy(output, 'tensors', 'a.npy.npy');
      assert.deepEqual([dtype, written], ['float32', shape.slice(1)]);
    });

    test("has its inputs fed by a pipeline's outputs, by name", () => {
      const fed = (outputs, options) =>
        [...demandsOf(readGivenModel({ model: make(), ...options }), outputs).values()].map(({ input }) => input?.name);
      assert.deepEqual(fed(['other', 'x', 'preview']), ['other', 'x', undefined]);
      assert.deepEqual(fed(['tensors', 'other']), ['x', 'other']);
      assert.deepEqual(fed(['tensors'], { modelInput: 'other' }), ['other']);
      assert.throws(() => fed(['tensors']), usageError(/several inputs: x, other/));
    });

    test('finds the processor beside it', () => {
      const path = make();
      const processor = join(dirname(path), 'preprocessor_config.json');
      writeFileSync(processor, '{}');
      assert.equal(readModel(path).processor, processor);
    });

    test('is refused by name when it is empty, cut short or something else', () => {
      const whole = readFileSync(make());
      for (const bytes of ['', whole.subarray(0, whole.length >> 1)]) {
        assert.throws(() => readModel(file(`m${extension}`, bytes)), dataError(new RegExp(`m\\${extension}: is `)));
      }
      assert.throws(() => readModel(file(`m${extension}`, '%PDF-1.7')), dataError(/is a PDF document, not a model/));
    });

    test('is read or refused when damaged, with no error of the language', () => {
      const path = make();
      const whole = readFileSync(path);
      const random = seeded(5);
      for (let trial = 0; trial < 60; trial++) {
        const [high, low, value] = random.bytes(3);
        writeFileSync(path, whole.with((high * 256 + low) % whole.length, value));
        try {
          readModel(path);
        } catch (error) {
          assert.doesNotMatch(error.message, /Cannot read prop|is not a function|not iterable|Invalid (typed )?array/);
        }
      }
    });
  });
}
