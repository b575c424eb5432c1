import { omBytes } from './ascend.js';
import { onnxFile } from './onnx.js';
import { irFile } from './openvino.js';
import { file } from './scratch.js';
import { tfliteFile } from './tflite.js';

export const MEAN = [10, 20, 30];

/**
 * One model in each format. It takes `x` and `other`, both float32 of this shape, whose last axis has 3 channels.
 * It gives `sum = (x - MEAN) / 4 + other` and `negated = -other`. An .om has only the inputs.
 */
export function twins(shape) {
  const value = ['float32', shape];
  const values = { other: value, x: value, centred: value, scaled: value, negated: value, sum: value };
  const [inputs, outputs] = [
    ['x', 'other'],
    ['sum', 'negated'],
  ];
  const steps = (subtract, multiply, add, negate) => [
    [subtract, ['x', 'mean'], 'centred'],
    [multiply, ['centred', 'gain'], 'scaled'],
    [negate, ['other'], 'negated'],
    [add, ['scaled', 'other'], 'sum'],
  ];
  const weights = { mean: ['float32', [3], MEAN], gain: ['float32', [1], [0.25]] };
  return {
    onnx: () =>
      onnxFile({
        inputs: { x: value, other: value },
        outputs: { sum: value, negated: value },
        nodes: steps('Sub', 'Mul', 'Add', 'Neg'),
        weights,
      }),
    tflite: () =>
      tfliteFile({
        tensors: { ...values, mean: ['float32', [3], { values: MEAN }], gain: ['float32', [1], { values: [0.25] }] },
        inputs,
        outputs,
        operators: steps('SUB', 'MUL', 'ADD', 'NEG'),
        // As in converted models, the signature has other names and another order.
        signature: { inputs: { a: 'other', b: 'x' }, outputs: { output_0: 'negated', output_1: 'sum' } },
      }),
    openvino: () =>
      irFile({
        tensors: { ...values, ...weights },
        inputs,
        outputs,
        layers: steps('Subtract', 'Multiply', 'Add', 'Negative'),
      }),
    om: () => file('model.om', omBytes(inputs.map((name) => ({ name, dtype: 1, shape })))),
  };
}
