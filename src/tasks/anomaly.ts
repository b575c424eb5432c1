// An autoencoder that was trained on normal data gives an anomaly back badly, so its error is the score.
import * as z from 'zod';
import { DataError } from '../errors.js';
import { groupBy, itemAt, mean } from '../lists.js';
import type { Batch } from '../runtimes/runtime.js';
import { elementCount, longAxes } from '../tensor/tensor.js';
import { counted, figure, percent } from '../wording.js';
import { areaUnderCurve } from './classification/auc.js';
import { columns, csvRow, said, short } from './figures.js';
import { finishedName, numberAt, textAt } from './finished.js';
import { type Outputs, valueAt } from './outputs.js';
import type { FinishedTable, Sample, Task, TaskOutcome } from './task.js';

/** Two models agree on an error where they are within this share of its size. */
const AGREEMENT = 0.05;
/** An output of fewer values is more likely a score for each class. */
const LEAST_VALUES = 4;
const NORMAL_NAME = /^(normal|good|ok|healthy|benign|inlier)$/i;

/** One sample, or all of one source's. */
interface Case {
  name: string;
  source: string;
  label?: number;
  score: number;
}

const FINISHED = finishedName('anomaly');

/** The scores that --save-predictions writes. A row is for one sample, or for all of one source's. */
const scoreTable: FinishedTable = {
  needs: '"name" and "anomaly"',
  isHeader: (headings) => headings.includes('name') && headings.includes('anomaly'),
  read(rows, samples) {
    const byName = groupBy(rows, (row) => textAt(row, 'name'));
    const unmatched = new Set(byName.keys());
    const results = new Map<number, () => Batch>();
    for (const [position, { name, source }] of samples.entries()) {
      const [row, other] = byName.get(name) ?? byName.get(source) ?? [];
      if (!row) continue;
      if (other) throw new DataError(`has two rows for ${textAt(row, 'name')}. Remove one.`);
      unmatched.delete(textAt(row, 'name'));
      const data = Float64Array.of(numberAt(row, 'anomaly'));
      results.set(position, () => ({ dtype: 'float64', shape: [1], data }));
    }
    return { outputs: [{ name: FINISHED, results }], unmatched: [...unmatched] };
  },
};

const finishedIn = (outputs: Outputs) => outputs.find(({ name }) => name === FINISHED);

const copyIn = (outputs: Outputs, { input }: Sample) =>
  outputs.find(({ shape }) => input && elementCount(shape) === elementCount(input.shape));

/** Names are numbered in their sorted order, which puts "anomaly" before "normal". */
function normalLabel(classes: readonly string[] | undefined): number {
  const named = classes?.findIndex((name) => NORMAL_NAME.test(name)) ?? -1;
  if (named >= 0) return named;
  if (!classes || classes[0] === '0') return 0;
  throw new DataError(
    `the classes are ${classes.join(', ')}, and none is called normal. Label the normal ones 0, and others 1.`,
  );
}

function meanSquaredDifference(a: ArrayLike<number>, b: ArrayLike<number>): number {
  let total = 0;
  for (let i = 0; i < a.length; i++) total += (valueAt(a, i) - valueAt(b, i)) ** 2;
  return total / a.length;
}

/** A source is one case, unless its samples have labels of their own, as the rows of a stack have. */
function casesOf(samples: readonly Case[]): { cases: readonly Case[]; noun: string } {
  const sources = [...groupBy(samples, ({ source }) => source)];
  const areMixed = sources.some(([, own]) => own.some(({ label }) => label !== own[0]?.label));
  if (areMixed || sources.length === 1) return { cases: samples, noun: 'sample' };
  const cases = sources.map(([name, own]) => ({ ...itemAt(own, 0), name, score: mean(own.map(({ score }) => score)) }));
  return { cases, noun: 'source' };
}

function outcomeOf(cases: readonly Case[], noun: string): TaskOutcome {
  const scoresOf = (wanted: number) => cases.filter(({ label }) => label === wanted).map(({ score }) => score);
  const normal = scoresOf(0);
  const anomalous = scoresOf(1);
  const counts = `${counted(normal.length, `normal ${noun}`)} and ${counted(anomalous.length, 'anomalous one')}`;
  const auc = areaUnderCurve(normal, anomalous);
  if (auc === undefined) {
    const warnings = [`an AUC needs both kinds, and there are ${counts}.`];
    return { metrics: {}, atChance: false, summary: [], warnings, details: {} };
  }
  // The spread of the AUC of scores that tell nothing, from the Mann-Whitney test.
  const spread = Math.sqrt((normal.length + anomalous.length + 1) / (12 * normal.length * anomalous.length));
  const atChance = Math.min(normal.length, anomalous.length) >= 5 && auc < 0.5 + 1.645 * spread;
  return {
    metrics: { auc },
    atChance,
    summary: [`AUC ${percent(auc)} over ${counts}`],
    warnings: said([atChance && 'the AUC is no better than chance. Check the preprocessing, and that 0 means normal.']),
    details: { cases: cases.length },
  };
}

export const anomaly: Task<object, number> = {
  name: 'anomaly',
  settings: z.strictObject({}),
  truths: ['class'],
  needs: "an output of the input's size",
  metrics: [{ name: 'auc', title: 'AUC', format: 'share', better: 'higher' }],
  saves: 'file',
  finished: { table: scoreTable },
  joinsWindows: true,
  reads: (outputs, sample) => Boolean(finishedIn(outputs) ?? (sample.readInput && copyIn(outputs, sample))),
  likely(outputs, sample, { highestLabel = 0 }) {
    if (finishedIn(outputs)) return true;
    const shape = longAxes(copyIn(outputs, sample)?.shape ?? []);
    const isCopy = shape.join() === longAxes(sample.input?.shape ?? []).join() && elementCount(shape) >= LEAST_VALUES;
    return isCopy && sample.truth !== undefined && highestLabel === 1 && outputs.length === 1;
  },
  start({ sample: first, classes, sink }) {
    const normal = first.truth ? normalLabel(classes) : 0;
    const samples: Case[] = [];

    function labelOf({ name, truth }: Sample): number | undefined {
      if (truth?.kind !== 'class') return undefined;
      if (!classes && truth.label > 1)
        throw new DataError(`${name} has the label ${truth.label}; 0 is normal and 1 an anomaly.`);
      return Number(truth.label !== normal);
    }

    return {
      add(sample, outputs) {
        const error =
          finishedIn(outputs)?.values[0] ??
          meanSquaredDifference(sample.readInput?.() ?? [], copyIn(outputs, sample)?.values ?? []);
        const label = labelOf(sample);
        samples.push({ name: sample.name, source: sample.source, label, score: error });
        const describe = () => `mean squared difference ${figure(error)}`;
        const kind = label === undefined ? '' : `${label ? 'anomaly' : 'normal'}, `;
        return { prediction: error, describe, draw: () => ({ caption: kind + describe() }) };
      },
      // A source is scored by those of its samples that came back.
      miss() {},
      agreement: (a, b) => ({ same: Number(Math.abs(a - b) <= AGREEMENT * Math.max(a, b)), all: 1 }),
      finish() {
        const { cases, noun } = casesOf(samples);
        const ifLabelled = <Cell>(cell: Cell) => (first.truth ? [cell] : []);
        sink?.write(csvRow('name', 'anomaly', ...ifLabelled('label')));
        for (const { name, score, label } of cases) sink?.write(csvRow(name, short(score), ...ifLabelled(label)));
        if (first.truth) return outcomeOf(cases, noun);
        const worst = cases.toSorted((a, b) => b.score - a.score).slice(0, 5);
        const summary = ['Most anomalous:', ...columns(worst.map(({ name, score }) => [name, figure(score)]))];
        return { metrics: {}, atChance: false, summary, warnings: [], details: {} };
      },
    };
  },
};
