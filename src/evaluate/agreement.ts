// How closely two models, or a device and the host, agree.

import { DataError } from '../errors.js';
import { parseFinishedName } from '../tasks/finished.js';
import { type Outputs, valueAt } from '../tasks/outputs.js';
import type { Scoring } from '../tasks/scoring.js';
import { longAxes } from '../tensor/tensor.js';
import type { Evaluated } from './evaluate.js';

export interface Against {
  /** The share of equal decisions. Absent where no task reads the outputs. */
  agreement?: number;
  /** The mean cosine similarity of a sample's outputs. Absent where their shapes differ. */
  cosine?: number;
  /** The second model's. */
  metrics: Record<string, number>;
}

/** Pairs the outputs by name or else by order, among those of one shape. */
function cosineOf(ours: Outputs, theirs: Outputs): number | undefined {
  if ([...ours, ...theirs].some(({ name }) => parseFinishedName(name))) return undefined;
  const free = new Set(theirs);
  let product = 0;
  let ourSquares = 0;
  let theirSquares = 0;
  for (const output of ours) {
    const alike = [...free].filter((other) => longAxes(other.shape).join() === longAxes(output.shape).join());
    const partner = alike.find(({ name }) => name === output.name) ?? alike[0];
    if (!partner || !free.delete(partner)) continue;
    for (let i = 0; i < output.values.length; i++) {
      const a = valueAt(output.values, i);
      const b = valueAt(partner.values, i);
      product += a * b;
      ourSquares += a * a;
      theirSquares += b * b;
    }
  }
  if (free.size === theirs.length) return undefined;
  if (ourSquares === 0 || theirSquares === 0) return Number(ourSquares === theirSquares);
  return Math.min(product / Math.sqrt(ourSquares * theirSquares), 1);
}

export class Agreement {
  readonly #decisions = { same: 0, all: 0 };
  readonly #cosines = { total: 0, count: 0 };

  constructor(
    private readonly ours: Scoring,
    private readonly theirs: Scoring,
  ) {}

  /** Returns whether the two differ in any decision about this sample. */
  add(first: Evaluated, second: Evaluated): boolean {
    if (!first.outputs || !second.outputs) return false;
    if (this.ours.task !== this.theirs.task)
      throw new DataError(
        `the outputs are for ${this.ours.task ?? 'no known task'}, and those of --against for ${this.theirs.task ?? 'no known task'}.`,
      );
    const cosine = cosineOf(first.outputs, second.outputs);
    if (cosine !== undefined && !Number.isNaN(cosine)) {
      this.#cosines.total += cosine;
      this.#cosines.count++;
    }
    if (!first.judgement || !second.judgement) return false;
    const { same, all } = this.ours.agreement(first.judgement, second.judgement);
    this.#decisions.same += same;
    this.#decisions.all += all;
    return same < all;
  }

  finish(): Against {
    const { same, all } = this.#decisions;
    const { total, count } = this.#cosines;
    // Two detectors that both find nothing agree.
    const agreement = all > 0 ? same / all : 1;
    return {
      agreement: this.ours.task === undefined ? undefined : agreement,
      cosine: count > 0 ? total / count : undefined,
      metrics: this.theirs.finish().metrics,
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
