import type { DType } from '../tensor/dtype.js';
import type { TensorSpec } from '../tensor/tensor.js';

/** What a consumer's command line needs to know of a finished dataset. */
export interface Whereabouts {
  /** The folder of the first output. */
  tensors: string;
  map: string;
  model?: string;
}

/** One consumer's conventions: container, file names, batch axis, and what that consumer would refuse. */
export interface Target {
  name: string;
  summary: string;
  /** Targets with the same convention write the same files, and so can share a dataset. */
  convention: string;
  extension: '.npy' | '.bin';
  /** A source's file name, before the index of a window and the extension. */
  stem(sourceName: string): string;
  header(dtype: DType, shape: readonly number[]): Uint8Array;
  /** Why the consumer could not read such tensors, and what to do. */
  refuseTensors?(spec: TensorSpec): string | undefined;
  /** Why the consumer could not take a sample of this name, and what to do. */
  refuseName?(name: string): string | undefined;
  /** How to give the dataset to the consumer. */
  usage?(dataset: Whereabouts): string;
}

export const NO_HEADER = new Uint8Array();
