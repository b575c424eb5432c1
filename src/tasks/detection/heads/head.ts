import type { Outputs } from '../../outputs.js';
import type { Fit, Size } from '../../placement.js';
import type { UsualInput } from '../../task.js';
import type { RowDetails, ScoredBox } from '../boxes.js';
import type { HeadDescription } from './description.js';

/** The settings with which a detector's own project evaluates it. */
export interface DetectionRules {
  score: number;
  /** Absent where the model needs no suppression. */
  iou?: number;
  limit?: number;
  /** Whether a box counts for every class that passes the threshold, or only for its best. */
  everyClass?: boolean;
  acrossClasses?: boolean;
  clip?: boolean;
}

/** What is known beside the outputs. */
export interface HeadHints {
  /** The size of the model's input. */
  input?: Size;
  /** How many classes the model's metadata or the labels have. */
  classes?: number;
  /** The model's file names this head and its classes, so whatever follows their scores is extras. */
  isStated?: boolean;
  anchors?: number[];
}

export interface Decoded {
  candidates: ScoredBox[];
  /** `input` is the input's pixels, `fractions` is of the input, and `content` is fractions of it without its padding. */
  units: 'input' | 'fractions' | 'content' | 'source';
  detailsOf?(row: number): RowDetails;
}

/** One way to read a detector's outputs: a description, or code. */
export interface Head {
  name: string;
  words: string;
  rules: DetectionRules;
  fit: Fit;
  /** How many classes the model has, where the head tells. */
  classes?: number;
  /** Where its classes are category ids, what to add to get the id. Otherwise they count the classes from 0. */
  idOffset?: number;
  description?: HeadDescription;
  /** Undefined where the shapes are not this head's. */
  decode(outputs: Outputs, input: Size | undefined, rules: DetectionRules): Decoded | undefined;
}

export interface Proposal {
  description: HeadDescription;
  /** The shapes and the values are just what the family gives, so it can be taken without labels if no other is. */
  isUsual: boolean;
}

/** A family of detectors. */
export interface Preset {
  name: string;
  /** Its outputs, in words. */
  form: string;
  rules: DetectionRules;
  fit: Fit;
  /** How its models usually get their pictures, beyond `fit`. */
  input?: Omit<UsualInput, 'fit'>;
  /** Its descriptions depend on anchors, which its files lack. */
  hasAnchors?: true;
  /** The descriptions of this family that the outputs could have, the likeliest first. */
  propose(outputs: Outputs, hints: HeadHints): Proposal[];
}

export const passes = (score: number, rules: DetectionRules): boolean => score >= rules.score && score > 0;

export const ULTRALYTICS_RULES = { score: 0.001, limit: 300, everyClass: true, clip: true };
