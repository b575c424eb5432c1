import type { Size } from '../kernels/raster.js';
import type { GivenModel } from '../models/demand.js';
import type { PlannedStep } from '../pipeline/plan/plan.js';
import type { Tensor, TensorSpec } from '../tensor/tensor.js';

/** One output of a plan or of a dataset. */
export interface ExportedRecipe {
  /** The pipeline's name, which may be any text. */
  name: string;
  /** The dataset's or the pipeline's output. */
  output: string;
  steps: readonly PlannedStep[];
  spec: TensorSpec;
  /** The extension of the sources' names, where some are known. */
  extensions: readonly string[];
}

/** The options that only some forms take. */
export interface FormOptions {
  /** For `c`: the height and width of the frames. */
  sourceSize?: readonly [height: number, width: number];
  /** For `aipp`: RGB888_U8 (the default), XRGB8888_U8, YUV420SP_U8 (NV12) or YUV400_U8. */
  pixelFormat?: string;
  /** For `aipp` with NV12: bt601-full (the default, as in JPEG), bt601-limited, bt709-full or bt709-limited. */
  colorMatrix?: string;
}

export interface ExportRequest extends FormOptions {
  recipe: ExportedRecipe;
  model: GivenModel;
  /** The file that will be written. */
  path: string;
}

/** A picture as the app must bring it, and the tensor that the recipe makes of it. */
export interface ProofSample {
  name: string;
  pixels: Tensor;
  tensor: Tensor;
}

/** How far an exported form is from the recipe. */
export interface Difference {
  /** What was compared, such as "the model's outputs". */
  of: string;
  largestDifference: number;
  /** The largest magnitude among the values that were compared. */
  largestValue: number;
}

export interface Exported {
  content: string | Uint8Array;
  /** How to use the file, and what else its user should know. */
  notes: string[];
  /** For a form that takes pixels: the steps that the app must do first, and what they give. */
  takes?: { before: readonly PlannedStep[]; size: Partial<Size> };
  /** Further keys of the result. */
  facts?: Record<string, unknown>;
  /** Runs the form on samples. A text says why it cannot. Throws where the form is wrong. */
  prove?(samples: readonly ProofSample[]): Promise<Difference | string>;
}

/** One way to write a recipe for another program. */
export interface ExportForm<Name extends string = string> {
  name: Name;
  summary: string;
  options?: readonly (keyof FormOptions)[];
  /** Throws an `UnstatedStageError` for a stage that the form has no way to say. */
  write(request: ExportRequest): Exported | Promise<Exported>;
}
