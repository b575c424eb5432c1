// The options that the Python writers follow, or that change no value. Any other is refused, and never ignored.
import type { PlannedStep } from '../../pipeline/plan/plan.js';
import { UnstatedStageError } from '../../pipeline/plan/value-steps.js';

const KNOWN: Record<string, string> = {
  'decode-image': 'like upright depth palette',
  'read-array': 'key axes labels shape sampleShape dtype warnIfRounded',
  'read-signal': 'sampleRate channels maxGap clock firstUnits pcm formats',
  resize: 'shortSide longSide size maxSide sizing method pillow',
  interpolate: 'size like antialias',
  'center-crop': 'size square fraction rounding',
  crop: 'size left top',
  pad: 'size multiple align margins fill',
  fit: 'size mode method pillow align cropRatio cropFirst rounding sizing fill',
  flip: 'direction',
  color: 'order',
  grayscale: 'like channels',
  'aipp-input': 'config order',
  channels: 'order missing mix',
  trim: 'start end length common',
  detrend: 'type',
  filter: 'highpass lowpass bandstop corners zeroPhase',
  resample: 'rate method',
  window: 'mode length stride before lead tail gaps unlabelled',
  spectrogram: 'like nFft winLength hopLength window periodic center padMode power removeMean preemphasis',
  mel: 'like nMels fmin fmax htk norm slopes sr',
  log: 'like unit amin offset ref topDb multiplier',
  mfcc: 'like nMfcc norm lifter',
  'fix-length': 'size',
  'stack-frames': 'frames stride',
  standardize: 'method center joint ddof epsilon varianceEpsilon padding over span',
  normalize: 'divisor mean std scale precision fused',
  quantize: 'dtype scale zeroPoint rounding',
  cast: 'dtype',
  layout: 'axes',
  reshape: 'shape axes order',
};

export function checkKnownOptions({ stage, options }: PlannedStep): void {
  const known = KNOWN[stage]?.split(' ');
  const other = Object.keys(options).find((name) => options[name] !== undefined && !known?.includes(name));
  if (other) throw new UnstatedStageError(stage, `its option ${other} has no Python form.`);
}
