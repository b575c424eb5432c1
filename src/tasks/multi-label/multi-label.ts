import * as z from 'zod';
import type { Decision } from '../../decisions.js';
import { DataError } from '../../errors.js';
import { cheapest, mean, range, sum } from '../../lists.js';
import { counted, percent, some } from '../../wording.js';
import { matchClasses } from '../classes/matching.js';
import { areaUnderCurve } from '../classification/auc.js';
import { columns, csvRow, luckAt, precisionAndRecall, said, short, sigmoid } from '../figures.js';
import { isProbability, type Output, unlikeFirstError, valueAt } from '../outputs.js';
import { predictionTable } from '../prediction-table.js';
import { type Sample, shareMetric, type Task, type TaskOutcome } from '../task.js';
import { vectorAmong, vectorsOf } from '../vectors.js';
import { averagePrecision, guessedVariance } from './ranking.js';

const MOST_PRINTED = 20;
/** Every class is held against every output, so the order is checked on a part of a large table. */
const ORDER_CHECK = { classes: 40, samples: 1000 };

const settings = z.strictObject({
  threshold: z.number().gt(0).lt(1).default(0.5).describe('A class counts as given above this probability, for F1.'),
  scores: z.coerce.string().optional().describe('The name of the output that holds the scores.'),
  output: z
    .enum(['probability', 'logit'])
    .optional()
    .describe('What the scores are. By default probabilities, unless one lies outside 0 to 1.'),
});

interface Scored {
  name: string;
  labels: readonly number[];
  scores: Float32Array;
}

const labelsOf = ({ truth }: Sample) => (truth?.kind === 'tags' ? truth.labels : undefined);

/** The scores of one output, apart for the samples that lack a class and those that have it. */
function parted(rows: readonly Scored[], label: number, index: number): [negatives: number[], positives: number[]] {
  const negatives: number[] = [];
  const positives: number[] = [];
  for (const { labels, scores } of rows) (labels.includes(label) ? positives : negatives).push(valueAt(scores, index));
  return [negatives, positives];
}

/** A class that another output tells far better than its own does, where that output's own class fits it worse. */
function misplaced(all: readonly Scored[], pairs: readonly { label: number; index: number }[]) {
  const rows = all.slice(0, ORDER_CHECK.samples);
  const checked = pairs.slice(0, ORDER_CHECK.classes);
  const areaOf = (label: number, index: number) => areaUnderCurve(...parted(rows, label, index)) ?? 0.5;
  for (const { label, index } of checked) {
    const [negatives, positives] = parted(rows, label, index);
    const margin = Math.max(3 * Math.sqrt(guessedVariance(negatives.length, positives.length)), 0.1);
    const { item: rival, cost } = cheapest(checked, (other) => -areaOf(label, other.index));
    if (-cost - margin > Math.max(areaOf(label, index), areaOf(rival.label, rival.index)))
      return { label, index: rival.index };
  }
  return undefined;
}

/** The prediction says of each class whether it was given. */
export const multiLabel: Task<z.output<typeof settings>, boolean[]> = {
  name: 'multi-label',
  settings,
  truths: ['tags'],
  needs: 'a score for each class',
  metrics: [shareMetric('map', 'mAP'), shareMetric('macroF1', 'macro F1')],
  classMetrics: [shareMetric('ap', 'AP'), shareMetric('recall'), shareMetric('precision')],
  saves: 'file',
  finished: { table: predictionTable },
  reads: (outputs) => vectorsOf(outputs).length > 0,
  likely(outputs, { truth }) {
    // Probabilities that add up to 1 are those of classes that exclude each other.
    const isSoftmax = ({ values }: Output) =>
      Math.abs(sum([...values]) - 1) < 1e-6 && values.every((p) => p > 0 && p < 1);
    return truth !== undefined && !vectorsOf(outputs).every(isSoftmax);
  },
  start({ sample: first, outputs: firstOutputs, settings, sink, ...context }) {
    const output = vectorAmong(
      firstOutputs,
      'multi-label.scores',
      settings.scores,
      (context.model?.classes ?? context.classes)?.length,
    );
    const position = firstOutputs.indexOf(output);
    const count = output.values.length;
    const ownNames = context.model?.classes?.length === count ? context.model.classes : undefined;
    const matching = matchClasses({ count, names: ownNames }, context);
    const indices = range(0, count - 1);
    const pairs = indices.flatMap((index) => {
      const label = matching.labelOf(index);
      return label === undefined || label < 0 || label >= (context.classes?.length ?? count) ? [] : { label, index };
    });
    const labelName = (label: number) => context.classes?.[label] ?? `class ${label}`;
    const indexName = (index: number) => ownNames?.[index] ?? labelName(matching.labelOf(index) ?? index);
    const rows: Scored[] = [];
    let form = settings.output ?? 'probability';
    const probabilityOf = (score: number) => (form === 'logit' ? sigmoid(score) : score);
    const isGiven = (score: number) => probabilityOf(score) > settings.threshold;
    const givenNames = (scores: Float32Array) => indices.filter((i) => isGiven(valueAt(scores, i))).map(indexName);

    function figuresOf({ label, index }: (typeof pairs)[number]) {
      const [negatives, positives] = parted(rows, label, index);
      const right = positives.filter(isGiven).length;
      return {
        name: labelName(label),
        count: positives.length,
        ap: averagePrecision(negatives, positives),
        ...precisionAndRecall(right, right + negatives.filter(isGiven).length, positives.length),
        area: areaUnderCurve(negatives, positives),
      };
    }

    return {
      add(sample, outputs) {
        const values = outputs[position]?.values;
        if (values?.length !== count) throw unlikeFirstError(sample.name, outputs);
        const labels = labelsOf(sample);
        const beyond = context.classes ? undefined : labels?.find((label) => label >= count);
        if (beyond !== undefined)
          throw new DataError(`${sample.name} has class ${beyond}, and the model has ${count} classes, from 0.`);
        if (!settings.output && !values.every(isProbability)) form = 'logit';
        const scores = Float32Array.from(values, (score) => (Number.isNaN(score) ? -Infinity : score));
        rows.push({ name: sample.name, labels: labels ?? [], scores });
        const scoresOf = (isPresent: boolean) =>
          pairs.filter(({ label }) => labels?.includes(label) === isPresent).map(({ index }) => valueAt(scores, index));
        const prediction = Array.from(scores, isGiven);
        const isRight = pairs.every(({ label, index }) => prediction[index] === labels?.includes(label));
        const describe = () => some(givenNames(scores), 8) || 'no class';
        return {
          prediction,
          quality: labels && (areaUnderCurve(scoresOf(false), scoresOf(true)) ?? Number(isRight)),
          describe,
          draw: () => ({
            caption: labels ? `${some(labels.map(labelName), 8) || 'no class'}; predicted ${describe()}` : describe(),
          }),
        };
      },
      miss(sample) {
        rows.push({
          name: sample.name,
          labels: labelsOf(sample) ?? [],
          scores: new Float32Array(count).fill(-Infinity),
        });
      },
      agreement: (a, b) => ({
        same: a.filter((given, i) => given && b[i]).length,
        all: a.filter((given, i) => given || b[i]).length,
      }),
      finish(): TaskOutcome {
        sink?.write(csvRow('name', 'classes', ...indices.map((index) => `prediction${index}`)));
        for (const { name, scores } of sink ? rows : [])
          sink?.write(
            csvRow(name, givenNames(scores).join(' + '), ...Array.from(scores, (s) => short(probabilityOf(s)))),
          );
        if (!first.truth) {
          const examples = rows.slice(0, 5).map(({ name, scores }) => [name, some(givenNames(scores), 5)]);
          const summary = ['First predictions:', ...columns(examples)];
          return { metrics: {}, atChance: false, summary, warnings: [], details: {} };
        }
        const all = pairs.map(figuresOf);
        const present = all.filter(({ count }) => count > 0);
        const map = present.length > 0 ? mean(present.map(({ ap }) => ap)) : 0;
        const macroF1 = present.length > 0 ? mean(present.map(({ f1 }) => f1)) : 0;
        const mixed = present.filter(({ area }) => area !== undefined);
        const lead = sum(mixed.map(({ area = 0.5 }) => area - 0.5));
        const deviations = lead / Math.sqrt(sum(mixed.map(({ count }) => guessedVariance(rows.length - count, count))));
        const atChance = rows.length >= 10 && deviations < 2;
        const absent = all.filter(({ count }) => count === 0).map(({ name }) => name);
        const lacking = (context.classes ?? []).filter((_, label) => !matching.knows(label));
        const wrong = matching.unconfirmed ? misplaced(rows, pairs) : undefined;
        const shownBy = form === 'logit' ? 'some lie outside 0 to 1' : 'all lie from 0 to 1';
        const scores: Decision = {
          subject: 'scores',
          choice: form === 'logit' ? 'logits' : 'probabilities',
          evidence: settings.output ? 'stated' : 'shown',
          source: settings.output ? '--set multi-label.output' : shownBy,
        };
        const table = present.map(({ name, ap, f1 }) => [name, ap.toFixed(4), f1.toFixed(4)]);
        return {
          metrics: { map, macroF1 },
          atChance,
          luck: luckAt(deviations),
          summary: [
            `  mAP       ${percent(map)}  (${counted(present.length, 'class', 'classes')})`,
            `  macro F1  ${percent(macroF1)}  (above ${settings.threshold})`,
            ...(table.length <= MOST_PRINTED ? columns([['class', 'AP', 'F1'], ...table]) : []),
          ],
          warnings: said([
            absent.length > 0 && `no sample has the class ${some(absent)}, so the means leave it out.`,
            lacking.length > 0 && `the model lacks the class ${some(lacking)}, so the means leave it out.`,
            atChance && 'the classes are ranked no better than by chance. Check the preprocessing, and their order.',
          ]),
          decisions: [...(matching.decision ? [matching.decision] : []), scores],
          refusal:
            wrong &&
            `the model's score ${wrong.index} tells "${labelName(wrong.label)}" far better than the score in that column's place. List the classes in the model's order in a file for --classes.`,
          details: { settings: { ...settings, output: form }, perClass: present.map(({ area: _, ...each }) => each) },
        };
      },
    };
  },
};
