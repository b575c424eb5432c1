import * as z from 'zod';
import { DataError } from '../../errors.js';
import { grouped, percent } from '../../wording.js';
import { backgroundOffset, checkClassCount, classNamer, classNames } from '../classes.js';
import { csvRow, said, short } from '../figures.js';
import { type Output, type Outputs, valueAt } from '../outputs.js';
import type { Context, Sample, Task } from '../task.js';
import { answerOf, type Ranking, rank, rankSingle } from './ranking.js';
import { Tally } from './tally.js';

/** After this many single scores from 0 to 1, they are taken for probabilities. Logits would have left that range. */
const SCORES_TO_SETTLE = 1000;

const settings = z.strictObject({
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

/** Throws where the labels are not of this model's classes. Returns a warning where they may only be shifted. */
function checkLabels(count: number | undefined, offset: number, context: Context): string | undefined {
  const { highestLabel, labelOffset, lenient } = context;
  if (count === undefined || highestLabel === undefined) return undefined;
  if (labelOffset === undefined && !lenient) checkClassCount(count, context);
  if (highestLabel + offset < count) return undefined;
  const mismatch = `a label is ${highestLabel}, and the model has ${grouped(count)} classes, 0 to ${count - 1}.`;
  if (highestLabel + offset > count) throw new DataError(`${mismatch} Are the labels for another model?`);
  if (lenient) return mismatch;
  throw new DataError(`${mismatch} If the labels are 1-based, and so off by one, give --label-offset -1.`);
}

export const classification: Task<z.output<typeof settings>, number> = {
  name: 'classification',
  settings,
  truths: ['class', 'values'],
  needs: 'a vector of class scores, one score, or one class',
  metrics: ['top1', 'top5', 'macroF1', 'auc'],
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
    const single = isSingleScore(answerOf(first));
    const length = answerOf(first)?.values.length;
    const scores = length === 1 ? undefined : length;
    const count = single ? 2 : scores;
    const offset = context.labelOffset ?? backgroundOffset(count, context.highestLabel);
    const doubt = checkLabels(count, offset, context);
    const stated = context.classes ?? context.model?.classes?.slice(Math.max(offset, 0));
    const [names, nameOf] = [classNames(stated, count), classNamer(stated, count)];
    const tally = new Tally({ count, offset, nameOf });
    sink?.write(csvRow('name', 'prediction', 'class', 'probability', 'label'));

    function record(name: string, label: number | undefined, ranking: Ranking): void {
      tally.add(name, label, ranking);
      const choice = ranking.top[0] === undefined ? undefined : ranking.top[0] - offset;
      const probability = ranking.confidence && short(ranking.confidence);
      sink?.write(csvRow(name, choice, choice === undefined ? undefined : names[choice], probability, label));
    }

    // Single scores wait here until it is clear whether they are probabilities or logits.
    const waiting: { name: string; label?: number; score: number }[] = [];
    let form = settings.output;
    function settle(settled: NonNullable<typeof form>): void {
      form = settled;
      for (const { name, label, score } of waiting.splice(0)) record(name, label, rankSingle(score, form === 'logit'));
    }

    function rankingOf({ name }: Sample, label: number | undefined, outputs: Outputs): Ranking {
      const answer = answerOf(outputs);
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
        const choice = (top[0] ?? Number.NaN) - offset;
        const sure = confidence === undefined ? '' : `, ${percent(confidence, 0)} sure`;
        const wrong = label !== undefined && label !== choice;
        return {
          prediction: choice,
          quality: label === undefined ? undefined : Number(!wrong),
          confidence,
          describe: () => nameOf(choice),
          draw: () => ({ caption: `${wrong ? `${nameOf(label)}, taken for ` : ''}${nameOf(choice)}${sure}` }),
        };
      },
      miss: (sample) => tally.add(sample.name, labelOf(sample)),
      agreement: (a, b) => ({ same: Number(Object.is(a, b)), all: 1 }),
      finish() {
        settle(form ?? 'probability');
        const outcome = tally.finish();
        const notes = single ? [`The one output was taken as the ${form} of ${nameOf(1)}.`] : [];
        return { ...outcome, summary: [...notes, ...outcome.summary], warnings: said([doubt, ...outcome.warnings]) };
      },
    };
  },
};
