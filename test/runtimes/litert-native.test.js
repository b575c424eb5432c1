import assert from 'node:assert/strict';
import { test } from 'node:test';
import { readModel } from '#dist/models/index.js';
import { open } from '#dist/runtimes/index.js';
import { findLiteRt } from '#dist/runtimes/litert/native.js';
import { usageError } from '#test/cli.js';
import { needsNativeLiteRt } from '#test/native.js';
import { folder } from '#test/scratch.js';
import { twins } from '#test/twins.js';

const native = needsNativeLiteRt();
const model = readModel(twins([1, 3]).tflite());
const unusable = () => folder({ 'lib/python3.11/site-packages/ai_edge_litert/libLiteRt.so': 'no library' });

function setVariable(context, name, value) {
  const { env } = process;
  process.env = { ...env, [name]: value };
  context.after(() => {
    process.env = env;
  });
}

test("it is found in pip's folder of the active environment", () => {
  assert.match(findLiteRt({ VIRTUAL_ENV: unusable() }), /ai_edge_litert.libLiteRt\.so$/);
});

test('it runs a TFLite model unasked, where it is installed', native, async () => {
  assert.equal((await open(model)).backend, 'litert-native');
});

test('the WebAssembly build stands in for a library that was found and cannot be used', async (context) => {
  setVariable(context, 'VIRTUAL_ENV', unusable());
  assert.equal((await open(model)).backend, 'litert');
});

test('nothing stands in for the library that TENSORPREP_LITERT names', async (context) => {
  setVariable(context, 'TENSORPREP_LITERT', folder());
  await assert.rejects(open(model), usageError(/TENSORPREP_LITERT names .* holds no LiteRt library/));
});
