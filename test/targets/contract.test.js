// What every target promises, whatever its files look like.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { check, merge, prepare } from '#dist/index.js';
import { openTensors } from '#dist/store/tensors.js';
import { targets } from '#dist/targets/index.js';
import { bytesOf, fromNumbers } from '#dist/tensor/dtype.js';
import { inRepository } from '#test/cli.js';
import { arrays, filled, valuesIn } from '#test/datasets.js';
import { contents, file, newPath, text } from '#test/scratch.js';

const SOURCES = { a: 1.5, 'b.x': -2, 'sub/c': 3 };
const EXPECTED = { 'a.npy': 1.5, 'b.x.npy': -2, 'sub/c.npy': 3 };
const labels = file('labels.txt', 'a.npy 2\nb.x.npy 0\nsub/c.npy 1\n');
const variants = targets.flatMap((target) => [[target], ...(target.batches ? [[target, 2]] : [])]);

for (const [target, batch] of variants) {
  describe(`--target ${target.name}${batch ? ` --batch ${batch}` : ''}`, () => {
    const optionsOf = () => ({ input: arrays(SOURCES), output: newPath(), labels, target: target.name, batch });

    test('reads back what it encodes in every type that it takes, and leaves the sample untouched', () => {
      for (const dtype of ['int8', 'uint8', 'int16', 'int32', 'int64', 'float16', 'float32', 'float64']) {
        const spec = { dtype, shape: [2, 3], axes: ['channel', 'time'] };
        if (target.refuseTensors?.(spec)) continue;
        const values = () => fromNumbers([0, 1, 2, 100, 7, 127], dtype);
        const sample = { ...spec, data: values() };
        const stored = Buffer.concat(target.sink({ name: 'x', spec, batch }).encode(sample));
        assert.deepEqual(sample.data, values(), dtype);
        assert.deepEqual([...bytesOf(target.read(stored, spec))], [...bytesOf(values())], dtype);
      }
    });

    test('holds every sample with its label, passes check, and is reused as it is', async () => {
      const options = optionsOf();
      await prepare('array', options);
      const before = contents(options.output);
      assert.deepEqual(valuesIn(options.output), EXPECTED);
      assert.deepEqual(text(options.output, 'val_map.txt').match(/(?<=\t)\d$/gm), ['2', '0', '1']);
      assert.deepEqual((await check(options.output)).findings, []);
      assert.equal((await prepare('array', options)).reused, 3);
      assert.deepEqual(contents(options.output), before);
    });

    test('gives the same files from shards', async () => {
      const options = optionsOf();
      await prepare('array', options);
      const whole = contents(options.output);
      rmSync(options.output, { recursive: true });
      for (const index of [1, 0]) await prepare('array', { ...options, shard: { index, count: 2 } });
      await merge(options.output);
      assert.deepEqual(contents(options.output), whole);
    });

    test('follows a source that changes, and makes a lost file again', async () => {
      const options = optionsOf();
      await prepare('array', options);
      writeFileSync(join(options.input, 'a.npy'), filled(12345.5));
      await prepare('array', options);
      assert.deepEqual(valuesIn(options.output), { ...EXPECTED, 'a.npy': 12345.5 });
      const [before, [first]] = [contents(options.output), openTensors(options.output).samples()];
      rmSync(join(options.output, 'tensors', first.outputs.tensors.file));
      await prepare('array', options);
      assert.deepEqual(contents(options.output), before);
    });

    test('leaves nothing of a larger dataset that it overwrites', async () => {
      const options = optionsOf();
      await prepare('array', { ...options, limit: 1 });
      const small = contents(options.output);
      await prepare('array', options);
      await prepare('array', { ...options, limit: 1, overwrite: true });
      assert.deepEqual(contents(options.output), small);
    });
  });
}

test("no code outside targets/ compares anything with a target's name", () => {
  const comparison = new RegExp(`target(\\.name)? [!=]== '(${targets.map(({ name }) => name).join('|')})'`);
  const paths = readdirSync(inRepository('src'), { recursive: true }).filter((path) =>
    /^(?!targets).*\.ts$/.test(path),
  );
  assert.deepEqual(
    paths.filter((path) => comparison.test(readFileSync(inRepository(`src/${path}`), 'utf8'))),
    [],
  );
});
