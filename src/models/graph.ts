// A model's graph in one vocabulary, so that the operators at its start are understood once for every format.
import { type DType, sizeOf, toNumbers, viewAs } from '../tensor/dtype.js';
import { elementCount, forChannel } from '../tensor/tensor.js';
import type { Embedded, Port } from './model.js';

/** A larger constant is a weight, which is never read. */
const MAX_CONSTANT_ELEMENTS = 1 << 16;
const MAX_CHANNELS = 4;

export interface Constant {
  dtype: DType;
  values: number[];
}

export interface Operation {
  /** ONNX's name for it. `Reverse`, which ONNX lacks, takes its axes as a second input. */
  operator: string;
  inputs: string[];
  outputs: string[];
  /** An integer parameter under ONNX's name, whether the file has it as an attribute or as a constant input. */
  parameter(name: string): number[] | undefined;
}

export interface Graph {
  /** In topological order: each operation comes after those that make its inputs. */
  operations: readonly Operation[];
  constant(name: string | undefined): Constant | undefined;
}

/** `read` returns the given number of the constant's little-endian bytes. */
export function smallConstant(
  dtype: DType,
  shape: readonly number[],
  read: (length: number) => Uint8Array,
): Constant | undefined {
  const count = elementCount(shape);
  if (count > MAX_CONSTANT_ELEMENTS) return undefined;
  return { dtype, values: [...toNumbers(viewAs(dtype, read(count * sizeOf(dtype))), dtype)] };
}

/** These move values without changing them. */
export const REARRANGING = ['Identity', 'Transpose', 'Reshape', 'Flatten', 'Squeeze', 'Unsqueeze'];
const CONVERTING = ['Cast', 'QuantizeLinear', 'DequantizeLinear'];

/** For each axis of a value, the axis of the model's input that it came from. */
export type AxisOrigins = readonly (number | undefined)[] | undefined;

/** Follows the axes through an operation that has their value as its first input. A reshape loses track of them. */
export function axesAfter({ operator, parameter }: Operation, axes: AxisOrigins): AxisOrigins {
  if (!axes || operator === 'Reshape' || operator === 'Flatten') return undefined;
  if (operator === 'Transpose') return parameter('perm')?.map((axis) => axes.at(axis)) ?? axes.toReversed();
  if (operator !== 'Squeeze' && operator !== 'Unsqueeze') return axes;
  const named = parameter('axes');
  if (!named) return undefined;
  const rank = axes.length + (operator === 'Unsqueeze' ? named.length : 0);
  const isNamed = (axis: number) => named.includes(axis) || named.includes(axis - rank);
  if (operator === 'Squeeze') return axes.filter((_, axis) => !isNamed(axis));
  const rest = [...axes];
  return Array.from({ length: rank }, (_, axis) => (isNamed(axis) ? undefined : rest.shift()));
}

/** `x * gain + offset`, with one entry or one per channel. */
interface Affine {
  gain: number[];
  offset: number[];
}

function combine(a: number[], b: number[], operation: (a: number, b: number) => number): number[] {
  return (a.length > b.length ? a : b).map((_, channel) => operation(forChannel(a, channel), forChannel(b, channel)));
}

function affineAfter({ gain, offset }: Affine, operator: string, terms: number[]): Affine {
  if (operator === 'Add') return { gain, offset: combine(offset, terms, (a, b) => a + b) };
  if (operator === 'Sub') return { gain, offset: combine(offset, terms, (a, b) => a - b) };
  const apply = (a: number, b: number) => (operator === 'Mul' ? a * b : a / b);
  return { gain: combine(gain, terms, apply), offset: combine(offset, terms, apply) };
}

/** The constant that an operation adds, subtracts, multiplies or divides by, where it has one per channel at most. */
function termsOf(graph: Graph, { operator, inputs }: Operation, value: string): number[] | undefined {
  const commutes = operator === 'Add' || operator === 'Mul';
  if (!commutes && !((operator === 'Sub' || operator === 'Div') && inputs[0] === value)) return undefined;
  const terms = graph.constant(inputs.find((input) => input !== value))?.values;
  return terms && terms.length > 0 && terms.length <= MAX_CHANNELS ? terms : undefined;
}

/** Where an operation reverses three channels: the name of the result. */
function reversedBy(graph: Graph, operation: Operation, lengthOf: (axis: number) => unknown): string | undefined {
  const { operator, inputs, outputs, parameter } = operation;
  if (operator === 'Split' && outputs.length === 3) {
    const reversed = outputs.toReversed().join();
    return graph.operations.find((each) => each.operator === 'Concat' && each.inputs.join() === reversed)?.outputs[0];
  }
  if (operator === 'Gather') return graph.constant(inputs[1])?.values.join() === '2,1,0' ? outputs[0] : undefined;
  const backwards = operator === 'Reverse' || (operator === 'Slice' && parameter('steps')?.join() === '-1');
  const [axis, ...others] = (backwards && parameter('axes')) || [];
  return axis !== undefined && others.length === 0 && lengthOf(axis) === 3 ? outputs[0] : undefined;
}

/** The normalisation and channel reversal that stand between an input and the first operator of any other kind. */
export function embeddedIn(graph: Graph, value: string, { shape }: Port): Embedded | undefined {
  let affine: Affine = { gain: [1], offset: [0] };
  let reversed = false;
  let axes: AxisOrigins = shape?.map((_, axis) => axis);
  const lengthOf = (axis: number) => shape?.[axes?.at(axis) ?? -1];
  const seen = new Set<string>();
  for (let current: string | undefined = value; current !== undefined && !seen.has(current); ) {
    const name: string = current;
    seen.add(name);
    const [operation, ...others] = graph.operations.filter(
      ({ operator, inputs }) => operator !== 'Shape' && inputs.includes(name),
    );
    if (!operation || others.length > 0) break;
    const terms = termsOf(graph, operation, name);
    if (terms) {
      affine = affineAfter(affine, operation.operator, reversed ? terms.toReversed() : terms);
      current = operation.outputs[0];
    } else if ([...REARRANGING, ...CONVERTING].includes(operation.operator)) {
      axes = axesAfter(operation, axes);
      current = operation.outputs[0];
    } else {
      current = reversedBy(graph, operation, lengthOf);
      if (current !== undefined) reversed = !reversed;
    }
  }
  // Six digits undo the rounding of a float32 constant: 1 / (1 / 255) is 255 again.
  const tidy = (number: number) => Number(number.toPrecision(6)) + 0;
  const mean = combine(affine.offset, affine.gain, (offset, gain) => tidy(-offset / gain));
  const std = affine.gain.map((gain) => tidy(1 / gain));
  return [...mean, ...std].every(Number.isFinite) ? embeddedOf(mean, std, reversed) : undefined;
}

/** Leaves out whatever does nothing. */
export function embeddedOf(mean: number[], std: number[], reversesChannels: boolean): Embedded | undefined {
  const embedded: Embedded = {};
  if (mean.some((each) => each !== 0)) embedded.mean = mean;
  if (std.some((each) => each !== 1)) embedded.std = std;
  if (reversesChannels) embedded.reversesChannels = true;
  return Object.keys(embedded).length > 0 ? embedded : undefined;
}
