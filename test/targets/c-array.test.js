import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { prepare } from '#dist/index.js';
import { cArray } from '#dist/targets/c-array.js';
import { bytesOf, dtypes, viewAs } from '#dist/tensor/dtype.js';
import { needs } from '#test/cli.js';
import { seeded } from '#test/random.js';
import { file, folder, newPath, text } from '#test/scratch.js';
import { npyBytes } from '#test/tensors.js';

const needsGcc = needs(spawnSync('gcc', ['--version']).status === 0, 'needs gcc');
const STRICT = ['-Wall', '-Wextra', '-Werror', '-pedantic', '-std=c99'];

/** What a program prints that includes these headers. */
function printed(headers, body) {
  const includes = headers.map((path) => `#include "${path}"\n`).join('');
  const [source, program] = [
    file('main.c', `#include <stdio.h>\n${includes}int main(void) {${body}}\n`),
    newPath('main'),
  ];
  execFileSync('gcc', [...STRICT, source, '-o', program]);
  return execFileSync(program);
}

const EXTREMES = {
  float32: Float32Array.of(-0, 1e-45, 3.4028234e38, 1e10, 0.1, Number.NEGATIVE_INFINITY, Number.NaN),
  float64: Float64Array.of(-0, 5e-324, 1e21, 1e20, 0.1, Number.POSITIVE_INFINITY),
  int32: Int32Array.of(-(2 ** 31), 2 ** 31 - 1),
  int64: BigInt64Array.of(-(2n ** 63n), 2n ** 63n - 1n),
  uint64: BigUint64Array.of(0n, 2n ** 64n - 1n),
};
const samples = dtypes.map((dtype) => {
  const data = EXTREMES[dtype] ?? viewAs(dtype, seeded(1).bytes(16));
  return { dtype, shape: [data.length], axes: ['time'], data };
});
const sinkOf = (sample) => cArray.sink({ name: sample.dtype, spec: sample });

test('every type is read back from its text', () => {
  for (const sample of samples) assert.deepEqual(cArray.read(sinkOf(sample).encode(sample)[0], sample), sample.data);
});

test('every type compiles to the same bytes', needsGcc, () => {
  const pack = { subset: 'val', index: 0, count: 1 };
  const headers = samples.map((sample) => {
    const { head, encode, tail } = sinkOf(sample);
    return file('val.h', Buffer.concat([head(pack), ...encode(sample), tail(pack, [{ name: 'a' }])]));
  });
  const body = dtypes.map((dtype) => `fwrite(${dtype}_data, sizeof ${dtype}_data, 1, stdout);`).join('');
  assert.deepEqual(printed(headers, body), Buffer.concat(samples.map(({ data }) => bytesOf(data))));
});

const names = ['a/"*??-\\.npy', 'b*/é 1%s.npy'];
const input = folder(Object.fromEntries(names.map((name, i) => [name, npyBytes('float32', [3], [i, -1, 70])])));
const options = { input, labels: 'folders', target: 'c-array', quantize: 'scale=0.5,zero-point=-3' };

test('the header declares the arrays under the name of the output', async () => {
  const output = newPath();
  assert.match((await prepare('array', { ...options, output })).usage, /#include "val.h"/);
  const header = text(output, 'tensors', 'val.h');
  assert.match(header, /#define TENSORS_COUNT 2\n#define TENSORS_LENGTH 3\n#define TENSORS_SCALE 0.5f\n/);
  assert.match(
    header,
    /int8_t tensors_data\[TENSORS_COUNT\]\[TENSORS_LENGTH\] = \{\n {2}\{-3,-5,127\},\n {2}\{-1,-5,127\},\n\};/,
  );
});

test('a program gets the values, labels and names, whatever the samples are called', needsGcc, async () => {
  const output = newPath();
  await prepare('array', { ...options, output });
  const header = join(output, 'tensors', 'val.h');
  const body = `for (int i = 0; i < TENSORS_COUNT; i++)
    printf("%s %d %d\\n", tensors_names[i], (int)tensors_labels[i], tensors_data[i][0]);`;
  assert.equal(printed([header, header], body).toString(), `${names[0]} 0 -3\n${names[1]} 1 -1\n`);
  execFileSync('gcc', [...STRICT, '-fsyntax-only', '-x', 'c', header]);
});
