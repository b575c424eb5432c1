// Butterworth filters as second-order sections: the analogue poles, moved to the band, through the bilinear transform.
import { copyIn, kernel } from './memory.js';

/** b0, b1, b2, a1, a2. */
export type Section = readonly [number, number, number, number, number];

/** Corners are fractions of the sample rate. */
export type Band =
  { kind: 'lowpass' | 'highpass'; corner: number } | { kind: 'bandpass' | 'bandstop'; low: number; high: number };

type Complex = readonly [re: number, im: number];

const times = ([a, b]: Complex, [c, d]: Complex): Complex => [a * c - b * d, a * d + b * c];
const over = ([a, b]: Complex, [c, d]: Complex): Complex => times([a, b], [c / (c * c + d * d), -d / (c * c + d * d)]);
const plus = ([a, b]: Complex, [c, d]: Complex): Complex => [a + c, b + d];
const scaled = ([a, b]: Complex, factor: number): Complex => [a * factor, b * factor];
const polar = (radius: number, angle: number): Complex => [radius * Math.cos(angle), radius * Math.sin(angle)];
const root = ([a, b]: Complex): Complex => polar(Math.sqrt(Math.hypot(a, b)), Math.atan2(b, a) / 2);
const conjugate = ([a, b]: Complex): Complex => [a, -b];

const warped = (corner: number) => Math.tan(Math.PI * corner);
const digital = (pole: Complex) => over(plus([1, 0], pole), plus([1, 0], scaled(pole, -1)));

export interface Filter {
  sections: Section[];
  /** After this many samples, what came before has decayed below the precision of a double's last few digits. */
  memory: number;
}

/** The analogue poles of each section that one pole of the prototype gives. */
function polesFor(pole: Complex, real: boolean, band: Band): Complex[][] {
  if ('corner' in band) {
    const moved = scaled(pole, warped(band.corner));
    return [real ? [moved] : [moved, conjugate(moved)]];
  }
  const low = warped(band.low);
  const high = warped(band.high);
  const centre = scaled(pole, (high - low) / 2);
  const spread = root(plus(times(centre, centre), [-low * high, 0]));
  const pair = [plus(centre, spread), plus(centre, scaled(spread, -1))];
  return real ? [pair] : pair.map((each) => [each, conjugate(each)]);
}

export function butterworth(order: number, band: Band): Filter {
  const middle = 'low' in band ? 2 * Math.atan(Math.sqrt(warped(band.low) * warped(band.high))) : 0;
  // Each section has a gain of 1 at a frequency that the filter passes.
  const passed = polar(1, -{ lowpass: 0, bandstop: 0, highpass: Math.PI, bandpass: middle }[band.kind]);
  const magnitude = ([c0, c1, c2]: number[]) =>
    Math.hypot(...plus([c0!, 0], times(passed, plus([c1!, 0], scaled(passed, c2!)))));
  const sections: Section[] = [];
  let slowest = 0;
  for (let k = 0; 2 * k < order; k++) {
    const prototype = polar(1, Math.PI / 2 + (Math.PI * (2 * k + 1)) / (2 * order));
    for (const analogue of polesFor(prototype, 2 * k + 1 === order, band)) {
      const [p, q = [0, 0] as Complex] = analogue.map(digital) as [Complex, Complex?];
      const a1 = -(p[0] + q[0]);
      const a2 = times(p, q)[0];
      const edge = band.kind === 'lowpass' ? 1 : -1;
      const oneSided = analogue.length === 1 ? [1, edge, 0] : [1, 2 * edge, 1];
      const twoSided = band.kind === 'bandpass' ? [1, 0, -1] : [1, -2 * Math.cos(middle), 1];
      const b = 'corner' in band ? oneSided : twoSided;
      const gain = magnitude([1, a1, a2]) / magnitude(b);
      sections.push([b[0]! * gain, b[1]! * gain, b[2]! * gain, a1, a2]);
      slowest = Math.max(slowest, Math.hypot(...p), Math.hypot(...q));
    }
  }
  return { sections, memory: Math.ceil(Math.log(1e-14) / Math.log(slowest)) + 4 * order };
}

/** Filters values in kernel memory in place, from rest, forwards or backwards. */
export function applySections(sections: readonly Section[], values: Float64Array, step: 1 | -1): void {
  const terms = copyIn(Float64Array.from(sections.flat()));
  const start = values.byteOffset + (step > 0 ? 0 : values.byteLength - 8);
  for (let i = 0; i < sections.length; i += 2)
    kernel('runSections')(start, values.length, step * 8, terms + i * 40, Number(i + 1 < sections.length));
}
