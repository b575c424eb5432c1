// Decides which parts of a built-in stage go into a fingerprint.
import { isDeepStrictEqual } from 'node:util';
import type { Plannable } from './stage.js';

/**
 * The first release left each option at its default out of the fingerprint. These are those defaults. They must never
 * change, whatever the defaults become. An option added since then is listed in its own stage, under `neutral`.
 */
const FIRST_DEFAULTS: Record<string, object> = {
  'read-signal': { maxGap: 86400, pcm: 'scaled' },
  interpolate: { like: 'torch' },
  'center-crop': { rounding: 'floor' },
  crop: { left: 0, top: 0 },
  pad: { align: 'center', fill: [0] },
  fit: { mode: 'crop', cropRatio: 1, rounding: 'floor', fill: [0] },
  grayscale: { like: 'pillow', channels: 1 },
  aipp: { dtype: 'float16', cscRounding: 'nearest' },
  channels: { missing: 'error' },
  trim: { common: false },
  detrend: { type: 'mean' },
  filter: { corners: 4, zeroPhase: false },
  window: { tail: 'drop', gaps: 'zero' },
  standardize: { method: 'deviation', center: true, joint: false, ddof: 0, epsilon: 0 },
  normalize: { divisor: [1], mean: [0], std: [1], scale: [1], precision: 'float32' },
  quantize: { dtype: 'int8', zeroPoint: [0], rounding: 'half-even' },
};

export const sortedEntries = (options: object): [string, unknown][] =>
  Object.entries(options).sort(([a], [b]) => (a < b ? -1 : 1));

/** Equal for two steps when, and only when, they do the same. `options` has its defaults filled in. */
export function identityOf({ name, neutral, unhashed, revision }: Plannable<unknown>, options: object): unknown[] {
  const implied: Record<string, unknown> = { ...FIRST_DEFAULTS[name], ...neutral };
  const significant = sortedEntries(options).filter(
    ([option, value]) => !unhashed?.includes(option) && !isDeepStrictEqual(value, implied[option]),
  );
  return revision ? [name, significant, revision] : [name, significant];
}
