// What a label format is given, and what it gives.
import type { Decision } from '../decisions.js';
import type { Truth } from './truth.js';

export interface LabelOptions {
  /** A file or folder of labels, `folders`, `imagenet`, `none`, or a place inside each source such as `key:y`. */
  labels?: string;
  /** A file that lists the classes in the model's order. */
  classes?: string;
  /** The column of a table that holds the labels, by name or by index from 0. Several are separated by commas. */
  labelColumn?: string;
  /** Settles what the labels leave open, such as whether whole numbers are classes or values. */
  task?: string;
}

/** Something to find labels for: a source, or a sample of one. */
export interface Subject {
  name: string;
  /** The folder or archive that the name is relative to. */
  root?: string;
  /** A station is labelled by any of its files. */
  files?: readonly { name: string }[];
  /** The ids of a recording's channels, or of its station, such as NC.MEM..EHZ. */
  runs?: readonly { id: string; start?: number; until?: number }[];
  /** The indices of the samples that are taken from a stack, where they are not all. */
  samples?: readonly number[];
  /** How many samples that stack holds. */
  stackSize?: number;
  truth?: Truth;
}

export interface LabelRequest extends Omit<LabelOptions, 'labels' | 'task'> {
  path: string;
  /** The kind of truth that --task asks for. */
  wanted?: Truth['kind'];
  /** Every file below the path, where it is a folder. */
  contents?: readonly string[];
  /** The sources before any selection. It is empty where the labels are read alone. */
  all: readonly Subject[];
  /** Whether a name means one of them. */
  isKnown(name: string): boolean;
}

/** `list` is --classes, which states the model's order. The names of `folders` are names even where they are numbers. */
export type ClassOrigin = 'list' | 'folders';

/** What is known of a set of labels as a whole. */
export interface AboutLabels {
  kind?: Truth['kind'];
  /** The name of each class, where their order is known. */
  classes?: string[];
  classOrigin?: ClassOrigin;
  /** The number that the labels' own format gives each class, such as COCO's category id. */
  categoryIds?: number[];
  /** What the labels' format leaves open, and how it was settled. */
  decisions?: Decision[];
  warnings: string[];
}

export interface LabelSet extends AboutLabels {
  /** Where the labels came from, for the summary. */
  origin: string;
  /** The names that the labels list, in their order. */
  names(): string[];
  /** Undefined where the labels do not cover the subject. */
  truthOf(subject: Subject): Truth | undefined;
  /** For labels that have no names, and so are paired with samples by their order. */
  inOrder?: { count: number; at(position: number): Truth };
  /** What to do about a sample that has no label. */
  advice?: string;
}

export interface LabelFormat {
  name: string;
  /** Undefined where the request is for another format. */
  read(request: LabelRequest): LabelSet | undefined;
}

/** The names under which a subject may be listed. */
export const namesOf = ({ name, files = [] }: Subject): string[] => [name, ...files.map((file) => file.name)];
