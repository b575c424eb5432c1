import type { NumberArray } from '../../../tensor/dtype.js';

/** A box before suppression. */
export interface HeadCandidate {
  /** In the pixels of the model's input. */
  box: readonly [x1: number, y1: number, x2: number, y2: number];
  score: number;
  /** Counted from 0. */
  class: number;
  /** Such as mask weights or keypoints. */
  extras?: readonly number[];
}

/** A decoder of the user's own, for `--set detection.head=./file.mjs`. */
export interface UserHead {
  /** How many classes the model has. With it, an unnamed model's 80 classes are matched to the labels as COCO's. */
  classes?: number;
  /** By default a score from 0.001, suppression at an IoU of 0.5, and at most 300 per picture. */
  rules?: { score?: number; iou?: number; limit?: number; acrossClasses?: boolean; clip?: boolean };
  /** Gets one picture's outputs, dequantised and without the batch axis, with the input's size and the lowest score that is kept. */
  decode(
    outputs: readonly { name: string; shape: readonly number[]; values: NumberArray }[],
    given: { width: number; height: number; score: number },
  ): Iterable<HeadCandidate>;
}

/** Gives a decoder its types. */
export const defineHead = (head: UserHead): UserHead => head;
