import assert from 'node:assert/strict';
import { test } from 'node:test';
import { usageError } from '#test/cli.js';
import { file } from '#test/scratch.js';
import { pixels, through } from '#test/tensors.js';

const halving = (role) =>
  file(
    'halve.mjs',
    `export default {
      role: ${JSON.stringify(role)},
      apply: (tensor) => ({ ...tensor, data: tensor.data.map((value) => value >> 1) }),
    };`,
  );
const picture = pixels(1, 1, Uint8Array.of(10, 20, 200));
const valuesAfter = async (role, options) => [...(await through([halving(role)], picture, options)).data];

test("--quantize raw drops a user's stage or keeps it, by its role", async () => {
  assert.deepEqual(await valuesAfter('normalize'), [5, 10, 100]);
  for (const role of ['normalize', 'quantize', 'cast'])
    assert.deepEqual(await valuesAfter(role, { quantize: 'raw' }), [10, 20, 200], role);
  for (const role of ['color', undefined])
    assert.deepEqual(await valuesAfter(role, { quantize: 'raw' }), [5, 10, 100], role);
});

test('a misspelt role is refused', () => assert.rejects(valuesAfter('normalise'), usageError(/role.*normalize/)));
