// The short-time Fourier transform. The tables are made here, and `assembly/signal/features.ts` does the work.
import { copyIn, kernel, reserve, scratchFloats, temporarily } from './memory.js';

const POINT_BYTES = 32;

/** How a signal is cut into frames, and what is done to each. */
export interface Framing {
  nFft: number;
  hopLength: number;
  /** The window. Its length is the frame's, and zeros fill the rest of the FFT. */
  weights: Float64Array;
  /** Where the first frame starts. It is negative where frames are centred. */
  origin: number;
  /** Whether the signal is mirrored beyond its ends, rather than zero. */
  reflect: boolean;
  removeMean: boolean;
  preemphasis: number;
  squared: boolean;
}

function radicesOf(size: number): number[] {
  const radices: number[] = [];
  let rest = size;
  for (; rest % 4 === 0; rest /= 4) radices.push(4);
  for (let factor = 2; rest > 1; factor++) for (; rest % factor === 0; rest /= factor) radices.push(factor);
  // The last pass has no twiddle factors to apply, and radix 4 is the one that skips them.
  return radices.reverse();
}

function tablesOf(size: number) {
  const radices = radicesOf(size);
  const roots = Float64Array.from({ length: 2 * size }, (_, i) => {
    const angle = (-2 * Math.PI * (i >> 1)) / size;
    return i % 2 ? Math.sin(angle) : Math.cos(angle);
  });
  const places = Uint32Array.from({ length: size + 1 }, (_, frequency) => {
    let place = 0;
    let rest = frequency % size;
    let block = size;
    for (const radix of radices) {
      block /= radix;
      place += (rest % radix) * block;
      rest = Math.floor(rest / radix);
    }
    return place * POINT_BYTES;
  });
  return { radices: Uint32Array.from(radices), roots, places };
}

const tables = new Map<number, ReturnType<typeof tablesOf>>();

/** The samples from `from` up to `to`, which may lie beyond the signal's ends. Mirroring is numpy's `reflect`. */
function extended(signal: Float64Array, from: number, to: number, reflect: boolean): Float64Array {
  if (from >= 0 && to <= signal.length) return signal.subarray(from, to);
  const values = scratchFloats(to - from);
  const period = Math.max(2 * (signal.length - 1), 1);
  for (let i = from; i < to; i++) {
    const folded = Math.abs(i) % period;
    const at = reflect ? Math.min(folded, period - folded) : i;
    values[i - from] = at >= 0 && at < signal.length ? signal[at]! : 0;
  }
  return values;
}

/** Fills `into` with one row per frequency and one column per frame. Both arrays are in kernel memory. */
export function shortTimeSpectrum(signal: Float64Array, framing: Framing, into: Float32Array): void {
  const { nFft, hopLength, weights, origin } = framing;
  const frames = into.length / ((nFft >> 1) + 1);
  const own = tables.get(nFft) ?? tablesOf(nFft);
  tables.set(nFft, own);
  // Only the frames at the two ends need a padded copy of the signal.
  const head = Math.min(Math.max(Math.ceil(-origin / hopLength), 0), frames);
  const inside = Math.floor((signal.length - weights.length - origin) / hopLength) + 1;
  const tail = Math.min(Math.max(inside, head), frames);
  temporarily(() => {
    const frame = [hopLength, weights.length, copyIn(weights), Number(framing.removeMean), framing.preemphasis];
    const transform = [nFft, copyIn(own.radices), copyIn(own.roots), copyIn(own.places), Number(framing.squared)];
    const points = reserve(2 * nFft * POINT_BYTES);
    const run = (first: number, end: number) => {
      if (end === first) return;
      const from = origin + first * hopLength;
      const part = extended(signal, from, from + (end - first - 1) * hopLength + weights.length, framing.reflect);
      kernel('spectrumFrames')(
        part.byteOffset,
        end - first,
        ...frame,
        ...transform,
        points,
        into.byteOffset + first * 4,
        frames,
      );
    };
    run(0, head);
    run(head, tail);
    run(tail, frames);
  });
}
