// Several arrays or columns of one file, read in step. A sample is one row of all their values, which `part` takes apart.
import * as z from 'zod';
import { DataError } from '../../errors.js';
import { columnsOf, type StoredArray } from '../../formats/stored-array.js';
import { itemAt, sum, zip } from '../../lists.js';
import { type DType, dtypes, isFloat, toNumbers } from '../../tensor/dtype.js';
import { elementCount, formatShape, type SamplePart } from '../../tensor/tensor.js';
import type { ArrayChoice, DataFile, DataFormat, OpenedArray } from './formats/format.js';
import type { ReadContext } from './reader.js';
import { guessAxes, SAMPLE } from './stack-axes.js';

const asked = z.strictObject({
  name: z.coerce.string(),
  shape: z.array(z.int().min(1).nullable()).optional(),
  dtype: z.enum(dtypes).optional(),
});
type AskedPart = z.output<typeof asked>;

export const partList = z.array(z.union([asked, z.coerce.string().transform((name): AskedPart => ({ name }))])).min(1);

export interface OpenedParts extends OpenedArray {
  parts: SamplePart[];
}

/** An 8-bit input may be quantised, and then takes real values through its scale. */
function typeFor(stored: DType, wanted: DType | undefined): DType {
  if (!wanted || wanted.endsWith('int8')) return stored;
  return isFloat(wanted) || !isFloat(stored) || stored === 'float64' ? wanted : stored;
}

async function openEach(
  { format, file }: { format: DataFormat; file: DataFile },
  names: readonly string[],
  choice: ArrayChoice,
  context: ReadContext,
): Promise<OpenedArray[]> {
  const each: OpenedArray[] = [];
  for (const [place, name] of names.entries()) {
    // The labels may be a column, which is then not to be taken from every array.
    const labels = place === 0 ? choice.labels : undefined;
    const own = format.hasKeys ? { ...choice, key: name, labels } : { ...choice, columns: [name], labels };
    const opened = await format.openArray?.(file, own, { ...context, spool: context.spoolPart(`part ${name}`) });
    if (opened) each.push(opened);
  }
  return each;
}

/** A plain matrix has no names, so its columns are numbered. */
function splitMatrix({ array, labels }: OpenedArray, names: readonly string[]): OpenedArray[] {
  const [, width = 0, further] = array.shape;
  const absent = names.find((name) => further || !/^\d+$/.test(name) || Number(name) >= width);
  if (absent !== undefined) throw new DataError(`holds one array, which has no key or column "${absent}"`);
  return names.map((name) => ({ array: columnsOf(array, [Number(name)]), labels, rows: true }));
}

function joined(arrays: readonly StoredArray[], count: number | undefined): StoredArray {
  const widths = arrays.map(({ shape }) => elementCount(shape) / (count ?? 1));
  const width = sum(widths);
  const slab: StoredArray['slab'] = (_, from, to) => {
    const rows = count === undefined ? 1 : to - from;
    const values = new Float64Array(rows * width);
    let first = 0;
    for (const [array, own] of zip(arrays, widths)) {
      const data = count === undefined ? array.slab(0, 0, array.shape[0] ?? 1) : array.slab(0, from, to);
      const numbers = toNumbers(data, array.dtype);
      for (let row = 0; row < rows; row++)
        values.set(numbers.subarray(row * own, (row + 1) * own), row * width + first);
      first += own;
    }
    return values;
  };
  return { dtype: 'float64', shape: count === undefined ? [width] : [count, width], slab };
}

export async function openParts(
  found: { format: DataFormat; file: DataFile },
  parts: readonly AskedPart[],
  choice: ArrayChoice,
  context: ReadContext,
): Promise<OpenedParts> {
  const { format, file } = found;
  const names = parts.map(({ name }) => name);
  const whole = format.hasKeys || format.hasColumns ? undefined : await format.openArray?.(file, choice, context);
  const each = whole ? splitMatrix(whole, names) : await openEach(found, names, choice, context);
  const isStack = zip(each, parts).some(([opened, { shape }]) => guessAxes(opened, shape)[0] === SAMPLE);
  const { array: first, labels } = itemAt(each, 0);
  const count = isStack ? first.shape[0] : undefined;
  const described = zip(each, parts).map(([{ array }, { name, dtype }]) => {
    if (isStack && array.shape[0] !== count)
      throw new DataError(
        `has "${names[0]}" of ${formatShape(first.shape)} and "${name}" of ${formatShape(array.shape)}, which are not as many samples`,
      );
    const shape = array.shape.slice(Number(isStack));
    return { name, shape: shape.length > 0 ? shape : [1], dtype: typeFor(array.dtype, dtype) };
  });
  const array = joined(
    each.map((opened) => opened.array),
    count,
  );
  return { array, labels, rows: isStack, axes: isStack ? [SAMPLE, 'values'] : ['values'], parts: described };
}
