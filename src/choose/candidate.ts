// Recipes as data. A question lists the answers that could be right, and one answer to each question makes a recipe.
import type { RecipeRequest } from '../inputs/inputs.js';
import type { RecipeChanges } from '../pipeline/recipe/recipe.js';
import { type GivenSettings, parseSettings, type SettingValues, settingsFrom } from '../pipeline/recipe/set.js';

/** One answer to a question. */
export interface Choice {
  /** Empty where it changes nothing. */
  description: string;
  pipeline?: string;
  set?: SettingValues;
  processor?: string;
  quantize?: string;
  /** What it lacks that no search could find. Should it do best, the run is refused with these lines. */
  lacks?: string[];
}

export interface Question {
  /** What it decides, such as "values" or "geometry". */
  subject: string;
  /** What `--set` calls it, where the listed recipes may not show that. */
  option?: string;
  /** The likeliest first. */
  choices: Choice[];
  /** Tried only if the model is at chance with all of `choices`. */
  lastResorts?: Choice[];
  /** What states the first choice. The labels can then only overrule it. */
  statedBy?: string;
  /** What points to the first choice, though it does not settle it. */
  hintedBy?: string;
  /** The first choice is a convention, which needs no evidence and stays unless another gains this much. */
  margin?: number;
}

/** A built-in pipeline with some options: what a user could have typed. */
export type Candidate = Choice & { pipeline: string };

/** A later choice's settings win over an earlier one's. */
export function combine(choices: readonly Choice[]): Candidate {
  const set: Record<string, SettingValues[string]> = {};
  for (const [stage, options] of choices.flatMap((choice) => Object.entries(choice.set ?? {})))
    set[stage] = { ...set[stage], ...options };
  const stated = (key: 'pipeline' | 'processor' | 'quantize') => choices.find((choice) => choice[key])?.[key];
  return {
    pipeline: stated('pipeline') ?? '',
    description: choices.flatMap(({ description }) => description || []).join('; '),
    set,
    processor: stated('processor'),
    quantize: stated('quantize'),
    lacks: choices.find(({ lacks }) => lacks)?.lacks,
  };
}

/** The user's own changes come last, and so win. */
export const requestFor = (
  { pipeline, set, processor, quantize }: Omit<Candidate, 'description' | 'set'> & { set?: GivenSettings },
  own: RecipeChanges,
): RecipeRequest => ({
  ...own,
  pipeline,
  set: [...parseSettings(set), ...(own.set ?? [])],
  processor: own.processor ?? processor,
  quantize: own.quantize ?? quantize,
});

/** Whether the user has set any option of these stages, or one of these `stage.option`. */
export const isSetByUser = ({ set = [] }: RecipeChanges, ...names: string[]): boolean =>
  set.some(({ owner, option }) => names.includes(owner) || names.includes(`${owner}.${option}`));

/** The words that name a candidate on the command line. */
export const wordsFor = ({ pipeline, set = {}, processor, quantize }: Candidate): string[] => [
  pipeline,
  ...settingsFrom(set).flatMap(({ text }) => ['--set', text]),
  ...(processor ? ['--processor', processor] : []),
  ...(quantize ? ['--quantize', quantize] : []),
];
