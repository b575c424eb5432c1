// ONNX's ports carry no scale: it is an input of the operators next to them.
import { isDeepStrictEqual } from 'node:util';
import { elementTypes } from '../../formats/onnx-tensor.js';
import { type AxisOrigins, axesAfter, type Graph, type Operation, REARRANGING } from '../graph.js';
import type { Port, PortQuantization } from '../model.js';

const isQLinear = (operator: string) => /^Q(Linear|Gemm)/.test(operator);

/** Whether an operator's input at this position is quantised, and so followed by its scale and zero point. */
function isQuantizedInput(operator: string, position: number): boolean {
  if (operator === 'QuantizeLinear' || operator === 'DequantizeLinear') return position === 0;
  return isQLinear(operator) && position % 3 === (operator === 'QLinearConcat' ? 2 : 0);
}

/** The position of the output's scale among an operator's inputs. */
function outputScaleAt({ operator, inputs }: Operation): number | undefined {
  if (!isQLinear(operator)) return operator === 'QuantizeLinear' ? 1 : undefined;
  if (operator === 'QLinearConcat') return 0;
  if (operator === 'QGemm') return 7;
  return inputs.length > 6 ? 6 : 3;
}

/** The scale at position `at` of an operation, with its zero point. `axes` relate the operation's value to the port. */
function quantizationAt(
  graph: Graph,
  { operator, inputs, parameter }: Operation,
  at: number,
  port: Port,
  axes: AxisOrigins,
): PortQuantization | undefined {
  const scale = graph.constant(inputs[at]);
  const zero = graph.constant(inputs[at + 1]);
  const stated = elementTypes[parameter('output_dtype')?.[0] || 2];
  const type = operator === 'QuantizeLinear' ? (zero?.dtype ?? stated) : port.dtype;
  const dtype = (['int8', 'uint8'] as const).find((each) => each === type);
  if (!scale || (!zero && inputs[at + 1]) || !dtype) return undefined;
  const quantization: PortQuantization = { dtype, scale: scale.values, zeroPoint: zero?.values ?? [0] };
  if (scale.values.length === 1) return quantization;
  const axis = axes?.at(parameter('axis')?.[0] ?? 1);
  return axis === undefined || parameter('block_size')?.[0] ? undefined : { ...quantization, axis };
}

const ownAxes = ({ shape }: Port) => shape?.map((_, axis) => axis);

/** The scale and zero point of an input, where everything that it feeds agrees on them. */
export function inputQuantization(graph: Graph, input: Port): PortQuantization | undefined {
  const found: (PortQuantization | undefined)[] = [];
  const carriers = new Map<string, AxisOrigins>([[input.name, ownAxes(input)]]);
  for (const operation of graph.operations) {
    const { operator, inputs, outputs } = operation;
    const carrier = inputs.find((name) => carriers.has(name));
    if (carrier === undefined || operator === 'Shape') continue;
    const at = inputs.indexOf(carrier);
    const axes = carriers.get(carrier);
    if (at === 0 && REARRANGING.includes(operator)) {
      for (const output of outputs) carriers.set(output, axesAfter(operation, axes));
    } else {
      found.push(isQuantizedInput(operator, at) ? quantizationAt(graph, operation, at + 1, input, axes) : undefined);
    }
  }
  return found.every((each) => isDeepStrictEqual(each, found[0])) ? found[0] : undefined;
}

/** The scale and zero point of an integer output, from the operator that makes it. */
export function outputQuantization(graph: Graph, output: Port): PortQuantization | undefined {
  if (output.dtype !== 'int8' && output.dtype !== 'uint8') return undefined;
  let name: string | undefined = output.name;
  let axes = ownAxes(output);
  for (const operation of graph.operations.toReversed()) {
    if (operation.outputs[0] !== name) continue;
    const at = outputScaleAt(operation);
    if (at !== undefined) return quantizationAt(graph, operation, at, output, axes);
    if (!REARRANGING.includes(operation.operator)) break;
    if (operation.operator !== 'Identity') axes = undefined;
    [name] = operation.inputs;
  }
  return undefined;
}

/** The scale and zero point of the integers that a float output is made from. */
export function quantizationBefore(graph: Graph, output: Port): PortQuantization | undefined {
  const last = graph.operations.find(({ outputs }) => outputs[0] === output.name);
  const name = last?.inputs[0];
  if (!last || !name) return undefined;
  if (REARRANGING.includes(last.operator)) return quantizationBefore(graph, { ...output, name });
  const dtype = graph.constant(last.inputs[2])?.dtype ?? 'uint8';
  return last.operator === 'DequantizeLinear'
    ? quantizationAt(graph, last, 1, { ...output, dtype }, undefined)
    : undefined;
}
