import * as z from 'zod';
import { DataError } from '../../errors.js';
import { itemAt } from '../../lists.js';
import { grouped, percent } from '../../wording.js';
import { choicesOf, labelText } from '../classes/choices.js';
import { csvRow, short } from '../figures.js';
import type { Output, Outputs } from '../outputs.js';
import { predictionTable } from '../prediction-table.js';
import { type Context, type Sample, shareMetric, type Task } from '../task.js';
import { signOfEmbedding } from './embedding.js';
import { ClassifierFigures } from './figures.js';
import { isSingleScore, rankerOf } from './rankers.js';
import { answerOf, isVector, type Ranking } from './ranking.js';
import { scoresOutputOf } from './scores-output.js';

const settings = z.strictObject({
  scores: z.coerce.string().optional().describe('The name of the output that holds the scores.'),
  output: z
    .enum(['probability', 'logit'])
    .optional()
    .describe('What a single score is. By default a probability, unless one lies outside 0 to 1.'),
});

function labelOf({ name, truth }: Sample): number | undefined {
  if (truth?.kind !== 'values') return truth?.kind === 'class' ? truth.label : undefined;
  const { values } = truth;
  if (values.length === 1 && Number.isInteger(values[0])) return values[0];
  if (values.includes(1) && values.filter((value) => value !== 0).length === 1) return values.indexOf(1);
  throw new DataError(`the label of ${name} is ${values.join(', ')}, which is neither a class nor a one-hot row.`);
}

/** Throws where the labels are not of this model's classes. Where they may only be shifted, the results will tell. */
function checkLabels(count: number | undefined, offset: number | undefined, context: Context): string | undefined {
  const { highestLabel } = context;
  if (count === undefined || offset === undefined || highestLabel === undefined) return undefined;
  if (highestLabel + offset < count) return undefined;
  const mismatch = `a label is ${highestLabel}, and the model has ${grouped(count)} classes, 0 to ${count - 1}.`;
  if (highestLabel + offset > count)
    throw new DataError([
      `${mismatch} Are the labels for another model?`,
      "If the numbers are names, list them in the model's order in a file for --classes.",
    ]);
  return `${mismatch} The results do not show that the labels count from 1.`;
}

export const classification: Task<z.output<typeof settings>, number> = {
  name: 'classification',
  settings,
  truths: ['class', 'values'],
  needs: 'a vector of class scores, one score, or one class',
  metrics: [
    { ...shareMetric('top1', 'top-1'), isShareRight: true },
    { ...shareMetric('top5', 'top-5'), tells: (_, { classes = 0 }) => classes > 5 },
    shareMetric('macroF1', 'macro F1'),
    shareMetric('auc', 'AUC'),
  ],
  classMetrics: [shareMetric('recall'), shareMetric('precision')],
  saves: 'file',
  keepsNoTensors: true,
  finished: { table: predictionTable },
  reads: (outputs) => answerOf(outputs) !== undefined,
  likely(outputs, { truth }, context) {
    const { highestLabel = 0, classes } = context;
    if (truth?.kind === 'values') return false;
    // Only labels can show that such a vector holds scores after all.
    const holdsFeatures = (output: Output) => isVector(output) && signOfEmbedding(output, context) !== undefined;
    if (!truth && !answerOf(outputs.filter((output) => !holdsFeatures(output)))) return false;
    // One float is a score for class 1 only where there are two classes. Otherwise it is a quantity, such as an age.
    return (
      !isSingleScore(answerOf(outputs)) || (classes ? classes.length === 2 : truth !== undefined && highestLabel < 2)
    );
  },
  start({ outputs: first, settings, sink, ...context }) {
    const scores = scoresOutputOf(first, settings.scores, context);
    const firstAnswer = itemAt(first, scores.position);
    const ranker = rankerOf(firstAnswer, first, settings.output, context);
    const { count } = ranker;
    const classes = choicesOf(count, context);
    const beyond = checkLabels(count, classes.offset, context);
    const nameOf = (label: number) => labelText(label, classes.nameOf(label));
    const figures = new ClassifierFigures(classes, ranker.ranksAll ? count : undefined);
    sink?.write(csvRow('name', 'prediction', 'class', 'probability', 'label'));

    function record(name: string, label: number | undefined, ranking: Ranking): void {
      figures.add(name, label, ranking);
      const choice = ranking.top[0] === undefined ? undefined : classes.choiceOf(ranking.top[0]);
      const probability = ranking.confidence && short(ranking.confidence);
      sink?.write(csvRow(name, choice, choice === undefined ? undefined : classes.nameOf(choice), probability, label));
    }

    const waiting: { name: string; label?: number; ranking: () => Ranking }[] = [];
    function recordWaiting(): void {
      for (const { name, label, ranking } of waiting.splice(0)) record(name, label, ranking());
    }

    function rankingOf({ name }: Sample, label: number | undefined, outputs: Outputs): Ranking {
      const answer = outputs[scores.position];
      const { length } = firstAnswer.values;
      if (answer?.values.length !== length)
        throw new DataError(`the result for ${name} is not ${grouped(length)} values, as the first was.`);
      const ranking = ranker.add(answer, outputs, label);
      waiting.push({ name, label, ranking });
      if (ranker.isSettled()) recordWaiting();
      return ranking();
    }

    return {
      add(sample, outputs) {
        const label = labelOf(sample);
        const { top, confidence } = rankingOf(sample, label, outputs);
        const choice = classes.choiceOf(top[0] ?? Number.NaN);
        const sure = confidence === undefined ? '' : `, ${percent(confidence, 0)} sure`;
        // A sample of a class that the model lacks is no mistake of its own.
        const wrong = label !== undefined && label !== choice && classes.knows(label);
        return {
          prediction: choice,
          quality: label === undefined ? undefined : Number(!wrong),
          isLeftOut: label !== undefined && !classes.knows(label),
          confidence,
          describe: () => nameOf(choice),
          draw: () => ({ caption: `${wrong ? `${nameOf(label)}, taken for ` : ''}${nameOf(choice)}${sure}` }),
        };
      },
      miss: (sample) => figures.add(sample.name, labelOf(sample)),
      agreement: (a, b) => ({ same: Number(Object.is(a, b)), all: 1 }),
      finish() {
        recordWaiting();
        const outcome = figures.finish();
        const decisions = [
          scores.decision,
          classes.decision,
          ranker.decision?.((index) => nameOf(classes.choiceOf(index))),
        ].filter((decision) => decision !== undefined);
        if (classes.offset === 1 && context.labelOffset === undefined) {
          const choice = `the first of the model's ${count} classes`;
          decisions.push({
            subject: 'background',
            choice,
            evidence: 'shown',
            source: "the labels have ImageNet's 1,000",
          });
        }
        const refusal = outcome.refusal ?? beyond ?? (outcome.atChance ? scores.refusalAtChance : undefined);
        return { ...outcome, decisions, refusal };
      },
    };
  },
};
