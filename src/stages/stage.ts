import type * as z from 'zod';
import type { Bytes } from '../formats/bytes.js';
import type { Spool } from '../formats/spool.js';
import type { Frame, Raster } from '../kernels/raster.js';
import type { Files, Source } from '../sources/source.js';
import type { DType } from '../tensor/dtype.js';
import { clamp } from '../tensor/rounding.js';
import type { Tensor, TensorSpec } from '../tensor/tensor.js';
import type { Recording } from './signal/recording.js';

/** What a stage may say about the data that it is working on. */
export interface Noting {
  /** Adds to a total that the run's summary reports. A name that starts with `lowest` or `highest` keeps that instead. */
  count(name: string, amount?: number): void;
  /** The summary names the sources of which this is said. */
  warn(message: string): void;
}

export interface StageContext extends Noting {
  /** The description of the stage's input. */
  readonly input: TensorSpec;
  /** Recorded with the sample in samples.jsonl. */
  readonly facts: Record<string, unknown>;
}

/** The lengths that a model wants of an output's axes, beside the pipeline's. `seen` is what a device crops them to. */
export type Resizing = Readonly<Record<string, { from: number | null; to: number; seen?: number }>>;

interface Named<Options> {
  name: string;
  /** One line, for `list` and the reference. */
  summary?: string;
  options: z.ZodType<Options>;
}

interface Describing<Options> extends Named<Options> {
  /** What comes out for what goes in. Throws where the stage cannot take its input. */
  describe(input: TensorSpec, options: Options): TensorSpec;
}

/** A step from one sample's tensor to another. */
export interface Stage<Options = unknown> extends Describing<Options> {
  apply(input: Tensor, options: Options, context: StageContext): Tensor | Promise<Tensor>;
}

/** What the planner can further do with one of our own stages. */
export interface Plannable<Options> extends Named<Options> {
  /** Options of which only one may be given: `--set` on one removes the others. */
  alternatives?: readonly string[];
  /** Replaces the paths of files among the options, which start from `folder`, with what the files say. */
  inline?(options: Readonly<Record<string, unknown>>, folder: string): Record<string, unknown>;
  /** The options that change when a model wants other lengths. */
  fit?(options: Options, resizing: Resizing): Partial<Options>;
  /** Throws where an option that a model could have filled in is still missing. */
  complete?(options: Options): void;
  /** What the stage had to assume, for the summary. */
  assumption?(options: Options): string | undefined;
}

export interface BuiltInStage<Options = unknown> extends Stage<Options>, Plannable<Options> {
  /** The same work on 8-bit pictures, done lazily so that it fuses with its neighbours. */
  raster?(input: Raster, options: Options, context: StageContext): Raster;
  /** The same work, straight from pixels in kernel memory. */
  frame?(input: Frame, options: Options): Tensor;
  /** Each value out depends on one value in and on its channel, and pixels keep their places. */
  pointwise?(options: Options): boolean;
}

/** Sums over a stretch of a trace that starts at its sample `from`. Those of its stretches are added up. */
export type Measure = (values: Float64Array, from: number, traceLength: number) => number[];

/** A step from one whole recording to another. */
export interface RecordingStage<Options = unknown> extends Describing<Options>, Plannable<Options> {
  /** Asks for a pass over the recording first. `record` then gets each trace's sums. */
  measure?(options: Options): Measure | undefined;
  record(input: Recording, options: Options, context: Noting & { sums?: readonly number[][] }): Recording;
}

/** One sample of a source. Its value lasts until the next is asked for. */
export interface Cut {
  index: number;
  value: Tensor | Raster;
  facts?: Record<string, unknown>;
  label?: number;
}

/** A source's samples, in units of work that can be read in any order. */
export interface Cuts {
  count: number;
  /** Whether a sample's name adds its index to the source's. */
  numbered: boolean;
  perUnit: number;
  read(first: number, end: number, notes: Noting): Iterable<Cut>;
}

/** A unit reads about a million values, and writes at most 1,024 files. */
export const samplesPerUnit = (valuesPerSample: number): number =>
  clamp(Math.floor(2 ** 20 / valuesPerSample), 1, 1024);

export interface WindowStage<Options = unknown> extends Describing<Options>, Plannable<Options> {
  cut(input: Recording, options: Options, context: Noting): Cuts;
}

export type DecoderChoice = 'auto' | 'sharp';

export interface ReadContext extends Noting {
  files: Files;
  spool: Spool;
  decoder: DecoderChoice;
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

interface Reading<Options, Kind, Opened> extends Plannable<Options> {
  reads: Kind;
  /** Whether a file in a folder is a source, or a stray to pass over. */
  accepts(name: string, options: Options, peek: (look: (bytes: Bytes) => boolean) => boolean | undefined): boolean;
  /** Makes sources of files, where a source is not simply a file. */
  group?(files: readonly Source[], options: Options, peek: Peek): Source[];
  describe(options: Options): TensorSpec;
  probe?(
    source: Source,
    options: Options,
    context: ReadContext,
    demand: { shape?: readonly (number | null)[]; dtype?: DType },
  ): Promise<Probe<Options>>;
  open(source: Source, options: Options, context: ReadContext): Promise<Opened>;
}

export type PictureReader<Options = unknown> = Reading<Options, 'picture', Cuts>;
export type ArrayReader<Options = unknown> = Reading<Options, 'array', Cuts>;
export type SignalReader<Options = unknown> = Reading<Options, 'signal', Recording>;

/** The first stage of a pipeline. */
export type Reader = PictureReader | ArrayReader | SignalReader;
export type AnyStage = Reader | RecordingStage | WindowStage | BuiltInStage;

export const isReader = (stage: AnyStage): stage is Reader => 'reads' in stage;

/** Gives a stage's functions the types of its options. */
export const defineStage = <Options>(stage: Stage<Options>): Stage<Options> => stage;
export const defineBuiltIn = <Options>(stage: BuiltInStage<Options>): BuiltInStage<Options> => stage;
export const defineRecordingStage = <Options>(stage: RecordingStage<Options>): RecordingStage<Options> => stage;
