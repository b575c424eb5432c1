import * as z from 'zod';
import { DataError, UsageError } from '../../errors.js';
import { extentOf, resident, scratchSingles } from '../../kernels/floats.js';
import { type Framing, shortTimeSpectrum } from '../../kernels/spectrum.js';
import { toNumbers } from '../../tensor/dtype.js';
import { lengthOf, type TensorSpec } from '../../tensor/tensor.js';
import { transpose } from '../../tensor/transpose.js';
import { grouped } from '../../wording.js';
import { defineBuiltIn } from '../stage.js';
import { LIBRARIES, oncePerPlan } from './features.js';

const MAX_FFT = 32768;

/** Each takes the angle, which goes once round over the window. */
const WINDOWS = {
  hann: (angle: number) => 0.5 - 0.5 * Math.cos(angle),
  hamming: (angle: number) => 0.54 - 0.46 * Math.cos(angle),
  blackman: (angle: number) => 0.42 - 0.5 * Math.cos(angle) + 0.08 * Math.cos(2 * angle),
  povey: (angle: number) => (0.5 - 0.5 * Math.cos(angle)) ** 0.85,
  boxcar: () => 1,
};

const samples = z.int().min(2).max(MAX_FFT).optional();
const options = z.strictObject({
  like: z
    .enum(LIBRARIES)
    .default('librosa')
    .describe('The library whose framing is followed, and whose defaults apply.'),
  nFft: samples.describe('The size of the FFT, which need not be a power of two.'),
  winLength: samples.describe('The samples in a frame, up to nFft.'),
  hopLength: z.int().min(1).optional().describe('From one frame to the next.'),
  window: z.enum(['hann', 'hamming', 'blackman', 'povey', 'boxcar']).optional().describe('What weights a frame.'),
  periodic: z.boolean().optional().describe('Whether the window is periodic, rather than symmetric.'),
  center: z.boolean().optional().describe('Pads both ends by nFft / 2, so that frames are centred on their hops.'),
  padMode: z.enum(['constant', 'reflect']).optional().describe('Whether that padding is zeros or a mirror image.'),
  power: z.literal([1, 2]).optional().describe('1 for magnitudes, 2 for their squares.'),
  removeMean: z.boolean().optional().describe("Removes each frame's mean first."),
  preemphasis: z
    .number()
    .min(0)
    .max(1)
    .optional()
    .describe('Within a frame, each sample loses this share of the one before.'),
});
type Options = z.output<typeof options>;

const COMMON = {
  window: 'hann',
  periodic: true,
  padMode: 'constant',
  power: 2,
  removeMean: false,
  preemphasis: 0,
} as const;
const DEFAULTS = {
  librosa: { ...COMMON, center: true },
  torchaudio: { ...COMMON, center: true, padMode: 'reflect' },
  kaldi: { ...COMMON, center: false, window: 'povey', periodic: false, removeMean: true, preemphasis: 0.97 },
  tensorflow: { ...COMMON, center: false, power: 1 },
} as const;

/** `span` is how many samples must be present for a frame. */
function sizesOf(given: Options, { sampleRate }: TensorSpec) {
  if (given.like === 'librosa' || given.like === 'torchaudio') {
    const [usual, hops] = given.like === 'librosa' ? [2048, 4] : [400, 2];
    const { nFft = usual, winLength = nFft, hopLength = Math.max(Math.floor(winLength / hops), 1) } = given;
    return { nFft, winLength, hopLength, span: nFft };
  }
  const milliseconds = (count: number) => {
    if (!sampleRate) throw new UsageError('needs winLength and hopLength, as the sample rate is not known.');
    return Math.max(Math.floor((sampleRate * count) / 1000), 2);
  };
  const { winLength = Math.min(milliseconds(25), given.nFft ?? MAX_FFT), hopLength = milliseconds(10) } = given;
  return { nFft: given.nFft ?? 2 ** Math.ceil(Math.log2(winLength)), winLength, hopLength, span: winLength };
}

export function spectrogramSettings(given: Options, input: TensorSpec) {
  const usual = DEFAULTS[given.like];
  const { nFft, winLength, hopLength, span } = sizesOf(given, input);
  if (winLength > nFft) throw new UsageError(`winLength is ${winLength}, and cannot be more than nFft, ${nFft}.`);
  const { window = usual.window, periodic = usual.periodic, center = usual.center, power = usual.power } = given;
  const margin = center ? span >> 1 : 0;
  const period = periodic ? winLength : winLength - 1;
  const framing: Framing = {
    nFft,
    hopLength,
    weights: Float64Array.from({ length: winLength }, (_, i) => WINDOWS[window]((2 * Math.PI * i) / period)),
    origin: ((span - winLength) >> 1) - margin,
    reflect: (given.padMode ?? usual.padMode) === 'reflect',
    removeMean: given.removeMean ?? usual.removeMean,
    preemphasis: given.preemphasis ?? usual.preemphasis,
    squared: power === 2,
  };
  const least = span - 2 * margin;
  return {
    framing,
    window,
    periodic,
    span,
    power,
    center,
    least,
    framesOf: (length: number) => Math.floor((length - least) / hopLength) + 1,
  };
}

const settingsFor = oncePerPlan(spectrogramSettings);
const tooShort = (length: number, least: number) =>
  `gets ${grouped(length)} samples, and one frame takes ${grouped(least)}. Pad them with --set window.length=${least}.`;

export const spectrogram = defineBuiltIn({
  name: 'spectrogram',
  summary: 'The short-time Fourier transform, as magnitudes or their squares. It gives [channel, frequency, time].',
  options,
  example: { options: { nFft: 12 }, after: ['read-signal', { window: { length: 40 } }] },
  describe(input, given) {
    if (!input.axes.includes('time') || input.spectrum || input.quantization)
      throw new UsageError('takes a waveform, with an axis called time. For an array, name it with --input-axes.');
    const { framing, power, least, framesOf } = spectrogramSettings(given, input);
    const length = lengthOf(input, 'time');
    if (length !== null && length < least) throw new UsageError(tooShort(length, least));
    const at = input.axes.indexOf('time');
    return {
      ...input,
      dtype: 'float32',
      axes: [...input.axes.toSpliced(at, 1), 'frequency', 'time'],
      shape: [...input.shape.toSpliced(at, 1), (framing.nFft >> 1) + 1, length === null ? null : framesOf(length)],
      spectrum: { like: given.like, nFft: framing.nFft, hopLength: framing.hopLength, power },
    };
  },
  needs(given, { time, ...others }, input) {
    if (!time) return others;
    const { framing, center, least, framesOf } = spectrogramSettings(given, input);
    const from = lengthOf(input, 'time');
    if (from !== null && framesOf(from) === time.to) return others;
    // Frames see zeros beyond the end anyway, so the longest fitting length changes no frame of a clip that fits.
    const slack = center && !framing.reflect ? framing.hopLength - 1 : 0;
    return { ...others, time: { from, to: Math.max((time.to - 1) * framing.hopLength + least + slack, 1) } };
  },
  apply(input, given, context) {
    const { framing, least, framesOf } = settingsFor(given, context.input);
    const others = input.axes.filter((axis) => axis !== 'time');
    const { data: rows, shape } = transpose(input, [...others, 'time']);
    const values = resident(toNumbers(rows, input.dtype));
    if (!Number.isFinite(extentOf(values).sum)) throw new DataError('holds NaN or infinity, which has no spectrum.');
    const length = lengthOf(input, 'time');
    if (length < least) throw new DataError(tooShort(length, least));
    const bins = (framing.nFft >> 1) + 1;
    const frames = framesOf(length);
    const count = values.length / length;
    const data = scratchSingles(count * bins * frames);
    for (let row = 0; row < count; row++) {
      const into = data.subarray(row * bins * frames, (row + 1) * bins * frames);
      shortTimeSpectrum(values.subarray(row * length, (row + 1) * length), framing, into);
    }
    return {
      dtype: 'float32',
      shape: [...shape.slice(0, -1), bins, frames],
      axes: [...others, 'frequency', 'time'],
      data,
    };
  },
});
