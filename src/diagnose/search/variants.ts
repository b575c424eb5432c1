// The usual ways to prepare a picture. Each is a list of settings for the pipeline `image`.
import type { Truth } from '../../labels/truth.js';
import type { Demand } from '../../models/demand.js';
import { isFloat } from '../../tensor/dtype.js';

export const PICTURE_PIPELINE = 'image';

/** Among variants that a sample cannot tell apart, the likeliest wins. */
export const LIKELIHOOD = { rare: 0, usual: 1, stated: 2 };

export interface Variant {
  description: string;
  set: string[];
  quantize?: string;
  likelihood: number;
}

export type Order = 'rgb' | 'bgr';

/** `(pixel / divisor - mean) / std`, with lists in the order R, G, B. */
export interface Scaling {
  description: string;
  divisor: number;
  mean: number[];
  std: number[];
  /** The channel orders in which models usually have it. */
  orders: Order[];
}

export const scalings = {
  torchvision: {
    description: "torchvision's mean and deviation",
    divisor: 255,
    mean: [0.485, 0.456, 0.406],
    std: [0.229, 0.224, 0.225],
    orders: ['rgb'],
  },
  unit: { description: '0 to 1', divisor: 255, mean: [0], std: [1], orders: ['rgb'] },
  centred: { description: '-1 to 1', divisor: 255, mean: [0.5], std: [0.5], orders: ['rgb'] },
  caffe: {
    description: '0 to 255 with the means removed',
    divisor: 1,
    mean: [123.68, 116.78, 103.94],
    std: [1],
    orders: ['bgr', 'rgb'],
  },
  pixels: { description: '0 to 255', divisor: 1, mean: [0], std: [1], orders: ['rgb', 'bgr'] },
  clip: {
    description: "CLIP's mean and deviation",
    divisor: 255,
    mean: [0.48145466, 0.4578275, 0.40821073],
    std: [0.26862954, 0.26130258, 0.27577711],
    orders: [],
  },
} satisfies Record<string, Scaling>;

export const isGrey = ({ shape }: Demand): boolean =>
  Boolean(shape?.slice(1).includes(1) && !shape.slice(1).includes(3));

export function valuesOf(scaling: Scaling, order: Order | 'grey'): Variant {
  const inOrder = (values: number[]) => (order === 'bgr' ? values.toReversed() : values);
  const orders: string[] = scaling.orders;
  return {
    description: `${order === 'grey' ? order : order.toUpperCase()}, ${scaling.description}`,
    set: [
      `color.order=${order === 'bgr' ? 'bgr' : 'rgb'}`,
      `normalize.divisor=${scaling.divisor}`,
      `normalize.mean=${inOrder(scaling.mean)}`,
      `normalize.std=${inOrder(scaling.std)}`,
    ],
    likelihood: order === 'grey' || orders.includes(order) ? LIKELIHOOD.usual : LIKELIHOOD.rare,
  };
}

export const rawPixels = (order: Order | 'grey'): Variant => ({
  ...valuesOf({ ...scalings.pixels, description: 'raw pixels' }, order),
  quantize: 'raw',
});

/** Every choice of channel order and values that the model's input could take. */
export function valueVariants(demand: Demand): Variant[] {
  const orders = isGrey(demand) ? (['grey'] as const) : (['rgb', 'bgr'] as const);
  const integers = demand.dtype !== undefined && !isFloat(demand.dtype);
  if (integers && !demand.input?.quantization) return orders.map(rawPixels);
  const suitable = Object.values<Scaling>(scalings).filter(({ mean }) => !isGrey(demand) || mean.length === 1);
  return [
    ...(demand.dtype === 'uint8' ? orders.map(rawPixels) : []),
    ...suitable.flatMap((scaling) => orders.map((order) => valuesOf(scaling, order))),
  ];
}

const geometry = (description: string, ...options: string[]): Variant => ({
  description,
  set: options.map((option) => `fit.${option}`),
  likelihood: LIKELIHOOD.usual,
});
const LINEAR = 'method=opencv-linear';

export const geometries = {
  middle: geometry("OpenCV's linear, the middle 87.5%", LINEAR, 'cropRatio=0.875'),
  bilinear: geometry('bilinear, the middle 87.5%', 'cropRatio=0.875'),
  bicubic: geometry('bicubic, the middle 87.5%', 'method=pillow-bicubic', 'cropRatio=0.875'),
  square: geometry('bilinear, the middle square'),
  stretch: geometry("OpenCV's linear, stretched", LINEAR, 'mode=stretch'),
  letterbox: geometry("OpenCV's linear, letterboxed", LINEAR, 'mode=letterbox', 'fill=114'),
  corner: geometry(
    "OpenCV's linear, letterboxed at the top left",
    LINEAR,
    'mode=letterbox',
    'fill=114',
    'align=top-left',
  ),
};

/**
 * The geometries that suit a model, the usual one first. A classifier may lose the edges of a picture, and other models
 * may not. Of those, only YOLO's family, which gives one table of candidates, is usually letterboxed.
 */
export function geometryVariants({ model, shape }: Demand, labels?: Truth['kind']): Variant[] {
  const { middle, bilinear, bicubic, square, stretch, letterbox, corner } = geometries;
  const outputs = (model?.outputs ?? []).map((output) => output.shape?.slice(1).filter((length) => length !== 1) ?? []);
  const classifies = model?.task ? model.task === 'classification' : outputs.every((lengths) => lengths.length <= 1);
  if (labels ? labels === 'class' || labels === 'values' : classifies)
    return [middle, bilinear, bicubic, square, stretch];
  const [table = [], ...others] = outputs;
  const isMap = labels === 'mask' || model?.task === 'segmentation' || table.every((length) => shape?.includes(length));
  const isYolo = !isMap && others.length === 0 && table.length === 2 && model?.head !== 'detection-output';
  return isYolo ? [letterbox, corner, stretch] : [stretch, letterbox, corner];
}
