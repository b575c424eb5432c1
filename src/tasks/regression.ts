import * as z from 'zod';
import { DataError } from '../errors.js';
import { mean, sum } from '../lists.js';
import { longAxes } from '../tensor/tensor.js';
import { counted, figure } from '../wording.js';
import { columns, csvRow, said, short } from './figures.js';
import { describeOutputs, type Outputs, valueAt } from './outputs.js';
import { predictionTable } from './prediction-table.js';
import type { Sample, Task } from './task.js';

/** Two models agree on a value where they are within this share of its size. */
const AGREEMENT = 0.01;
const MOST_PRINTED = 12;

/** One target's errors, and the spread of its true values by Welford's method. */
class Errors {
  count = 0;
  absolute = 0;
  squared = 0;
  #mean = 0;
  #spread = 0;

  add(actual: number, predicted: number): void {
    const step = actual - this.#mean;
    this.#mean += step / ++this.count;
    this.#spread += step * (actual - this.#mean);
    this.absolute += Math.abs(predicted - actual);
    this.squared += (predicted - actual) ** 2;
  }

  /** As in scikit-learn, a constant target gives 1 where it is met exactly, and otherwise 0. */
  get r2(): number {
    return this.#spread > 0 ? 1 - this.squared / this.#spread : Number(this.squared === 0);
  }
}

function figuresOf(targets: readonly Errors[]) {
  const count = sum(targets.map((target) => target.count));
  return {
    mae: sum(targets.map(({ absolute }) => absolute)) / count,
    rmse: Math.sqrt(sum(targets.map(({ squared }) => squared)) / count),
    r2: mean(targets.map(({ r2 }) => r2)),
  };
}

function truthOf({ truth }: Sample): number[] | undefined {
  if (truth?.kind === 'class') return [truth.label];
  return truth?.kind === 'values' ? truth.values : undefined;
}

/** All the outputs in a row, as a model with one output per target gives them, or else the one of the right size. */
function predictionOf(outputs: Outputs, count: number | undefined): number[] | undefined {
  const total = sum(outputs.map(({ values }) => values.length));
  if (count === undefined || total === count) return outputs.flatMap(({ values }) => [...values]);
  const fitting = outputs.find(({ values }) => values.length === count);
  return fitting && [...fitting.values];
}

const listed = (values: readonly number[]) =>
  values
    .slice(0, 6)
    .map((value) => Number(value.toPrecision(4)))
    .join(', ') + (values.length > 6 ? ', ...' : '');

export const regression: Task<object, number[]> = {
  name: 'regression',
  settings: z.strictObject({}),
  truths: ['values', 'class'],
  needs: 'a number for each target',
  metrics: [
    { name: 'r2', title: 'R²', format: 'number', better: 'higher' },
    { name: 'mae', title: 'MAE', format: 'number', better: 'lower' },
    { name: 'rmse', title: 'RMSE', format: 'number', better: 'lower' },
  ],
  saves: 'file',
  finished: { table: predictionTable },
  reads: (outputs) => outputs.length > 0,
  likely: (outputs, { truth }, { classes }) =>
    truth?.kind === 'values' || (!classes && outputs.every((output) => longAxes(output.shape).length === 0)),
  start({ sample: first, outputs: firstOutputs, sink }) {
    const count = truthOf(first)?.length ?? sum(firstOutputs.map(({ values }) => values.length));
    const targets = Array.from({ length: count }, () => new Errors());
    const numbered = (word: string) => targets.map((_, i) => (count === 1 ? word : `${word}${i}`));
    sink?.write(csvRow('name', ...numbered('prediction'), ...(first.truth ? numbered('label') : [])));
    const examples: string[][] = [];
    return {
      add(sample, outputs) {
        const actual = truthOf(sample);
        const predicted = predictionOf(outputs, actual?.length ?? count);
        if (predicted?.length !== count) {
          throw new DataError(
            `the labels give ${sample.name} ${counted(actual?.length ?? count, 'value')}, and the model gives ${describeOutputs(outputs)}.`,
          );
        }
        if (actual) for (const [i, target] of targets.entries()) target.add(valueAt(actual, i), valueAt(predicted, i));
        sink?.write(csvRow(sample.name, ...predicted.map(short), ...(actual ?? [])));
        if (!actual && examples.length < 5) examples.push([sample.name, listed(predicted)]);
        const error = actual && mean(actual.map((value, i) => Math.abs(valueAt(predicted, i) - value)));
        return {
          prediction: predicted,
          // This only orders the samples, since an error has no natural scale.
          quality: error === undefined ? undefined : 1 / (1 + error) || 0,
          error: Number.isNaN(error) ? Number.MAX_SAFE_INTEGER : error,
          describe: () => listed(predicted),
          draw: () => ({
            caption: actual ? `${listed(actual)}, predicted as ${listed(predicted)}` : listed(predicted),
          }),
        };
      },
      // No error can be put on an absent number, so such a sample is left out.
      miss() {},
      agreement(a, b) {
        const isClose = (x: number, y: number) => Math.abs(x - y) <= AGREEMENT * Math.max(Math.abs(x), Math.abs(y));
        return { same: a.filter((value, i) => isClose(value, valueAt(b, i))).length, all: a.length };
      },
      finish() {
        if (!first.truth) {
          const summary = ['First predictions:', ...columns(examples)];
          return { metrics: {}, atChance: false, summary, warnings: [], details: {} };
        }
        const metrics = figuresOf(targets);
        const each = count > 1 && count <= MOST_PRINTED ? targets.map((target) => figuresOf([target])) : [];
        const row = (name: string, { mae, rmse, r2 }: typeof metrics) => [
          name,
          figure(mae),
          figure(rmse),
          r2.toFixed(4),
        ];
        const atChance = targets.every((target) => target.count >= 10) && metrics.r2 <= 0;
        const byTarget = each.flatMap((figures, i) =>
          Object.entries(figures).map(([key, value]) => [`${i}.${key}`, value]),
        );
        return {
          metrics: { ...metrics, ...Object.fromEntries(byTarget) },
          atChance,
          summary: columns([
            ['target', 'MAE', 'RMSE', 'R2'],
            ...each.map((figures, i) => row(String(i), figures)),
            row('all', metrics),
          ]),
          warnings: said([
            atChance &&
              `R2 is ${metrics.r2.toFixed(2)}, so the model does no better than guessing the mean. Check the preprocessing, and whether the model was trained on scaled targets.`,
          ]),
          details: {},
        };
      },
    };
  },
};
