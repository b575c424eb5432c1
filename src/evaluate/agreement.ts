// How closely two models, or a device and the host, agree.

import { DataError } from '../errors.js';
import { sum } from '../lists.js';
import { parseFinishedName } from '../tasks/finished.js';
import { type Outputs, valueAt } from '../tasks/outputs.js';
import type { Scoring } from '../tasks/scoring.js';
import type { Judgement } from '../tasks/task.js';
import type { NumberArray } from '../tensor/dtype.js';
import { longAxes } from '../tensor/tensor.js';
import type { Evaluated } from './evaluate.js';

/** How alike two models' results are. */
export interface Likeness {
  /** The share of equal decisions. Absent where no task reads the outputs. */
  agreement?: number;
  /** The mean cosine similarity of a sample's outputs. Absent where their shapes differ. */
  cosine?: number;
  /** The same for each part of the outputs, such as boxes and scores, or else for each of several outputs. */
  cosines?: Record<string, number>;
}

export interface Against extends Likeness {
  /** The second model's. */
  metrics: Record<string, number>;
}

interface Products {
  name: string;
  across: number;
  ours: number;
  theirs: number;
}

function productsOf(name: string, first: NumberArray, second: NumberArray): Products {
  let across = 0;
  let ours = 0;
  let theirs = 0;
  for (let i = 0; i < first.length; i++) {
    const a = valueAt(first, i);
    const b = valueAt(second, i);
    across += a * b;
    ours += a * a;
    theirs += b * b;
  }
  return { name, across, ours, theirs };
}

/** Pairs the outputs by name or else by order, among those of one shape. */
function outputProducts(ours: Outputs, theirs: Outputs): Products[] {
  if ([...ours, ...theirs].some(({ name }) => parseFinishedName(name))) return [];
  const free = new Set(theirs);
  return ours.flatMap((output) => {
    const alike = [...free].filter((other) => longAxes(other.shape).join() === longAxes(output.shape).join());
    const partner = alike.find(({ name }) => name === output.name) ?? alike[0];
    return partner && free.delete(partner) ? productsOf(output.name, output.values, partner.values) : [];
  });
}

function partProducts(ours?: Judgement, theirs?: Judgement): Products[] {
  const others = theirs?.parts?.();
  return Object.entries(ours?.parts?.() ?? {}).flatMap(([name, values]) => {
    const partner = others?.[name];
    return partner?.length === values.length ? productsOf(name, values, partner) : [];
  });
}

class MeanCosine {
  #total = 0;
  #count = 0;

  /** Takes the products of one sample. */
  add(all: readonly Products[]): void {
    const total = (key: 'across' | 'ours' | 'theirs') => sum(all.map((products) => products[key]));
    const scale = Math.sqrt(total('ours') * total('theirs'));
    const cosine = scale === 0 ? Number(total('ours') === total('theirs')) : Math.min(total('across') / scale, 1);
    if (all.length === 0 || Number.isNaN(cosine)) return;
    this.#total += cosine;
    this.#count++;
  }

  get mean(): number | undefined {
    return this.#count > 0 ? this.#total / this.#count : undefined;
  }
}

export class Agreement {
  readonly #decisions = { same: 0, all: 0 };
  readonly #whole = new MeanCosine();
  readonly #parts = new Map<string, MeanCosine>();

  constructor(
    private readonly ours: Scoring,
    private readonly theirs: Scoring,
    private readonly names: readonly [ours: string, theirs: string],
  ) {}

  /** Returns whether the two differ in any decision about this sample. */
  add(first: Evaluated, second: Evaluated): boolean {
    if (!first.outputs || !second.outputs) return false;
    if (this.ours.task !== this.theirs.task)
      throw new DataError(
        `the outputs of ${this.names[0]} are for ${this.ours.task ?? 'no known task'}, and those of ${this.names[1]} for ${this.theirs.task ?? 'no known task'}.`,
      );
    const outputs = outputProducts(first.outputs, second.outputs);
    this.#whole.add(outputs);
    const parts = partProducts(first.judgement, second.judgement);
    for (const products of parts.length > 0 ? parts : outputs) {
      const cosine = this.#parts.get(products.name) ?? new MeanCosine();
      this.#parts.set(products.name, cosine);
      cosine.add([products]);
    }
    if (!first.judgement || !second.judgement) return false;
    const { same, all } = this.ours.agreement(first.judgement, second.judgement);
    this.#decisions.same += same;
    this.#decisions.all += all;
    return same < all;
  }

  finish(): Likeness {
    const { same, all } = this.#decisions;
    // Two detectors that both find nothing agree.
    const agreement = all > 0 ? same / all : 1;
    const parts = [...this.#parts].flatMap(([name, { mean }]) => (mean === undefined ? [] : [[name, mean] as const]));
    return {
      agreement: this.ours.task === undefined ? undefined : agreement,
      cosine: this.#whole.mean,
      ...(parts.length > 1 && { cosines: Object.fromEntries(parts) }),
    };
  }
}

/** A dataset's quantised output beside its float one. */
export interface Comparison {
  float: string;
  quantized: string;
  /** The share of equal decisions. */
  agreement: number;
  floatMetrics: Record<string, number>;
  quantizedMetrics: Record<string, number>;
  floatTop1?: number;
  quantizedTop1?: number;
  top1Lost?: number;
}

type Sides = Record<'float' | 'quantized', { output: string; metrics: Record<string, number> }>;

export function comparePrecisions({ float, quantized }: Sides, agreement: number): Comparison {
  const floatTop1 = float.metrics.top1;
  const quantizedTop1 = quantized.metrics.top1;
  return {
    float: float.output,
    quantized: quantized.output,
    agreement,
    floatMetrics: float.metrics,
    quantizedMetrics: quantized.metrics,
    floatTop1,
    quantizedTop1,
    top1Lost: floatTop1 === undefined || quantizedTop1 === undefined ? undefined : floatTop1 - quantizedTop1,
  };
}
