// Chooses a recipe for arrays and recordings. What fits the model's input decides most of it, and labels the rest.

import { statSync } from 'node:fs';
import { attempt } from '../../../errors.js';
import type { Survey } from '../../../inputs/survey.js';
import { cheapest, itemAt, sum, zip } from '../../../lists.js';
import { readDemand } from '../../../models/demand.js';
import { pathOf } from '../../../sources/source.js';
import { isFloat } from '../../../tensor/dtype.js';
import { clamp } from '../../../tensor/rounding.js';
import { counted } from '../../../wording.js';
import { assumed, type Candidate, type ChosenRecipe, standingOf } from './choice.js';
import { type Asking, hasFailed, obstacleTo, surveyWith, type Tried, trial } from './trial.js';

const TRIED_SAMPLES = 256;
const TRIED_BYTES = 30e6;

const general: Candidate[] = [
  { name: 'array', description: 'each array as it is' },
  { name: 'signal', description: "windows of the model's length, unscaled" },
  { name: 'log-mel', description: "librosa's mel spectrogram, in decibels" },
  { name: 'signal', description: "windows of the model's length, mixed to mono, unscaled", set: ['channels.mix=mono'] },
];

/** Published models, known by the lengths of their input. */
const published: (Candidate & { lengths: number[] })[] = [
  { name: 'phasenet', lengths: [3, 3000], description: "PhaseNet's windows of E, N and Z at 100 Hz, standardised" },
  { name: 'seisbench-phasenet', lengths: [3, 3001], description: "SeisBench's windows of Z, N and E at 100 Hz" },
  { name: 'gpd', lengths: [3, 400], description: "GPD's windows at 100 Hz, each divided by its peak" },
  { name: 'mlperf-kws', lengths: [10, 49], description: "MLPerf Tiny's MFCCs of one second" },
];

const SCALINGS = { deviation: 'standardised', peak: 'centred and divided by its peak' };

/** An array's axes have no names. Where a sample has two, the shorter may hold channels, which are scaled one by one. */
function groupings({ plan }: Survey): { what: string; set: string[] }[] {
  const { spec, options } = itemAt(itemAt(plan.outputs, 0).steps, 0);
  if (spec.axes.includes('channel')) return [{ what: 'each channel', set: [] }];
  const whole = { what: 'each sample', set: [] };
  const long = zip(spec.axes, spec.shape).filter(([, length]) => length !== 1);
  const { axes } = options as { axes?: string[] };
  if (long.length !== 2 || !axes) return [whole];
  const [channel] = cheapest(long, ([, length]) => length ?? Number.POSITIVE_INFINITY).item;
  const named = axes.map((axis) => (axis === channel ? 'channel' : axis));
  return [{ what: 'each channel', set: [`read-array.axes=${named}`] }, whole];
}

const scaled = ({ name, description, set = [] }: Candidate, surveyed: Survey): Candidate[] =>
  Object.entries(SCALINGS).flatMap(([method, words]) =>
    groupings(surveyed).map(({ what, set: naming }) => ({
      name,
      description: `${description.replace(/(, unscaled| as it is)$/, '')}, ${what} ${words}`,
      set: [...set, ...naming, `standardize.method=${method}`],
    })),
  );

/** How many sources to draw. One stack is drawn from by sample, which fails where it has few, so then all are taken. */
async function boundedTrial(candidate: Candidate, asking: Asking, { sources }: Survey) {
  const limit = TRIED_SAMPLES;
  const files = new Set(sources.slice(0, limit).flatMap((source) => (source.files ?? [source]).map(pathOf)));
  const bytesEach = sum([...files].map((path) => statSync(path).size)) / Math.min(sources.length, limit);
  const count = clamp(Math.floor(TRIED_BYTES / bytesEach), 1, limit);
  const sample = sources.length === 1 ? limit : count;
  const drawn =
    sources.length === 1 || count < sources.length
      ? await attempt(trial(candidate, asking, { sample, limit }))
      : undefined;
  return drawn && (!hasFailed(drawn) || sources.length > 1) ? drawn : attempt(trial(candidate, asking, { limit }));
}

export async function chooseForSignals(asking: Asking, kind: 'array' | 'signal'): Promise<ChosenRecipe> {
  const { options } = asking;
  const { shape = [], dtype, input } = readDemand(options);
  const lengths = shape
    .slice(1)
    .flatMap((length) => (length && length > 1 ? length : []))
    .sort((a, b) => a - b);
  const known = published
    .filter((each) => each.lengths.join() === lengths.join())
    .map(({ lengths: _, ...each }) => each);
  const counts = dtype && !isFloat(dtype) && !input?.quantization;

  const errors = [];
  for (const candidate of [...general.slice(0, 2), ...known, ...general.slice(2)]) {
    const surveyed = await attempt(surveyWith(candidate, options));
    if (!hasFailed(surveyed)) {
      const rivals = candidate.name === 'array' ? [] : known.filter((each) => each !== candidate);
      const scalable = !counts && !known.includes(candidate) && candidate.name !== 'log-mel';
      return settle(candidate, rivals, scalable ? scaled(candidate, surveyed) : [], surveyed, asking);
    }
    errors.push(surveyed);
  }
  throw itemAt(errors, kind === 'array' ? 0 : 1);
}

async function settle(
  plain: Candidate,
  known: Candidate[],
  others: Candidate[],
  surveyed: Survey,
  asking: Asking,
): Promise<ChosenRecipe> {
  const hints = known.map(({ name }) => ` The model's input has the shape of the pipeline ${name}.`).join('');
  const obstacle = obstacleTo(surveyed, asking);
  if (obstacle) return assumed(plain, obstacle[0], obstacle[1] + hints);

  const results: (Tried & { candidate: Candidate; score: number })[] = [];
  let fault = 'no task reads its outputs';
  for (const candidate of [...known, plain, ...others]) {
    const tried = await boundedTrial(candidate, asking, surveyed);
    asking.options.signal?.throwIfAborted();
    if (hasFailed(tried)) fault = tried.message;
    else if (tried.score !== undefined) results.push({ ...tried, score: tried.score, candidate });
  }
  const [best] = results.toSorted((a, b) => b.score - a.score);
  if (!best) return assumed(plain, `the search failed (${fault})`, `Put that right, or name a pipeline.${hints}`);
  const samples = counted(best.samples, 'labelled sample');
  if (best.atChance)
    return assumed(
      plain,
      `no recipe did better than chance on ${samples}`,
      `Check the labels and the order of their classes (--classes), or name a pipeline.${hints}`,
    );
  // Candidates are in order of likelihood, and the first wins unless it trails by more than the best's standard error.
  const error = Math.sqrt(Math.abs(best.score * (1 - best.score)) / best.samples);
  const chosen = results.find(({ score }) => score >= best.score - error) ?? best;
  const [winner, runnerUp] = [
    chosen,
    ...results.filter((each) => each !== chosen).sort((a, b) => b.score - a.score),
  ].map(standingOf);
  return { ...chosen.candidate, evidence: 'search', reason: `it did best on ${samples}`, winner, runnerUp };
}
