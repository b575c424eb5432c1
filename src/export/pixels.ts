// For the forms that start from pixels of the final size: the part of a recipe that is theirs, and samples to prove it on.
import { unlessFailed } from '../errors.js';
import { IMAGE_AXES } from '../kernels/raster.js';
import { itemAt } from '../lists.js';
import { runnerOf } from '../pipeline/execute/stream.js';
import type { PlannedStep } from '../pipeline/plan/plan.js';
import { type ValueSteps, valueStepsOf } from '../pipeline/plan/value-steps.js';
import { preloaded, type Source } from '../sources/source.js';
import { normalize } from '../stages/value/normalize.js';
import { type NumberArray, toNumbers } from '../tensor/dtype.js';
import { lengthOf, type Tensor } from '../tensor/tensor.js';
import type { Difference, Exported, ExportedRecipe, ProofSample } from './form.js';

const PROOF_SAMPLES = 8;
/** For a side that the recipe leaves open. */
const TEST_SIDE = 256;

/** Where the dataset holds raw pixels, the model's recipe goes on with what was left to the device. */
function wholeRecipe({ steps, spec }: ExportedRecipe): readonly PlannedStep[] {
  const { normalizing, ...rest } = spec;
  if (!normalizing) return steps;
  const options = normalize.options.parse(normalizing);
  return [...steps, { stage: normalize.name, options, spec: normalize.describe(rest, options) }];
}

/** An app brings RGB. So an early change of the colours' order moves after the geometry, unless a padding's colour follows it. */
export function valueStepsFor(recipe: ExportedRecipe): ValueSteps {
  const values = valueStepsOf(wholeRecipe(recipe));
  const { before, pixels, steps } = values;
  const ordering = before.findLast(({ stage, module }) => !module && stage === 'color');
  const hasColouredFill = before.some(({ options: { fill } }) => Array.isArray(fill) && new Set(fill).size > 1);
  if (!ordering || hasColouredFill || pixels.channels?.length !== 3 || before.some(({ module }) => module))
    return values;
  return {
    before: before.filter(({ stage }) => stage !== ordering.stage),
    pixels: { ...pixels, channels: [...'RGB'] },
    steps: [{ ...ordering, spec: pixels }, ...steps],
  };
}

export const channelsOf = ({ pixels, steps }: ValueSteps): readonly string[] =>
  (steps.at(-1)?.spec ?? pixels).channels ?? [];

export const takenBy = ({ before, pixels }: ValueSteps): Exported['takes'] => ({
  before,
  size: { height: lengthOf(pixels, 'height') ?? undefined, width: lengthOf(pixels, 'width') ?? undefined },
});

async function runnerFor(steps: readonly PlannedStep[]) {
  const output = { name: 'part', steps: [...steps], spec: itemAt(steps, -1).spec, fingerprint: '', deviceWork: [] };
  const run = await runnerOf({ name: 'part', outputs: [output], assumptions: [] });
  return async (given: Source | Tensor): Promise<Tensor & { facts: Record<string, unknown> }> =>
    itemAt(await run(given), 0);
}

/** Runs a picture's steps on a frame that is decoded already. */
export const throughSteps = async (steps: readonly PlannedStep[], frame: Tensor) => (await runnerFor(steps))(frame);

/** Smooth ramps, in which each channel has every level. */
function testPicture({ pixels }: ValueSteps): Tensor {
  const shape = pixels.shape.map((length) => length ?? TEST_SIDE);
  const [height = 1, width = 1, channels = 1] = shape;
  const data = new Uint8Array(height * width * channels);
  for (let y = 0, at = 0; y < height; y++)
    for (let x = 0; x < width; x++)
      for (let channel = 0; channel < channels; channel++)
        data[at++] = Math.min(Math.abs(((x + y + 170 * channel) % 510) - 255), 255);
  return { dtype: 'uint8', shape, axes: IMAGE_AXES, data };
}

/** A few of the sources, spread over all. Where none can be read, a test picture stands in. */
export async function readProofSamples(recipe: ExportedRecipe, sources: readonly Source[]) {
  const values = valueStepsFor(recipe);
  const pixelsOf = await runnerFor(values.before);
  const tensorOf = await runnerFor([{ ...itemAt(values.before, 0), spec: values.pixels }, ...values.steps]);
  const spread = sources.filter((_, i) => (i * PROOF_SAMPLES) % sources.length < PROOF_SAMPLES);
  const samples: ProofSample[] = [];
  for (const source of await preloaded(spread)) {
    const pixels = await unlessFailed(pixelsOf(source));
    if (pixels) samples.push({ name: source.name, pixels, tensor: await tensorOf(pixels) });
  }
  if (samples.length > 0) return { samples, areReal: true };
  const pixels = testPicture(values);
  return { samples: [{ name: 'test picture', pixels, tensor: await tensorOf(pixels) }], areReal: false };
}

type Values = Pick<Tensor, 'dtype' | 'data'>;

/** Each pair is what the recipe gives, and what the form gives. */
export function differenceOf(of: string, pairs: Iterable<readonly [Values, Values]>): Difference {
  let largestDifference = 0;
  let largestValue = 0;
  for (const pair of pairs) {
    const [wanted, found] = pair.map(({ data, dtype }) => toNumbers(data, dtype)) as [NumberArray, NumberArray];
    if (wanted.length !== found.length) largestDifference = Number.POSITIVE_INFINITY;
    for (const [i, value] of wanted.entries()) {
      if (Number.isFinite(value)) largestValue = Math.max(largestValue, Math.abs(value));
      if (!Object.is(value, found[i]))
        largestDifference = Math.max(largestDifference, Math.abs(value - (found[i] ?? 0)));
    }
  }
  return { of, largestDifference, largestValue };
}
