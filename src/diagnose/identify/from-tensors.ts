// Recovers the recipe that made tensors from pictures. It searches for the sizes, tries each resampler, and solves for
// the arithmetic.
import { DataError, unlessFailed } from '../../errors.js';
import { cheapest, itemAt, sum, zip } from '../../lists.js';
import { runnerOf } from '../../pipeline/execute/stream.js';
import { type Plan, planRecipe } from '../../pipeline/plan/plan.js';
import { loadPipeline } from '../../pipeline/recipe/load.js';
import { readRecipe } from '../../pipeline/recipe/recipe.js';
import type { Source } from '../../sources/source.js';
import { type DType, isFloat, toNumbers } from '../../tensor/dtype.js';
import { formatShape, lengthOf, type Tensor } from '../../tensor/tensor.js';
import { fitLine } from '../regression.js';
import {
  type Form,
  gridFor,
  type Loaded,
  loadTensorFile,
  type Planes,
  planesOf,
  type TensorFile,
} from '../tensor-files.js';
import { type Entry, floatRecipes, pixelRecipes } from './candidates.js';
import { type Geometry, likelyGeometries } from './geometry.js';
import { Tabulation } from './tabulation.js';
import { lineStages, valueStages } from './values.js';

/** How many pairs are used to search for the sizes, to solve the recipe, and then to test it. */
const SEARCHED = 4;
const SOLVED = 24;
const TESTED = 200;
const FLOAT_TOLERANCE = 1e-5;
/** Above this share of unexplained variance, the nearest recipe is not worth naming. */
const UNRELATED = 0.02;
const DESCRIPTION = 'The recipe that tensorprep identify recovered.';

export interface Recovered {
  /** `close` is within 1e-5; `approximate` is the nearest that was found, and differs visibly. */
  match: 'exact' | 'close' | 'approximate' | 'none';
  pairs: number;
  /** How many of them the recipe reproduces exactly. */
  exactPairs: number;
  maxDifference?: number;
  plan?: Plan;
}

type Pair = [Source, TensorFile];

interface Attempt extends Recovered {
  /** The pairs that the recipe does not reproduce exactly. */
  missed: Pair[];
}

interface Example {
  picture: Tensor;
  tensor: Planes;
}

function planesOfPicture(picture: Tensor): Planes {
  const height = lengthOf(picture, 'height');
  const width = lengthOf(picture, 'width');
  const grid = { height, width, channels: lengthOf(picture, 'channel'), planar: false };
  return planesOf(toNumbers(picture.data, picture.dtype), grid);
}

/** `run` gives undefined where the recipe cannot take the picture. */
async function compile(stages: Entry[], like = 'pillow') {
  const content = { name: 'identified', description: DESCRIPTION, stages: [{ 'decode-image': { like } }, ...stages] };
  const plan = await planRecipe(readRecipe(await loadPipeline(content), {}));
  const runner = await runnerOf(plan);
  return { stages, plan, run: async (sample: Source | Tensor) => (await unlessFailed(runner(sample), DataError))?.[0] };
}

/** The best recipe that resizes 8-bit pixels, if any comes near. */
async function solveWithPixels(examples: Example[], geometries: Geometry[], dtype: DType): Promise<Entry[][]> {
  const recipes = geometries.flatMap((geometry) => pixelRecipes(geometry, itemAt(examples, 0).tensor));
  let alive = await Promise.all(recipes.map(async (stages) => ({ ...(await compile(stages)), cost: 0 })));
  // Each picture halves the field, so that only near rivals are tried on all.
  for (const [seen, { picture, tensor }] of examples.entries()) {
    // Near rivals, such as the two libraries' greys, differ in one pixel of a thousand.
    const step = alive.length > 16 ? 7 : 1;
    for (const each of alive) {
      const pixels = await each.run(picture);
      each.cost += pixels ? new Tabulation().add(pixels, tensor, step).unexplained : 1;
    }
    alive = alive.sort((a, b) => a.cost - b.cost).slice(0, Math.max(alive.length >> 1, seen < 8 ? 16 : 6));
  }
  const { stages, cost, run } = itemAt(alive, 0);
  if (cost / examples.length > UNRELATED) return [];
  const tabulation = new Tabulation();
  for (const { picture, tensor } of examples) {
    const pixels = await run(picture);
    if (pixels) tabulation.add(pixels, tensor, 1);
  }
  return [[...stages, ...valueStages(tabulation.tables, dtype)]];
}

/** The best recipe that resizes floats: with its arithmetic before the resize, and with it after. */
async function solveWithFloats(examples: Example[], geometries: Geometry[], dtype: DType): Promise<Entry[][]> {
  const { picture, tensor } = itemAt(examples, 0);
  const fits = [];
  for (const stages of isFloat(dtype) ? geometries.flatMap((geometry) => floatRecipes(geometry, tensor)) : []) {
    const resized = await (await compile(stages)).run(picture);
    const channels = resized ? zip(planesOfPicture(resized).planes, tensor.planes) : [];
    const lines = channels.map(([xs, ys]) => fitLine(xs, ys));
    const cost = sum(lines.map(({ unexplained }) => unexplained)) / lines.length;
    if (cost < UNRELATED) fits.push({ stages, lines, cost });
  }
  if (fits.length === 0) return [];
  const { stages, lines } = cheapest(fits, ({ cost }) => cost).item;
  const arithmetic = lineStages(lines, dtype);
  return [stages.toSpliced(-1, 0, ...arithmetic), [...stages, ...arithmetic]].map((all) => [
    ...all,
    { cast: { dtype } },
  ]);
}

async function test(
  { plan, run }: Awaited<ReturnType<typeof compile>>,
  pairs: readonly Pair[],
  load: (file: TensorFile) => Loaded,
): Promise<Attempt & { maxDifference: number }> {
  const differences: number[] = [];
  for (const [source, file] of pairs) {
    const { values } = load(file);
    const made = await run(source);
    const ours = made ? new Float64Array(toNumbers(made.data, made.dtype)) : Float64Array.of(Number.POSITIVE_INFINITY);
    differences.push(ours.reduce((worst, value, i) => Math.max(worst, Math.abs(value - itemAt(values, i))), 0));
  }
  const maxDifference = Math.max(...differences);
  const close = isFloat(itemAt(plan.outputs, 0).spec.dtype) && maxDifference <= FLOAT_TOLERANCE;
  const inexact = close ? 'close' : 'approximate';
  const missed = pairs.filter((_, i) => differences[i] !== 0);
  const match = maxDifference === 0 ? 'exact' : inexact;
  return { match, pairs: pairs.length, exactPairs: pairs.length - missed.length, maxDifference, plan, missed };
}

function layoutOf(shape: readonly number[]): string {
  const { channels, planar } = gridFor(shape);
  if (channels === 4) return 'chw4';
  if (channels > 1) return planar ? 'chw' : 'hwc';
  if (shape.length === 2) return 'hw';
  return shape.at(-1) === 1 ? 'hwc' : 'chw';
}

/** Solves the recipe on the first pairs, and tests it on all. */
async function bestAttempt(pairs: readonly Pair[], stated: Form): Promise<Attempt> {
  const [, firstFile] = itemAt(pairs, 0);
  const first = loadTensorFile(firstFile, stated);
  const firstIs = `${firstFile.name} is ${formatShape(first.shape)}`;
  const grid = gridFor(first.shape);
  if (grid.height === 1 || grid.channels === 2)
    throw new DataError(`${firstIs}, which is no picture. For a file without a header, give --shape and --dtype.`);
  const load = (file: TensorFile) => {
    const loaded = loadTensorFile(file, stated, first);
    if (loaded.shape.join() !== first.shape.join())
      throw new DataError(`${file.name} is ${formatShape(loaded.shape)}, and ${firstIs}.`);
    return loaded;
  };

  const attempts = [];
  // The two decoders differ only on some pictures, such as those with an EXIF orientation.
  for (const like of ['pillow', 'opencv']) {
    const decoder = await compile([], like);
    const examples: Example[] = [];
    for (const [source, file] of pairs.slice(0, SOLVED)) {
      const picture = await decoder.run(source);
      if (!picture) throw new DataError(`${source.name} cannot be decoded.`);
      examples.push({ picture, tensor: planesOf(load(file).values, grid) });
    }
    const geometries = likelyGeometries(
      examples.slice(0, SEARCHED).map(({ picture, tensor }) => ({ picture: planesOfPicture(picture), tensor })),
    );
    for (const solve of [solveWithPixels, solveWithFloats]) {
      const found = [];
      for (const stages of await solve(examples, geometries, first.dtype)) {
        // If either decoder will do, the resampler's library is the likelier.
        for (const decodedLike of new Set([JSON.stringify(stages).includes('opencv') ? 'opencv' : 'pillow', like])) {
          const recipe = await compile([...stages, { layout: { axes: layoutOf(first.shape) } }], decodedLike);
          const attempt = await test(recipe, pairs, load);
          found.push(attempt);
          if (attempt.match !== 'approximate') break;
        }
      }
      attempts.push(...found);
      if (found.some(({ match }) => match !== 'approximate')) return cheapest(found, (each) => each.maxDifference).item;
    }
  }
  if (attempts.length === 0) return { match: 'none', pairs: pairs.length, exactPairs: 0, missed: [...pairs] };
  return cheapest(attempts, ({ maxDifference }) => maxDifference).item;
}

export async function recoverRecipe(all: readonly Pair[], stated: Form): Promise<Recovered> {
  const pairs = all.slice(0, TESTED);
  const { missed, ...first } = await bestAttempt(pairs, stated);
  if (first.match !== 'approximate' || first.exactPairs === 0) return first;
  // Some choices, such as Pillow's version, show in only a few pictures. The second attempt starts with those.
  const telling = missed.slice(0, SOLVED / 2);
  const { missed: _, ...second } = await bestAttempt([...new Set([...telling, ...pairs])], stated);
  return second.exactPairs > first.exactPairs ? second : first;
}
