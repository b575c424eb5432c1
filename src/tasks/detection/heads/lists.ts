// Finds the outputs that list each detection's class and score, and their count. Exports differ in names, types and order.
import { longAxes } from '../../../tensor/tensor.js';
import { type Output, type Outputs, valueAt } from '../../outputs.js';
import type { Field } from './description.js';

export type Lists = Partial<Record<Field, Output>>;

/** `table` holds the `rows` boxes. Undefined unless every wanted list is there, and no other could be taken for it. */
export function listsBeside(
  table: Output,
  rows: number,
  outputs: Outputs,
  wanted: readonly Field[],
): Lists | undefined {
  const others = outputs.filter((output) => output !== table && longAxes(output.shape).length <= 1);
  const named = (among: Outputs, pattern: RegExp) => among.find(({ name }) => pattern.test(name));
  const boxesFirst = outputs[0] === table;
  const singles = others.filter(({ values }) => values.length === 1);
  // With one box, every other output is one number, so only a name or the order tells which is the count.
  const byOrder = singles.at(singles.length === 3 && !boxesFirst ? 1 : -1);
  const count = wanted.includes('count') ? (named(singles, /num|count|valid/i) ?? byOrder) : undefined;
  if (wanted.includes('count') && !count) return undefined;

  const lists = others.filter((output) => output !== count && output.values.length === rows);
  const length = count ? valueAt(count.values, 0) : rows;
  const namedScore = wanted.includes('score') ? named(lists, /score|conf/i) : undefined;
  const rest = lists.filter((list) => list !== namedScore);
  const isWhole = ({ values }: Output) => values.subarray(0, length).every(Number.isInteger);
  const namedClass = named(rest, /label|class/i);
  const classes =
    namedClass ?? rest.find(({ kind }) => kind !== 'real') ?? (boxesFirst ? rest : rest.toReversed()).find(isWhole);
  const score = namedScore ?? rest.find((list) => list !== classes);
  const found: Lists = { count, class: classes, score };
  const isClear =
    others.length === wanted.length ||
    (namedClass && namedScore && lists.length + Number(Boolean(count)) === others.length);
  return isClear && wanted.every((field) => found[field]) ? found : undefined;
}
