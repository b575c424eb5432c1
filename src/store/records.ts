// The records of a prepared dataset. docs/datasets.md describes them; every later release must read them.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { DataError, suggest, UsageError, within } from '../errors.js';
import { FileBytes, linesOf } from '../formats/bytes.js';
import { readText, statGiven } from '../formats/text.js';
import type { ClassOrigin } from '../labels/format.js';
import type { Truth } from '../labels/truth.js';
import { itemAt } from '../lists.js';
import type { Plan, PlannedOutput } from '../pipeline/plan/plan.js';
import type { TensorSpec } from '../tensor/tensor.js';
import { STATE_FOLDER } from './state/workspace.js';

export const FORMAT_VERSION = 1;
export const MANIFEST = 'manifest.json';
export const SAMPLES = 'samples.jsonl';

export interface OutputRecord extends TensorSpec {
  fingerprint: string;
  pipeline: {
    name: string;
    stages: { stage: string; module?: string; options: Record<string, unknown>; spec: TensorSpec }[];
    scoring?: Record<string, Record<string, unknown>>;
  };
  /** From --batch. */
  batch?: number;
}

export const outputRecordOf = (plan: Plan, { spec, fingerprint, steps }: PlannedOutput): OutputRecord => ({
  ...spec,
  fingerprint,
  pipeline: { name: plan.name, stages: steps, scoring: plan.scoring },
});

export interface Failure {
  source: string;
  reason: string;
}

export interface SubsetRecord {
  map: string;
  samples: number;
  /** The outputs that hold every sample of the subset. */
  outputs: string[];
  inputs: string[];
  /** The name of each label, where the order of the classes is known. */
  classes?: string[];
  classOrigin?: ClassOrigin;
  /** The number that the labels' own format gives each class, such as COCO's category id. */
  categoryIds?: number[];
  /** What the labels are, where they are not classes. */
  truth?: Truth['kind'];
  /** The samples have classes, and the target's map leaves them out. */
  namesOnly?: true;
  failures: Failure[];
}

export interface Manifest {
  formatVersion: number;
  target: string;
  /** How the pipeline was chosen, where the user named none. */
  recipe?: object;
  outputs: Record<string, OutputRecord>;
  subsets: Record<string, SubsetRecord>;
  versions: Record<string, string>;
}

export interface FileRecord {
  /** Below the output's folder. */
  file: string;
  /** Where the sample starts in a file that holds several. Its size and checksum are then its own, not the whole file's. */
  offset?: number;
  bytes: number;
  /** In hexadecimal. */
  crc32: string;
  /** Where the output's own shape leaves it open. */
  shape?: readonly number[];
}

const HEX = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, '0'));

export const checksumText = (crc: number): string =>
  `${HEX[crc >>> 24]}${HEX[(crc >>> 16) & 255]}${HEX[(crc >>> 8) & 255]}${HEX[crc & 255]}`;

/** A line of samples.jsonl. The stages add facts of their own. */
export interface SampleRecord {
  name: string;
  subset: string;
  source: string;
  /** The sample's class. */
  label?: number;
  /** What a model should say about the sample, where that is not a class. */
  truth?: Truth;
  outputs: Record<string, FileRecord & { facts?: Record<string, unknown>; toSource?: unknown }>;
  [fact: string]: unknown;
}

export function readManifest(folder: string): Manifest | undefined {
  const path = join(folder, MANIFEST);
  if (!existsSync(path)) return undefined;
  const text = readText(path, 'the manifest');
  if (!text) throw new DataError(`${path} is empty. Repeat the run command, which writes it again.`);
  const manifest: Partial<Manifest> | null = within(path, () => JSON.parse(text));
  if (typeof manifest?.formatVersion !== 'number' || !manifest.outputs || !manifest.subsets) return undefined;
  if (manifest.formatVersion > FORMAT_VERSION) {
    throw new DataError(
      `${folder} has format version ${manifest.formatVersion}; this tensorprep reads up to ${FORMAT_VERSION}. Upgrade it.`,
    );
  }
  return manifest as Manifest;
}

export function requireManifest(folder: string): Manifest {
  statGiven(folder, 'the dataset');
  const manifest = readManifest(folder);
  if (manifest) return manifest;
  const unfinished = existsSync(join(folder, STATE_FOLDER));
  throw new DataError([
    `${folder} is not a ${unfinished ? 'complete' : 'prepared'} dataset: it has no ${MANIFEST} of ours.`,
    unfinished ? 'Repeat the run command to finish it.' : 'Give the folder that was the --output of "tensorprep run".',
  ]);
}

/** `val`, unless the dataset has only another. */
export function subsetOf({ subsets }: Manifest, given?: string): [string, SubsetRecord] {
  const names = Object.keys(subsets);
  const name = given ?? (names.length === 1 ? itemAt(names, 0) : 'val');
  const found = Object.entries(subsets).find(([each]) => each === name);
  if (!found) throw new UsageError(`the dataset has no subset "${name}". ${suggest(name, names)}`);
  return found;
}

/** The samples of every subset, each in the order of its map. */
export function* readSamples(folder: string): Generator<SampleRecord> {
  const path = join(folder, SAMPLES);
  const file = within(path, () => new FileBytes(path));
  try {
    for (const { line } of linesOf(file)) yield within(path, () => JSON.parse(line.toString()));
  } finally {
    file.close();
  }
}

/** The samples as an earlier run left them, for a run that is about to write them again. Damage ends the list. */
export function* earlierSamples(folder: string): Generator<SampleRecord> {
  try {
    yield* readSamples(folder);
  } catch (error) {
    if (!(error instanceof DataError)) throw error;
  }
}
