import * as z from 'zod';
import { UsageError } from '../../errors.js';
import { bankOf } from '../../kernels/features.js';
import { lengthOf, type TensorSpec } from '../../tensor/tensor.js';
import { defineBuiltIn } from '../stage.js';
import { describeBank, libraryOf, like, oncePerPlan, throughBank } from './features.js';

const options = z.strictObject({
  like,
  nMfcc: z.int().min(1).optional().describe('How many coefficients are kept.'),
  norm: z
    .enum(['ortho', 'htk', 'none'])
    .nullable()
    .optional()
    .describe(
      "ortho is orthonormal. htk has √2 times its first coefficient, as in TensorFlow. none is SciPy's plain DCT.",
    ),
  lifter: z.number().min(0).optional().describe('The period of the sine that weights the coefficients, or 0 for none.'),
});
type Options = z.output<typeof options>;

/** `phase` is where the lifter's sine starts. */
const DEFAULTS = {
  librosa: { nMfcc: 20, norm: 'ortho', lifter: 0, phase: 1 },
  torchaudio: { nMfcc: 40, norm: 'ortho', lifter: 0, phase: 1 },
  kaldi: { nMfcc: 13, norm: 'ortho', lifter: 22, phase: 0 },
  tensorflow: { nMfcc: Number.POSITIVE_INFINITY, norm: 'htk', lifter: 0, phase: 1 },
};

export function mfccSettings(given: Options, input: TensorSpec) {
  const usual = DEFAULTS[libraryOf(input, given.like)];
  const bands = Number(lengthOf(input, 'band'));
  const { norm = usual.norm, lifter = usual.lifter } = given;
  return { norm, lifter, phase: usual.phase, bands, count: given.nMfcc ?? Math.min(usual.nMfcc, bands) };
}

const bankFor = oncePerPlan((given: Options, input) => {
  const { norm, lifter, phase, bands, count } = mfccSettings(given, input);
  return bankOf(count, bands, (term) => {
    const scale = norm === 'ortho' || norm === 'htk' ? Math.sqrt((norm === 'ortho' && term === 0 ? 1 : 2) / bands) : 2;
    const lift = lifter ? 1 + (lifter / 2) * Math.sin((Math.PI * (term + phase)) / lifter) : 1;
    return (band) => scale * lift * Math.cos((Math.PI * term * (band + 0.5)) / bands);
  });
});

export const mfcc = defineBuiltIn({
  name: 'mfcc',
  summary: 'The first terms of the DCT-II of log-mel bands. It gives [channel, coefficient, time].',
  options,
  example: {
    options: { nMfcc: 2 },
    after: [
      { 'read-signal': { sampleRate: 8000 } },
      { window: { length: 40 } },
      { spectrogram: { nFft: 12 } },
      { mel: { nMels: 3 } },
    ],
  },
  describe(input, given) {
    const { bands, count } = mfccSettings(given, input);
    const output = describeBank(input, 'band', 'coefficient', count, 'mel and log');
    if (count > bands) throw new UsageError(`nMfcc is ${count}, and cannot be more than the ${bands} bands.`);
    return output;
  },
  resizes: ['coefficient'],
  fit: (_, { coefficient }) => (coefficient ? { nMfcc: coefficient.to } : {}),
  apply: (input, given, context) => throughBank(input, bankFor(given, context.input), 'coefficient'),
});
