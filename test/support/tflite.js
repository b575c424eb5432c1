import { Builder } from 'flatbuffers';
import { bytesOf, fromNumbers } from '#dist/tensor/dtype.js';
import { file } from './scratch.js';

function offsetOf(builder, value) {
  if (typeof value === 'string') return builder.createString(value);
  if (ArrayBuffer.isView(value)) {
    builder.startVector(value.BYTES_PER_ELEMENT, value.length, 16);
    for (const byte of bytesOf(value).toReversed()) builder.writeInt8(byte);
    return builder.endVector();
  }
  if (Array.isArray(value)) {
    const items = value.map((item) => offsetOf(builder, item));
    builder.startVector(4, items.length, 4);
    for (const item of items.reverse()) builder.addOffset(item);
    return builder.endVector();
  }
  const fields = Object.entries(value)
    .filter(([, each]) => each !== undefined)
    .map(([field, each]) => [Number(field), each, typeof each === 'number' ? undefined : offsetOf(builder, each)]);
  builder.startObject(16);
  for (const [field, each, offset] of fields) {
    if (offset === undefined) builder.addFieldInt32(field, each, 0);
    else builder.addFieldOffset(field, offset, 0);
  }
  return builder.endObject();
}

/** Encodes `{ fieldNumber: value }`. A value is a small integer, a string, a typed array, a table, or a list of tables. */
export function flatbuffer(root, identifier) {
  const builder = new Builder();
  builder.finish(offsetOf(builder, root), identifier);
  return Buffer.from(builder.asUint8Array());
}

const TYPES = { float32: 0, int32: 2, uint8: 3, int64: 4, int16: 7, int8: 9 };
const BUILT_IN = {
  ADD: 0,
  RNN: 24,
  WHERE: 109,
  DEQUANTIZE: 6,
  FULLY_CONNECTED: 9,
  MUL: 18,
  GATHER: 36,
  SUB: 41,
  NEG: 59,
  QUANTIZE: 114,
};
const CUSTOM = 32;

/**
 * Tensors are `name: [dtype, shape, { values, scale, zeroPoint, axis, variable }]`, and operators `[name, inputs, outputs, options]`.
 * A signature is `{ inputs, outputs }`, each a map from its own names to the tensors'.
 * With `ranked`, each tensor states that its rank is known, as newer converters do.
 */
export function tfliteBytes({ tensors, inputs, outputs, operators, signature, metadata, ranked }) {
  const names = Object.keys(tensors);
  const indices = (list) => Int32Array.from([list].flat(), (name) => names.indexOf(name));
  const buffers = [{}];
  const buffer = (data) => buffers.push({ 0: bytesOf(data) }) - 1;
  const tensorOf = ([name, [dtype, shape, { values, scale, zeroPoint = 0, axis, variable } = {}]]) => ({
    0: Int32Array.from(shape, (length) => length ?? 1),
    1: TYPES[dtype],
    2: values && buffer(fromNumbers(values, dtype)),
    3: name,
    4: scale && { 2: Float32Array.from([scale].flat()), 3: BigInt64Array.from([zeroPoint].flat(), BigInt), 6: axis },
    5: variable ? 1 : undefined,
    8: ranked ? 1 : undefined,
    7: shape.includes(null) ? Int32Array.from(shape, (length) => length ?? -1) : undefined,
  });
  const subgraph = {
    0: Object.entries(tensors).map(tensorOf),
    1: indices(inputs),
    2: indices(outputs),
    3: operators.map(([, from, to, options], i) => ({ 0: i, 1: indices(from), 2: indices(to), 5: options })),
  };
  const codeOf = ([name]) =>
    name in BUILT_IN ? { 0: BUILT_IN[name], 3: BUILT_IN[name] } : { 0: CUSTOM, 1: name, 3: CUSTOM };
  const tensorMap = (side) => Object.entries(side).map(([alias, name]) => ({ 0: alias, 1: names.indexOf(name) }));
  const model = {
    0: 3,
    1: operators.map(codeOf),
    2: [subgraph],
    4: buffers,
    6: metadata && [{ 0: 'TFLITE_METADATA', 1: buffer(metadata) }],
    7: signature && [{ 0: tensorMap(signature.inputs), 1: tensorMap(signature.outputs), 2: 'serving_default' }],
  };
  return flatbuffer(model, 'TFL3');
}

export const tfliteFile = (model) => file('model.tflite', tfliteBytes(model));

/** An int8 layer that gives `classes` scores for `features` values, with a dynamic batch. */
export const int8Classifier = (features, classes, weights) => ({
  tensors: {
    x: ['int8', [null, features], { scale: 0.5, zeroPoint: -3 }],
    weights: ['int8', [classes, features], { values: weights, scale: 1 / 64 }],
    bias: ['int32', [classes], { values: new Array(classes).fill(0), scale: 0.5 / 64 }],
    scores: ['int8', [null, classes], { scale: 2, zeroPoint: 5 }],
  },
  inputs: ['x'],
  outputs: ['scores'],
  operators: [['FULLY_CONNECTED', ['x', 'weights', 'bias'], 'scores']],
});
