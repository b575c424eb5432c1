// A sink turns one output's samples into bytes and names their files. It never touches the disk: the store does.
import type { DType, TensorData } from '../tensor/dtype.js';
import type { TensorSpec } from '../tensor/tensor.js';

/** A sample's type and shape, without a batch axis. */
export interface SampleType {
  dtype: DType;
  shape: readonly number[];
}

/** One output, with all that decides how it is written. It is plain data, which workers and later runs can be given. */
export interface SinkSpec {
  name: string;
  spec: TensorSpec;
  /** From --batch. */
  batch?: number;
  /** The model's input that it feeds, with its place among them and its shape, batch axis included. */
  input?: { name: string; index: number; shape: readonly (number | null)[] | null };
}

interface Encoding {
  /** A sample's bytes, in pieces. They do not depend on its name or place. This runs on the worker threads. */
  encode(sample: SampleType & { data: TensorData }): readonly Uint8Array[];
  /** Says what else decides these bytes, such as "--batch 4". An output that was written otherwise is not reused. */
  variant?: string;
}

/** Each sample has its own file, named after its source, which appears as soon as the sample is made. */
export interface FileSink extends Encoding {
  /** A source's file name, before the index of a window and the extension. */
  stem(sourceName: string): string;
  extension: string;
  /** The consumer takes the files in sort order, and no map. */
  readsSorted?: boolean;
}

/** One file of a `PackSink`. */
export interface Pack {
  subset: string;
  /** Its place among the subset's files. */
  index: number;
  /** How many samples it holds. Only the last file may hold fewer than the sink's `size`. */
  count: number;
}

/** Samples are joined in the order of the map when the run ends. A file is a head, its samples and a tail. */
export interface PackSink extends Encoding {
  /** How many samples go in one file. Infinity puts them all in one. */
  size: number;
  /** Every sample takes the same number of bytes, so one large file can be filled in place. */
  evenSized?: boolean;
  /** The file's path below the output's folder. */
  file(pack: Omit<Pack, 'count'>): string;
  head?(pack: Pack): Uint8Array;
  tail?(pack: Pack, samples: readonly { name: string; label?: number }[]): Uint8Array;
}

export type Sink = FileSink | PackSink;

export const isPackSink = (sink: Sink): sink is PackSink => 'size' in sink;
