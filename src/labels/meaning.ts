// Decides what a set of written labels means: classes, one-hot rows, tags, texts, or values to predict.
import { DataError } from '../errors.js';
import { isInteger, numberIn } from '../formats/tables/cells.js';
import type { WrittenLabel } from '../formats/written-labels.js';
import { grouped, some } from '../wording.js';
import { readClassNames } from './class-list.js';
import { placesIn } from './class-names.js';
import type { AboutLabels } from './format.js';
import { IMAGENET_CLASSES } from './imagenet.js';
import { type Numbering, numbering, type Ordering } from './numbering.js';
import { quantityIn } from './quantities.js';
import { classOf, type Truth } from './truth.js';

export interface Meaning extends AboutLabels {
  /** The origin, with how the classes were ordered. */
  origin: string;
  /** An error's message is worded to follow the place of the label. */
  truthOf(label: WrittenLabel): Truth;
}

export interface MeaningHints extends Ordering {
  /** The kind of truth that --task asks for. */
  wanted?: Truth['kind'];
  /** The classes that the labels' own file names: a one-hot table's header, or a Parquet file's metadata. */
  names?: readonly string[];
}

/** Values to predict may all differ, and need not be held. */
const MAX_CLASSES = 200_000;
/** So many different fractions are no classes, and further ones need not be turned into text. */
const MANY_FRACTIONS = 2000;
const MOST_NAMED_AMOUNTS = 20;
/** Where no more than this share of the rows are not one-hot, they may be slips and not tags. */
const SLIPS = 0.02;

export const oneBasedWarning = (origin: string): string =>
  `the labels in ${origin} look 1-based. Models count classes from 0, unless their first is background. ` +
  "To shift them, list them in the model's order in a file for --classes.";

/** A label may be a whole volume. */
const shown = (label: WrittenLabel) => (typeof label === 'object' ? some(label.map(String), 12) : label);

/** An array of [N, 1] gives rows of one number. */
const unwrapped = (label: WrittenLabel) => (typeof label === 'object' && label.length === 1 ? label.join() : label);

const isOneHot = (row: readonly number[]) =>
  row.every((value) => value === 0 || value === 1) && row.includes(1) && row.indexOf(1) === row.lastIndexOf(1);

function countLabels(labels: Iterable<WrittenLabel>) {
  const found = { counts: new Map<string, number>(), total: 0, fractions: 0, words: 0, rows: 0, oneHot: 0, binary: 0 };
  for (const written of labels) {
    const label = unwrapped(written);
    found.total++;
    if (typeof label === 'object') {
      found.rows++;
      found.oneHot += Number(isOneHot(label));
      found.binary += Number(label.every((value) => value === 0 || value === 1));
      continue;
    }
    if (
      typeof label === 'number' &&
      label % 1 &&
      found.fractions > MANY_FRACTIONS &&
      found.counts.size > MANY_FRACTIONS
    ) {
      found.fractions++;
      continue;
    }
    const text = String(label);
    if (numberIn(text) === undefined) found.words++;
    else if (!isInteger(text)) found.fractions++;
    const count = found.counts.get(text) ?? 0;
    if (count > 0 || found.counts.size < MAX_CLASSES) found.counts.set(text, count + 1);
  }
  return found;
}

function asValues(origin: string): Meaning {
  let unit: string | undefined;
  function valueIn(text: string): number {
    const quantity = quantityIn(text);
    unit ??= quantity?.unit;
    if (quantity && quantity.unit !== unit)
      throw new DataError(`the label "${text}" is in ${quantity.unit}, and an earlier one in ${unit}.`);
    return numberIn(text) ?? quantity?.value ?? Number.NaN;
  }
  const truthOf = (label: WrittenLabel): Truth => {
    const values = typeof label === 'object' ? [...label] : [typeof label === 'number' ? label : valueIn(label)];
    if (!values.every(Number.isFinite)) throw new DataError(`the label "${shown(label)}" is not a finite number.`);
    return { kind: 'values', values };
  };
  return { kind: 'values', origin: `${origin}, as values to predict`, warnings: [], truthOf };
}

function looksOneBased(labels: Iterable<string>): boolean {
  const seen = new Set([...labels].map(numberIn));
  const highest = [...seen].reduce<number>((most, label = 0) => Math.max(most, label), 0);
  return !seen.has(0) && highest > 1 && (seen.size === highest || highest === IMAGENET_CLASSES);
}

function asClasses(origin: string, { classes, indexOf, how }: Numbering, textOf: (label: WrittenLabel) => string) {
  const truths = new Map<string, Truth>();
  const truthOf = (label: WrittenLabel): Truth => {
    const text = textOf(label);
    const truth = truths.get(text) ?? { kind: 'class', label: indexOf(text) };
    truths.set(text, truth);
    return truth;
  };
  const described = classes && how ? `${origin}: ${grouped(classes.length)} classes, ${how}` : origin;
  return { kind: 'class', origin: described, classes, warnings: [], truthOf } satisfies Meaning;
}

/** Indices into the classes that the file itself names. --classes puts those in another order, or names them anew. */
function asNamedIndices(origin: string, hints: MeaningHints, indexIn: (label: WrittenLabel) => number): Meaning {
  const { names = [] } = hints;
  const listed = hints.classes ? readClassNames(hints.classes) : undefined;
  const places = placesIn(listed ?? [], names).map((place) => place ?? -1);
  const reordered = places.some((place) => place >= 0);
  const classes = listed ?? (hints.names && [...hints.names]);
  const indexOf = (label: string) => {
    const index = reordered ? (places[Number(label)] ?? -1) : Number(label);
    if (index >= 0 && index < (classes?.length ?? Infinity)) return index;
    throw new DataError(
      `it has the label "${names[Number(label)] ?? label}", which is not among the ${classes?.length} classes of ${hints.classes ?? origin}.`,
    );
  };
  const how = listed ? `in the order of ${hints.classes}` : 'in its own order';
  return asClasses(origin, { classes, indexOf, how }, (label) => String(indexIn(label)));
}

function hotIndex(label: WrittenLabel): number {
  if (typeof label === 'object' && isOneHot(label)) return label.indexOf(1);
  throw new DataError([
    `the label [${shown(label)}] is not one-hot: a sample has exactly one class.`,
    'If a sample may have several classes, give --task multi-label. For values to predict, give --task regression.',
  ]);
}

/** Rows of 0 and 1, with a column for each class. */
function asTags(origin: string, hints: MeaningHints): Meaning {
  const columns = asNamedIndices(origin, hints, Number);
  const truthOf = (label: WrittenLabel): Truth => {
    if (typeof label !== 'object' || label.some((value) => value !== 0 && value !== 1))
      throw new DataError(`the label "${shown(label)}" is not a row with 0 or 1 for each class.`);
    const labels = label.flatMap((value, column) => (value ? (classOf(columns.truthOf(column)) ?? []) : []));
    return { kind: 'tags', labels };
  };
  return { ...columns, kind: 'tags', truthOf };
}

/** --classes is then the model's alphabet. */
function asTexts(origin: string, { classes }: MeaningHints): Meaning {
  return {
    kind: 'text',
    origin: `the transcripts in ${origin}`,
    classes: classes ? readClassNames(classes) : undefined,
    warnings: [],
    truthOf: (label) => ({ kind: 'text', text: String(label).trim() }),
  };
}

/** Amounts with fractions are values, unless a few of them repeat, as coins or speed limits do. */
function areQuantities(texts: readonly string[], total: number, origin: string): boolean {
  const quantities = texts.flatMap((text) => quantityIn(text) ?? []);
  if (quantities.length * 2 <= texts.length) return false;
  const hasOneUnit = new Set(quantities.map(({ unit }) => unit)).size === 1;
  const mostlyDiffer = texts.length * 2 > total;
  if (hasOneUnit && quantities.some(({ value }) => value % 1)) return mostlyDiffer || texts.length > MOST_NAMED_AMOUNTS;
  if (!mostlyDiffer) return false;
  throw new DataError([
    `the labels in ${origin}, such as "${texts.find(quantityIn)}", could be names of classes or values to predict.`,
    'Give --task classification or --task regression.',
  ]);
}

export function meaningOf(labels: Iterable<WrittenLabel>, origin: string, hints: MeaningHints): Meaning {
  if (hints.wanted === 'values') return asValues(origin);
  if (hints.wanted === 'tags') return asTags(origin, hints);
  if (hints.wanted === 'text') return asTexts(origin, hints);
  const { counts, total, fractions, words, rows, oneHot, binary } = countLabels(labels);
  const classesAsked = hints.wanted === 'class' || hints.classes !== undefined;
  if (!hints.wanted && binary === rows && rows - oneHot > Math.max(1, SLIPS * rows)) return asTags(origin, hints);
  if (rows > 0)
    return classesAsked || binary === rows || oneHot * 2 > rows
      ? asNamedIndices(origin, hints, hotIndex)
      : asValues(origin);
  if (hints.names && fractions + words === 0) return asNamedIndices(origin, hints, Number);
  // A single fraction among whole numbers is more likely a slip than a value.
  const measured = fractions > 1 || (fractions === 1 && total < 3);
  if (measured && !classesAsked && !hints.caseMatters && words * 2 < total) return asValues(origin);

  if (!classesAsked && !hints.caseMatters && areQuantities([...counts.keys()], total, origin)) return asValues(origin);

  const numbers = numbering(counts, origin, hints);
  const warnings = !numbers.classes && looksOneBased(counts.keys()) ? [oneBasedWarning(origin)] : [];
  return { ...asClasses(origin, numbers, String), warnings };
}
