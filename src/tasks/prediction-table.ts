// A table with a name and a prediction in each row, as --save-predictions writes it for classes and for values.
import { DataError } from '../errors.js';
import type { Batch } from '../runtimes/runtime.js';
import { numberAt, textAt } from './finished.js';
import { sampleFinder } from './sample-finder.js';
import type { FinishedTable } from './task.js';

const isPrediction = (heading: string) => /^prediction\d*$/.test(heading);

export const predictionTable: FinishedTable = {
  needs: '"name" and "prediction"',
  isHeader: (headings) => headings.includes('name') && headings.some(isPrediction),
  read(rows, samples) {
    const positionOf = sampleFinder(samples);
    const results = new Map<number, () => Batch>();
    const unmatched: string[] = [];
    let otherLabels = 0;
    for (const row of rows) {
      const headings = Object.keys(row.cells).filter(isPrediction);
      if (headings.some((heading) => row.cells[heading] === '')) continue;
      const values = headings.map((heading) => numberAt(row, heading));
      const position = positionOf(textAt(row, 'name'));
      if (position === undefined) {
        unmatched.push(textAt(row, 'name'));
        continue;
      }
      if (results.has(position)) throw new DataError(`has two rows for ${samples[position]?.name}. Remove one.`);
      const truth = samples[position]?.truth;
      const { label } = row.cells;
      if (truth?.kind === 'class' && label && Number(label) !== truth.label) otherLabels++;
      // A model that gave NaN chose no class.
      if (truth?.kind === 'class' && values.length === 1 && Number.isNaN(values[0])) continue;
      results.set(position, () => ({ dtype: 'float64', shape: [values.length], data: Float64Array.from(values) }));
    }
    if (otherLabels * 2 > results.size) {
      throw new DataError([
        'has other labels for most samples than those that were given, so its classes are numbered in another way.',
        'Give the labels and --classes with which it was written.',
      ]);
    }
    return { outputs: results.size > 0 ? [{ name: '', results }] : [], unmatched };
  },
};
