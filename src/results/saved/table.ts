// A table with a name and a prediction in each row, as --save-predictions writes it for classes and for values.
import { DataError, within } from '../../errors.js';
import { type Bytes, withFile } from '../../formats/bytes.js';
import { stemOf } from '../../formats/file-name.js';
import { delimiterAmong, headLines, rowsOf } from '../../formats/tables/rows.js';
import type { Expected, Matched, Saved } from './format.js';

interface PredictionRow {
  name: string;
  values: number[];
  /** The true class, as it was numbered when the table was written. */
  label?: string;
}

function numberOn(line: number, cell: string): number {
  const value = Number(cell);
  if (Number.isNaN(value) && cell !== 'NaN')
    throw new DataError(`line ${line} has the prediction "${cell}". A number is needed, with a point for decimals.`);
  return value;
}

/** Rows with no prediction are left out. */
function* predictionRows(bytes: Bytes): Generator<PredictionRow> {
  let columns: { name: number; label: number; predictions: number[] } | undefined;
  for (const { cells, line } of rowsOf(bytes, delimiterAmong(headLines(bytes), ['\t', ';', ',']))) {
    if (columns) {
      const predicted = columns.predictions.map((column) => cells[column] ?? '');
      if (predicted.includes('')) continue;
      // A quote keeps a spreadsheet from running a name as a formula.
      const name = (cells[columns.name] ?? '').replace(/^'(?=[=+\-@])/, '');
      yield { name, values: predicted.map((cell) => numberOn(line, cell)), label: cells[columns.label] };
      continue;
    }
    const headings = cells.map((cell) => cell.toLowerCase());
    const predictions = headings.flatMap((heading, column) => (/^prediction\d*$/.test(heading) ? column : []));
    if (headings.includes('name') && predictions.length > 0)
      columns = { name: headings.indexOf('name'), label: headings.indexOf('label'), predictions };
  }
  if (columns) return;
  throw new DataError([
    'has no columns "name" and "prediction". Of tables, only those of classes and of values can be scored.',
    'For picks, score the folder that "verify --save-results" writes.',
  ]);
}

/** Finds a sample by its name or, since a map may name it by its tensor's file, by a stem that only it has. */
function finderOf(samples: readonly Expected[]): (name: string) => number | undefined {
  const exact = new Map(samples.map(({ name, file = name }, position) => [file, position]));
  const stems = new Map<string, number | undefined>();
  for (const [position, { name }] of samples.entries()) {
    exact.set(name, position);
    stems.set(stemOf(name), stems.has(stemOf(name)) ? undefined : position);
  }
  return (name) => exact.get(name) ?? stems.get(stemOf(name));
}

function matchRows(rows: Iterable<PredictionRow>, samples: readonly Expected[]): Matched {
  const positionOf = finderOf(samples);
  const results = new Map<number, () => Saved>();
  const unmatched: string[] = [];
  let otherLabels = 0;
  for (const { name, values, label } of rows) {
    const position = positionOf(name);
    if (position === undefined) {
      unmatched.push(name);
      continue;
    }
    if (results.has(position)) throw new DataError(`has two rows for ${samples[position]?.name}. Remove one.`);
    const truth = samples[position]?.truth;
    if (truth?.kind === 'class' && label && Number(label) !== truth.label) otherLabels++;
    const isClass = truth?.kind === 'class' && values.length === 1;
    // A model that gave NaN chose no class.
    if (isClass && Number.isNaN(values[0])) continue;
    results.set(position, () => ({ dtype: 'float64', shape: [values.length], data: Float64Array.from(values) }));
  }
  if (otherLabels * 2 > results.size) {
    throw new DataError([
      'has other labels for most samples than those that were given, so its classes are numbered in another way.',
      'Give the labels and --classes with which it was written.',
    ]);
  }
  return { outputs: results.size > 0 ? [{ name: '', results }] : [], unmatched, areLabels: true };
}

export const matchTable = (path: string, samples: readonly Expected[]): Matched =>
  within(path, () => withFile(path, (bytes) => matchRows(predictionRows(bytes), samples)));
