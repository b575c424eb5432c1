import * as z from 'zod';
import { DataError, UsageError } from '../../errors.js';
import { greatestOf, logsOf } from '../../kernels/features.js';
import { residentFloats } from '../../kernels/floats.js';
import { toNumbers } from '../../tensor/dtype.js';
import type { TensorSpec } from '../../tensor/tensor.js';
import { defineBuiltIn } from '../stage.js';
import { libraryOf, like } from './features.js';

const options = z.strictObject({
  like,
  unit: z.enum(['db', 'log10', 'ln']).optional().describe('Decibels, or a plain logarithm.'),
  amin: z.number().min(1e-300).optional().describe('Smaller values are raised to this first.'),
  offset: z.number().min(0).optional().describe('Added to each value first.'),
  ref: z
    .union([z.number().positive(), z.literal('max')], { error: 'expected a positive number, or max' })
    .default(1)
    .describe("The value that gives 0. max is the sample's greatest."),
  topDb: z
    .union([z.number().positive(), z.literal('none'), z.null()], { error: 'expected a positive number, or none' })
    .optional()
    .describe("Values more than this many decibels below the sample's greatest are raised to that level."),
  multiplier: z
    .number()
    .positive()
    .optional()
    .describe('Decibels per factor of ten: 10, or 20 where the spectrogram has power 1.'),
});

const DEFAULTS = {
  librosa: { unit: 'db', amin: 1e-10, offset: 0, topDb: 80 },
  torchaudio: { unit: 'db', amin: 1e-10, offset: 0, topDb: 'none' },
  kaldi: { unit: 'ln', amin: 2 ** -23, offset: 0, topDb: 'none' },
  tensorflow: { unit: 'ln', amin: 1e-300, offset: 1e-6, topDb: 'none' },
} as const;

export function logSettings(given: z.output<typeof options>, input: TensorSpec) {
  const library = libraryOf(input, given.like);
  const usual = DEFAULTS[library];
  const { unit = usual.unit, offset = usual.offset, topDb = usual.topDb, ref } = given;
  const { multiplier = 20 / (input.spectrum?.power ?? 2) } = given;
  // librosa's amplitude_to_db has the same floor in decibels as its power_to_db.
  const { amin = library === 'librosa' && multiplier === 20 ? 1e-5 : usual.amin } = given;
  return { unit, offset, topDb, ref, multiplier, amin };
}

export const log = defineBuiltIn({
  name: 'log',
  summary: 'Takes logarithms, in decibels or plain, with a floor that keeps silence finite.',
  options,
  example: { after: ['read-signal', { window: { length: 40 } }] },
  describe(input) {
    if (input.quantization) throw new UsageError('must come before quantize.');
    return { ...input, dtype: 'float32' };
  },
  apply({ dtype, shape, axes, data }, given, { input }) {
    const { unit, offset, topDb, ref, multiplier, amin } = logSettings(given, input);
    const values = residentFloats(toNumbers(data, dtype));
    const greatest = Math.max(greatestOf(values) + offset, amin);
    if (!Number.isFinite(greatest)) throw new DataError('holds NaN or infinity, which has no logarithm.');
    const floor = typeof topDb === 'number' ? Math.max(amin, greatest / 10 ** (topDb / multiplier)) : amin;
    const factor = { db: multiplier / Math.LN10, log10: 1 / Math.LN10, ln: 1 }[unit];
    const reference = ref === 'max' ? greatest : Math.max(ref, amin);
    return { dtype: 'float32', shape, axes, data: logsOf(values, { offset, floor, reference, factor }) };
  },
});
