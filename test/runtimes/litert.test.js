import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { describe, test } from 'node:test';
import { createTransform } from '#dist/index.js';
import { readModel } from '#dist/models/index.js';
import { dequantizeOutputs, open as openWith, whyNotRunnable } from '#dist/runtimes/index.js';
import { bytesOf, fromNumbers, viewAs } from '#dist/tensor/dtype.js';
import { elementCount } from '#dist/tensor/tensor.js';
import { dataError, needsSharedData, shared } from '#test/cli.js';
import { needsNativeLiteRt } from '#test/native.js';
import { ask, needsPython, recorded } from '#test/oracle.js';
import { seeded } from '#test/random.js';
import { decode, pipelineFile } from '#test/tensors.js';
import { int8Classifier, tfliteBytes, tfliteFile } from '#test/tflite.js';

const signed = (seed, length) => Int8Array.from(seeded(seed).bytes(length));
const classifier = int8Classifier(8, 4, signed(1, 32));

const floats = (shape, ...values) => ({ dtype: 'float32', shape, data: Float32Array.from(values) });

async function sampleFor({ dtype, shape: [, ...shape] }) {
  if (shape[2] !== 3) return viewAs(dtype, seeded(3).bytes(elementCount(shape)));
  const stages = [decode(), { resize: { size: shape.slice(0, 2), method: 'opencv-linear' } }];
  const { data } = await (await createTransform(pipelineFile(stages)))(
    readFileSync(shared('imagenet/images/n01440764_tench.JPEG')),
  );
  return fromNumbers(
    Array.from(data, (level) => (dtype === 'int8' ? level - 128 : level)),
    dtype,
  );
}

const needsBoth = { skip: needsSharedData.skip || needsPython('ai_edge_litert').skip };

test('scales along an axis apply to a batch and to one sample alike', () => {
  const quantization = { scale: [1, 10], zeroPoint: [0, 1], axis: 1 };
  for (const shape of [
    [1, 2, 2],
    [2, 2],
  ]) {
    const outputs = new Map([['y', { dtype: 'uint8', shape, data: Uint8Array.of(1, 2, 3, 4) }]]);
    const [real] = dequantizeOutputs(outputs, [{ name: 'y', shape: [1, 2, 2], quantization }]).values();
    assert.deepEqual([...real.data], [1, 2, 20, 30]);
  }
});

for (const [runtime, needs] of [['litert'], ['litert-native', needsNativeLiteRt()]]) {
  describe(runtime, needs, () => {
    const open = (model) => openWith(model, { runtime });

    test("an int8 model gives Python LiteRT's levels, which its scale turns into real values", async () => {
      const model = readModel(tfliteFile(classifier));
      const data = signed(2, 24);
      const outputs = await (await open(model)).run({ x: { dtype: 'int8', shape: [3, 8], data } });
      const levels = recorded('litert-int8', 'runtimes.litert_levels', tfliteBytes(classifier), data, [3, 8]);
      assert.deepEqual(outputs.get('scores'), { dtype: 'int8', shape: [3, 4], data: Int8Array.from(levels) });
      const real = dequantizeOutputs(outputs, model.outputs).get('scores');
      assert.deepEqual(real, {
        dtype: 'float32',
        shape: [3, 4],
        data: Float32Array.from(levels, (level) => (level - 5) * 2),
      });
    });

    test('an operator that LiteRT lacks is named, and the next model still runs', async () => {
      const model = readModel(tfliteFile({ ...classifier, operators: [['edgetpu-custom-op', ['x'], 'scores']] }));
      const inputs = { x: { dtype: 'int8', shape: [1, 8], data: new Int8Array(8).fill(-3) } };
      await assert.rejects(open(model), dataError(/LiteRT cannot load .*edgetpu-custom-op/));
      const outputs = await (await open(readModel(tfliteFile(classifier)))).run(inputs);
      assert.deepEqual([...outputs.get('scores').data], [5, 5, 5, 5]);
    });

    const sessionOf = (tensors, operators, more) =>
      open(readModel(tfliteFile({ tensors, operators, inputs: ['x'], outputs: ['y'], ...more })));

    test('a free batch runs where the tensors also state their rank', async () => {
      const tensors = { x: ['float32', [null, 2]], y: ['float32', [null, 2]] };
      const { run } = await sessionOf(tensors, [['NEG', ['x'], 'y']], { ranked: true });
      assert.deepEqual((await run({ x: floats([2, 2], 1, 2, 3, 4) })).get('y'), floats([2, 2], -1, -2, -3, -4));
    });

    test("an output of free size follows the input's", async () => {
      const tensors = { x: ['float32', [1, null]], y: ['float32', [1, null]] };
      const { run } = await sessionOf(tensors, [['NEG', ['x'], 'y']], { ranked: true });
      assert.deepEqual((await run({ x: floats([1, 3], 1, 2, 3) })).get('y'), floats([1, 3], -1, -2, -3));
      assert.deepEqual((await run({ x: floats([1, 1], 7) })).get('y'), floats([1, 1], -7));
    });

    test('an output whose size depends on the values has that of each sample', async () => {
      const { run } = await sessionOf({ x: ['float32', [3]], y: ['int64', [null, 1]] }, [['WHERE', ['x'], 'y']]);
      const placesIn = async (...values) =>
        Array.from((await run({ x: floats([3], ...values) })).get('y').data, Number);
      assert.deepEqual(await placesIn(0, 1, 1), [1, 2]);
      assert.deepEqual(await placesIn(0, 0, 0), []);
      assert.deepEqual(await placesIn(1, 0, 0), [0]);
    });

    test('an output that is a constant has its values', async () => {
      const tensors = { x: ['float32', [1]], z: ['float32', [1]], y: ['float32', [2], { values: [7, 8] }] };
      const { run } = await sessionOf(tensors, [['NEG', ['x'], 'z']], { outputs: ['z', 'y'] });
      assert.deepEqual((await run({ x: floats([1], 1) })).get('y'), floats([2], 7, 8));
    });

    test('a fused recurrent layer starts each sample from a fresh state', async () => {
      const tensors = {
        x: ['float32', [1, 1]],
        weight: ['float32', [1, 1], { values: [2] }],
        recurrent: ['float32', [1, 1], { values: [10] }],
        bias: ['float32', [1], { values: [1] }],
        state: ['float32', [1, 1], { variable: true }],
        y: ['float32', [1, 1]],
      };
      const { run } = await sessionOf(tensors, [['RNN', ['x', 'weight', 'recurrent', 'bias', 'state'], 'y']]);
      for (const x of [3, 5]) assert.deepEqual([...(await run({ x: floats([1, 1], x) })).get('y').data], [2 * x + 1]);
    });

    test("a model that needs TensorFlow's own operators is refused with the way out", async () => {
      const tensors = { x: ['float32', [1]], y: ['float32', [1]] };
      await assert.rejects(sessionOf(tensors, [['FlexErf', ['x'], 'y']]), dataError(/such as Erf.*SELECT_TF_OPS/));
    });

    test('an output of unknown rank is refused before the model is loaded', () => {
      const tensors = { x: ['float32', [1]], y: ['float32', []] };
      const model = readModel(tfliteFile({ tensors, inputs: ['x'], outputs: ['y'], operators: [['NEG', ['x'], 'y']] }));
      assert.match(whyNotRunnable(model, runtime), /how many axes.*"y"/);
    });

    test('an output that is larger than the model states is refused, and never cut short', async () => {
      const tensors = { x: ['float32', [1, 4000]], y: ['float32', [1, 2]] };
      const lying = readModel(tfliteFile({ tensors, inputs: ['x'], outputs: ['y'], operators: [['NEG', ['x'], 'y']] }));
      const x = { dtype: 'float32', shape: [1, 4000], data: new Float32Array(4000).fill(1) };
      await assert.rejects(async () => (await open(lying)).run({ x }), dataError(/LiteRT cannot/));
    });

    test('a run that fails is an error, although LiteRT itself only logs it', async () => {
      const tensors = { at: ['int32', [1]], table: ['float32', [2], { values: [7, 8] }], y: ['float32', [1]] };
      const operators = [['GATHER', ['table', 'at'], 'y']];
      const { run } = await open(readModel(tfliteFile({ tensors, inputs: ['at'], outputs: ['y'], operators })));
      const at = (index) => ({ at: { dtype: 'int32', shape: [1], data: Int32Array.of(index) } });
      await assert.rejects(run(at(9)), dataError(/LiteRT cannot run /));
      assert.deepEqual([...(await run(at(1))).get('y').data], [8]);
    });

    test(
      "real models give Python LiteRT's outputs: to the byte where quantised, else within 1e-5",
      needsBoth,
      async () => {
        const paths = readdirSync(shared('models')).flatMap((name) =>
          name.endsWith('.tflite') ? shared(`models/${name}`) : [],
        );
        assert.ok(paths.length >= 7);
        const models = paths.map(readModel);
        const samples = await Promise.all(models.map(({ inputs }) => sampleFor(inputs[0])));
        const expected = ask('runtimes.litert_outputs', paths, samples);
        for (const [i, model] of models.entries()) {
          const [{ name, dtype, shape }] = model.inputs;
          const outputs = await (await open(model)).run({
            [name]: { dtype, shape: shape.with(0, 1), data: samples[i] },
          });
          assert.deepEqual(
            [...outputs].map(([key, output]) => [key, output.shape]),
            expected[i].map((each) => each.slice(0, 2)),
          );
          for (const [key, , packed] of expected[i]) {
            const [ours, theirs] = [outputs.get(key).data, Buffer.from(packed, 'base64')];
            if (dtype !== 'float32') assert.ok(theirs.equals(bytesOf(ours)), `${model.path} ${key}`);
            else assert.ok(viewAs(dtype, theirs).every((value, at) => Math.abs(value - ours[at]) <= 1e-5));
          }
        }
      },
    );
  });
}
