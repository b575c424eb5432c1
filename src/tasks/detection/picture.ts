// What detection has settled about one picture, for the tasks that build on its boxes.
import type { TrueBox } from '../../labels/truth.js';
import type { Fit, Size } from '../placement.js';
import type { Sample, Scorer, SplitAdd } from '../task.js';
import type { Detection } from './boxes.js';

export interface DetectedPicture {
  sample: Sample;
  /** The decoded picture's. */
  size?: Size;
  /** The EXIF orientation that lays the labels on the decoded picture. */
  turn: number;
  /** How the picture was fitted to the model, where no dataset records that. */
  fit: Fit;
  /** Empty where the sample has no result. */
  detections: readonly Detection[];
  /** The true objects of the model's classes. Only their boxes are turned and in pixels. */
  objects?: readonly TrueBox[];
  idOf(index: number): number;
  nameOf(index: number): string;
}

export interface PictureObserver {
  /** The detections will be saved, so they must be placed exactly even without labels. */
  isSaved: boolean;
  see(picture: DetectedPicture): void;
}

export interface BoxScorer<Prediction = unknown> extends Scorer<Prediction> {
  /** `look` shows the picture to the observer, as `addDecoded` does, and counts nothing. */
  splitAdd?: SplitAdd & { look(sample: Sample, decoded: unknown): void };
}
