// Refusals and warnings that several consumers have in common.
import { isKnown, type TensorSpec } from '../tensor/tensor.js';
import type { Dataset } from './target.js';

export const refuseUneven = (why: string, { shape }: TensorSpec): string | undefined =>
  isKnown(shape) ? undefined : `${why}, and these differ in size. Add a crop, or resize to one size.`;

export const refuseAipp = ({ aipp }: TensorSpec): string | undefined =>
  aipp && "these bytes are for Ascend's AIPP, which no other device has. Add --emit host.";

export function* unfedInputs({ model, outputs }: Dataset): Generator<string> {
  const unfed = model?.inputs.filter(({ name }) => !outputs.some(({ input }) => input?.name === name)) ?? [];
  if (unfed.length === 0) return;
  const names = unfed.map(({ name }) => `"${name}"`).join(' and ');
  yield `the model also takes ${names}, for which there are no files. Name an output of the pipeline after each input, or add the files yourself.`;
}
