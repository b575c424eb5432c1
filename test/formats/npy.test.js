import assert from 'node:assert/strict';
import { test } from 'node:test';
import { memoryBytes } from '#dist/formats/bytes.js';
import { checkNpyLength, npyHeader, readNpyHeader, readNpyValues } from '#dist/formats/npy.js';
import { DataError } from '#dist/index.js';
import { dtypes, toNumbers } from '#dist/tensor/dtype.js';
import { dataError } from '#test/cli.js';
import { recorded } from '#test/oracle.js';
import { seeded } from '#test/random.js';
import { npyBytes } from '#test/tensors.js';

function read(file) {
  const bytes = memoryBytes(file);
  const header = readNpyHeader(bytes);
  checkNpyLength(bytes, header);
  return [...toNumbers(readNpyValues(bytes, header), header.dtype)];
}

test("headers are numpy's, byte for byte", () => {
  const long = Array.from({ length: 24 }, (_, rank) => ['float32', [...new Array(rank).fill(1), rank % 2 ? 10 : 100]]);
  const cases = [...dtypes.map((dtype) => [dtype, [3, 224, 224]]), ['int8', []], ['int8', [123456]], ...long];
  const ours = cases.map(([dtype, shape]) => Buffer.from(npyHeader(dtype, shape)).toString('latin1'));
  assert.deepEqual(ours, recorded('npy-headers', 'arrays.headers', cases));
});

test('every numeric type is read, in both byte orders and all header versions', () => {
  const descrs = ['i1', 'u1', 'i2', 'u2', 'i4', 'u4', 'i8', 'u8', 'f2', 'f4', 'f8'].flatMap((code) => [
    `<${code}`,
    `>${code}`,
  ]);
  const files = recorded('npy-forms', 'arrays.stored_forms', [...descrs, '|b1', '<c8', 'O']).map((file) =>
    Buffer.from(file, 'base64'),
  );
  for (const [i, descr] of descrs.entries()) assert.deepEqual(read(files[i]), [0, 1, 2, 3, 4, 5], descr);
  assert.deepEqual(read(files.at(-3)), [0, 1, 1, 1, 1, 1]);
  assert.throws(() => read(files.at(-2)), dataError(/"<c8" values/));
  assert.throws(() => read(files.at(-1)), dataError(/pickled/));
});

test('a header that claims more than the file holds is refused', () => {
  assert.throws(
    () => read(npyBytes('float32', [1e12], [1, 2])),
    dataError(/promises 4,000,000,000,000 bytes.* 8 follow/),
  );
});

test('a damaged file is read or refused, never a crash', () => {
  const random = seeded(1);
  const file = npyBytes('int16', [2, 3], [1, 2, 3, 4, 5, 6]);
  for (let round = 0; round < 3000; round++) {
    try {
      assert.ok(read(random.damaged(file)).length <= 12);
    } catch (error) {
      assert.ok(error instanceof DataError, error);
    }
  }
});

test('a header in double quotes, which npyjs cannot parse, is read', () => {
  const quoted = npyBytes('int16', [2], [1, 2]).toString('latin1').replaceAll("'", '"');
  assert.deepEqual(read(Buffer.from(quoted, 'latin1')), [1, 2]);
});

test('bytes after the values are no part of the array', () => {
  assert.deepEqual(read(Buffer.concat([npyBytes('int16', [2], [1, 2]), Buffer.alloc(3)])), [1, 2]);
});
