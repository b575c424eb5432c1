import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { createTransform, inspect, prepare } from '#dist/index.js';
import { dataError, demo, succeeds, usageError } from '#test/cli.js';
import { echoModel, onnxFile, tensorProto } from '#test/onnx.js';
import { digest, recorded } from '#test/oracle.js';
import { seeded } from '#test/random.js';
import { newPath } from '#test/scratch.js';
import { npyBytes, pixels } from '#test/tensors.js';
import { tfliteFile } from '#test/tflite.js';

const shape = [1, 3, 2, 400];
const weightsOf = (dtype, scale, zero) => ({
  s: ['float32', scale.length > 1 ? [3] : [], scale],
  z: [dtype, zero.length > 1 ? [3] : [], zero],
});
const dequantizing = (dtype, weights, ...before) =>
  onnxFile({
    inputs: { x: [dtype, shape] },
    outputs: { y: ['float32', shape] },
    nodes: [...before, ['DequantizeLinear', [before.length ? 't' : 'x', 's', 'z'], 'y']],
    weights,
  });

for (const [dtype, scale, zero] of [
  ['int8', [0.5], [-3]],
  ['uint8', [0.0186], [114]],
  ['int8', [0.1, 0.25, 3], [0, 5, -128]],
]) {
  test(`${dtype} with the model's scale ${scale} equals ONNX Runtime's QuantizeLinear, ties included`, async () => {
    const random = seeded(1);
    const data = Float32Array.from(
      { length: 2400 },
      (_, i) => (i % 2 ? random.next() * 400 - 200 : (i % 800) / 2 - 200.5) * (scale[Math.floor(i / 800)] ?? scale[0]),
    );
    const weights = weightsOf(dtype, scale, zero);
    const quantizing = onnxFile({
      inputs: { x: ['float32', shape] },
      outputs: { y: [dtype, shape] },
      nodes: [['QuantizeLinear', ['x', 's', 'z'], 'y']],
      weights,
    });
    const expected = recorded(
      `quantize-${dtype}-${scale.length}`,
      'models.outputs_digest',
      readFileSync(quantizing),
      data,
      shape,
    );
    const sample = { dtype: 'float32', shape: shape.slice(1), axes: ['channel', 'height', 'width'], data };
    for (const options of [{ model: dequantizing(dtype, weights) }, { model: quantizing, quantize: 'model' }]) {
      assert.equal(digest((await (await createTransform('array', options))(sample)).data), expected);
    }
  });
}

test('a scale is found in constants, in external data, past a transpose and in QLinear operators', async () => {
  const { s, z } = weightsOf('uint8', [0.5], [7]);
  const external = dequantizing('uint8', {
    z,
    s: {
      2: 1,
      8: 's',
      13: [
        { 1: 'location', 2: 'w.bin' },
        { 1: 'offset', 2: '4' },
      ],
      14: 1,
    },
  });
  writeFileSync(join(dirname(external), 'w.bin'), Float32Array.of(9, 0.5));
  const models = [
    external,
    dequantizing(
      'uint8',
      { z: { 2: 2, 5: 7, 8: 'z' } },
      ['Constant', [], 's', { value: tensorProto('', s) }],
      ['Transpose', ['x'], 't'],
    ),
    onnxFile({
      inputs: { x: ['uint8', shape] },
      outputs: {},
      nodes: [['QLinearConv', ['x', 's', 'z', 'w', 's', 'z', 's', 'z'], 'y']],
      weights: { s, z },
    }),
  ];
  for (const model of models)
    assert.deepEqual((await inspect(model)).inputs[0].quantization, { dtype: 'uint8', scale: [0.5], zeroPoint: [7] });
});

test('an integer input with no known scale asks for raw or a scale, and either works with any pipeline', async () => {
  const first = async (pipeline, dtype, quantize) => {
    const transform = await createTransform(pipeline, { model: echoModel(dtype, [1, 2, 2, 3]), quantize });
    return (await transform(pixels(2, 2, new Uint8Array(12).fill(51)))).data[0];
  };
  await assert.rejects(first('image', 'uint8'), dataError(/--quantize raw.*--quantize scale=S/));
  await assert.rejects(first('image', 'uint8', 'model'), dataError(/states no scale/));
  await assert.rejects(first('image', 'uint8', 'size=3'), usageError(/cannot read "size=3"/));
  assert.deepEqual(
    [
      await first('caffe-imagenet', 'uint8', 'raw'),
      await first('image', 'int8', 'raw'),
      await first('image', 'uint8', 'scale=0.01,zero-point=5'),
    ],
    [51, -77, 25],
  );
});

test("a pipeline's own scale that contradicts the model's is an error", async () => {
  const model = onnxFile({
    inputs: { x: ['int8', [1, 3, 224, 224]] },
    outputs: {},
    nodes: [['DequantizeLinear', ['x', 's', 'z'], 'y']],
    weights: weightsOf('int8', [2], [0]),
  });
  await assert.rejects(
    createTransform('mlperf-resnet50', { model }),
    dataError(/scale 1 .* scale 2.*--quantize model/s),
  );
  assert.deepEqual(
    (await createTransform('mlperf-resnet50', { model, quantize: 'model' })).spec.quantization.scale,
    [2],
  );
});

test('a run reports its clipping, and warns when it is high or the range is barely used', async () => {
  const options = (scale) => ({ input: demo.input, limit: 8, output: newPath(), quantize: `scale=${scale}` });
  assert.match((await prepare('image', options(0.001))).warnings.join(), /% of its values are clipped/);
  assert.match((await prepare('image', options(0.1))).warnings.join(), /barely used \(11 of 256/);
  const { stdout, stderr } = succeeds('run', 'image', options(0.008));
  assert.deepEqual([/0.00% of values clipped; levels from 0 to 125/.test(stdout), stderr], [true, '']);
});

async function levelsFor(inputType, dtype, values) {
  const tensors = { x: [inputType, [1, 3], { scale: 2, zeroPoint: -100 }], y: ['float32', [1, 3]] };
  const model = tfliteFile({ tensors, inputs: ['x'], outputs: ['y'], operators: [['DEQUANTIZE', ['x'], 'y']] });
  const transform = await createTransform('array', { model });
  return [...(await transform(npyBytes(dtype, [3], values))).data];
}

for (const dtype of ['uint8', 'int16', 'int64']) {
  test(`an array of ${dtype} is quantised with an int8 model's scale`, async () => {
    assert.deepEqual(await levelsFor('int8', dtype, [0, 10, 120]), [-100, -95, -40]);
  });
}

test("an array of the input's own type holds its levels already", async () => {
  assert.deepEqual(await levelsFor('int8', 'int8', [0, 10, 120]), [0, 10, 120]);
});

test('real values are refused for an int16 input, whose scale would not be applied', async () => {
  await assert.rejects(levelsFor('int16', 'float32', [0, 10, 120]), dataError(/int16 with scale 2/));
});
