import type { PlannedOutput } from '../../pipeline/plan/plan.js';
import { QUANTIZE_COUNTS } from '../../stages/value/quantize.js';
import { percent } from '../../wording.js';

/** NVIDIA's own ResNet50 recipe clips about 3% of ImageNet's values. */
const HIGH_CLIPPING = 0.05;
const LITTLE_USE = 0.25;

export interface Clipping {
  /** The share of values that lay outside the type. */
  clipped: number;
  /** The least and greatest level written. */
  levels: [number, number];
}

/** Parts what the quantize stage counted from what other stages did, and says where its scale looks wrong. */
function clippingOf(
  output: string,
  all: Record<string, number> = {},
): { counts: Record<string, number>; clipping?: Clipping; warning?: string } {
  const { values, clipped, lowest, highest } = QUANTIZE_COUNTS;
  const counts = Object.fromEntries(
    Object.entries(all).filter(([name]) => ![values, clipped, lowest, highest].includes(name)),
  );
  if (!all[values]) return { counts };
  const clipping: Clipping = {
    clipped: (all[clipped] ?? 0) / all[values],
    levels: [all[lowest] ?? 0, all[highest] ?? 0],
  };
  const used = clipping.levels[1] - clipping.levels[0] + 1;
  const fault =
    (clipping.clipped > HIGH_CLIPPING &&
      `${percent(clipping.clipped)} of its values are clipped, so the scale is probably too small`) ||
    (used < LITTLE_USE * 256 && `the range is barely used (${used} of 256 levels), so the scale is probably too large`);
  return { counts, clipping, warning: fault ? `${output}: ${fault}. "tensorprep calibrate" finds one.` : undefined };
}

/** An output with what its stages counted. */
export function describeOutput(
  output: PlannedOutput,
  counted: Record<string, number> | undefined,
  warn: (message: string) => void,
) {
  const { name, spec, steps: stages, deviceWork } = output;
  const { counts, clipping, warning } = clippingOf(name, counted);
  if (warning) warn(warning);
  return { name, ...spec, stages, deviceWork, counts, ...clipping };
}
