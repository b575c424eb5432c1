// The usual ways to turn a pixel into a model's values, as settings of the stages `color` and `normalize`.
import type { Demand } from '../../models/demand.js';
import type { Choice } from '../candidate.js';

export type Order = 'rgb' | 'bgr';

/** `(pixel / divisor - mean) / std`, with lists in the order R, G, B. */
export interface Scaling {
  description: string;
  divisor: number;
  mean: number[];
  std: number[];
  /** The channel orders in which models usually have it. */
  orders: Order[];
  onlyGrey?: boolean;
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

/** Its input has one channel, or a height and a width alone. */
export function isGrey({ shape }: Demand): boolean {
  const lengths = shape?.slice(1) ?? [];
  if (lengths.includes(3)) return false;
  return lengths.includes(1) || (lengths.length === 2 && shape?.[0] !== 3 && !lengths.includes(null));
}

export const smallScalings: Scaling[] = [
  {
    description: "MNIST's mean and deviation",
    divisor: 255,
    mean: [0.1307],
    std: [0.3081],
    orders: [],
    onlyGrey: true,
  },
  {
    description: "CIFAR's mean and deviation",
    divisor: 255,
    mean: [0.4914, 0.4822, 0.4465],
    std: [0.2023, 0.1994, 0.201],
    orders: [],
  },
];

export function valuesOf({ description, divisor, mean, std }: Scaling, order: Order | 'grey'): Choice {
  const inOrder = (values: number[]) => (order === 'bgr' ? values.toReversed() : values);
  return {
    description: `${order === 'grey' ? order : order.toUpperCase()}, ${description}`,
    set: {
      color: { order: order === 'bgr' ? 'bgr' : 'rgb' },
      normalize: { divisor, mean: inOrder(mean), std: inOrder(std) },
    },
  };
}

export const rawPixels = (order: Order | 'grey'): Choice => ({
  ...valuesOf({ ...scalings.pixels, description: 'raw pixels' }, order),
  quantize: 'raw',
});
