import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { test } from 'node:test';
import { createTransform } from '#dist/index.js';
import { readModel } from '#dist/models/index.js';
import { dequantizeOutputs, open, whyNotRunnable } from '#dist/runtimes/index.js';
import { bytesOf, fromNumbers, viewAs } from '#dist/tensor/dtype.js';
import { elementCount } from '#dist/tensor/tensor.js';
import { dataError, needsSharedData, shared } from '#test/cli.js';
import { ask, needsPython, recorded } from '#test/oracle.js';
import { seeded } from '#test/random.js';
import { decode, pipelineFile } from '#test/tensors.js';
import { int8Classifier, tfliteBytes, tfliteFile } from '#test/tflite.js';
import { twins } from '#test/twins.js';

const signed = (seed, length) => Int8Array.from(seeded(seed).bytes(length));
const classifier = int8Classifier(8, 4, signed(1, 32));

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

test('an operator that LiteRT lacks is named, and the next model still runs', async () => {
  const model = readModel(tfliteFile({ ...classifier, operators: [['edgetpu-custom-op', ['x'], 'scores']] }));
  const inputs = { x: { dtype: 'int8', shape: [1, 8], data: new Int8Array(8).fill(-3) } };
  await assert.rejects(open(model), dataError(/LiteRT cannot load .*edgetpu-custom-op/));
  const outputs = await (await open(readModel(tfliteFile(classifier)))).run(inputs);
  assert.deepEqual([...outputs.get('scores').data], [5, 5, 5, 5]);
});

test('an output whose size is not known beforehand is refused, and never cut short', async () => {
  assert.match(whyNotRunnable(readModel(twins([1, null, 3]).tflite())), /"sum" has none/);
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

test("real models give Python LiteRT's outputs: to the byte where quantised, else within 1e-5", needsBoth, async () => {
  const paths = readdirSync(shared('models')).flatMap((name) =>
    name.endsWith('.tflite') ? shared(`models/${name}`) : [],
  );
  assert.ok(paths.length >= 7);
  const models = paths.map(readModel);
  const samples = await Promise.all(models.map(({ inputs }) => sampleFor(inputs[0])));
  const expected = ask('runtimes.litert_outputs', paths, samples);
  for (const [i, model] of models.entries()) {
    const [{ name, dtype, shape }] = model.inputs;
    const outputs = await (await open(model)).run({ [name]: { dtype, shape: shape.with(0, 1), data: samples[i] } });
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
});
