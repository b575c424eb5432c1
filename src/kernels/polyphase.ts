// Resampling by a ratio of whole numbers, with the low-pass filter of scipy.signal.resample_poly.
import { copyIn, kernel } from './memory.js';

const KAISER_BETA = 5;
/** The filter has twenty taps for each unit of the larger term. */
const SHORT_TERM = 10_000;
export const MAX_TERM = 200_000;

export interface Polyphase {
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

export function polyphase(up: number, down: number): Polyphase {
  if (latest?.up === up && latest.down === down) return latest;
  const period = Math.max(up, down);
  const half = 10 * period;
  const taps = Float64Array.from({ length: 2 * half + 1 }, (_, i) => {
    const angle = (Math.PI * (i - half)) / period;
    return (
      (angle === 0 ? 1 : Math.sin(angle) / angle) * besselI0(KAISER_BETA * Math.sqrt(1 - ((i - half) / half) ** 2))
    );
  });
  const sum = taps.reduce((a, b) => a + b);
  latest = { up, down, half, taps: taps.map((tap) => (tap * up) / sum) };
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
