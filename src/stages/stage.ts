// What a stage is. Readers are in read/reader.ts, and stages on whole recordings in signal/recording-stage.ts.
import type * as z from 'zod';
import type { ClippedLevels, QuantizeOptions } from '../kernels/quantize.js';
import type { Frame, Raster, Region } from '../kernels/raster.js';
import type { DType } from '../tensor/dtype.js';
import type { Tensor, TensorSpec } from '../tensor/tensor.js';
import type { Edges, PointMap } from './placement.js';

export const ROLES = ['geometry', 'color', 'normalize', 'quantize', 'cast', 'layout'] as const;

/**
 * What kind of work a stage does. `geometry` moves or resamples values in space or time, and `color` chooses or mixes
 * channels. `--quantize raw` drops every `normalize`, `quantize` and `cast`. A stage that is none of these has no role.
 */
export type Role = (typeof ROLES)[number];

/** What a stage may say about the data that it is working on. */
export interface Reporter {
  /** Adds to a total in the run's summary. A name that starts with `lowest` or `highest` keeps that value instead. */
  count(name: string, amount?: number): void;
  /** The summary names the sources that got this warning. */
  warn(message: string): void;
}

export interface StageContext extends Reporter {
  /** The description of the stage's input. */
  readonly input: TensorSpec;
  /** Recorded with the sample in samples.jsonl. */
  readonly facts: Record<string, unknown>;
  /**
   * A geometry stage calls this to say where its output lies in its input, which keeps `toSource` right.
   * If it pads, `picture` is the part of its output that is not padding.
   */
  moved(toInput: PointMap, picture?: Region): void;
  /** Where the padding that earlier stages added begins, in the input. */
  readonly unpadded: Edges;
}

export interface RasterContext extends StageContext {
  /** Values wider than 8 bits go through a stage one channel at a time. This is the index of that channel. */
  readonly plane?: number;
}

/** For each axis: its present length, and the length that is wanted. `seen` is the length that a device crops it to. */
export type Resizing = Readonly<Record<string, { from: number | null; to: number; seen?: number }>>;

/** What a model wants besides lengths. The planner asks for one thing at a time. */
export interface Wanted {
  axes?: readonly string[];
  dtype?: DType;
  /** Pixels are deeper than 8 bits, and this value is white. */
  white?: number;
  /** Integer levels: the options of a `quantize` stage. */
  levels?: Readonly<Record<string, unknown>>;
  /** One grey channel. These are the reader's options, which say whose arithmetic to match. */
  grey?: Readonly<Record<string, unknown>>;
  /** The config of a device that preprocesses. It comes with the `dtype` of the model's input, where that may be followed. */
  aipp?: TensorSpec['aipp'];
}

export interface StageIdentity<Options> {
  name: string;
  /** One line, for `list` and the reference. */
  summary?: string;
  role?: Role;
  options: z.ZodType<Options>;
  /** The options that change when a model wants other lengths of this stage's output. */
  fit?(options: Options, resizing: Resizing): Partial<Options>;
}

export interface Describing<Options> extends StageIdentity<Options> {
  /** What comes out for what goes in. Throws where the stage cannot take its input. */
  describe(input: TensorSpec, options: Options): TensorSpec;
}

/** A step from one sample's tensor to another. */
export interface Stage<Options = unknown> extends Describing<Options> {
  apply(input: Tensor, options: Options, context: StageContext): Tensor | Promise<Tensor>;
}

/** Optional hooks and facts that only built-in stages have. */
export interface Plannable<Options> extends StageIdentity<Options> {
  /** Options of which only one may be given: `--set` on one removes the others. */
  alternatives?: readonly string[];
  /** Replaces the paths of files among the options, which start from `folder`, with what the files say. */
  inline?(options: Readonly<Record<string, unknown>>, folder: string): Record<string, unknown>;
  /** The axes whose lengths `fit` can change. By default height, width and time. */
  resizes?: readonly string[];
  /**
   * The lengths that the stage needs of its input to give the wanted ones. By default they are the same.
   * `options` are those after `fit`, and `input` is the input before the earlier stages are fitted.
   */
  needs?(options: Options, resizing: Resizing, input: TensorSpec): Resizing;
  /** The options with which the stage gives what is wanted; undefined where that is not its work. */
  provide?(wanted: Wanted): Partial<Options> | undefined;
  /** For a stage that can work on samples or on a whole recording: whether it must come before the window. */
  wholeRecording?(options: Options): boolean;
  /** Throws where an option that a model could have filled in is still missing. */
  complete?(options: Options): void;
  /** What the stage had to assume, for the summary. */
  assumption?(options: Options, input: TensorSpec): string | undefined;
  /**
   * For each option added after the stage was released: the value that keeps the earlier behaviour. Fingerprints leave
   * that value out, so existing datasets stay valid. Never change an entry. An option with no default needs none.
   */
  neutral?: Partial<Options>;
  /** Options that change no byte, and so never enter a fingerprint. */
  unhashed?: readonly string[];
  /** Raise this when the stage gives other bytes for the same options. Datasets made before are then out of date. */
  revision?: number;
  /** What the contract suite runs: the options, and any stages that must come first, as a pipeline file lists them. */
  example?: { options?: object; after?: readonly unknown[] };
}

export interface BuiltInStage<Options = unknown> extends Stage<Options>, Plannable<Options> {
  /** Gives back the input as nearly as can be, for display. A stage that leaves the values' meaning alone needs none. */
  invert?(output: Tensor, options: Options): Tensor;
  /** The same work on 8-bit pictures, done lazily so that it fuses with its neighbours. */
  raster?(input: Raster, options: Options, context: RasterContext): Raster;
  /** The same work, straight from pixels in kernel memory. */
  frame?(input: Frame, options: Options, context: StageContext): Tensor;
  /** Does `apply` and quantises in one pass. Returns undefined if the two must be done apart. */
  levels?(
    input: Tensor,
    options: Options,
    context: StageContext,
    quantizing: QuantizeOptions,
  ): ClippedLevels | undefined;
  /** Each value out depends on one value in and on its channel, and pixels keep their places. */
  pointwise?(options: Options): boolean;
  /** For a pointwise stage that scales and shifts: what it does to a channel, as `(value - mean) / std`. */
  linear?(options: Options, channel: number): { mean: number; std: number };
  /**
   * A pointwise stage that counts something gives here a function that counts it straight from a picture's pixels.
   * `levels` is what the stage gets for each of the 256 levels, and `order` says where in it the picture's channels are.
   */
  tally?(levels: Tensor, options: Options, order: readonly number[]): (frame: Frame, notes: Reporter) => void;
}

/** Gives a stage's functions the types of its options. */
export const defineStage = <Options>(stage: Stage<Options>): Stage<Options> => stage;
export const defineBuiltIn = <Options>(stage: BuiltInStage<Options>): BuiltInStage<Options> => stage;
