// A small classifier, x -> MatMul -> Relu -> MatMul -> y, in float and in the forms that quantisers give it.
import { prepare } from '#dist/index.js';
import { onnxFile } from './onnx.js';
import { seeded } from './random.js';
import { file, newPath } from './scratch.js';
import { npyBytes } from './tensors.js';

const random = seeded(5);
const noise = (size) => Math.fround(size * (2 * random.next() - 1));
const matrix = (height, width, at) =>
  Array.from({ length: height * width }, (_, i) => Math.fround(at(Math.floor(i / width), i % width) + noise(0.03)));

/** Each row's largest value is at its label, and the network hands the row on nearly unchanged. */
export const labels = Array.from({ length: 24 }, (_, i) => i % 4);
export const rows = labels.map((label) =>
  [0, 1, 2, 3].map((i) => Math.fround(noise(0.3) + (i === label ? 0.6 : -0.4))),
);
export const weights = {
  w1: matrix(4, 8, (row, column) => Number(column === row) - Number(column === row + 4)),
  w2: matrix(8, 4, (row, column) => Number(row === column) - Number(row === column + 4)),
};
export const SCALES = { x: 1 / 127, w1: 1 / 120, r: 1 / 250, w2: 1 / 120, y: 1 / 127 };

const shapes = { w1: [4, 8], w2: [8, 4] };
const zeroPoints = { x: 128, h: 0, r: 0, y: 128 };
const ports = { inputs: { x: ['float32', [null, 4]] }, outputs: { y: ['float32', [null, 4]] } };

export async function datasetOf(values = rows, classes = labels) {
  const output = newPath();
  await prepare('array', {
    input: file('x.npy', npyBytes('float32', [values.length, values[0].length], values.flat())),
    labels: classes ? file('y.npy', npyBytes('int64', [classes.length], classes)) : undefined,
    inputAxes: ['sample', 'time'],
    output,
    jobs: 1,
  });
  return output;
}

export const floatModel = ({ w1 = weights.w1, w2 = weights.w2, named = true, opset } = {}) =>
  onnxFile({
    ...ports,
    opset,
    nodes: [
      ['MatMul', ['x', 'w1'], 'h', {}, named ? 'first' : ''],
      ['Relu', ['h'], 'r', {}, named ? 'relu' : ''],
      ['MatMul', ['r', 'w2'], 'y', {}, named ? 'second' : ''],
    ],
    weights: { w1: ['float32', shapes.w1, w1], w2: ['float32', shapes.w2, w2] },
  });

const pair = (name, from, to) => [
  ['QuantizeLinear', [from, `${name}_s`, `${name}_z`], `${name}_q`],
  ['DequantizeLinear', [`${name}_q`, `${name}_s`, `${name}_z`], to],
];
const triple = (name) => [`${name}_q`, `${name}_s`, `${name}_z`];
const weightNodes = ['w1', 'w2'].map((name) => ['DequantizeLinear', triple(name), `${name}_d`]);

/** No inner tensor keeps its name, and only `keptRelu` keeps the ReLU. */
const forms = {
  qdq: [
    ...weightNodes,
    ...pair('x', 'x', 't1'),
    ['MatMul', ['t1', 'w1_d'], 't2'],
    ...pair('r', 't2', 't3'),
    ['MatMul', ['t3', 'w2_d'], 't4'],
    ...pair('y', 't4', 'y'),
  ],
  keptRelu: [
    ...weightNodes,
    ...pair('x', 'x', 't1'),
    ['MatMul', ['t1', 'w1_d'], 't2'],
    ...pair('h', 't2', 't3'),
    ['Relu', ['t3'], 't4'],
    ...pair('r', 't4', 't5'),
    ['MatMul', ['t5', 'w2_d'], 't6'],
    ...pair('y', 't6', 'y'),
  ],
  qoperator: [
    pair('x', 'x')[0],
    ['QLinearMatMul', [...triple('x'), ...triple('w1'), 'r_s', 'r_z'], 'r_q'],
    ['QLinearMatMul', [...triple('r'), ...triple('w2'), 'y_s', 'y_z'], 'y_q'],
    pair('y', '', 'y')[1],
  ],
};

/** Weights are unsigned too, since products of mixed signs saturate on some processors. */
export function quantizedModel({ form = 'qdq', scales = {}, ...changed } = {}) {
  const constants = Object.entries({ ...SCALES, h: SCALES.r, ...scales }).flatMap(([name, scale]) => {
    const levels = { ...weights, ...changed }[name]?.map((value) => Math.round(value / scale) + 128);
    return [
      [`${name}_s`, ['float32', [], [scale]]],
      [`${name}_z`, ['uint8', [], [zeroPoints[name] ?? 128]]],
      ...(levels ? [[`${name}_q`, ['uint8', shapes[name], levels]]] : []),
    ];
  });
  return onnxFile({ ...ports, nodes: forms[form], weights: Object.fromEntries(constants) });
}
