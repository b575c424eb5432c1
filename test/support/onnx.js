import { bytesOf, fromNumbers } from '#dist/tensor/dtype.js';
import { encode } from './protobuf.js';
import { file } from './scratch.js';

export const typeCodes = { float32: 1, uint8: 2, int8: 3, int32: 6, int64: 7, bool: 9, float16: 10, float64: 11 };

const valueInfo = ([name, [dtype, shape]]) => ({
  1: name,
  2: {
    1: {
      1: typeCodes[dtype],
      2: shape && { 1: shape.map((length) => (length === null ? { 2: 'n' } : { 1: length })) },
    },
  },
});

export const tensorProto = (name, [dtype, shape, values]) => ({
  1: shape,
  2: typeCodes[dtype],
  8: name,
  9: bytesOf(fromNumbers(values, dtype)),
});

/** A value is an integer, a list of them, a tensor, or `{ field, value }` for any other field. */
const attribute = ([name, value]) => {
  if (value.field) return { 1: name, [value.field]: value.value };
  if (Array.isArray(value)) return { 1: name, 8: value, 20: 7 };
  return typeof value === 'number' ? { 1: name, 3: value, 20: 2 } : { 1: name, 5: value, 20: 4 };
};

/** Writes a model. Ports are `name: [dtype, shape]`, nodes `[operator, inputs, output, attributes, name]`, weights `name: [dtype, shape, values]`. */
export function onnxFile({ inputs, outputs, nodes, weights = {}, properties = {}, opset = 13 }) {
  const graph = {
    1: nodes.map(([operator, from, to, attributes = {}, name]) => ({
      1: from,
      2: to,
      3: name,
      4: operator,
      5: Object.entries(attributes).map(attribute),
    })),
    2: 'test',
    5: Object.entries(weights).map(([name, weight]) => (Array.isArray(weight) ? tensorProto(name, weight) : weight)),
    11: Object.entries(inputs).map(valueInfo),
    12: Object.entries(outputs).map(valueInfo),
  };
  const entries = Object.entries(properties).map(([key, value]) => ({ 1: key, 2: value }));
  return file('model.onnx', encode({ 1: 8, 7: graph, 8: { 2: opset }, 14: entries }));
}

/** A model that gives back its input as float32. */
export const echoModel = (dtype, shape) =>
  onnxFile({
    inputs: { x: [dtype, shape] },
    outputs: { y: ['float32', shape] },
    nodes: [['Cast', ['x'], 'y', { to: 1 }]],
  });

/** Scores are the means of the three channels, times `weights` [3, classes]. */
export const colourModel = (dtype, shape, weights) =>
  onnxFile({
    inputs: { x: [dtype, shape] },
    outputs: { y: ['float32', [shape[0], weights.length / 3]] },
    nodes: [
      ['Cast', ['x'], 'f', { to: 1 }],
      ['ReduceMean', ['f'], 'm', { axes: shape[1] === 3 ? [2, 3] : [1, 2], keepdims: 0 }],
      ['MatMul', ['m', 'w'], 'y'],
    ],
    weights: { w: ['float32', [3, weights.length / 3], weights] },
  });
