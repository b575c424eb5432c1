// The usual ways to scale a signal or an array.
import type { RecipeChanges } from '../../pipeline/recipe/recipe.js';
import { type Choice, isSetByUser } from '../candidate.js';

export const UNSCALED: Choice = { description: '' };

const METHODS = { deviation: 'standardised', peak: 'centred and divided by its peak' };

/** `what` is the part of a sample that is scaled by its own statistics. */
export const selfScaled = (what: string, set: Choice['set'] = {}): Choice[] =>
  Object.entries(METHODS).map(([method, words]) => ({
    description: `${what} ${words}`,
    set: { ...set, standardize: { ...set.standardize, method } },
  }));

export const statesScaling = (changes: RecipeChanges): boolean =>
  isSetByUser(changes, 'standardize', 'normalize') || changes.quantize === 'raw';

/** Published models, known by the lengths of their input. */
const PUBLISHED: (Choice & { lengths: number[] })[] = [
  { pipeline: 'phasenet', lengths: [3, 3000], description: "PhaseNet's windows of E, N and Z at 100 Hz, standardised" },
  { pipeline: 'seisbench-phasenet', lengths: [3, 3001], description: "SeisBench's windows of Z, N and E at 100 Hz" },
  { pipeline: 'gpd', lengths: [3, 400], description: "GPD's windows at 100 Hz, each divided by its peak" },
  { pipeline: 'mlperf-kws', lengths: [10, 49], description: "MLPerf Tiny's MFCCs of one second" },
];

/** The lengths of a sample's axes that are fixed and longer than 1, in the model's order. */
export const longLengths = (shape: readonly (number | null)[] = []): number[] =>
  shape.slice(1).flatMap((length) => (length && length > 1 ? length : []));

/** The built-in pipelines whose models have an input of this shape. */
export function publishedFor(shape: readonly (number | null)[] | undefined): Choice[] {
  const wanted = longLengths(shape).sort((a, b) => a - b);
  return PUBLISHED.filter(({ lengths }) => lengths.join() === wanted.join()).map(({ lengths: _, ...choice }) => choice);
}
