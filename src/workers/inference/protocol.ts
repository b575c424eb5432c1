// What the main thread and a thread that runs a model say to each other.
import type { Model } from '../../models/model.js';
import type { Batch, RuntimeOptions, Session } from '../../runtimes/index.js';
import { bytesOf, viewAs } from '../../tensor/dtype.js';

export interface SessionSetup {
  model: Model;
  options: RuntimeOptions;
}

export type RunInputs = Record<string, Batch>;
export type RunOutputs = Map<string, Batch>;

/** A value on its way to another thread, with the buffers that are handed over and not copied. */
export interface Handover<Value = unknown> {
  value: Value;
  buffers: ArrayBuffer[];
}

/** Work with a model that any thread can do. */
export interface SessionJob<Result> {
  /** Plain data from which a thread starts the work of this kind, once. Absent for a bare run of the model. */
  setup?: object;
  /** What another thread needs for this job. */
  pack(): Handover;
  /** Does it on the main thread. */
  doHere(session: Session): Promise<Result>;
}

/** Gives the function that does the jobs with this setup on another thread. */
export type JobStarter<Setup = never, Item = never> = (
  setup: Setup,
  session: Session,
) => Promise<(item: Item) => Promise<Handover>>;

/** `kind` numbers the setups, and 0 is a bare run. The setup comes with the first job of its kind. */
export interface SentJob {
  kind: number;
  setup?: object;
  item: unknown;
}

/** Several jobs, or the word to end. */
export type SessionRequest = SentJob[] | 'close';

export type JobOutcome = { result: unknown } | { failure: string; usage: boolean };

/** `ready` comes first. Then each request gets the outcomes of its jobs. */
export type SessionReply = 'ready' | JobOutcome[];

/** A message would copy the whole buffer under a view. This has a buffer of its own, which can be handed over instead. */
export const detachable = <Values extends Batch>(values: Values): Values => ({
  ...values,
  data: viewAs(values.dtype, new Uint8Array(bytesOf(values.data))),
});

export const buffersOf = (batches: readonly Batch[]): ArrayBuffer[] =>
  batches.map(({ data }) => data.buffer as ArrayBuffer);
