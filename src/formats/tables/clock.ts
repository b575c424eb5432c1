// A table's clock: which column it is, and what sample rate it gives.
import { mean, sum } from '../../lists.js';
import { DAY } from './dates.js';

/** A lone T may be the transverse component, so callers take it for a clock only in the first column. */
const CLOCK =
  /^(|unnamed: 0|#|t|ts|elapsed|idx|index|samples?|seconds?|secs?|ms|date.*|(elapsed[ _]?|unix[ _]?|utc[ _]?)?time(stamp|s)?)([ _]*[[(#].*|[ _/](m?s|sec(onds)?|[uµμn]s|utc|no|number|index|id|interval|(milli|micro|nano)seconds)|(?<=[ep])[mun]s)?$/i;
const COUNTER = /^(|unnamed: 0|#.*|idx|index|samples?)([ _]*#|[ _](no|number|index|id))?$/i;
const SECONDS_IN: [unit: RegExp, seconds: number][] = [
  [/^(ms|msecs?|millis(econds?)?)$/, 1e-3],
  [/^([uµμ]s|usecs?|micros(econds?)?)$/, 1e-6],
  [/^(ns|nsecs?|nanos(econds?)?)$/, 1e-9],
  [/^(s|secs?|seconds?)$/, 1],
  [/^(min|minutes?)$/, 60],
  [/^(h|hrs?|hours?)$/, 3600],
];
/** A step is a jump if it is more than this many times the usual one. */
const JUMP = 1.75;
/** An unsteady clock's average rate is rounded to a simple number, if there is one within this share of it. */
const DRIFT = 3e-3;

export const isClockName = (name: string): boolean => CLOCK.test(name);
export const isCounterName = (name: string): boolean => COUNTER.test(name);

/**
 * A spreadsheet's date is a count of days, here from 1970 to 2100. A clock in seconds may pass through the same numbers,
 * but hardly at over 10 kHz, nor in steps that would be round minutes.
 */
function countsDays(heading: string, first: number, step: number): boolean {
  if (!(first > 25_569 && first < 73_051)) return false;
  const isMinutes = [1, 2, 5, 10, 15, 30].some((minutes) => Math.abs((step * DAY) / 60 / minutes - 1) < 1e-3);
  return /date/i.test(heading) || step < 1e-4 || isMinutes;
}

/** The length of a numeric clock's unit in seconds, from its heading and row of units, or from its values. */
export function unitOf(heading: string, first: number, step: number): number | undefined {
  const words = heading
    .toLowerCase()
    .replace(/(?<=time|stamp)(?=[mun]s\b)/, ' ')
    .split(/[^a-zµμ]+/);
  const stated = SECONDS_IN.find(([unit]) => words.some((word) => unit.test(word)));
  if (stated) return stated[1];
  if (countsDays(heading, first, step)) return DAY;
  // Unix time since 1990, in seconds or a fraction of them.
  const epoch = [1, 1e-3, 1e-6, 1e-9].find((unit) => first * unit > 6.3e8 && first * unit < 4.2e9);
  if (epoch) return epoch === 1 && step >= 2 ? undefined : epoch;
  // Steps such as 1, 4 or 20 may be rows, milliseconds or seconds.
  return step < 1 ? 1 : undefined;
}

const stepsOf = (times: readonly number[]) => times.map((time, i) => time - Number(times[i - 1])).slice(1);

/**
 * The longest step of a clock that is often late but keeps to one line, as rounding and jitter leave it. Rows that are
 * lost at random would lead it away from that line.
 */
function longestJitter(steps: readonly number[], median: number): number | undefined {
  const short = steps.filter((step) => step < 4 * median);
  const late = short.filter((step) => isJump(step, median));
  if (late.length < Math.max(20, steps.length / 100)) return undefined;
  const average = mean(short);
  let lead = 0;
  for (const step of short) {
    lead += step - average;
    if (Math.abs(lead) > 2 * average) return undefined;
  }
  return Math.max(...late);
}

/** The step from row to row. Where rounding makes the clock alternate between two steps, it is the larger. */
export function usualStep(times: readonly number[]): number {
  const steps = stepsOf(times).filter((step) => step > 0);
  const median = steps.toSorted((a, b) => a - b)[(steps.length - 1) >> 1] ?? Number.NaN;
  const doubles = steps.flatMap((step, row) => (Math.abs(step / median - 2) < 0.01 ? [row] : []));
  const spacings = stepsOf(doubles);
  const isRounding =
    doubles.length * 25 > steps.length && spacings.length >= 3 && Math.max(...spacings) - Math.min(...spacings) <= 1;
  if (isRounding) return median * 1.5;
  return Math.max(median, (longestJitter(steps, median) ?? 0) / 1.5);
}

export const isJump = (step: number, usual: number): boolean => step > JUMP * usual || -step > usual;

/** In the clock's own unit. */
export interface ClockSteps {
  /** From one tick to the next. */
  usual: number;
  /** From one row to the next. It is less than `usual` where the clock is coarser than its rows. */
  mean: number;
}

/** Whether values rise as a clock does: along one straight line, or in nearly equal steps with a few jumps. */
export function risesEvenly(values: readonly number[]): boolean {
  const steps = stepsOf(values);
  if (steps.length < 8 || !steps.every((step) => step >= 0)) return false;
  const [first = 0] = values;
  const average = mean(steps);
  if (values.every((value, row) => Math.abs(value - first - row * average) < average / 2)) return true;
  const usual = usualStep(values);
  return steps.filter((step) => Math.abs(step / usual - 1) < 0.1).length > 0.9 * steps.length;
}

/** The number with the fewest digits within `tolerance`, a share of the rate. Whole rates come before whole periods. */
function roundest(rate: number, tolerance: number): number {
  const digits = [1, 2, 3, 4, 5, 6, 7];
  const rates = digits.map((count) => Number(rate.toPrecision(count)));
  const mixed = digits.flatMap((count) => [Number(rate.toPrecision(count)), 1 / Number((1 / rate).toPrecision(count))]);
  const powerOfTwo = 2 ** Math.round(Math.log2(rate));
  const candidates = [...rates.slice(0, 1), powerOfTwo, ...rates].filter(Number.isInteger).concat(mixed);
  return candidates.find((candidate) => Math.abs(candidate / rate - 1) <= tolerance) ?? rate;
}

export interface ClockRate {
  /** In Hz. */
  rate: number;
  /** How far off it could be, as a share. */
  tolerance: number;
}

/** `times` are in units of `unit` seconds. Jumps are left out. */
export function rateOfClock(times: readonly number[], unit: number): ClockRate | undefined {
  const usual = usualStep(times);
  const all = stepsOf(times);
  // A clock that is coarser than its rows repeats itself, and only the rows between two of its ticks can be counted.
  const ticking = all.includes(0) ? all.slice(all.findIndex(Boolean) + 1, all.findLastIndex(Boolean) + 1) : all;
  const steps = ticking.filter((step) => Number.isFinite(step) && !isJump(step, usual));
  const duration = sum(steps);
  if (!(duration > 0)) return undefined;
  const mean = duration / steps.length;
  const spread = Math.min(Math.max(...steps) - Math.min(...steps), mean);
  const isUnsteady = new Set(steps.map((step) => Math.round((step / mean) * 100))).size > 2;
  const stretches = 1 + ticking.length - steps.length;
  const tolerance = Math.max((spread * Math.sqrt(stretches)) / duration, isUnsteady ? DRIFT : 1e-7);
  return { rate: roundest(1 / (mean * unit), tolerance), tolerance };
}
