import assert from 'node:assert/strict';
import { test } from 'node:test';
import { readModel } from '#dist/models/index.js';
import { onnxFile, tensorProto } from '#test/onnx.js';

const image = ['float32', [1, 3, 4, 5]];
const modelOf = (nodes, weights, y = image) =>
  readModel(onnxFile({ inputs: { x: image }, outputs: { y }, nodes, weights }));
const inputOf = (nodes, weights) => modelOf(nodes, weights).inputs[0];
const longs = (...values) => ['int64', [values.length], values];

test('a scale is found in every form of Constant', () => {
  const quantize = ['QuantizeLinear', ['x', 'scale'], 'y'];
  const scaleOf = (attributes, ...more) =>
    inputOf([['Constant', [], more.length > 0 ? 'c' : 'scale', attributes], ...more, quantize]).quantization.scale;
  assert.deepEqual(scaleOf({ value: tensorProto('', ['float16', [], [0.5]]) }), [0.5]);
  assert.deepEqual(scaleOf({ value_float: { field: 2, value: { float: 0.5 } } }), [0.5]);
  assert.deepEqual(scaleOf({ value_floats: { field: 7, value: [1, 2, 4].map((float) => ({ float })) } }), [1, 2, 4]);
  assert.deepEqual(scaleOf({ value_int: 2 }, ['Cast', ['c'], 'scale', { to: 1 }]), [2]);
  assert.deepEqual(scaleOf({ value_ints: [1, 2, 3] }, ['Cast', ['c'], 'scale', { to: 1 }]), [1, 2, 3]);
  const sparse = { 1: tensorProto('', ['float32', [3], [4, 5, 6]]), 2: tensorProto('', longs(0, 1, 2)), 3: 3 };
  assert.deepEqual(scaleOf({ sparse_value: { field: 22, value: sparse } }), [4, 5, 6]);
});

test("the axis of several scales is traced back to the input's own", () => {
  const weights = { scale: ['float32', [3], [1, 2, 4]], first: longs(0), shape: longs(1, 3, 20) };
  const quantized = (attributes, ...before) =>
    inputOf([...before, ['QuantizeLinear', [before.length > 0 ? 't' : 'x', 'scale'], 'y', attributes]], weights)
      .quantization;
  assert.deepEqual(quantized({}), { dtype: 'uint8', scale: [1, 2, 4], zeroPoint: [0], axis: 1 });
  assert.equal(quantized({ axis: -1 }).axis, 3);
  assert.equal(quantized({ axis: 3 }, ['Transpose', ['x'], 't', { perm: [0, 2, 3, 1] }]).axis, 1);
  assert.equal(quantized({ axis: 0 }, ['Transpose', ['x'], 't']).axis, 3);
  assert.equal(quantized({ axis: 0 }, ['Squeeze', ['x', 'first'], 't']).axis, 1);
  assert.equal(quantized({ axis: 2 }, ['Unsqueeze', ['x', 'first'], 't']).axis, 1);
  assert.equal(quantized({}, ['Reshape', ['x', 'shape'], 't']), undefined);
  assert.equal(quantized({ block_size: 2 }), undefined);
});

test('an integer output has the scale of the operator that makes it', () => {
  const nodes = [
    ['QuantizeLinear', ['x', 'scale', 'zero'], 'q'],
    ['Flatten', ['q'], 'y'],
  ];
  const { outputs } = modelOf(nodes, { scale: ['float32', [], [0.5]], zero: ['int8', [], [-7]] }, ['int8', [1, 60]]);
  assert.deepEqual(outputs[0].quantization, { dtype: 'int8', scale: [0.5], zeroPoint: [-7] });
});

test('the arithmetic at the start of a graph is one mean and deviation, in the order of the input', () => {
  const weights = {
    k: ['float32', [], [1 / 255]],
    mean: ['float32', [3, 1, 1], [0.2, 0.4, 0.6]],
    half: ['float32', [], [0.5]],
    order: longs(2, 1, 0),
    back: longs(-1),
    far: longs(-9),
    one: longs(1),
    two: longs(2),
    bias: ['float32', [5], [1, 2, 3, 4, 5]],
  };
  const embedded = (...nodes) => inputOf(nodes, weights).embedded;
  assert.deepEqual(
    embedded(
      ['Mul', ['k', 'x'], 'a'],
      ['Gather', ['a', 'order'], 'b', { axis: 1 }],
      ['Sub', ['b', 'mean'], 'c'],
      ['Div', ['c', 'half'], 'd'],
      ['Relu', ['d'], 'e'],
      ['Mul', ['e', 'half'], 'y'],
    ),
    { mean: [153, 102, 51], std: [127.5], reversesChannels: true },
  );
  const reversal = { reversesChannels: true };
  assert.deepEqual(embedded(['Slice', ['x', 'back', 'far', 'one', 'back'], 'y']), reversal);
  assert.deepEqual(embedded(['Split', ['x'], ['r', 'g', 'b']], ['Concat', ['b', 'g', 'r'], 'y']), reversal);
  assert.equal(embedded(['Slice', ['x', 'back', 'far', 'two', 'back'], 'y']), undefined);
  assert.equal(embedded(['Sub', ['half', 'x'], 'y']), undefined);
  assert.equal(embedded(['Add', ['x', 'bias'], 'y']), undefined);
  assert.equal(embedded(['Mul', ['x', 'half'], 'a'], ['Add', ['a', 'x'], 'y']), undefined);
});
