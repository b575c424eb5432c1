// Taps packed for the resampling kernels.
import { clamp } from '../tensor/rounding.js';
import type { TapRule, Taps } from './taps.js';

/** How the kernel wants one output's weights: as many words as `length` says, for a table of `taps` taps. */
export interface WeightPacking {
  length(taps: number): number;
  write(weights: readonly number[], words: Int32Array, floats: Float32Array, at: number): void;
}

/** The kernels take three taps at a time. */
const inThrees = (taps: number) => Math.ceil(taps / 3) * 3;

export const asIntegers: WeightPacking = { length: inThrees, write: (weights, words, _, at) => words.set(weights, at) };
export const asFloats: WeightPacking = { length: inThrees, write: (weights, _, floats, at) => floats.set(weights, at) };

const pair = (first: number, second: number) => (first & 0xffff) | (second << 16);

/** Two weights of 16 bits in one word. */
export const asOnePair: WeightPacking = {
  length: () => 1,
  write([first = 0, second = 0], words, _, at) {
    words[at] = pair(first, second);
  },
};

/** A run of outputs along one axis, where `from` pixels become `to`. */
export interface OutputSpan {
  from: number;
  to: number;
  offset: number;
  count: number;
  vertical: boolean;
}

export interface TapTable {
  /** For each output: its first source index, counted from `start`; its number of taps; then `words` words of weights. */
  entries: Int32Array;
  words: number;
  /** The most taps that an output has. */
  taps: number;
  /** The span of the source that the run reads. */
  start: number;
  length: number;
}

/** The kernels clamp rows, but not columns. So the weights of columns outside the picture are added to the edge's. */
function foldedIn({ first, weights }: Taps, from: number): Taps {
  const start = clamp(first, 0, from - 1);
  const folded: number[] = [];
  for (const [tap, weight] of weights.entries()) {
    const at = clamp(first + tap, 0, from - 1) - start;
    folded[at] = (folded[at] ?? 0) + weight;
  }
  return { first: start, weights: folded };
}

function packed(rule: TapRule, packing: WeightPacking, { from, to, offset, count, vertical }: OutputSpan): TapTable {
  const all: Taps[] = [];
  let start = from;
  let last = 0;
  let taps = 1;
  for (let index = offset; index < offset + count; index++) {
    const given = rule(index, from, to, vertical);
    const outside = given.first < 0 || given.first + given.weights.length > from;
    const each = outside && !vertical ? foldedIn(given, from) : given;
    all.push(each);
    start = Math.min(start, clamp(each.first, 0, from - 1));
    last = Math.max(last, clamp(each.first + each.weights.length - 1, 0, from - 1));
    taps = Math.max(taps, each.weights.length);
  }
  const words = packing.length(taps);
  const entries = new Int32Array(count * (words + 2));
  const floats = new Float32Array(entries.buffer);
  let at = 0;
  for (const { first, weights } of all) {
    entries[at] = first - start;
    entries[at + 1] = weights.length;
    packing.write(weights, entries, floats, at + 2);
    at += words + 2;
  }
  return { entries, words, taps, start, length: last - start + 1 };
}

/** Tables of this many words in all are kept for each rule: a dataset repeats a few hundred sizes. */
const MAX_CACHED_WORDS = 2e6;

export type Tables = (run: OutputSpan) => TapTable;

export function tablesOf(rule: TapRule, packing: WeightPacking): Tables {
  const cache = new Map<number, OutputSpan & { table: TapTable }>();
  let held = 0;
  return (run) => {
    const { from, to, offset, count, vertical } = run;
    // A text would be slow to make. Runs that share a key merely displace each other.
    const key = (((from * 1021 + to) * 251 + offset * 31 + count) * 2 + Number(vertical)) & 0x3fffffff;
    const known = cache.get(key);
    if (known?.from === from && known.to === to && known.offset === offset && known.count === count) return known.table;
    if (held > MAX_CACHED_WORDS) {
      cache.clear();
      held = 0;
    }
    const table = packed(rule, packing, run);
    cache.set(key, { ...run, table });
    held += table.entries.length + 100;
    return table;
  };
}
