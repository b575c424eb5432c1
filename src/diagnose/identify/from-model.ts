// Ranks plausible recipes for a classifier by its accuracy with each: first the values, then the geometry.
import { DataError } from '../../errors.js';
import { spoolInMemory } from '../../formats/spool.js';
import { type ModelOptions, readDemand } from '../../models/demand.js';
import { Executor } from '../../pipeline/execute/executor.js';
import { streamSource } from '../../pipeline/execute/stream.js';
import { planFeed } from '../../pipeline/plan/feed.js';
import { type Plan, planRecipe } from '../../pipeline/plan/plan.js';
import { loadPipeline } from '../../pipeline/recipe/load.js';
import { readRecipe } from '../../pipeline/recipe/recipe.js';
import { openSession } from '../../runtimes/onnx.js';
import type { Source } from '../../sources/source.js';
import { offsetFor, predictionOf } from '../../tasks/accuracy.js';
import { isFloat } from '../../tensor/dtype.js';
import type { Tensor } from '../../tensor/tensor.js';
import { infer } from '../../verify/infer.js';

/** In standard errors of McNemar's test: the lead at which a rival is dropped, and at which two are told apart. */
const [DROPPED_AT, DISTINCT_AT] = [3, 1.96];

const scalings: Record<string, { divisor?: number; mean?: number[]; std?: number[] }> = {
  '0 to 255 with the means removed': { divisor: 1, mean: [123.68, 116.78, 103.94] },
  "torchvision's mean and deviation": { mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225] },
  '-1 to 1': { mean: [0.5], std: [0.5] },
  '0 to 1': {},
  '0 to 255': { divisor: 1 },
  "CLIP's mean and deviation": { mean: [0.48145466, 0.4578275, 0.40821073], std: [0.26862954, 0.26130258, 0.27577711] },
};
const geometries: Record<string, string[]> = {
  'bilinear, the middle 87.5%': ['fit.cropRatio=0.875'],
  'bicubic, the middle 87.5%': ['fit.cropRatio=0.875', 'fit.method=pillow-bicubic'],
  "OpenCV's linear, the middle 87.5%": ['fit.cropRatio=0.875', 'fit.method=opencv-linear'],
  'bilinear, the middle square': [],
  'bilinear, stretched': ['fit.mode=stretch'],
};

export interface Ranked {
  recipe: string;
  top1: number;
  /** How many samples it was tried on. A clear loser is dropped early. */
  samples: number;
  /** Whether these samples tell it apart from the best. */
  distinct: boolean;
}

export interface Ranking {
  /** Each round's recipes, the best first. */
  values: Ranked[];
  geometry: Ranked[];
  plan: Plan;
}

interface Entrant {
  recipe: string;
  set: string[];
  plan: Plan;
  isRight(source: Source): Promise<boolean>;
  hits: boolean[];
}

const hitCount = ({ hits }: Entrant) => hits.filter(Boolean).length;

/** Only the samples on which two recipes disagree say which is better. */
function lead(a: Entrant, b: Entrant): number {
  const both = Math.min(a.hits.length, b.hits.length);
  const wins = (x: Entrant, y: Entrant) => x.hits.slice(0, both).filter((hit, i) => hit && !y.hits[i]).length;
  return (wins(a, b) - wins(b, a)) / Math.sqrt(wins(a, b) + wins(b, a) || 1);
}

async function race(entrants: Entrant[], sources: readonly Source[], onSample: () => void): Promise<Entrant[]> {
  const ranked = (list: Entrant[]) =>
    list.toSorted((a, b) => b.hits.length - a.hits.length || hitCount(b) - hitCount(a));
  let alive = entrants;
  for (const [i, source] of sources.entries()) {
    for (const entrant of alive) entrant.hits[i] ??= await entrant.isRight(source);
    const [leader] = alive.toSorted(
      (a, b) => b.hits.slice(0, i + 1).filter(Boolean).length - a.hits.slice(0, i + 1).filter(Boolean).length,
    );
    alive = alive.filter((entrant) => lead(leader!, entrant) < DROPPED_AT);
    onSample();
  }
  return ranked(entrants);
}

export async function rankRecipes(
  sources: readonly Source[],
  options: ModelOptions & { model: string },
  onSample: () => void,
): Promise<Ranking> {
  const [pipeline, demand] = [await loadPipeline('image'), readDemand(options)];
  const highest = sources.reduce((most, { label }) => Math.max(most, label!), 0);
  const raw = !isFloat(demand.dtype!) && !demand.input!.quantization;
  const session = await openSession(options.model);

  async function enter(recipe: string, set: string[]): Promise<Entrant> {
    const plan = await planRecipe({ ...readRecipe(pipeline, { set, quantize: raw ? 'raw' : undefined }), demand });
    const executor = await Executor.create(plan);
    const inference = { session, input: demand.input!.name, feed: planFeed(recipe, plan.outputs[0]!.spec, demand, '') };
    async function isRight(source: Source): Promise<boolean> {
      const samples: { name: string; tensor: Tensor }[] = [];
      await streamSource(
        plan,
        executor,
        source,
        () => spoolInMemory,
        (_, tensor) => samples.push({ name: source.name, tensor }),
      );
      const { value: outputs } = await infer(inference, samples).next();
      const prediction = predictionOf([...outputs.values()]);
      if (!prediction)
        throw new DataError('the model gives no vector of class scores, so recipes cannot be ranked by accuracy.');
      return prediction.top[0] === source.label! + offsetFor(prediction.classes, highest);
    }
    return { recipe, set, plan, isRight, hits: [] };
  }

  try {
    const [[usual, usualSet], ...otherGeometries] = Object.entries(geometries) as [
      [string, string[]],
      ...[string, string[]][],
    ];
    const grey = !demand.shape?.slice(1).includes(3) && demand.shape?.slice(1).includes(1);
    const candidates = Object.entries(scalings)
      .filter(([name, { mean = [] }]) => (raw ? name === '0 to 255' : !grey || mean.length < 3))
      .flatMap(([name, scaling]) =>
        (grey ? ['rgb'] : ['rgb', 'bgr']).map((order) => {
          const inOrder = (values: number | number[]) => (order === 'bgr' ? [values].flat().reverse() : values);
          return enter(`${grey ? 'grey' : order.toUpperCase()}, ${name}`, [
            `color.order=${order}`,
            ...Object.entries(scaling).map(([key, values]) => `normalize.${key}=${inOrder(values)}`),
            ...usualSet,
          ]);
        }),
      );
    const values = await race(await Promise.all(candidates), sources, onSample);
    const incumbent = { ...values[0]!, recipe: usual };
    const valueSet = incumbent.set.filter((setting) => !usualSet.includes(setting));
    const rivals = await race(
      [incumbent, ...(await Promise.all(otherGeometries.map(([name, set]) => enter(name, [...valueSet, ...set]))))],
      sources,
      onSample,
    );
    // Geometries differ by little, so chance would often pick a winner: the usual one stays unless it is clearly beaten.
    const geometry =
      lead(rivals[0]!, incumbent) >= DISTINCT_AT
        ? rivals
        : [incumbent, ...rivals.filter((rival) => rival !== incumbent)];
    const described = (list: Entrant[]) =>
      list.map((each) => ({
        recipe: each.recipe,
        top1: hitCount(each) / each.hits.length,
        samples: each.hits.length,
        distinct: lead(list[0]!, each) >= DISTINCT_AT,
      }));
    return {
      values: described(values),
      geometry: described(geometry),
      plan: { ...geometry[0]!.plan, description: `${values[0]!.recipe}; ${geometry[0]!.recipe}.` },
    };
  } finally {
    await session.release();
  }
}
