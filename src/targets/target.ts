import type { NpyHeader } from '../formats/npy.js';
import type { DType } from '../tensor/dtype.js';
import type { TensorSpec } from '../tensor/tensor.js';

/** What a consumer's command line needs to know of a finished dataset. */
export interface Whereabouts {
  /** The folder of the first output. */
  tensors: string;
  dtype: DType;
  map: string;
  model?: string;
  aipp?: string;
}

/** A folder of tensor files, ours or anyone's, with the maps that a harness would be given. */
export interface Folder {
  folder: string;
  /** Every file below it, tensor or not. */
  files: readonly string[];
  maps: readonly string[];
}

/** What a consumer would refuse, or get wrong. With a file, the message goes on from its name. */
export interface Objection {
  file?: string;
  /** The file is not in the folder. */
  outside?: boolean;
  message: string;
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
  /** The map lists the files' names rather than the samples'. */
  mapsFiles?: boolean;
  /** The consumer takes the files in sort order, and no map. */
  readsSorted?: boolean;
  /** An output's samples go in one array. */
  stacks?: boolean;
  header(dtype: DType, shape: readonly number[]): Uint8Array;
  /** Why the consumer could not read such tensors, and what to do. */
  refuseTensors?(spec: TensorSpec): string | undefined;
  /** Why the consumer could not take a sample of this name, and what to do. */
  refuseName?(name: string): string | undefined;
  /** Why the consumer could not read from this folder. */
  refusePath?(folder: string): string | undefined;
  /** Why the consumer could not read an npy file with this header, given the shape of its input. */
  refuseHeader?(header: NpyHeader, shape: readonly number[] | undefined): string | undefined;
  audit?(folder: Folder): Iterable<Objection>;
  /** How to give the dataset to the consumer. */
  usage?(dataset: Whereabouts): string;
}

export const NO_HEADER = new Uint8Array();
