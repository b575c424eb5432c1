// What a task is. verify, score, the recipe search and the report reach every task through `Scoring`.
import type * as z from 'zod';
import type { Decision } from '../decisions.js';
import type { Size } from '../kernels/raster.js';
import type { ClassOrigin } from '../labels/format.js';
import type { Truth } from '../labels/truth.js';
import type { Model } from '../models/model.js';
import type { Batch } from '../runtimes/runtime.js';
import type { Drawing } from './drawing.js';
import type { Fit } from './fit.js';
import type { Outputs } from './outputs.js';

export interface Sample {
  name: string;
  source: string;
  truth?: Truth;
  /** What the stages noted, such as a picture's `width`, `height` and `toSource`, or a window's `firstSample`. */
  facts: Readonly<Record<string, unknown>>;
  /** The tensor that the model was given, without the batch axis. */
  input?: { shape: readonly number[]; axes: readonly string[] };
  /** That tensor's real values. Absent where only the labels are at hand. */
  readInput?(): ArrayLike<number>;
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
  classOrigin?: ClassOrigin;
  /** The id that the label file gives each class. */
  categoryIds?: readonly number[];
  /** The highest class label among all the samples. */
  highestLabel?: number;
  /** What to subtract from the model's class index to get a label. */
  labelOffset?: number;
  /** What the model's file says of itself. */
  model?: Pick<Model, 'task' | 'head' | 'classes' | 'defect' | 'answersByName'>;
}

export interface Judgement<Prediction = unknown> {
  prediction: Prediction;
  /** From 0 (wrong) to 1 (right). Absent without a truth, and where the task can judge only all samples together. */
  quality?: number;
  /** Where a mistake has a size and no natural scale. Recipes are then compared by this, and not by `quality`. */
  error?: number;
  /** The sample is of a class that the model lacks, and so tells nothing. */
  isLeftOut?: boolean;
  /** The truth holds nothing to find, so that a reading which never finds anything would look right. */
  isBlank?: boolean;
  /** How sure the model was, from 0 to 1, where it says. Of two wrong answers, the surer is the worse. */
  confidence?: number;
  /** The parts of the outputs that two models should be compared on apart, such as boxes and scores. */
  parts?(): Record<string, Float32Array> | undefined;
  /** The prediction in a few words. */
  describe(): string;
  draw(): Drawing;
}

/** One class's figures, beside which stand those of the task's `classMetrics`. */
export type ClassFigures = {
  name: string;
  /** How many samples, objects, pixels or events truly are of this class. */
  count: number;
} & Partial<Record<'precision' | 'recall' | 'f1' | 'ap' | 'iou', number>>;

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
  /** 95% intervals, for the metrics that have one. */
  intervals?: Record<string, [low: number, high: number]>;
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
  /** The name of each row of `confusion`. */
  confusionClasses?: string[];
  /** How much of the labels is of classes that the model lacks, and so went unscored. */
  leftOut?: { classes: string[]; count: number };
  /** A classifier's first few mistakes or, with none to show, its first few predictions. */
  examples?: Example[];
}

export interface TaskOutcome {
  /** Empty without labels. */
  metrics: Record<string, number>;
  /** Whether a model that guesses would do about as well. */
  atChance: boolean;
  /** The probability that such a model does this well, where the task can tell. */
  luck?: number;
  /** For the terminal. */
  summary: string[];
  warnings: string[];
  /** What had to be interpreted to get the figures. */
  decisions?: Decision[];
  /** Why the figures must not be reported: the results fit another reading better. A search can still rank by them. */
  refusal?: string;
  /** The share of right answers with the other match of the classes that the refusal names. */
  shareIfRematched?: number;
  /** A task may add keys of its own, which go into the JSON. */
  details: Details & Record<string, unknown>;
}

/** A scorer's `add` in two steps, so that the thread which ran the model can do the slow one. */
export interface SplitAdd<Decoded = unknown> {
  /**
   * Gives plain data that holds no view of the outputs. It may depend on the first sample, and on no other. It runs on
   * this scorer or on another thread's copy, in any order, and so must count nothing.
   */
  decode(sample: Sample, outputs: Outputs): Decoded | Promise<Decoded>;
  /** It is called in the samples' order. */
  addDecoded(sample: Sample, decoded: Decoded): void;
}

/** Scores one dataset. It keeps only what its metrics need. */
export interface Scorer<Prediction> {
  add(sample: Sample, outputs: Outputs): Judgement<Prediction> | Promise<Judgement<Prediction>>;
  /** Worth having where the outputs are large. It is used only where no prediction is saved or shown. */
  splitAdd?: SplitAdd;
  /** Counts a sample for which a device brought back no result. */
  miss(sample: Sample): void | Promise<void>;
  finish(): TaskOutcome;
  /** How many decisions two models made about one sample, and how many of them are the same. */
  agreement(a: Prediction, b: Prediction): { same: number; all: number };
}

/** One of several ways in which a task could read the same outputs. */
export interface TaskReading {
  /** What is in question, as `decisions` names it. */
  subject: string;
  words: string;
  /** The task's settings that record it, for the dataset and for a saved pipeline. */
  settings: Record<string, unknown>;
  /** It would be taken without labels too, so that poor results speak against the model and not against it. */
  isStated?: boolean;
}

/** The reading that the labels chose, and those that did about as well. */
export interface ShownReading {
  reading: TaskReading;
  ties: readonly TaskReading[];
}

/** How a family of models usually gets its pictures. */
export interface UsualInput {
  fit?: Fit;
  /** The level of a letterbox's padding, where it is not YOLO's. */
  fill?: number;
  /** BGR from 0 to 255. */
  takesBgr?: boolean;
  /** Its pixels run from -1 to 1. */
  isCentred?: boolean;
}

/** The first sample, which shows what form the outputs have, and all else that a scorer starts from. */
export interface Start<Settings> extends Context {
  sample: Sample;
  outputs: Outputs;
  /** Every sample's outputs, where they were saved and so can be read ahead. */
  ahead?(): Iterable<[Sample, Outputs]>;
  settings: Settings;
  shown?: ShownReading;
  sink?: PredictionSink;
}

export interface Metric {
  /** Its key in `metrics`, and for --min. One for a phase or a target has that in front, as in P.f1. */
  name: string;
  title: string;
  /** A share is written as a percentage. */
  format: 'share' | 'number';
  better: 'higher' | 'lower';
  /** It is the share of the samples whose `quality` is 1, the others' being 0. */
  isShareRight?: true;
  /** Whether this value is worth showing. By default it is. */
  tells?(value: number, details: Details): boolean;
}

/** Most metrics are shares, of which more is better. */
export const shareMetric = (name: string, title = name): Metric => ({ name, title, format: 'share', better: 'higher' });

/** A sample that should have a result. One from a dataset also has `file`, a second name that its result may carry. */
export interface Expected extends Sample {
  file?: string;
}

/** One row of a table, with its cells under their headings in lower case. */
export interface HeadedRow {
  line: number;
  cells: Readonly<Record<string, string>>;
}

export interface FinishedTable {
  /** The columns that it needs, in words. */
  needs: string;
  /** Whether a row of these cells, in lower case, is its header. */
  isHeader(headings: readonly string[]): boolean;
  /** Each output holds results by the sample's position. `unmatched` names the rows that belong to no sample. */
  read(
    rows: Iterable<HeadedRow>,
    samples: readonly Expected[],
  ): { outputs: { name: string; results: Map<number, () => Batch> }[]; unmatched: string[] };
}

export type ResultEntry = Record<string, unknown> | null;

/** How results that another program has finished become an output, named `output`, that the task reads. */
export interface FinishedResults {
  /** A JSON list of entries that each have an `image_id`, as COCO's results are. `read` throws for other entries. */
  entries?: {
    output: string;
    /** Whether an entry has more than a box, which this task then reads. */
    takes?(entry: ResultEntry): boolean;
    idOf(sample: Sample): number | string;
    read(entries: readonly ResultEntry[], path: string): Batch;
  };
  table?: FinishedTable;
  /** One sample's data in LoadGen's log. */
  logged?: { output: string; read(bytes: Uint8Array, path: string): Batch };
}

export interface Task<Settings = unknown, Prediction = unknown> {
  name: string;
  /** A task whose work this one builds on. It has that task's settings too, and takes its place where it is `likely`. */
  basedOn?: string;
  /** What --set <name>.<setting> can change. */
  settings: z.ZodObject & z.ZodType<Settings>;
  /** The kinds of truth that it can score. --task asks for the first. */
  truths: readonly Truth['kind'][];
  /** The outputs that it reads, in words, for the error where a model gives others. */
  needs: string;
  /** The first sums up a result. */
  metrics: readonly [Metric, ...Metric[]];
  /** The figures of each class that a report shows. The first ranks the classes. */
  classMetrics?: readonly Metric[];
  /**
   * What --save-predictions writes: one file, which `finished` reads, or a folder with a file of this extension for
   * each sample. `score` gives the task such a file's bytes as the output `finishedName(task)`.
   */
  saves: 'file' | { folderOf: string };
  finished?: FinishedResults;
  /** Its scorer keeps no outputs or input but the first sample's, so they can be freed with their judgement. */
  keepsNoTensors?: boolean;
  /** It joins a window to its neighbours, so it must be given whole recordings. */
  joinsWindows?: true;
  /** Whether these outputs have a form that it reads. */
  reads(outputs: Outputs, sample: Sample, context: Context, settings: Settings): boolean;
  /** Whether it should be chosen unasked, given that it reads the outputs. By default it should. */
  likely?(outputs: Outputs, sample: Sample, context: Context): boolean;
  /** Adds to the settings whatever must be loaded for them, such as a user's module. */
  load?(settings: Settings): Promise<Settings>;
  /** The readings for the labels to choose among, the likeliest first. `start` then gets the winner as `shown`. */
  readings?(start: Start<Settings>): TaskReading[];
  /** Undefined where the model's file points to no family of this task. `input` is absent where its size is free. */
  usualInput?(model: Model, input: Size | undefined): UsualInput | undefined;
  start(start: Start<Settings>): Scorer<Prediction>;
}
