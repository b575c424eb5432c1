// Recovers the recipe that made tensors from pictures: sizes by search, the resampler by trial, the arithmetic by solving.
import { DataError } from '../../errors.js';
import { spoolInMemory } from '../../formats/spool.js';
import { resizeMethods } from '../../kernels/resample.js';
import { cheapest, range } from '../../lists.js';
import { Executor } from '../../pipeline/execute/executor.js';
import { runAllUnits, streamSource } from '../../pipeline/execute/stream.js';
import { type Plan, planRecipe } from '../../pipeline/plan/plan.js';
import { pipelineOf } from '../../pipeline/recipe/load.js';
import { readRecipe } from '../../pipeline/recipe/recipe.js';
import type { Source } from '../../sources/source.js';
import { isFloat, toNumbers } from '../../tensor/dtype.js';
import { formatShape, type Tensor } from '../../tensor/tensor.js';
import {
  type Form,
  gridFor,
  type Loaded,
  loadTensorFile,
  type Planes,
  planesOf,
  type TensorFile,
} from '../tensor-files.js';
import { type Geometry, likelyGeometries } from './geometry.js';
import { type Entry, type Table, valueStages } from './values.js';

/** Pairs on which sizes are searched, on which the recipe is solved, and on which it is then tested. */
const [SEARCHED, SOLVED, TESTED] = [4, 24, 200];
const FLOAT_TOLERANCE = 1e-5;
/** Above this share of unexplained variance, the nearest recipe is not worth naming. */
const UNRELATED = 0.02;

export interface Recovered {
  /** `close` is within 1e-5; `approximate` is the nearest that was found, and differs visibly. */
  match: 'exact' | 'close' | 'approximate' | 'none';
  pairs: number;
  /** How many of them the recipe reproduces exactly. */
  exactPairs: number;
  maxDifference?: number;
  plan?: Plan;
}

const planOf = async (stages: Entry[]) =>
  planRecipe(readRecipe(await pipelineOf('identified', 'The recipe that tensorprep identify recovered.', stages), {}));
const planesOfTensor = ({ data, dtype, shape }: Tensor) =>
  planesOf(toNumbers(data, dtype), { height: shape[0]!, width: shape[1]!, channels: shape[2]!, planar: false });

/** Makes one picture's tensor and gives it to `use`; undefined where the recipe cannot take the picture. */
async function runner(stages: Entry[]) {
  const plan = await planOf(stages);
  const executor = await Executor.create(plan);
  const run = async <T>(sample: Source | Tensor, use: (tensor: Tensor) => T): Promise<T | undefined> => {
    let result: T | undefined;
    const emit = (_: string, tensor: Tensor) => {
      result = use(tensor);
    };
    const cuts = { count: 1, numbered: false, perUnit: 1, read: () => [{ index: 0, value: sample as Tensor }] };
    await ('data' in sample
      ? runAllUnits(plan, executor, cuts, emit)
      : streamSource(plan, executor, sample, () => spoolInMemory, emit)
    ).catch((error) => {
      if (!(error instanceof DataError)) throw error;
    });
    return result;
  };
  return { plan, run };
}

function stagesOf(geometry: Geometry, { height, width, planes }: Planes, fill: number): Entry[][] {
  const size = [height, width];
  const variants = resizeMethods.flatMap((method) =>
    ['floor', 'half-even'].flatMap((rounding): Entry[][] => {
      if (geometry.kind === 'shortSide')
        return [[{ resize: { shortSide: geometry.length, method } }, { 'center-crop': { size, rounding } }]];
      if (geometry.kind === 'cover') return [[{ fit: { size, method, rounding } }]];
      if (geometry.kind === 'size') {
        const resize = { resize: { size: [geometry.size.height, geometry.size.width], method } };
        if (geometry.size.height !== height || geometry.size.width !== width)
          return [[resize, { 'center-crop': { size, rounding } }]];
        return rounding === 'floor' ? [[resize]] : [];
      }
      return rounding === 'floor' ? [[{ fit: { size, method, mode: 'letterbox', fill } }]] : [];
    }),
  );
  if (planes.length > 1)
    return variants.flatMap((stages) =>
      ['rgb', 'bgr'].map((order) => (order === 'rgb' ? stages : [...stages, { color: { order } }])),
    );
  return variants.flatMap((stages) =>
    ['pillow', 'opencv'].flatMap((like) => [
      [{ grayscale: { like } }, ...stages],
      [...stages, { grayscale: { like } }],
    ]),
  );
}

/** Gathers each level's values. Where the pixels are right, a level has one value, whatever the arithmetic. */
class Tabulation {
  readonly #channels: { count: Float64Array; first: Float64Array; sum: Float64Array; squares: Float64Array }[] = [];

  add({ data, shape }: Tensor, { planes }: Planes, step: number): this {
    const channels = shape[2]!;
    for (let channel = 0; channel < channels; channel++) {
      this.#channels[channel] ??= {
        count: new Float64Array(256),
        first: new Float64Array(256),
        sum: new Float64Array(256),
        squares: new Float64Array(256),
      };
      const [{ count, first, sum, squares }, plane] = [this.#channels[channel]!, planes[channel]!];
      for (let i = 0; i < plane.length; i += step) {
        const level = data[i * channels + channel] as number;
        if (count[level]!++ === 0) first[level] = plane[i]!;
        const apart = plane[i]! - first[level]!;
        sum[level]! += apart;
        squares[level]! += apart * apart;
      }
    }
    return this;
  }

  get tables(): Table[] {
    return this.#channels.map(({ count, first, sum }) => {
      const levels = range(0, 255).filter((level) => count[level]! > 0);
      return { levels, values: levels.map((level) => first[level]! + sum[level]! / count[level]!) };
    });
  }

  /** The share of the variance that lies within levels. */
  get unexplained(): number {
    let [within, total] = [0, 0];
    for (const [channel, { levels, values }] of this.tables.entries()) {
      const { count, sum, squares } = this.#channels[channel]!;
      const mean =
        levels.reduce((all, level, i) => all + values[i]! * count[level]!, 0) / count.reduce((a, b) => a + b);
      for (const [i, level] of levels.entries()) {
        within += squares[level]! - sum[level]! ** 2 / count[level]!;
        total += count[level]! * (values[i]! - mean) ** 2;
      }
    }
    return within / (within + total || 1);
  }
}

interface Example {
  source: Source;
  tensor: Planes;
  picture: Tensor;
}

async function bestPixels(examples: Example[], like: string): Promise<{ stages: Entry[]; cost: number }> {
  const searched = examples.slice(0, SEARCHED);
  const geometries = likelyGeometries(
    searched.map(({ picture, tensor }) => ({ picture: planesOfTensor(picture), tensor })),
  );
  const fills = (geometry: Geometry) => (geometry.kind === 'letterbox' ? [114, 0, 128, 127, 255] : [0]);
  const variants = geometries.flatMap((geometry) =>
    fills(geometry).flatMap((fill) => stagesOf(geometry, examples[0]!.tensor, fill)),
  );
  let alive = await Promise.all(
    variants.map(async (stages) => ({
      stages: [{ 'decode-image': { like } }, ...stages],
      cost: 0,
      ...(await runner([{ 'decode-image': { like } }, ...stages])),
    })),
  );
  // Each picture thins the field, so that only near rivals are tried on all.
  for (const [seen, { picture, tensor }] of examples.entries()) {
    // Near rivals, such as the two libraries' greys, differ in one pixel of a thousand.
    const step = alive.length > 16 ? 7 : 1;
    for (const each of alive)
      each.cost += (await each.run(picture, (pixels) => new Tabulation().add(pixels, tensor, step).unexplained)) ?? 1;
    alive = alive.sort((a, b) => a.cost - b.cost).slice(0, Math.max(alive.length >> 1, seen < 8 ? 16 : 6));
  }
  return { stages: alive[0]!.stages, cost: alive[0]!.cost / examples.length };
}

async function test(
  stages: Entry[],
  pairs: readonly [Source, TensorFile][],
  load: (file: TensorFile) => Loaded,
): Promise<Recovered> {
  const { plan, run } = await runner(stages);
  const differences: number[] = [];
  for (const [source, file] of pairs) {
    const { values } = load(file);
    const furthest = ({ data, dtype }: Tensor) =>
      (toNumbers(data, dtype) as Float64Array).reduce(
        (worst, value, i) => Math.max(worst, Math.abs(value - values[i]!)),
        0,
      );
    differences.push((await run(source, furthest)) ?? Number.POSITIVE_INFINITY);
  }
  const maxDifference = Math.max(...differences);
  const close = isFloat(plan.outputs[0]!.spec.dtype) && maxDifference <= FLOAT_TOLERANCE;
  return {
    match: maxDifference === 0 ? 'exact' : close ? 'close' : 'approximate',
    pairs: pairs.length,
    exactPairs: differences.filter((each) => each === 0).length,
    maxDifference,
    plan,
  };
}

export async function recoverRecipe(all: readonly [Source, TensorFile][], stated: Form): Promise<Recovered> {
  const pairs = all.slice(0, TESTED);
  const first = loadTensorFile(pairs[0]![1], stated);
  const grid = gridFor(first.shape);
  const load = (file: TensorFile) => {
    const loaded = loadTensorFile(file, stated, first);
    if (loaded.shape.join() !== first.shape.join())
      throw new DataError(
        `${file.name} is ${formatShape(loaded.shape)}, and ${pairs[0]![1].name} is ${formatShape(first.shape)}.`,
      );
    return loaded;
  };
  if (grid.height === 1 || grid.channels === 2)
    throw new DataError(
      `${pairs[0]![1].name} is ${formatShape(first.shape)}, which is no picture. For a file without a header, give --shape and --dtype.`,
    );
  const layout = {
    layout: {
      axes:
        grid.channels === 4
          ? 'chw4'
          : grid.channels === 1 && first.shape.length === 2
            ? 'hw'
            : (grid.channels === 1 ? first.shape.at(-1) !== 1 : grid.planar)
              ? 'chw'
              : 'hwc',
    },
  };

  const attempts: Recovered[] = [];
  // The two decoders differ only on some pictures, such as those with an EXIF orientation.
  for (const like of ['pillow', 'opencv']) {
    const decoder = await runner([{ 'decode-image': { like } }]);
    const examples: Example[] = [];
    for (const [source, file] of pairs.slice(0, SOLVED)) {
      const picture = await decoder.run(source, (pixels) => ({ ...pixels, data: pixels.data.slice() }));
      if (!picture) throw new DataError(`${source.name} cannot be decoded.`);
      examples.push({ source, picture, tensor: planesOf(load(file).values, grid) });
    }
    const { stages, cost } = await bestPixels(examples, like);
    if (cost > UNRELATED) continue;
    const [{ run }, tabulation] = [await runner(stages), new Tabulation()];
    for (const { picture, tensor } of examples) await run(picture, (pixels) => tabulation.add(pixels, tensor, 1));
    const resized = JSON.stringify(stages.slice(1));
    const values = [...valueStages(tabulation.tables, first.dtype), layout];
    // Where either decoder will do, the resampler's library is the likelier.
    for (const decodedLike of new Set([resized.includes('opencv-') ? 'opencv' : 'pillow', like])) {
      attempts.push(
        await test([{ 'decode-image': { like: decodedLike } }, ...stages.slice(1), ...values], pairs, load),
      );
      if (attempts.at(-1)!.match !== 'approximate') return attempts.at(-1)!;
    }
  }
  return attempts.length > 0
    ? cheapest(attempts, ({ maxDifference }) => maxDifference!).item
    : { match: 'none', pairs: pairs.length, exactPairs: 0 };
}
