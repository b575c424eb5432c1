import * as z from 'zod';
import { UsageError } from '../../errors.js';
import { bankOf } from '../../kernels/features.js';
import type { TensorSpec } from '../../tensor/tensor.js';
import { defineBuiltIn } from '../stage.js';
import { describeBank, libraryOf, like, oncePerPlan, throughBank } from './features.js';

const options = z.strictObject({
  like,
  nMels: z.int().min(1).max(1024).optional().describe('The number of bands.'),
  fmin: z.number().min(0).optional().describe('Where the lowest band begins, in Hz.'),
  fmax: z.number().positive().optional().describe('Where the highest band ends.'),
  htk: z.boolean().optional().describe("Uses HTK's mel scale, rather than Slaney's."),
  norm: z
    .enum(['slaney', 'none'])
    .nullable()
    .optional()
    .describe('slaney gives the bands equal areas, none equal peaks.'),
  slopes: z.enum(['hertz', 'mel']).optional().describe("The scale on which a band's sides are straight."),
  sr: z.number().positive().optional().describe('The sample rate in Hz, for an array, which states none.'),
});
type Options = z.output<typeof options>;

const DEFAULTS = {
  librosa: { nMels: 128, fmin: 0, fmax: undefined, htk: false, norm: 'slaney', slopes: 'hertz' },
  torchaudio: { nMels: 128, fmin: 0, fmax: undefined, htk: true, norm: 'none', slopes: 'hertz' },
  kaldi: { nMels: 23, fmin: 20, fmax: undefined, htk: true, norm: 'none', slopes: 'mel' },
  tensorflow: { nMels: 20, fmin: 125, fmax: 3800, htk: true, norm: 'none', slopes: 'mel' },
};

const HTK = {
  toMel: (hertz: number) => 1127 * Math.log1p(hertz / 700),
  toHertz: (mel: number) => 700 * Math.expm1(mel / 1127),
};
/** Linear up to 1 kHz, which is 15 mel, and logarithmic above. */
const SLANEY = {
  toMel: (hertz: number) => (hertz < 1000 ? (3 * hertz) / 200 : 15 + (27 * Math.log(hertz / 1000)) / Math.log(6.4)),
  toHertz: (mel: number) => (mel < 15 ? (200 * mel) / 3 : 1000 * 6.4 ** ((mel - 15) / 27)),
};

const bandCount = (given: Options, input: TensorSpec) => given.nMels ?? DEFAULTS[libraryOf(input, given.like)].nMels;

export function melSettings(given: Options, input: TensorSpec) {
  const { sampleRate: rate = given.sr, spectrum } = input;
  if (!spectrum) throw new UsageError('must come after spectrogram.');
  if (!rate)
    throw new UsageError('needs the sample rate. Give --set read-signal.sampleRate=16000, or for an array mel.sr.');
  if (given.sr && given.sr !== rate)
    throw new UsageError(
      `sr is ${given.sr} Hz, and the recording is at ${rate} Hz. Use --set resample.rate=${given.sr}.`,
    );
  const usual = DEFAULTS[libraryOf(input, given.like)];
  const { fmin = usual.fmin, fmax = usual.fmax ?? rate / 2 } = given;
  if (fmax > rate / 2 || fmin >= fmax)
    throw new UsageError(
      `the bands go from ${fmin} to ${fmax} Hz, and a recording at ${rate} Hz holds 0 to ${rate / 2} Hz.`,
    );
  const { htk = usual.htk, norm = usual.norm, slopes = usual.slopes } = given;
  return { count: bandCount(given, input), fmin, fmax, htk, norm, slopes, rate, nFft: spectrum.nFft };
}

const bankFor = oncePerPlan((given: Options, input) => {
  const { count, fmin, fmax, htk, norm, slopes, rate, nFft } = melSettings(given, input);
  const { toMel, toHertz } = htk ? HTK : SLANEY;
  const corners = Array.from({ length: count + 2 }, (_, i) =>
    toHertz(toMel(fmin) + ((toMel(fmax) - toMel(fmin)) * i) / (count + 1)),
  );
  const along = slopes === 'mel' ? toMel : (hertz: number) => hertz;
  return bankOf(count, (nFft >> 1) + 1, (band) => {
    const [low, middle, high] = corners.slice(band, band + 3) as [number, number, number];
    const left = along(low);
    const top = along(middle);
    const right = along(high);
    const height = norm === 'slaney' ? 2 / (high - low) : 1;
    return (bin) => {
      const hertz = (bin * rate) / nFft;
      if (hertz <= low || hertz >= high) return 0;
      return height * Math.min((along(hertz) - left) / (top - left), (right - along(hertz)) / (right - top));
    };
  });
});

export const mel = defineBuiltIn({
  name: 'mel',
  summary: "Sums a spectrogram's frequencies into triangular bands on the mel scale. It gives [channel, band, time].",
  options,
  example: {
    options: { nMels: 3 },
    after: [{ 'read-signal': { sampleRate: 8000 } }, { window: { length: 40 } }, { spectrogram: { nFft: 12 } }],
  },
  describe(input, given) {
    const output = describeBank(input, 'frequency', 'band', bandCount(given, input), 'spectrogram');
    melSettings(given, input);
    return output;
  },
  resizes: ['band'],
  fit: (_, { band }) => (band ? { nMels: band.to } : {}),
  apply: (input, given, context) => throughBank(input, bankFor(given, context.input), 'band'),
});
