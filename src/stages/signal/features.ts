// What the audio stages share. They work on tensors whose last two axes are a feature, such as band, and time.
import * as z from 'zod';
import { UsageError } from '../../errors.js';
import { applyBank, type Bank } from '../../kernels/features.js';
import { residentFloats } from '../../kernels/floats.js';
import { toNumbers } from '../../tensor/dtype.js';
import { lengthOf, type Tensor, type TensorSpec } from '../../tensor/tensor.js';

export const LIBRARIES = ['librosa', 'torchaudio', 'kaldi', 'tensorflow'] as const;
export type AudioLibrary = (typeof LIBRARIES)[number];

export const like = z
  .enum(LIBRARIES)
  .optional()
  .describe("The library whose defaults the other options take. By default the spectrogram's.");

export const libraryOf = ({ spectrum }: TensorSpec, stated: AudioLibrary | undefined): AudioLibrary =>
  stated ?? LIBRARIES.find((name) => name === spectrum?.like) ?? 'librosa';

/** Keeps a stage's tables for as long as its options live, which is for a whole run. */
export function oncePerPlan<Options extends object, Made>(make: (options: Options, input: TensorSpec) => Made) {
  const made = new WeakMap<Options, Made>();
  return (options: Options, input: TensorSpec): Made => {
    const found = made.get(options) ?? make(options, input);
    made.set(options, found);
    return found;
  };
}

/** The description after a bank has turned the axis `from` into `count` values of the axis `to`. */
export function describeBank(input: TensorSpec, from: string, to: string, count: number, after: string): TensorSpec {
  if (input.axes.slice(-2).join() !== `${from},time` || input.quantization)
    throw new UsageError(`takes values whose last axes are ${from} and time, so it must come after ${after}.`);
  return { ...input, dtype: 'float32', axes: input.axes.with(-2, to), shape: input.shape.with(-2, count) };
}

export function throughBank(input: Tensor, bank: Bank, axis: string): Tensor {
  const values = residentFloats(toNumbers(input.data, input.dtype));
  return {
    dtype: 'float32',
    shape: input.shape.with(-2, bank.runs.length),
    axes: input.axes.with(-2, axis),
    data: applyBank(bank, values, lengthOf(input, 'time')),
  };
}
