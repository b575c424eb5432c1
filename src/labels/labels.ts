import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { DataError, within } from '../errors.js';
import { withFile } from '../formats/bytes.js';
import { isInteger, isWordNetId, type NameRow, readNameTable } from '../formats/name-table.js';
import { isNpy } from '../formats/npy.js';
import { labelsOfArray, npyArray } from '../formats/stored-array.js';
import { statGiven } from '../formats/text.js';
import { mapFileName } from '../formats/val-map.js';
import { packagePath } from '../package.js';
import { counted, grouped, some } from '../wording.js';
import { type Numbering, numbering, readClasses } from './classes.js';
import { readDevkit } from './devkit.js';
import { IMAGENET_CLASSES, imagenetNames, validationLabels, validationNumber } from './imagenet.js';
import { NameIndex } from './name-index.js';

export interface LabelOptions {
  /** A val_map or table, ImageNet's devkit, `folders`, `imagenet`, or `none`. */
  labels?: string;
  /** A file that lists the classes in the model's order. */
  classes?: string;
}

interface Labelled {
  name: string;
  label?: number;
  /** A station is labelled by any of its files. */
  files?: readonly { name: string }[];
}

/** Labels that belong to the samples cut from sources, which are known only when the run ends. */
export interface SampleLabels {
  labelOf(name: string, position: number): number;
  /** Throws unless there were as many samples as labels, where only their order pairs them. */
  finish(samples: number): void;
}

export interface Labelling {
  /** Where the labels came from, for the summary. */
  origin: string;
  classes?: string[];
  /** The labels were not asked for, so a model that is no such classifier is no error. */
  unasked?: boolean;
  sampleLabels?: SampleLabels;
  warnings: string[];
}

export const LABEL_KEYWORDS = ['folders', 'imagenet', 'none'];

/** The class is the first folder in which the names differ, unless a folder is a WordNet id. */
function folderRows(all: readonly Labelled[]): NameRow[] {
  const loose = all.find(({ name }) => !name.includes('/'));
  if (loose)
    throw new DataError(
      `--labels folders needs a folder for each class, and ${loose.name} is in none. Give the folder above them as --input.`,
    );
  const paths = all.map(({ name }) => name.split('/').slice(0, -1));
  let depth = 0;
  while (paths.every((path) => path.length > depth + 1 && path[depth] === paths[0]![depth])) depth++;
  if (
    paths.every(
      (path) =>
        path.length > depth + 1 &&
        /^(train(ing)?|val(id(ation)?)?|test(ing)?)$/i.test(path[depth]!) &&
        !path.some(isWordNetId),
    )
  ) {
    throw new DataError(
      `--labels folders would take splits such as ${paths[0]![depth]} for classes. Give one of them as --input.`,
    );
  }
  return all.map(({ name }, i) => ({ name, label: paths[i]!.find(isWordNetId) ?? paths[i]![depth], line: i + 1 }));
}

function labelFor(
  index: NameIndex<NameRow>,
  names: readonly string[],
  { numberOf }: Numbering,
  origin: string,
): number | undefined {
  const [row, ...others] = names.flatMap((name) => index.find(name)).filter(({ label }) => label !== undefined);
  const rival = others.find((other) => numberOf(other) !== numberOf(row!));
  if (rival)
    throw new DataError(
      `${origin} gives ${names[0]} two labels: ${row!.label} on line ${row!.line} and ${rival.label} on line ${rival.line}.`,
    );
  return row && numberOf(row);
}

function doubtsAbout(rows: readonly NameRow[], { classes, numberOf }: Numbering, origin: string): string[] {
  const labelled = classes ? [] : rows.filter(({ label }) => label !== undefined);
  const numbered = labelled.filter(({ name }) => validationNumber(name));
  const oneBased = `the labels in ${origin} look 1-based. Models count classes from 0, unless their first is background.`;
  if (numbered.length > 0) {
    const truth = validationLabels();
    const offsets = numbered.map((row) => numberOf(row) - truth[validationNumber(row.name)! - 1]!);
    if (offsets.every((offset) => offset === 1)) return [oneBased];
    if (offsets.filter(Boolean).length * 2 <= offsets.length) return [];
    return [
      `the labels in ${origin} are not ImageNet's for these pictures, and look like raw devkit ids, which no model predicts. Leave out --labels.`,
    ];
  }
  const seen = new Set(labelled.map(numberOf));
  const highest = [...seen].reduce((a, b) => Math.max(a, b), 0);
  return !seen.has(0) && highest > 1 && (seen.size === highest || highest === IMAGENET_CLASSES) ? [oneBased] : [];
}

function byPosition(rows: readonly NameRow[], { numberOf }: Numbering, origin: string): SampleLabels {
  return {
    labelOf: (_, position) => numberOf(rows[Math.min(position, rows.length - 1)]!),
    finish(samples) {
      if (samples !== rows.length)
        throw new DataError(
          `${origin} holds ${counted(rows.length, 'label')} and no names, and there are ${counted(samples, 'sample')}.`,
        );
    },
  };
}

function byName(index: NameIndex<NameRow>, numbers: Numbering, origin: string): SampleLabels {
  return {
    labelOf(name) {
      const label = labelFor(index, [name], numbers, origin);
      if (label === undefined) throw new DataError(`${origin} has no label for the sample ${name}.`);
      return label;
    },
    finish() {},
  };
}

function readRows(path: string, isKnown: (name: string) => boolean): { rows: NameRow[]; nameless: boolean } {
  const kaggle = join(path, 'LOC_val_solution.csv');
  const isFolder = statGiven(path, 'the label source').isDirectory();
  if (!isFolder && withFile(path, isNpy)) {
    const values = within(path, () => withFile(path, (bytes) => labelsOfArray(npyArray(bytes))));
    return { rows: [...values].map((value, i) => ({ name: '', label: String(value), line: i + 1 })), nameless: true };
  }
  const table = isFolder && existsSync(kaggle) && !existsSync(join(path, 'meta.mat')) ? kaggle : undefined;
  const rows = (table ? undefined : readDevkit(path)) ?? readNameTable(table ?? path, 'the label file', isKnown, true);
  const nameless =
    rows.every(({ label }) => label === undefined) && !rows.some(({ name }) => !isInteger(name) && isKnown(name));
  // pandas puts each row's number before its label.
  if (!nameless && rows.every(({ name }, i) => name === String(i) && !isKnown(name))) return { rows, nameless: true };
  return { rows: nameless ? rows.map((row) => ({ ...row, label: row.name })) : rows, nameless };
}

function builtIn(sources: readonly Labelled[], unasked: boolean): Labelling {
  const labels = validationLabels();
  for (const source of sources) {
    const number = validationNumber(source.name);
    if (!number)
      throw new DataError(`--labels imagenet is for files named ILSVRC2012_val_<number>, and ${source.name} is not.`);
    source.label = labels[number - 1];
  }
  return {
    origin: 'the built-in ImageNet validation map, by file name',
    classes: imagenetNames(),
    unasked,
    warnings: [],
  };
}

/**
 * Gives each of `sources` its label; one that has none is an error. `all` are those before any selection, which decide
 * the classes. Where a source is `cut` into samples, the labels may be the samples' instead.
 */
export function applyLabels(
  sources: readonly Labelled[],
  all: readonly Labelled[],
  { labels, classes }: LabelOptions,
  cut: boolean,
): Labelling | undefined {
  const unasked = labels === undefined && !classes && sources.every(({ name }) => validationNumber(name));
  if (unasked || labels === 'imagenet') return builtIn(sources, unasked);
  if (labels === undefined || labels === 'none') {
    return classes ? { origin: '', classes: readClasses(classes).map(({ name }) => name), warnings: [] } : undefined;
  }
  const known = new NameIndex(all);
  const folders = labels === 'folders';
  const { rows, nameless } = folders
    ? { rows: folderRows(all), nameless: false }
    : readRows(labels, (name) => known.find(name).length > 0);
  const origin = folders ? 'the folders' : labels;
  const numbers = numbering(rows, origin, { classes, caseMatters: folders });
  const how = numbers.how && `: ${grouped(numbers.classes!.length)} classes, ${numbers.how}`;
  const labelling = {
    origin: origin + (how ?? ''),
    classes: numbers.classes,
    warnings: doubtsAbout(rows, numbers, origin),
  };
  if (nameless) {
    if (cut) return { ...labelling, sampleLabels: byPosition(rows, numbers, origin) };
    throw new DataError(
      `${origin} holds labels and no names, so it does not say which file has which. Put the file's name before each label.`,
    );
  }

  const index = new NameIndex(rows);
  for (const source of sources)
    source.label = labelFor(
      index,
      [source, ...(source.files ?? [])].map(({ name }) => name),
      numbers,
      origin,
    );
  const unlabelled = sources.filter(({ label }) => label === undefined).map(({ name }) => name);
  if (unlabelled.length === 0) return labelling;
  if (cut && rows.some(({ name }) => /_\d{6,}$/.test(name)))
    return { ...labelling, sampleLabels: byName(index, numbers, origin) };
  throw new DataError([
    `${origin} has no label for ${counted(unlabelled.length, 'sample')}: ${some(unlabelled)}.`,
    `Add a line for each (a name, a tab, a label), or take only those listed with --select ${origin}.`,
  ]);
}

/** Every sample that a label source lists, in its order. A prepared dataset stands for its val_map. */
export function labelledNames({ labels, classes }: LabelOptions & { labels: string }): {
  samples: { name: string; label: number }[];
  classes?: string[];
} {
  const own = join(labels, mapFileName('val'));
  const path = labels === 'imagenet' ? packagePath('data-maps/imagenet/val_map.txt') : existsSync(own) ? own : labels;
  const { rows, nameless } = readRows(path, () => false);
  const unlabelled = rows.find(({ label }) => label === undefined);
  if (nameless || unlabelled)
    throw new DataError(
      `${path} needs a name and a label on each line${unlabelled ? `, and line ${unlabelled.line} has no label` : ''}.`,
    );
  const numbers = numbering(rows, path, { classes });
  // Kaggle's rows are in no order, and a log of MLPerf's counts the lines of the sorted map.
  const ordered = rows.every(({ name, label }) => validationNumber(name) && isWordNetId(label!))
    ? rows.toSorted((a, b) => (a.name < b.name ? -1 : 1))
    : rows;
  return {
    samples: ordered.map((row) => ({ name: row.name, label: numbers.numberOf(row) })),
    classes: numbers.classes,
  };
}
