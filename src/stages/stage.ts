import type { z } from 'zod';
import type { Bytes } from '../formats/bytes.js';
import type { Frame, Raster } from '../kernels/raster.js';
import type { Tensor, TensorSpec } from '../tensor/tensor.js';

/** What a stage may say about the sample that it is working on. */
export interface StageContext {
  /** The description of the stage's input. */
  readonly input: TensorSpec;
  /** Recorded with the sample in samples.jsonl. */
  readonly facts: Record<string, unknown>;
  /** Adds to a total that the run's summary reports. */
  count(name: string, amount?: number): void;
}

/** The lengths that a model wants of an output's axes, beside those that the pipeline would give. */
export type Resizing = Readonly<
  Record<string, { from: number | null; to: number /** Where a device crops further. */; seen?: number }>
>;

export interface Described<Options> {
  name: string;
  /** One line, for `list` and the reference. */
  summary?: string;
  options: z.ZodType<Options>;
  /** Options of which only one may be given: `--set` on one removes the others. */
  alternatives?: readonly string[];
  /** Replaces the paths of files among the options, which start from `folder`, with what the files say. */
  inline?(options: Readonly<Record<string, unknown>>, folder: string): Record<string, unknown>;
  /** Throws where an option that a model could have filled in is still missing. */
  complete?(options: Options): void;
  /** What the stage had to assume, for the summary. */
  assumption?(options: Options): string | undefined;
}

export interface Stage<Options = unknown> extends Described<Options> {
  /** What comes out for what goes in. Throws where the stage cannot take its input. */
  describe(input: TensorSpec, options: Options): TensorSpec;
  apply(input: Tensor, options: Options, context: StageContext): Tensor | Promise<Tensor>;
}

/** What the planner can further do with one of our own stages. */
export interface BuiltInStage<Options = unknown> extends Stage<Options> {
  /** The same work on 8-bit pictures, done lazily so that it fuses with its neighbours. */
  raster?(input: Raster, options: Options, context: StageContext): Raster;
  /** The same work, straight from pixels in kernel memory. */
  frame?(input: Frame, options: Options): Tensor;
  /** Each value out depends on one value in and on its channel, and pixels keep their places. */
  pointwise?(options: Options): boolean;
  /** The options that change when a model wants other lengths. */
  fit?(options: Options, resizing: Resizing): Partial<Options>;
}

export type DecoderChoice = 'auto' | 'sharp';

export interface ReadContext extends Omit<StageContext, 'input'> {
  readonly decoder: DecoderChoice;
}

/** The first stage of a pipeline, where a source is one picture. */
export interface PictureReader<Options = unknown> extends Described<Options> {
  reads: 'picture';
  /** Whether a file of this name is a source, or a stray to pass over. */
  accepts(name: string): boolean;
  describe(options: Options): TensorSpec;
  open(bytes: Bytes, options: Options, context: ReadContext): Promise<Raster>;
}

export type Reader<Options = unknown> = PictureReader<Options>;

export const isReader = (stage: Reader | Stage): stage is Reader => 'reads' in stage;

/** Gives a stage's functions the types of its options. */
export const defineStage = <Options>(stage: Stage<Options>): Stage<Options> => stage;

export const defineBuiltIn = <Options>(stage: BuiltInStage<Options>): BuiltInStage<Options> => stage;
