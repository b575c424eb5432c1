// What holds for every runtime.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { describe, test } from 'node:test';
import { readModel } from '#dist/models/index.js';
import { open, runtimes, whyNotRunnable } from '#dist/runtimes/index.js';
import { dataError, usageError } from '#test/cli.js';
import { needsNativeLiteRt } from '#test/native.js';
import { needsOpenVino } from '#test/openvino.js';
import { MEAN, twins } from '#test/twins.js';

const needed = { openvino: needsOpenVino(), 'litert-native': needsNativeLiteRt() };

function inputsFor(shape, start = 0) {
  const length = shape.reduce((a, b) => a * b);
  const batch = (value) => ({
    dtype: 'float32',
    shape,
    data: Float32Array.from({ length }, (_, i) => value(start + i)),
  });
  return { other: batch((i) => 1000 + i), x: batch((i) => 2 * i) };
}

function expectedFor({ x, other }) {
  const sum = x.data.map((value, i) => (value - MEAN[i % 3]) / 4 + other.data[i]);
  return new Map([
    ['sum', { ...x, data: sum }],
    ['negated', { ...x, data: other.data.map((value) => -value) }],
  ]);
}

async function session(context, path, options) {
  const opened = await open(readModel(path), options);
  context.after(() => opened.close());
  return opened;
}

const pairs = runtimes.flatMap((each) => each.formats.map((format) => ({ ...each, format })));

for (const { name: runtime, format, hasDevices } of pairs) {
  describe(`${runtime} with ${format}`, needed[runtime], () => {
    test('takes inputs by name, and gives the outputs in the order of the model', async (context) => {
      const path = twins([2, 4, 3])[format]();
      assert.equal(whyNotRunnable(readModel(path)), undefined);
      const { run, backend } = await session(context, path, { runtime, device: 'cpu' });
      const inputs = inputsFor([2, 4, 3]);
      assert.deepEqual([...(await run(inputs))], [...expectedFor(inputs)]);
      assert.deepEqual(inputs, inputsFor([2, 4, 3]));
      assert.match(backend, /^[a-z-]+$/);
    });

    test('takes any size of a dynamic batch, and calls that overlap keep their own outputs', async (context) => {
      const { run } = await session(context, twins([null, 2, 3])[format](), { runtime });
      const calls = [3, 1, 3, 5].map((count, i) => inputsFor([count, 2, 3], 100 * i));
      assert.deepEqual(await Promise.all(calls.map(run)), calls.map(expectedFor));
    });

    test('refuses inputs that do not fit, and still works afterwards', async (context) => {
      const { run } = await session(context, twins([1, 3])[format](), { runtime });
      const good = inputsFor([1, 3]);
      await assert.rejects(run(inputsFor([1, 6])), dataError(/takes float32 \[1,3\], and was given float32 \[1,6\]/));
      await assert.rejects(run({ x: good.x }), dataError(/"other" .* was given nothing/));
      const bytes = { dtype: 'uint8', shape: [1, 3], data: new Uint8Array(3) };
      await assert.rejects(run({ ...good, x: bytes }), dataError(/was given uint8/));
      assert.deepEqual(await run(good), expectedFor(good));
    });

    test('says in one line why a model cannot be loaded', async () => {
      const path = twins([1, 3])[format]();
      const model = readModel(path);
      writeFileSync(path, readFileSync(path).subarray(0, 60));
      await assert.rejects(open(model, { runtime }), dataError(/^\S+ cannot load \S+model\.\w+[^\n]*$/));
    });

    test('names a device that it does not have', async () => {
      const refusal = hasDevices
        ? { message: /(on|--device) TOASTER: / }
        : usageError(/--device TOASTER: .* only on the CPU/);
      await assert.rejects(open(readModel(twins([1, 3])[format]()), { runtime, device: 'TOASTER' }), refusal);
    });
  });
}

test('a model that no runtime takes is explained', async () => {
  const model = readModel(twins([1, 3]).om());
  assert.match(whyNotRunnable(model), /runs only on its own device/);
  await assert.rejects(open(model), usageError(/tensorprep check/));
});

test('a runtime that does not take the format is refused, with those that do', async () => {
  const opening = open(readModel(twins([1, 3]).onnx()), { runtime: 'litert' });
  await assert.rejects(opening, usageError(/--runtime litert does not run .* Valid: onnxruntime, openvino/));
});
