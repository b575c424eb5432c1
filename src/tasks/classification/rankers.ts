// The three ways in which a classifier answers: a score for each class, one score, or its own choice.
import type { Decision } from '../../decisions.js';
import { type Output, type Outputs, valueAt } from '../outputs.js';
import type { Context } from '../task.js';
import { isVector, type Ranking, rank, rankSingle } from './ranking.js';

/** What a form of answer has not shown of itself in so many samples, it is taken not to have. */
const SAMPLES_TO_SETTLE = 1000;

export interface Ranker {
  /** How many classes the model has, where that is known. */
  count?: number;
  /** Whether it ranks more classes than the likeliest. */
  ranksAll: boolean;
  /** The ranking comes as a function, because later samples may change it until `isSettled`. */
  add(answer: Output, outputs: Outputs, label: number | undefined): () => Ranking;
  isSettled(): boolean;
  /** `nameAt` names a class by the model's index. */
  decision?(nameAt: (index: number) => string): Decision | undefined;
}

type ScoreForm = 'probability' | 'logit';

export const isSingleScore = (output: Output | undefined) => output?.values.length === 1 && output.kind === 'real';

const scoresRanker = (count: number): Ranker => ({
  count,
  ranksAll: true,
  add(answer) {
    const ranking = rank(answer);
    return () => ranking;
  },
  isSettled: () => true,
});

function singleScoreRanker(stated: ScoreForm | undefined): Ranker {
  let form = stated;
  let samples = 0;
  return {
    count: 2,
    ranksAll: true,
    add({ values }) {
      const score = valueAt(values, 0);
      if (score < 0 || score > 1) form ??= 'logit';
      if (++samples === SAMPLES_TO_SETTLE) form ??= 'probability';
      return () => rankSingle(score, form === 'logit');
    },
    isSettled: () => form !== undefined,
    decision(nameAt) {
      const range = form === 'logit' ? 'some lie outside 0 to 1' : 'all lie from 0 to 1';
      return {
        subject: 'output',
        choice: `the ${form ?? 'probability'} of ${nameAt(1)}`,
        evidence: stated ? 'stated' : 'shown',
        source: stated ? '--set classification.output' : range,
      };
    },
  };
}

const numbersAmong = (names: readonly string[] | undefined) =>
  names?.every((name) => /^[+-]?\d+(\.0*)?$/.test(name)) ? names.map(Number) : undefined;

/** The model's choice comes first, and its scores, where it has one for each class, rank the rest. */
function scoredChoiceRanker(count: number, scoresAt: number, names: readonly number[] | undefined): Ranker {
  // The two scores of a support vector machine are the other way round, so the choices say which way they point.
  let leaning = 0;
  let samples = 0;
  const isSettled = () => count !== 2 || samples >= SAMPLES_TO_SETTLE;
  return {
    count,
    ranksAll: scoresAt >= 0,
    add({ values }, outputs) {
      const value = valueAt(values, 0);
      const index = names ? names.indexOf(value) : value;
      const scores = outputs[scoresAt];
      const { top, confidence, margin }: Ranking = scores ? rank(scores) : { top: [] };
      const ranking = {
        top: [index, ...top.filter((other) => other !== index)].slice(0, 5),
        confidence: top[0] === index ? confidence : undefined,
      };
      if (!isSettled()) leaning += top[0] === index ? 1 : -1;
      samples++;
      return () => ({ ...ranking, margin: margin && (leaning < 0 ? -margin : margin) });
    },
    isSettled,
  };
}

/** Where the classes are named by numbers, such as -1 and 1, a choice may be a name or a place in their list. */
function bareChoiceRanker(names: readonly number[] | undefined): Ranker {
  // For each reading: the samples that it gets right, less those for which it gives no class at all.
  const merit = { name: 0, place: 0 };
  let samples = 0;
  const isByName = () => merit.name > merit.place;
  const isSettled = () => !names || (samples >= SAMPLES_TO_SETTLE && merit.name !== merit.place);
  return {
    ranksAll: false,
    add({ values }, _, label) {
      const value = valueAt(values, 0);
      if (!names) return () => ({ top: [value] });
      const named = names.includes(value) ? names.indexOf(value) : Number.NaN;
      if (!isSettled()) {
        samples++;
        merit.name += Number(named === label) - Number(Number.isNaN(named));
        merit.place += Number(value === label) - Number(names[value] === undefined);
      }
      return () => ({ top: [isByName() ? named : value] });
    },
    isSettled,
    decision: () =>
      names && {
        subject: 'answer',
        choice: isByName() ? "a class's name" : "a class's place in the list",
        evidence: 'shown',
        source: `read as a ${isByName() ? 'place' : 'name'}, it fits the labels no better`,
      },
  };
}

function choiceRanker(choice: Output, outputs: Outputs, { model, classes, labelOffset }: Context): Ranker {
  const listed = model?.answersByName ? model.classes : undefined;
  const numbers = labelOffset === undefined && !model?.classes ? numbersAmong(classes) : undefined;
  const mayBeName = numbers?.some((name, place) => name !== place);
  if (mayBeName) return bareChoiceRanker(numbers);
  // Beside its choice, a support vector machine may give a score for each pair of classes, and those rank nothing.
  const backsChoice = (vector: Output) =>
    listed ? vector.values.length === listed.length : rank(vector).top[0] === choice.values[0];
  const scoresAt = outputs.findIndex((output) => isVector(output) && backsChoice(output));
  const count = listed?.length ?? outputs[scoresAt]?.values.length;
  return count === undefined ? bareChoiceRanker(undefined) : scoredChoiceRanker(count, scoresAt, numbersAmong(listed));
}

/** `answer` is the one among the first sample's `outputs` that says the class. */
export function rankerOf(answer: Output, outputs: Outputs, form: ScoreForm | undefined, context: Context): Ranker {
  if (answer.values.length > 1) return scoresRanker(answer.values.length);
  return isSingleScore(answer) ? singleScoreRanker(form) : choiceRanker(answer, outputs, context);
}
