import type { AippFields } from '../formats/aipp/fields.js';
import type { Bytes } from '../formats/bytes.js';
import type { DType } from '../tensor/dtype.js';
import { byteCount, type Quantization } from '../tensor/tensor.js';

/** How a model says that it wants its pictures. Whatever it does not say is absent. */
export interface Preprocessing {
  /** Where this was read, in words, such as "Ultralytics' metadata". */
  origin: string;
  channels?: 'RGB' | 'BGR' | 'gray';
  /** The input's real value is `(pixel - mean) / std`, for pixels from 0 to 255. One entry, or one per channel. */
  mean?: number[];
  std?: number[];
  /** Height and width. It matters where the input's own axes are dynamic. */
  size?: [height: number, width: number];
  /**
   * `letterbox` centres the picture on padding, and `top-left` pads it only to the right or below. `center-crop` resizes
   * the short side to the size and then crops, and `crop-first` does those two the other way round.
   */
  geometry?: 'stretch' | 'letterbox' | 'top-left' | 'center-crop' | 'crop-first';
  /** The level of the padding. By default YOLO's 114. */
  fill?: number;
  /** By default OpenCV's linear, and for `center-crop` Pillow's bilinear. */
  resampler?: 'opencv-cubic' | 'opencv-nearest' | 'pillow-bilinear';
}

/** What the first operators of the graph do to an input, before the network proper. */
export interface Embedded {
  /** Together they compute `(x - mean) / std`. One entry, or one per channel in the input's order. */
  mean?: number[];
  std?: number[];
  /** The graph turns RGB into BGR, or the other way round. */
  reversesChannels?: boolean;
}

export interface PortQuantization extends Quantization {
  dtype: DType;
  /** Where there are several scales: the axis of the port that they lie along. The batch is axis 0. */
  axis?: number;
}

/** One input or output of a model. */
export interface Port {
  name: string;
  /** numpy's name, or the format's own for a type that numpy lacks. */
  dtype: DType | (string & {});
  /** Includes the batch axis. A dynamic axis is null, and the shape itself is null if the rank is not stated. */
  shape: (number | null)[] | null;
  /** For the whole batch; null where an axis is dynamic. */
  bytes: number | null;
  sampleBytes: number | null;
  /** Other names that the port goes by. */
  aliases?: string[];
  /** The order of its axes, where the model states it. */
  layout?: string;
  /** The scale and zero point of an integer port, or of the quantising operator that a float input goes into. */
  quantization?: PortQuantization;
  preprocessing?: Preprocessing;
  embedded?: Embedded;
  /** The AIPP settings compiled into an .om. */
  aipp?: AippFields;
  /** An input that the runtime fills in itself. */
  auxiliary?: boolean;
}

/** What a model's file says about it. */
export interface ModelContent {
  version?: number;
  warnings?: string[];
  /** Why it cannot give useful results, where its file shows that. It is among the warnings too. */
  defect?: string;
  inputs: Port[];
  outputs: Port[];
  /** The path of the weights, where the model needs a second file for them. */
  weights?: string;
  /** The name of the task that it is for. */
  task?: string;
  /** The name of its detection head, where its metadata or its last operator tells. */
  head?: string;
  /** The name of each class, by the index that the model gives it. */
  classes?: string[];
  /** Its own choice of a class is one of `classes`, even where those are numbers, and not an index. */
  answersByName?: boolean;
  /** The model is compiled for a device that does AIPP's work itself, so it takes AIPP's source bytes. */
  appliesAipp?: boolean;
}

export interface Model extends ModelContent {
  format: 'onnx' | 'om' | 'openvino' | 'tflite';
  path: string;
  /** The path of a Hugging Face processor's config, or of timm's, that lies beside the model. */
  processor?: string;
}

/** One kind of model file. */
export interface ModelFormat {
  name: Model['format'];
  extension: string;
  /** Whether the first bytes are of this format. */
  recognizes(bytes: Bytes): boolean;
  /** `path` is for finding the files that belong with the model. */
  read(bytes: Bytes, path: string): ModelContent;
  /** The width of the narrowest numbers that it computes with. It is 8 for any quantised model. */
  bits?(bytes: Bytes): 8 | 16 | 32;
}

export function port(name: string, dtype: DType | undefined, shape: Port['shape'], otherType = 'unknown'): Port {
  const sized = (lengths: Port['shape'] | undefined) =>
    dtype && lengths ? byteCount({ dtype, shape: lengths }) : null;
  return { name, dtype: dtype ?? otherType, shape, bytes: sized(shape), sampleBytes: sized(shape?.slice(1)) };
}

/** Adds the facts that are known and that the description lacks, so that no key is there only to hold undefined. */
export function withKnown<T extends object>(description: T, facts: Partial<T>): T {
  const added = Object.entries(facts).filter(
    ([key, value]) => value !== undefined && description[key as keyof T] === undefined,
  );
  return { ...description, ...Object.fromEntries(added) };
}
