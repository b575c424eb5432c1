// The one search. It answers each question in turn, with the answers to the others held still.
import { attempt, TensorprepError } from '../errors.js';
import { type Draw, drawSamples, drawStreams } from '../inputs/draw.js';
import type { PlannedInputs } from '../inputs/inputs.js';
import { itemAt, range, sum } from '../lists.js';
import { openingLength } from '../pipeline/plan/plan.js';
import type { Session } from '../runtimes/index.js';
import { type Choice, combine, type Question, requestFor } from './candidate.js';
import { describesWhole } from './pictures/geometries.js';
import { type Finish, type Rules, race } from './race.js';
import type { ChooseRequest } from './request.js';
import { Trial } from './trial.js';

/** A sample with boxes or a mask tells more than one with a class, and its model is slower. */
export const EFFORT = {
  whole: { least: 32, most: 400, budget: 240 },
  located: { least: 12, most: 48, budget: 60 },
};
/** For the progress bar, since a search does not know its length. */
const USUAL_INFERENCES = 480;
/** Where the model is at chance, so many combinations of answers are tried before it is given up. */
const MOST_COMBINED = 32;
/** The risk of taking luck for a recipe that works, shared among all that were tried. */
const RISK = 0.05;

/** One answer to each question, planned. */
export interface Planned {
  choices: readonly Choice[];
  plannedInputs: PlannedInputs;
}

export interface Tried extends Planned {
  trial: Trial;
}

/** `unknown` is where the samples are too few to tell. */
export type Verdict = 'works' | 'at chance' | 'unknown';

export interface Found {
  best: Tried;
  verdict: Verdict;
  /** For each question. */
  finishes: Finish<Tried & Pick<Trial, 'merits' | 'advanceTo'>>[];
}

/** The first few ways to take one item of each list, those that stray least from the first items coming first. */
export function combinations<Item>(lists: readonly (readonly Item[])[], most: number): Item[][] {
  let picks: number[][] = [[]];
  for (const list of lists) {
    const longer = picks.flatMap((pick) => range(0, list.length - 1).map((index) => [...pick, index]));
    picks = longer.sort((a, b) => sum(a) - sum(b)).slice(0, most);
  }
  return picks.map((pick) => pick.map((index, i) => itemAt(itemAt(lists, i), index)));
}

export class Search {
  inferences = 0;
  readonly #plans = new Map<string, PlannedInputs | TensorprepError>();
  readonly #trials = new Map<string, Trial>();
  readonly #draws = new Map<string, Draw>();
  readonly #beaten = new Set<string>();
  #session?: Session;

  /** `ranking` is for `identify`, which runs every recipe that is not clearly beaten on so many samples. */
  constructor(
    private readonly request: ChooseRequest,
    private readonly ranking?: number,
  ) {}

  /** Leaves out those that do not fit, and those that the user's changes make equal to an earlier one. */
  async plan(answers: readonly (readonly Choice[])[]): Promise<Planned[]> {
    const { inputs, changes, model } = this.request;
    const planned = new Map<string, Planned>();
    let fault: TensorprepError | undefined;
    for (const choices of answers) {
      const recipe = requestFor(combine(choices), changes);
      const key = JSON.stringify(recipe);
      const plannedInputs = this.#plans.get(key) ?? (await attempt(inputs.planAll(recipe, model)));
      this.#plans.set(key, plannedInputs);
      if (plannedInputs instanceof TensorprepError) fault ??= plannedInputs;
      else if (!planned.has(fingerprintOf(plannedInputs)))
        planned.set(fingerprintOf(plannedInputs), { choices, plannedInputs });
    }
    if (planned.size === 0) throw fault;
    return [...planned.values()];
  }

  async #start({ choices, plannedInputs }: Planned) {
    const { model, evaluation, sessions, inputs, signal, onProgress } = this.request;
    if (!model.model) throw new Error('a search needs a model');
    const effort = effortFor(plannedInputs);
    const { steps } = itemAt(plannedInputs.plan.outputs, 0);
    const opening = JSON.stringify(steps.slice(0, openingLength(steps)));
    const draw =
      this.#draws.get(opening) ??
      (await (model.carried?.length ? drawStreams : drawSamples)(
        plannedInputs,
        this.ranking ?? effort.most,
        inputs.options.seed,
      ));
    this.#draws.set(opening, draw);
    this.#session ??= await sessions.open({ ...model, model: model.model });

    const onSample = () => {
      this.inferences++;
      onProgress?.(this.inferences, Math.max(USUAL_INFERENCES, Math.ceil(this.inferences * 1.1)));
    };
    const setting = { model, evaluation, signal, beaten: this.#beaten, session: this.#session };
    const trial =
      this.#trials.get(fingerprintOf(plannedInputs)) ?? new Trial(plannedInputs, draw, { ...setting, onSample });
    this.#trials.set(fingerprintOf(plannedInputs), trial);
    return {
      choices,
      plannedInputs,
      trial,
      get merits() {
        return trial.merits;
      },
      advanceTo: (count: number) => trial.advanceTo(count),
      figure: () => (effort === EFFORT.located ? trial.figure() : undefined),
    };
  }

  async #race(answers: readonly (readonly Choice[])[], margin?: number) {
    const runners = [];
    for (const planned of await this.plan(answers)) runners.push(await this.#start(planned));
    const { most, budget } = effortFor(itemAt(runners, 0).plannedInputs);
    const rules: Rules = this.ranking ? { most: this.ranking, budget: Infinity, ranks: true } : { most, budget };
    return race(runners, { ...rules, margin });
  }

  /** Runs a recipe until it is clear whether it does better than chance. */
  async #judge({ trial, plannedInputs }: Tried): Promise<Verdict> {
    const { least, most } = effortFor(plannedInputs);
    for (let count = least; ; count *= 2) {
      await trial.advanceTo(Math.min(count, most));
      if (trial.samples === 0) return 'unknown';
      const { atChance, luck = 0 } = trial.score();
      if (!atChance && luck < RISK / this.#trials.size) return 'works';
      if (trial.merits.length < count || count >= Math.min(most, 4 * least)) return atChance ? 'at chance' : 'unknown';
    }
  }

  /** A changed answer may change those before it, so the questions are gone through again. That repeats no inference. */
  async #improve(questions: readonly Question[], start: Planned): Promise<Found> {
    let { choices } = start;
    const finishes: Found['finishes'] = [];
    for (let pass = 0, isSettled = false; pass < 2 && !isSettled; pass++) {
      isSettled = true;
      for (const [i, question] of questions.entries()) {
        const rivals = new Set([...question.choices, itemAt(choices, i)]);
        const finish = await this.#race(
          [...rivals].map((choice) => choices.with(i, choice)),
          question.margin,
        );
        finishes[i] = finish;
        const followsOthers = finishes.slice(0, i).some(({ others }) => others.length > 0);
        if (followsOthers && finish.winner.choices[i] !== choices[i]) isSettled = false;
        choices = finish.winner.choices;
      }
    }
    const best = itemAt(finishes, -1).winner;
    return { best, finishes, verdict: await this.#judge(best) };
  }

  async run(questions: readonly Question[], usual: Planned): Promise<Found> {
    const found = await this.#improve(questions, usual);
    const { best, verdict } = found;
    if (best.trial.samples === 0 || this.ranking) return found;
    // Two answers may be wrong at once, so that changing either alone shows nothing. Or one wrong answer makes up for
    // another, as a louder channel does for a missing scaling. A picture's values and geometry are independent.
    const isChanged = best.choices.some((choice, i) => choice !== usual.choices[i]);
    if (verdict === 'works' && (!isChanged || isOfPictures(best.plannedInputs))) return found;
    const widened = questions.map(({ choices, lastResorts = [], ...question }) => ({
      ...question,
      choices: verdict === 'works' ? choices : [...choices, ...lastResorts],
    }));
    const lists = widened.map(({ choices }) => choices);
    const { winner } = await this.#race([best.choices, ...combinations(lists, MOST_COMBINED)]);
    const isBetter = winner.trial !== best.trial && (await this.#judge(winner)) === 'works';
    return isBetter ? this.#improve(widened, winner) : found;
  }
}

const isOfPictures = ({ plan }: PlannedInputs) => Boolean(plan.outputs[0]?.spec.axes.includes('height'));

const fingerprintOf = ({ plan }: PlannedInputs) => plan.outputs.map(({ fingerprint }) => fingerprint).join();

const effortFor = (plannedInputs: PlannedInputs) =>
  describesWhole(plannedInputs.labelling.kind) || !isOfPictures(plannedInputs) ? EFFORT.whole : EFFORT.located;
