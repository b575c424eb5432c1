// What a task is. verify, score, the recipe search and the report reach every task through `Scoring`.
import type * as z from 'zod';
import type { Truth } from '../labels/truth.js';
import type { Model } from '../models/model.js';
import type { Outputs } from './outputs.js';

export interface Sample {
  name: string;
  source: string;
  truth?: Truth;
  /** What the stages noted, such as a picture's `width`, `height` and `toSource`, or a window's `firstSample`. */
  facts: Readonly<Record<string, unknown>>;
  /** The tensor that the model was given, without the batch axis. */
  input?: { shape: readonly number[]; axes: readonly string[] };
}

/** Where --save-predictions goes. A task uses one of the two methods, as its `saves` says. */
export interface PredictionSink {
  /** Appends to the one file. */
  write(text: string): void;
  /** Adds a file to the folder. */
  add(name: string, bytes: Uint8Array): void;
}

/** What is known of the labels and the model before the first sample. Every part may be absent. */
export interface Context {
  /** The name of each label. */
  classes?: readonly string[];
  /** The id that the label file gives each class. */
  categoryIds?: readonly number[];
  /** The highest class label among all the samples. */
  highestLabel?: number;
  /** What to subtract from the model's class index to get a label. */
  labelOffset?: number;
  /** Turns the error for labels that seem to count from 1 into a warning. */
  lenient?: boolean;
  /** What the model's file says of itself. */
  model?: Pick<Model, 'task' | 'head' | 'classes'>;
}

export interface DrawnBox {
  /** x, y, width and height. */
  box: readonly [number, number, number, number];
  name: string;
  /** Only a prediction has one. */
  score?: number;
  /** Whether a prediction and a true box found each other. Absent without labels. */
  matched?: boolean;
}

export interface DrawnMark {
  /** Counted from the window's first sample. */
  sample: number;
  name: string;
  /** Only a prediction has one. */
  probability?: number;
}

/** A prediction beside its truth, as plain data. */
export interface Drawing {
  caption: string;
  /** In the pixels of the source picture, whose size is given. */
  boxes?: { width: number; height: number; predicted: DrawnBox[]; truth: DrawnBox[] };
  /** Small RGB pictures, three bytes per pixel, each of which covers the whole source picture. */
  masks?: { width: number; height: number; predicted: Uint8Array; truth?: Uint8Array };
  marks?: { predicted: DrawnMark[]; truth: DrawnMark[] };
}

export interface Judgement<Prediction = unknown> {
  prediction: Prediction;
  /** From 0 (wrong) to 1 (right). Absent where the sample has no truth. */
  quality?: number;
  /** How sure the model was, from 0 to 1, where it says. Of two wrong answers, the surer is the worse. */
  confidence?: number;
  /** The prediction in a few words. */
  describe(): string;
  draw(): Drawing;
}

/** One class's figures. Which of them it has depends on the task. */
export interface ClassFigures {
  name: string;
  /** How many samples, objects, pixels or events truly are of this class. */
  count: number;
  precision?: number;
  recall?: number;
  f1?: number;
  ap?: number;
  iou?: number;
}

/** A sample with the names of its classes. */
export interface Example {
  name: string;
  predicted: string;
  label?: string;
}

/** What a task adds to a result beside its metrics. */
export interface Details {
  /** The settings that were used, defaults included. */
  settings?: Record<string, unknown>;
  perClass?: ClassFigures[];
  /** How many boxes or picks the model gave. */
  predictions?: number;
  top1?: number;
  /** Absent where the model gives only its choice. */
  top5?: number;
  correct?: number;
  /** What was subtracted from the model's index to get a label. */
  classOffset?: number;
  /** How many scores a classifier gives. */
  classes?: number;
  /** A row for each true class and a column for each predicted one, up to 100 classes. */
  confusion?: number[][];
  /** A classifier's first few mistakes or, with none to show, its first few predictions. */
  examples?: Example[];
}

export interface Outcome {
  /** Empty without labels. */
  metrics: Record<string, number>;
  /** Whether a model that guesses would do about as well. */
  atChance: boolean;
  /** For the terminal. */
  summary: string[];
  warnings: string[];
  details: Details;
}

/** Scores one dataset. It keeps only what its metrics need. */
export interface Scorer<Prediction> {
  add(sample: Sample, outputs: Outputs): Judgement<Prediction> | Promise<Judgement<Prediction>>;
  /** Counts a sample for which a device brought back no result. */
  miss(sample: Sample): void | Promise<void>;
  finish(): Outcome;
  /** How many decisions two models made about one sample, and how many of them are the same. */
  agreement(a: Prediction, b: Prediction): { same: number; all: number };
}

/** The first sample, which shows what form the outputs have, and all else that a scorer starts from. */
export interface Start<Settings> extends Context {
  sample: Sample;
  outputs: Outputs;
  settings: Settings;
  sink?: PredictionSink;
}

export interface Task<Settings = unknown, Prediction = unknown> {
  name: string;
  /** What --set <name>.<setting> can change. */
  settings: z.ZodObject & z.ZodType<Settings>;
  /** The kinds of truth that it can score. */
  truths: readonly Truth['kind'][];
  /** The outputs that it reads, in words, for the error where a model gives others. */
  needs: string;
  /** The names of its metrics. The first sums up a result. Picks add more, for phases other than P and S. */
  metrics: readonly [string, ...string[]];
  saves: 'file' | 'folder';
  /** It joins a window to its neighbours, so it must be given whole recordings. */
  joinsWindows?: true;
  /** Whether these outputs have a form that it reads. */
  reads(outputs: Outputs, sample: Sample, context: Context): boolean;
  /** Whether it should be chosen unasked, given that it reads the outputs. By default it should. */
  likely?(outputs: Outputs, sample: Sample, context: Context): boolean;
  start(start: Start<Settings>): Scorer<Prediction>;
}
