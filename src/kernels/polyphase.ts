// Resampling by a ratio of whole numbers, with the low-pass filter of scipy.signal.resample_poly or of soxr.
import { copyIn, kernel } from './memory.js';

/**
 * Each is a sinc under a Kaiser window. `cutoff` is a share of the lower rate's Nyquist frequency, and `reach` is half the
 * window's length, in samples at that rate. soxr's figures are fitted to its response to an impulse.
 */
const FILTERS = {
  scipy: { cutoff: 1, beta: 5, reach: 10 },
  'soxr-hq': { cutoff: 0.95687, beta: 13.04, reach: 97 },
};
export type ResamplingMethod = keyof typeof FILTERS;

/** The filter has twenty taps for each unit of the larger term. */
const SHORT_TERM = 10_000;
const MAX_TERM = 200_000;

/** A longer filter takes only simpler ratios, so that it has no more taps. */
export const maxTermOf = (method: ResamplingMethod): number =>
  Math.floor((MAX_TERM * FILTERS.scipy.reach) / FILTERS[method].reach);

export interface Polyphase {
  method: ResamplingMethod;
  up: number;
  down: number;
  /** At the raised rate; the middle one is at `half`. */
  taps: Float64Array;
  half: number;
}

interface Ratio {
  up: number;
  down: number;
}

/** The simplest fraction within `tolerance`, from the continued fraction. */
function fractionNear(value: number, tolerance: number, maxTerm: number): Ratio | undefined {
  let ratio = { up: 1, down: 0 };
  let previous = { up: 0, down: 1 };
  for (let rest = value; ; rest = 1 / (rest - Math.floor(rest))) {
    const whole = Math.floor(rest);
    const next = { up: whole * ratio.up + previous.up, down: whole * ratio.down + previous.down };
    previous = ratio;
    ratio = next;
    if (!(Math.max(ratio.up, ratio.down) <= maxTerm)) return undefined;
    if (Math.abs(ratio.up / ratio.down / value - 1) < tolerance) return ratio;
  }
}

/** A simple ratio within a part in a million. Where the filter must be long anyway, the exact one comes first. */
export const ratioOf = (value: number): Ratio | undefined =>
  fractionNear(value, 1e-6, SHORT_TERM) ?? fractionNear(value, 1e-13, MAX_TERM) ?? fractionNear(value, 1e-6, MAX_TERM);

function besselI0(x: number): number {
  let sum = 1;
  for (let k = 1, term = 1; term > 1e-17; k++) {
    term *= (x / (2 * k)) ** 2;
    sum += term;
  }
  return sum;
}

/** A dataset of short clips asks for the same filter for every file. */
let latest: Polyphase | undefined;

export function polyphase(up: number, down: number, method: ResamplingMethod): Polyphase {
  if (latest?.up === up && latest.down === down && latest.method === method) return latest;
  const period = Math.max(up, down);
  const { cutoff, beta, reach } = FILTERS[method];
  const half = reach * period;
  const taps = Float64Array.from({ length: 2 * half + 1 }, (_, i) => {
    const angle = (Math.PI * cutoff * (i - half)) / period;
    return (angle === 0 ? 1 : Math.sin(angle) / angle) * besselI0(beta * Math.sqrt(1 - ((i - half) / half) ** 2));
  });
  const sum = taps.reduce((a, b) => a + b);
  latest = { method, up, down, half, taps: taps.map((tap) => (tap * up) / sum) };
  return latest;
}

/** `values` start at input sample `origin`, with zeros around them; `into` starts at output sample `first`. */
export function applyPolyphase(
  { up, down, taps, half }: Polyphase,
  values: Float64Array,
  origin: number,
  first: number,
  into: Float64Array,
): void {
  const filter = [copyIn(taps), half, up, down];
  kernel('runPolyphase')(
    values.byteOffset,
    values.length,
    ...filter,
    first * down - origin * up,
    into.byteOffset,
    into.length,
  );
}
