// How a sample relates to the model's whole input.
import type { SinkSpec } from './sink.js';

/** Without a model, a batch axis is assumed. */
export const hasBatchAxis = ({ input, spec }: SinkSpec): boolean => input?.shape?.length !== spec.shape.length;

/** The model's batch, where it is fixed. */
export const fixedBatchOf = (output: SinkSpec): number | undefined =>
  (hasBatchAxis(output) && output.input?.shape?.[0]) || undefined;
