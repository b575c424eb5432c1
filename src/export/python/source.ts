// The pieces of a Python module.
import type { PlannedStep } from '../../pipeline/plan/plan.js';
import type { TensorSpec } from '../../tensor/tensor.js';

/** Every character but plain ASCII is escaped, so that no text can end the string or its line. */
const stringOf = (text: string) =>
  `"${text.replace(/[^ -~]|["\\]/gu, (each) => `\\U${Number(each.codePointAt(0)).toString(16).padStart(8, '0')}`)}"`;

export function literal(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(literal).join(', ')}]`;
  if (typeof value === 'string') return stringOf(value);
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  return typeof value === 'number' ? String(value) : 'None';
}

/** Keyword arguments. Those that are undefined are left out. */
export const keywords = (given: Record<string, unknown>): string =>
  Object.entries(given)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${name}=${literal(value)}`)
    .join(', ');

export const numpyType = (dtype: string): string => `np.${dtype === 'bool' ? 'bool_' : dtype}`;

/** What a step's lines may draw on. */
export interface Writing {
  /** Describes `x` before the step. */
  input: TensorSpec;
  /** Describes `x` after it. */
  spec: TensorSpec;
  /** Adds a function to the module, once. */
  define(source: string): void;
}

/** Gives the lines that take `x` from a step's input to its output. */
export type StageWriter = (options: PlannedStep['options'], writing: Writing) => string | string[];

/** A step's options have passed its stage's schema, so a writer may state their type. */
export const writer = <Options>(write: (options: Options, writing: Writing) => string | string[]): StageWriter =>
  write as StageWriter;

/** One value, or an array that lines up with the channels of `spec`. */
export function perChannel(values: readonly number[], { axes }: TensorSpec, dtype: string): string {
  if (new Set(values).size === 1) return `${numpyType(dtype)}(${values[0]})`;
  const after = axes.length - 1 - axes.indexOf('channel');
  return `${numpyType(dtype)}(${literal(values)})${after > 0 ? `[:${', None'.repeat(after)}]` : ''}`;
}

/** The expression for `x` with its axes in another order. Axes of length 1 may be added or left out. */
export function arranged(from: readonly string[], to: readonly string[]): string {
  const placesIn = (axes: readonly string[], others: readonly string[]) =>
    axes.flatMap((axis, i) => (others.includes(axis) && axis !== 'unit' ? [] : [i]));
  const tuple = (places: number[]) => (places.length === 1 ? places[0] : `(${places.join(', ')})`);
  const dropped = placesIn(from, to);
  const added = placesIn(to, from);
  const kept = from.filter((_, i) => !dropped.includes(i));
  const order = to.filter((_, i) => !added.includes(i)).map((axis) => kept.indexOf(axis));
  let text = dropped.length > 0 ? `x.squeeze(${tuple(dropped)})` : 'x';
  if (order.some((place, i) => place !== i)) text += `.transpose(${order.join(', ')})`;
  return added.length > 0 ? `np.expand_dims(${text}, ${tuple(added)})` : text;
}

/** The line that gives `x` a new value; none where that is `x`. */
export const assigned = (expression: string): string[] => (expression === 'x' ? [] : [`x = ${expression}`]);
