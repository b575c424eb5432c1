import * as z from 'zod';
import { DataError } from '../../errors.js';
import { grouped, percent } from '../../wording.js';
import { choicesOf, labelText } from '../classes/choices.js';
import { csvRow, short } from '../figures.js';
import { type Output, type Outputs, valueAt } from '../outputs.js';
import { type Context, type Sample, shareMetric, type Task } from '../task.js';
import { ClassifierFigures } from './figures.js';
import { answerOf, type Ranking, rank, rankSingle } from './ranking.js';
import { scoresOutputOf } from './scores-output.js';

/** After this many single scores from 0 to 1, they are taken for probabilities. Logits would have left that range. */
const SCORES_TO_SETTLE = 1000;

const settings = z.strictObject({
  scores: z.coerce.string().optional().describe('The name of the output that holds the scores.'),
  output: z
    .enum(['probability', 'logit'])
    .optional()
    .describe('What a single score is. By default a probability, unless one lies outside 0 to 1.'),
});

const isSingleScore = (output: Output | undefined) => output?.values.length === 1 && output.kind === 'real';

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
    shareMetric('top1', 'top-1'),
    { ...shareMetric('top5', 'top-5'), tells: (_, { classes = 0 }) => classes > 5 },
    shareMetric('macroF1', 'macro F1'),
    shareMetric('auc', 'AUC'),
  ],
  classMetrics: [shareMetric('recall'), shareMetric('precision')],
  saves: 'file',
  reads: (outputs) => answerOf(outputs) !== undefined,
  likely(outputs, { truth }, { highestLabel = 0, classes }) {
    if (truth?.kind === 'values') return false;
    // One float is a score for class 1 only where there are two classes. Otherwise it is a quantity, such as an age.
    return (
      !isSingleScore(answerOf(outputs)) || (classes ? classes.length === 2 : truth !== undefined && highestLabel < 2)
    );
  },
  start({ outputs: first, settings, sink, ...context }) {
    const scores = scoresOutputOf(first, settings.scores, context);
    const single = isSingleScore(first[scores.position]);
    const length = first[scores.position]?.values.length;
    // One integer is the model's choice, which does not tell how many classes it has.
    const vectorLength = length === 1 ? undefined : length;
    const count = single ? 2 : vectorLength;
    const classes = choicesOf(count, context);
    const beyond = checkLabels(count, classes.offset, context);
    const nameOf = (label: number) => labelText(label, classes.nameOf(label));
    const figures = new ClassifierFigures(classes, count);
    sink?.write(csvRow('name', 'prediction', 'class', 'probability', 'label'));

    function record(name: string, label: number | undefined, ranking: Ranking): void {
      figures.add(name, label, ranking);
      const choice = ranking.top[0] === undefined ? undefined : classes.choiceOf(ranking.top[0]);
      const probability = ranking.confidence && short(ranking.confidence);
      sink?.write(csvRow(name, choice, choice === undefined ? undefined : classes.nameOf(choice), probability, label));
    }

    // Single scores wait here until it is clear whether they are probabilities or logits.
    const waiting: { name: string; label?: number; score: number }[] = [];
    let form = settings.output;
    function settle(settled: NonNullable<typeof form>): void {
      form = settled;
      for (const { name, label, score } of waiting.splice(0)) record(name, label, rankSingle(score, form === 'logit'));
    }

    function rankingOf({ name }: Sample, label: number | undefined, outputs: Outputs): Ranking {
      const answer = outputs[scores.position];
      if (!answer || answer.values.length !== length)
        throw new DataError(`the result for ${name} is not ${grouped(length ?? 0)} values, as the first was.`);
      if (!single) {
        const ranking = rank(answer);
        record(name, label, ranking);
        return ranking;
      }
      const score = valueAt(answer.values, 0);
      waiting.push({ name, label, score });
      if (form) settle(form);
      else if (score < 0 || score > 1) settle('logit');
      else if (waiting.length === SCORES_TO_SETTLE) settle('probability');
      return rankSingle(score, form === 'logit');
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
        settle(form ?? 'probability');
        const outcome = figures.finish();
        const decisions = [scores.decision, classes.decision].filter((decision) => decision !== undefined);
        if (classes.offset === 1 && context.labelOffset === undefined) {
          const choice = `the first of the model's ${count} classes`;
          decisions.push({
            subject: 'background',
            choice,
            evidence: 'shown',
            source: "the labels have ImageNet's 1,000",
          });
        }
        if (single) {
          const range = form === 'logit' ? 'some lie outside 0 to 1' : 'all lie from 0 to 1';
          decisions.push({
            subject: 'output',
            choice: `the ${form} of ${nameOf(classes.choiceOf(1))}`,
            evidence: settings.output ? 'stated' : 'shown',
            source: settings.output ? '--set classification.output' : range,
          });
        }
        const refusal = outcome.refusal ?? beyond ?? (outcome.atChance ? scores.refusalAtChance : undefined);
        return { ...outcome, decisions, refusal };
      },
    };
  },
};
