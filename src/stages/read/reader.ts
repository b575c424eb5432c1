// What a reader is: the first stage of a pipeline, which turns a source into samples or a recording.
import type { Bytes } from '../../formats/bytes.js';
import type { Spool } from '../../formats/spool.js';
import type { LabelsInside, WrittenLabel } from '../../formats/written-labels.js';
import type { Raster } from '../../kernels/raster.js';
import type { Files, Source } from '../../sources/source.js';
import type { DType } from '../../tensor/dtype.js';
import { clamp } from '../../tensor/rounding.js';
import type { Tensor, TensorSpec } from '../../tensor/tensor.js';
import type { Recording } from '../signal/recording.js';
import type { Plannable, Reporter } from '../stage.js';

/** One sample of a source. Its value lasts until the next is asked for. */
export interface SourceSample {
  index: number;
  value: Tensor | Raster;
  facts?: Record<string, unknown>;
  /** From inside the source, as it is written there. */
  label?: WrittenLabel;
}

/** A source's samples, in units of work that can be read in any order. */
export interface SourceSamples {
  count: number;
  /** Whether a sample's name adds its index to the source's. */
  numbered: boolean;
  perUnit: number;
  /** Roughly how much memory a sample takes while it is made, where that can be large. */
  workingBytes?: number;
  read(first: number, end: number, notes: Reporter): Iterable<SourceSample>;
}

/** A unit reads about a million values, and writes at most 1,024 files. */
export const samplesPerUnit = (valuesPerSample: number): number =>
  clamp(Math.floor(2 ** 20 / valuesPerSample), 1, 1024);

export type DecoderChoice = 'auto' | 'sharp';

export interface ReadContext extends Reporter {
  files: Files;
  spool: Spool;
  /** A further spool for the source, by a name of its own. It holds all that it is given, even for a first look. */
  spoolPart(name: string): Spool;
  decoder: DecoderChoice;
  /** May lend memory to read the file into. It is overwritten once the source is closed. */
  lendBuffer?(length: number): Uint8Array | undefined;
  /** The channels that a later stage asks for by name. */
  wantedChannels?: readonly string[];
}

/** What a look at the first source tells the planner. */
export interface Probe<Options> {
  options?: Partial<Options>;
  /** In place of what `describe` says. */
  spec?: TensorSpec;
  assumption?: string;
}

/** Looks into a file; undefined where it cannot be read. */
export type Peek = <T>(file: Source, look: (bytes: Bytes) => T) => T | undefined;

/** A `place` for the reader's `labels` option, or the `path` of a label file. `classes` is a file that names them. */
export type OwnLabels = ({ place: string } | { path: string }) & { classes?: string };

interface ReaderStage<Options, Kind, Opened> extends Plannable<Options> {
  reads: Kind;
  /** Whether a file in a folder is a source, or a stray to pass over. */
  accepts(name: string, options: Options, peek: (look: (bytes: Bytes) => boolean) => boolean | undefined): boolean;
  /** Those of the accepted files that, among the others, are no samples. */
  straysAmong?(files: readonly Source[]): Source[];
  /** Where the labels of a file's samples are, if its format has a rule for that. */
  ownLabels?(file: Source, peek: Peek): OwnLabels | undefined;
  /** Makes sources of files, where a source is not simply a file. */
  group?(files: readonly Source[], options: Options, peek: Peek, wantedChannels?: readonly string[]): Promise<Source[]>;
  describe(options: Options): TensorSpec;
  probe?(
    source: Source,
    options: Options,
    context: ReadContext,
    demand: { shape?: readonly (number | null)[]; dtype?: DType },
  ): Promise<Probe<Options>>;
  /** All the labels at the place that the `labels` option names. The values are not read. */
  labels?(source: Source, options: Options, context: ReadContext): Promise<LabelsInside>;
  /** How many samples a stack holds, given the options that `probe` settled. Undefined where the source is no stack. */
  count?(source: Source, options: Options, context: ReadContext): Promise<number | undefined>;
  open(source: Source, options: Options, context: ReadContext): Promise<Opened>;
}

export type PictureReader<Options = unknown> = ReaderStage<Options, 'picture', SourceSamples>;
export type ArrayReader<Options = unknown> = ReaderStage<Options, 'array', SourceSamples>;
export type SignalReader<Options = unknown> = ReaderStage<Options, 'signal', Recording>;

/** The first stage of a pipeline. */
export type Reader = PictureReader | ArrayReader | SignalReader;

export const isReader = (stage: object): stage is Reader => 'reads' in stage;
