// Settles a recipe's questions: each is stated, is shown by the labels, or is refused.
import type { Decision } from '../decisions.js';
import { attempt, DataError, TensorprepError } from '../errors.js';
import { cheapest, itemAt } from '../lists.js';
import { settingsFrom } from '../pipeline/recipe/set.js';
import { whyNotRunnable } from '../runtimes/index.js';
import { counted, some } from '../wording.js';
import { type Choice, combine, type Question, wordsFor } from './candidate.js';
import { type ChooseRequest, type ChosenRecipe, UnsettledRecipeError } from './request.js';
import { combinations, type Found, type Planned, Search, type Tried } from './search.js';

const MOST_LISTED = 4;
/** Of the combinations that are planned in search of one that fits. */
const MOST_PLANNED = 24;
/** On so many samples, a finding is no longer the luck of one rival among many, and more labels would add little. */
const ENOUGH_SAMPLES = 128;
const MAY_BE_BROKEN = 'The model may be broken, as by a bad quantisation, or may want a recipe that was not tried.';
const ASSUMED = { evidence: 'assumed', source: '--assume' } as const;
const GIVE_LABELS =
  'Give --labels for a few dozen samples (a file, folders, key:y or column:label), and they will show it.';

/** Why the labels do not settle the recipe, and what would. */
interface Obstacle {
  reason: string;
  remedy?: string;
  /** The labels speak against every recipe, and are not merely silent. */
  atChance?: boolean;
  /** The results show a fault that no recipe would mend, such as labels that are off by one. */
  fault?: string;
}

export interface Questions {
  /** What every candidate starts from. */
  base?: Choice;
  questions: Question[];
  /** What --assume has settled already. */
  assumed?: Pick<Decision, 'subject' | 'choice'>[];
  notes?: string[];
  /** What states the first choices holds only while the labels do not speak against them. */
  isProvisional?: boolean;
}

/** A question with what the user's changes leave of it. */
interface Asked extends Question {
  isOpen: boolean;
  /** Only one choice is left and nothing states it, so there is no decision to report. */
  isMoot: boolean;
}

const nameOf = ({ description }: Choice) => description || 'no change';

function recipeOf(choices: readonly Choice[]) {
  const { pipeline: name, description, set = {}, processor, quantize } = combine(choices);
  return {
    name,
    description,
    set: settingsFrom(set).map(({ text }) => text),
    ...(processor && { processor }),
    ...(quantize && { quantize }),
  };
}

async function withUsersChanges(search: Search, questions: readonly Question[], usual: Planned): Promise<Asked[]> {
  const asked: Asked[] = [];
  for (const [i, question] of questions.entries()) {
    const planned = await search.plan(question.choices.map((choice) => usual.choices.with(i, choice)));
    const choices = planned.map((each) => itemAt(each.choices, i));
    const isOpen = choices.length > 1 && !question.statedBy && !question.margin;
    asked.push({ ...question, choices, isOpen, isMoot: choices.length === 1 && !question.statedBy });
  }
  return asked;
}

function obstacleBefore(
  { plannedInputs }: Planned,
  { model: { model, runtime } }: ChooseRequest,
): Obstacle | undefined {
  if (!model) return { reason: 'there is no model', remedy: 'Give --model and --labels, and they will show it.' };
  const fault = whyNotRunnable(model, runtime);
  if (fault) return { reason: `the model does not state it, and cannot be run here (${fault})` };
  if (plannedInputs.labelling.origin) return undefined;
  return { reason: 'the model does not state it, and there are no labels', remedy: GIVE_LABELS };
}

/**
 * A wrong recipe hides a shift of the labels, so every rival's results are looked at. With the classes matched anew,
 * one must get more than the share `least` right.
 */
async function faultOfLabels({ best, finishes }: Found, least: number): Promise<string | undefined> {
  const rivals = finishes.flatMap(({ others }) => others.map(({ runner }) => runner));
  const shareOf = ({ trial }: Tried) => trial.score().shareIfRematched ?? 0;
  const { item: likeliest } = cheapest([best, ...rivals], (each) => -shareOf(each));
  if (shareOf(likeliest) <= least) return undefined;
  await likeliest.trial.advanceTo(ENOUGH_SAMPLES);
  if (shareOf(likeliest) <= least) return undefined;
  return `With the recipe "${combine(likeliest.choices).description}", ${likeliest.trial.score().refusal}`;
}

async function obstacleAfter(found: Found, asked: readonly Asked[]): Promise<Obstacle | undefined> {
  const { best, verdict, finishes } = found;
  const samples = counted(best.trial.samples, 'labelled sample');
  if (best.trial.samples === 0) return { reason: "no task scores the model's outputs against these labels" };
  if (verdict === 'at chance' || (verdict === 'unknown' && best.trial.samples >= ENOUGH_SAMPLES)) {
    const reason = `no recipe did ${verdict === 'unknown' ? 'clearly ' : ''}better than chance on ${samples}`;
    const fault = (await faultOfLabels(found, 0)) ?? best.trial.score().refusal;
    return { reason, remedy: MAY_BE_BROKEN, atChance: true, fault };
  }
  // With shifted labels, a wrong recipe can beat chance by the way in which it errs.
  const fault = best.plannedInputs.labelling.kind === 'class' && (await faultOfLabels(found, 2 * best.trial.meanMerit));
  if (fault) return { reason: `no recipe fits the labels of ${counted(best.trial.samples, 'sample')}`, fault };
  const isClose = finishes.some(({ unsettledBy }, i) => unsettledBy && asked[i]?.isOpen);
  if (verdict === 'works' && !isClose) return undefined;
  return { reason: `${samples} cannot tell the recipes apart`, remedy: 'Give more labelled samples.' };
}

function decisionOf(question: Asked, choice: Choice, otherwise: Pick<Decision, 'evidence' | 'source'>): Decision[] {
  const { subject, statedBy, choices, isMoot } = question;
  if (isMoot) return [];
  const grounds = statedBy && choice === choices[0] ? ({ evidence: 'stated', source: statedBy } as const) : otherwise;
  return [{ subject, choice: nameOf(choice), ...grounds }];
}

const statedReason = (asked: readonly Asked[]) =>
  [...new Set(asked.flatMap(({ statedBy, hintedBy }) => statedBy ?? hintedBy ?? []))].join('; ') ||
  'the options and the shapes leave one recipe';

function findingsOf({ finishes }: Found, asked: readonly Asked[]): string[] {
  return finishes.flatMap(({ winner, others }, i) => {
    const { subject, margin, choices } = itemAt(asked, i);
    const nameIn = ({ runner }: { runner: Tried }) => nameOf(itemAt(runner.choices, i));
    const [best] = others;
    if (margin && best && !best.isTied && best.gain.mean > 0 && winner.choices[i] === choices[0])
      return `The ${subject} "${nameIn(best)}" scored ${Math.round(100 * best.gain.mean)} points more on ${counted(best.runner.trial.samples, 'sample')}. The usual one stays unless it is clearly ${100 * margin} points worse, so that the figure can be compared with published ones.`;
    const tied = others.filter(({ isTied }) => isTied).map((other) => `"${nameIn(other)}"`);
    return tied.length > 0
      ? `For the ${subject}, ${some(tied)} did about as well, so the likeliest choice was taken.`
      : [];
  });
}

function shownRecipe(found: Found, asked: readonly Asked[]): ChosenRecipe {
  const { choices, trial } = found.best;
  const source = counted(trial.samples, 'labelled sample');
  const decisions = asked.flatMap((question, i) =>
    decisionOf(question, itemAt(choices, i), { evidence: 'shown', source }),
  );
  const overruled = asked.filter((question, i) => question.statedBy && choices[i] !== question.choices[0]);
  const isStated = asked.every((each, i) => choices[i] === each.choices[0] && (!each.isOpen || each.hintedBy));
  const rival = found.finishes.find(({ others }) => others.length > 0)?.others[0]?.runner;
  const recipe = recipeOf(choices);
  const { task, refusal } = trial.score();
  const reading = refusal ? undefined : trial.shown?.reading;
  if (reading) decisions.push({ subject: reading.subject, choice: reading.words, evidence: 'shown', source });
  return {
    ...recipe,
    ...(task && reading && { scoring: { [task]: reading.settings } }),
    evidence: isStated ? 'metadata' : 'search',
    reason: isStated ? statedReason(asked) : `it did best on ${source}`,
    decisions,
    notes: findingsOf(found, asked),
    winner: trial.standing(recipe.description),
    runnerUp: rival?.trial.standing(combine(rival.choices).description),
    warnings: overruled.map(
      ({ subject, choices: [stated] }) =>
        `"${stated?.description}" was not used for the ${subject}, because the labels show that another choice is clearly better.`,
    ),
  };
}

/** The likeliest recipe, which is right where it is stated. */
function unshownRecipe({ choices }: Planned, asked: readonly Asked[], assumedBecause?: string): ChosenRecipe {
  const recipe = recipeOf(choices);
  const isConvention = ({ margin, statedBy }: Asked) => margin !== undefined && !statedBy;
  const decisions = asked.flatMap((question, i) =>
    isConvention(question) ? [] : decisionOf(question, itemAt(choices, i), ASSUMED),
  );
  const notes = asked
    .filter((question) => isConvention(question) && !question.isMoot)
    .map(({ subject }) => `The model states no ${subject}, so it is the usual one.`);
  if (!assumedBecause) return { ...recipe, evidence: 'metadata', reason: statedReason(asked), decisions, notes };
  const warning = `the recipe is assumed, because ${assumedBecause}: ${recipe.description}. If the model wants another, it loses accuracy with no error.`;
  return { ...recipe, evidence: 'assumed', reason: assumedBecause, decisions, notes, warnings: [warning] };
}

async function refusal(search: Search, asked: readonly Asked[], first: Planned, { reason, remedy = '' }: Obstacle) {
  const lists = asked.map(({ choices, isOpen }, i) => (isOpen ? choices : [itemAt(first.choices, i)]));
  const planned = await search.plan([first.choices, ...combinations(lists, 2 * MOST_LISTED)]);
  const recipes = planned.slice(0, MOST_LISTED).map(({ choices }) => {
    const candidate = combine(choices);
    return { description: candidate.description, words: wordsFor(candidate) };
  });
  const subjects = asked
    .filter(({ isOpen }) => isOpen)
    .map(({ subject, option }) => (option ? `the ${subject} (--set ${option})` : `the ${subject}`));
  const open = `Nothing settles ${new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(subjects)}.`;
  const hints = asked.flatMap(({ isOpen, hintedBy }) =>
    isOpen && hintedBy ? `The first recipe's scaling is likely, because ${hintedBy}. The channel order is open.` : [],
  );
  return new UnsettledRecipeError([`the recipe is not known, because ${reason}.`, open, ...hints, remedy], recipes);
}

/** `atChance` says that a stated recipe was kept although the model is at chance with it. */
export async function settle(
  request: ChooseRequest,
  { base, questions: own, notes = [], assumed = [], isProvisional }: Questions,
): Promise<{ recipe: ChosenRecipe; atChance?: boolean }> {
  const questions = base ? [{ subject: 'pipeline', choices: [base] }, ...own] : own;
  const search = new Search(request);
  const lists = questions.map(({ choices }) => choices);
  const usual = await firstThatFits(search, combinations(lists, MOST_PLANNED));
  let asked = await withUsersChanges(search, questions, usual);
  const described = (recipe: ChosenRecipe): ChosenRecipe => ({
    ...recipe,
    notes: [...(recipe.notes ?? []), ...notes],
    inferences: search.inferences,
    ...(assumed.length > 0 && {
      evidence: 'assumed',
      reason: `nothing states the ${assumed.map(({ subject }) => subject).join(' or ')}`,
      decisions: [...(recipe.decisions ?? []), ...assumed.map((each) => ({ ...each, ...ASSUMED }))],
    }),
  });

  let obstacle = obstacleBefore(usual, request);
  if (!obstacle) {
    const found = await attempt(search.run(asked, usual));
    if (found instanceof TensorprepError) {
      // A recipe that is stated does not depend on the search, so only a verification must meet this fault.
      if (request.willVerify || asked.some(({ isOpen }) => isOpen)) throw found;
      obstacle = { reason: found.message };
    } else {
      const { lacks } = combine(found.best.choices);
      if (lacks && !request.assume) throw new DataError(lacks);
      obstacle = lacks ? { reason: 'nothing states the scale of the values' } : await obstacleAfter(found, asked);
      if (!obstacle) return { recipe: described(shownRecipe(found, asked)) };
    }
  }
  if (isProvisional && obstacle.atChance)
    asked = asked.map((question) => ({ ...question, statedBy: undefined, isOpen: question.choices.length > 1 }));
  const isOpen = asked.some((question) => question.isOpen);
  if (obstacle.fault && (isOpen ? !request.assume : request.willVerify))
    throw new DataError([`${obstacle.reason}.`, obstacle.fault.charAt(0).toUpperCase() + obstacle.fault.slice(1)]);
  if (isOpen && !request.assume) throw await refusal(search, asked, usual, obstacle);
  const recipe = unshownRecipe(usual, asked, isOpen ? obstacle.reason : undefined);
  return { recipe: described(recipe), atChance: obstacle.atChance };
}

/** Throws the first one's fault if none does. */
async function firstThatFits(search: Search, answers: readonly Choice[][]): Promise<Planned> {
  const first = await attempt(search.plan(answers.slice(0, 1)));
  return itemAt(first instanceof TensorprepError ? await search.plan(answers) : first, 0);
}
