// Vectors of unit length with their classes, and what all their pairs show. The pairs themselves are never kept.
// biome-ignore-all lint/style/noNonNullAssertion: hot loops
import { BLOCK, visitDots } from '../../kernels/dots.js';
import { itemAt } from '../../lists.js';
import type { NumberArray } from '../../tensor/dtype.js';

/** Cosines are counted in so many bins, each about as wide as a float32 sum's own error. */
const BINS = 1 << 20;

export interface Neighbours {
  /** For each vector, the nearest other one and its cosine. The earlier wins a tie. It is -1 where there is none. */
  nearest: Int32Array;
  cosines: Float32Array;
  /** The equal error rate. Absent unless there are pairs of one class, and pairs of two. */
  eer?: number;
}

/** Where the share of different pairs that are accepted meets that of equal pairs that are refused, on the straight-line ROC. */
function equalErrorRate(counts: Float64Array): number | undefined {
  let different = 0;
  let equal = 0;
  for (let bin = 0; bin < BINS; bin++) {
    different += counts[2 * bin]!;
    equal += counts[2 * bin + 1]!;
  }
  if (different === 0 || equal === 0) return undefined;
  let accepted = 0;
  let refused = 1;
  for (let bin = BINS - 1; bin >= 0; bin--) {
    const rise = counts[2 * bin]! / different;
    const fall = counts[2 * bin + 1]! / equal;
    if (accepted + rise >= refused - fall) return accepted + (rise * (refused - accepted)) / (rise + fall);
    accepted += rise;
    refused -= fall;
  }
  return accepted;
}

export class Gallery {
  readonly labels: number[] = [];
  readonly #blocks: Float32Array[] = [];
  readonly #stride: number;

  constructor(length: number) {
    this.#stride = Math.ceil(length / 4) * 4;
  }

  #vector(index: number): Float32Array {
    const start = (index % BLOCK) * this.#stride;
    return itemAt(this.#blocks, Math.floor(index / BLOCK)).subarray(start, start + this.#stride);
  }

  /** Returns its index. A vector with no direction is kept as zeros. */
  add(values: NumberArray, label: number): number {
    const index = this.labels.push(label) - 1;
    if (index % BLOCK === 0) this.#blocks.push(new Float32Array(BLOCK * this.#stride));
    let squares = 0;
    for (const value of values) squares += value * value;
    const vector = this.#vector(index);
    if (squares > 0 && squares < Infinity)
      for (let i = 0; i < values.length; i++) vector[i] = values[i]! / Math.sqrt(squares);
    return index;
  }

  cosine(a: number, b: number): number {
    const first = this.#vector(a);
    const second = this.#vector(b);
    let total = 0;
    for (let i = 0; i < first.length; i++) total += first[i]! * second[i]!;
    return total;
  }

  neighbours(): Neighbours {
    const labels = Int32Array.from(this.labels);
    const nearest = new Int32Array(labels.length).fill(-1);
    const cosines = new Float32Array(labels.length).fill(-Infinity);
    // Each bin has a count of the pairs of two classes, and then one of the pairs of one class.
    const counts = new Float64Array(2 * BINS);
    // Each vector meets the others in their order, so a later one must be strictly nearer.
    visitDots(this.#blocks, (dots, first, second) => {
      const rowsEnd = Math.min((first + 1) * BLOCK, labels.length);
      const columnsEnd = Math.min((second + 1) * BLOCK, labels.length);
      for (let a = first * BLOCK; a < rowsEnd; a++) {
        const row = (a % BLOCK) * BLOCK - second * BLOCK;
        for (let b = Math.max(second * BLOCK, a + 1); b < columnsEnd; b++) {
          const cosine = dots[row + b]!;
          if (cosine > cosines[a]!) {
            cosines[a] = cosine;
            nearest[a] = b;
          }
          if (cosine > cosines[b]!) {
            cosines[b] = cosine;
            nearest[b] = a;
          }
          const bin = Math.min(((cosine + 1) * (BINS / 2)) | 0, BINS - 1);
          counts[2 * Math.max(bin, 0) + (labels[a] === labels[b] ? 1 : 0)]!++;
        }
      }
    });
    return { nearest, cosines, eer: equalErrorRate(counts) };
  }
}
