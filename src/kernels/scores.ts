// Passes over a model's outputs, in pieces that stay in the processor's cache.
import { type DType, hasNonFinite } from '../tensor/dtype.js';
import { bytesAt, copyIn, kernel, reserve, temporarily } from './memory.js';

const PIECE_BYTES = 1 << 17;

/** `hasNonFinite`, for values that may be many. */
export function hasNonFiniteBySimd(bytes: Uint8Array, dtype: DType): boolean {
  let at = 0;
  const check = () => kernel('hasNonFinite')(copyIn(bytes.subarray(at, at + PIECE_BYTES)), PIECE_BYTES);
  if (dtype === 'float32')
    for (; at + PIECE_BYTES <= bytes.length; at += PIECE_BYTES) if (temporarily(check)) return true;
  return hasNonFinite(bytes.subarray(at), dtype);
}

const placesAt = (address: number, count: number) => new Uint16Array(bytesAt(address, 0).buffer, address, count);

/** For each row of `length` scores, the place of the first highest. A row has at least four. */
export function highestInRows(scores: Float32Array, length: number): Uint16Array {
  const places = new Uint16Array(scores.length / length);
  const step = Math.ceil(PIECE_BYTES / 4 / length);
  for (let first = 0; first < places.length; first += step) {
    temporarily(() => {
      const piece = scores.subarray(first * length, (first + step) * length);
      const rows = piece.length / length;
      const target = reserve(rows * 2);
      kernel('highestInRows')(copyIn(piece), rows, length, target);
      places.set(placesAt(target, rows), first);
    });
  }
  return places;
}

/** For each position in a plane, the first of the `planes` that has the highest score there. */
export function highestPlanes(scores: Float32Array, planes: number): Uint16Array {
  const places = new Uint16Array(scores.length / planes);
  const step = PIECE_BYTES / 8;
  for (let first = 0; first < places.length; first += step) {
    temporarily(() => {
      const count = Math.min(step, places.length - first);
      const best = reserve(count * 4);
      new Float32Array(bytesAt(best, 0).buffer, best, count).fill(Number.NEGATIVE_INFINITY);
      const target = reserve(count * 2);
      placesAt(target, count).fill(0);
      for (let plane = 0, at = first; plane < planes; plane++, at += places.length)
        temporarily(() => kernel('keepHighest')(copyIn(scores.subarray(at, at + count)), count, plane, best, target));
      places.set(placesAt(target, count), first);
    });
  }
  return places;
}

export type Levels = Uint8Array | Uint16Array;

/** Gives a function from a rising position to the end of the run of equal levels there, which may lie past the last. */
function runEndsIn(levels: Levels): (start: number) => number {
  const runBytes = kernel('runBytes');
  const size = levels.BYTES_PER_ELEMENT;
  const address = copyIn(levels);
  let end = 0;
  return (start) => {
    if (end <= start)
      end = start + Math.floor(runBytes(address + start * size, size, address + levels.byteLength) / size);
    return end;
  };
}

/** Visits stretches, end to end, in which neither of two equally long lists changes. */
export function visitRuns(first: Levels, second: Levels, visit: (start: number, end: number) => void): void {
  for (let offset = 0; offset < first.length; offset += PIECE_BYTES) {
    const length = Math.min(PIECE_BYTES, first.length - offset);
    temporarily(() => {
      const endInFirst = runEndsIn(first.subarray(offset, offset + length));
      const endInSecond = runEndsIn(second.subarray(offset, offset + length));
      for (let start = 0, end = 0; start < length; start = end) {
        end = Math.min(endInFirst(start), endInSecond(start), length);
        visit(offset + start, offset + end);
      }
    });
  }
}
