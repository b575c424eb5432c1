import type { NpyHeader } from '../formats/npy.js';
import { formatMapLine } from '../formats/val-map.js';
import type { TensorData } from '../tensor/dtype.js';
import type { TensorSpec } from '../tensor/tensor.js';
import type { SampleType, Sink, SinkSpec } from './sink.js';

/** One input of the model that the dataset is for. */
export interface ModelInput {
  name: string;
  /** With the batch axis. A length is null where it is dynamic. */
  shape: readonly (number | null)[] | null;
}

/** One subset of a dataset, as its consumer will see it. Paths are as the user gave them. */
export interface Dataset {
  folder: string;
  subset: string;
  map: string;
  /** How many sources the subset has. */
  sources: number;
  /** The outputs of this run, each with its folder. */
  outputs: readonly [DatasetOutput, ...DatasetOutput[]];
  model?: { path: string; inputs: readonly ModelInput[] };
  aipp?: string;
  /** The tasks for which the pipeline has settings, such as `detection`. */
  tasks: readonly string[];
}

export interface DatasetOutput extends SinkSpec {
  folder: string;
  /** What a device must do before the model can take the files. */
  deviceWork: readonly string[];
  /** Whether a stage with the role `normalize` is among its stages. */
  normalized: boolean;
}

/** A finished sample. For each output, `files` has the absolute path of the file that holds it. */
export interface ListedSample {
  name: string;
  label?: number;
  files: Readonly<Record<string, string>>;
}

/** A further file that the consumer needs, such as a list of inputs. Its path starts from the dataset's folder. */
export type Companion = { path: string } & ({ lines: Iterable<string> } | { copyOf: string });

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

/** What a harness's name for a result file says. It gives either `line` or `input`. */
export interface ResultName {
  /** The sample's line in the list of inputs, from 0. */
  line?: number;
  /** The input file's name, up to its first dot. It is empty where only the result's folder tells. */
  input?: string;
  output: string;
  /** The output's place among the model's, where the name gives that instead. */
  index?: number;
}

/** One consumer's conventions: how samples are written and read back, and what that consumer would refuse. */
export interface Target<Name extends string = string> {
  name: Name;
  summary: string;
  /** Targets with the same convention write the same files, and so can share a dataset. */
  convention: string;
  /** Whether it takes --batch. */
  batches?: boolean;
  /** Its device normalises pictures itself, by a mean and a deviation for each channel, and so wants raw pixels. */
  normalizes?: boolean;
  /** Built-in pipelines whose last steps the consumer does itself, each with the one that stops before them. */
  pipelinesInPlace?: Readonly<Record<string, string>>;
  sink(output: SinkSpec): Sink;
  /** The reverse of the sink's `encode`. */
  read(stored: Uint8Array, layout: SampleType): TensorData;

  /** What the map calls a sample, where that is not its name. */
  mapName?(sample: { name: string; file: string }): string;
  /** Whether the map must have no label column, even where there are labels. */
  omitsLabels?(dataset: Dataset): boolean;
  /** Called with no samples before the run, to check the paths, and again at its end. `samples` may be walked often. */
  companions?(dataset: Dataset, samples: Iterable<ListedSample>): Iterable<Companion>;
  /**
   * The files in which the consumer expects a model's answer to the sample in `file`. `results` are in the model's
   * order and have the batch axis. All paths start from the output's folder.
   */
  answers?(file: string, results: readonly NamedOutput[]): { path: string; content: Uint8Array }[];
  /** The copy of the model that those answers belong to, in an output's folder. */
  modelFile?: string;
  /** How to give the dataset to the consumer. */
  usage?(dataset: Dataset): string | undefined;
  /** What may go wrong when the consumer reads it. */
  warnings?(dataset: Dataset): Iterable<string>;

  /** Why the consumer could not read such tensors, and what to do. */
  refuseTensors?(spec: TensorSpec): string | undefined;
  /** Why the consumer could not take a sample of this name, and what to do. */
  refuseName?(name: string): string | undefined;
  /** Why the consumer could not read this dataset, and what to do. */
  refuseDataset?(dataset: Dataset): string | undefined;
  /** Why the consumer could not read an npy file with this header, given the shape of its input. */
  refuseHeader?(header: NpyHeader, shape: readonly number[] | undefined): string | undefined;
  /** Reads the path of a file that the consumer wrote, without its extension. Undefined where it is not of that form. */
  resultName?(path: string): ResultName | undefined;
  /** Reads what the consumer leaves after a call for one input, where that states types and shapes in its own way. */
  readResults?(files: readonly string[], read: (file: string) => Uint8Array): NamedOutput[] | undefined;
  /** The list of inputs that `companions` gives a subset. */
  listName?(subset: string): string;
  /** The consumer takes the map as its list of inputs. */
  readsMap?: true;
  /** Why these files that the consumer wrote are not one set of results. */
  refuseResults?(files: readonly string[]): string | undefined;
  audit?(folder: Folder): Iterable<Objection>;
}

/** One output of a model, by its name. */
export type NamedOutput = SampleType & { name: string; data: TensorData };

/** Where the outputs feed several of the model's inputs: one output for each such input, in the model's order. */
export function feedsOf({ model, outputs }: Dataset): DatasetOutput[] | undefined {
  const fed = (model?.inputs ?? []).flatMap(({ name }) => outputs.find(({ input }) => input?.name === name) ?? []);
  return fed.length > 1 ? fed : undefined;
}

/** A sample's line in the map. */
export const mapLineOf = ({ mapName }: Target, sample: { name: string; file: string }, label?: number): string =>
  formatMapLine(mapName?.(sample) ?? sample.name, label);
