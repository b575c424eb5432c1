// What the main thread and a thread that runs a model say to each other.
import type { Model } from '../../models/model.js';
import type { Batch, RuntimeOptions } from '../../runtimes/index.js';
import { bytesOf, viewAs } from '../../tensor/dtype.js';

export interface SessionSetup {
  model: Model;
  options: RuntimeOptions;
}

export type RunInputs = Record<string, Batch>;
export type RunOutputs = Map<string, Batch>;

/** Several runs, or the word to end. */
export type SessionRequest = RunInputs[] | 'close';

/** `ready` comes first. Then each request gets the outputs of its runs, or the reason why one failed. */
export type SessionReply = 'ready' | (RunOutputs | string)[];

/** A message would copy the whole buffer under a view. This has a buffer of its own, which can be handed over instead. */
export const detachable = (batch: Batch): Batch => ({
  ...batch,
  data: viewAs(batch.dtype, new Uint8Array(bytesOf(batch.data))),
});

export const buffersOf = (batches: readonly Batch[]): ArrayBuffer[] =>
  batches.map(({ data }) => data.buffer as ArrayBuffer);
