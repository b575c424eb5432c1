// Decides what a set of written labels means: classes, one-hot rows, or values to predict.
import { DataError } from '../errors.js';
import { isInteger, numberIn } from '../formats/tables/cells.js';
import type { WrittenLabel } from '../formats/written-labels.js';
import { grouped, some } from '../wording.js';
import { folded, readClassNames } from './class-list.js';
import type { AboutLabels } from './format.js';
import { IMAGENET_CLASSES } from './imagenet.js';
import { type Numbering, numbering, type Ordering } from './numbering.js';
import type { Truth } from './truth.js';

export interface Meaning extends AboutLabels {
  /** The origin, with how the classes were ordered. */
  origin: string;
  /** An error's message is worded to follow the place of the label. */
  truthOf(label: WrittenLabel): Truth;
}

export interface Hints extends Ordering {
  /** The kind of truth that --task asks for. */
  wanted?: Truth['kind'];
  /** The classes that the labels' own file names: a one-hot table's header, or a Parquet file's metadata. */
  names?: readonly string[];
}

/** Values to predict may all differ, and need not be held. */
const MAX_CLASSES = 200_000;

/** A number with a currency or a unit, such as $4.50, 12 kg or 80%. */
const QUANTITY = /^-?\p{Sc} ?-?[\d.,]+$|^-?[\d.,]+ ?[\p{L}\p{Sc}%°/]{1,5}$/u;

export const oneBasedWarning = (origin: string): string =>
  `the labels in ${origin} look 1-based. Models count classes from 0, unless their first is background. ` +
  "To shift them, list them in the model's order in a file for --classes.";

/** A label may be a whole volume. */
const shown = (label: WrittenLabel) => (typeof label === 'object' ? some(label.map(String), 12) : label);

/** An array of [N, 1] gives rows of one number. */
const unwrapped = (label: WrittenLabel) => (typeof label === 'object' && label.length === 1 ? label.join() : label);

const isOneHot = (row: readonly number[]) =>
  row.every((value) => value === 0 || value === 1) && row.includes(1) && row.indexOf(1) === row.lastIndexOf(1);

function takeCensus(labels: Iterable<WrittenLabel>) {
  const census = { counts: new Map<string, number>(), total: 0, fractions: 0, words: 0, rows: 0, oneHot: 0, binary: 0 };
  for (const written of labels) {
    const label = unwrapped(written);
    census.total++;
    if (typeof label === 'object') {
      census.rows++;
      census.oneHot += Number(isOneHot(label));
      census.binary += Number(label.every((value) => value === 0 || value === 1));
      continue;
    }
    const text = String(label);
    if (numberIn(text) === undefined) census.words++;
    else if (!isInteger(text)) census.fractions++;
    const count = census.counts.get(text) ?? 0;
    if (count > 0 || census.counts.size < MAX_CLASSES) census.counts.set(text, count + 1);
  }
  return census;
}

function asValues(origin: string): Meaning {
  const truthOf = (label: WrittenLabel): Truth => {
    const values = typeof label === 'object' ? [...label] : [numberIn(String(label)) ?? Number.NaN];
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
function asNamedIndices(origin: string, hints: Hints, indexIn: (label: WrittenLabel) => number): Meaning {
  const { names = [] } = hints;
  const listed = hints.classes ? readClassNames(hints.classes) : undefined;
  const keys = listed?.map(folded) ?? [];
  // Names may repeat, as "crane" does in ImageNet, so they are looked up only where the order differs.
  const places = names.map((name, index) => (listed?.[index] === name ? index : keys.indexOf(folded(name))));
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
    'If the rows are values to predict, give --task regression.',
  ]);
}

export function meaningOf(labels: Iterable<WrittenLabel>, origin: string, hints: Hints): Meaning {
  if (hints.wanted === 'values') return asValues(origin);
  const { counts, total, fractions, words, rows, oneHot, binary } = takeCensus(labels);
  const classesAsked = hints.wanted === 'class' || hints.classes !== undefined;
  if (rows > 0)
    return classesAsked || binary === rows || oneHot * 2 > rows
      ? asNamedIndices(origin, hints, hotIndex)
      : asValues(origin);
  if (hints.names && fractions + words === 0) return asNamedIndices(origin, hints, Number);
  // A single fraction among whole numbers is more likely a slip than a value.
  const measured = fractions > 1 || (fractions === 1 && total < 3);
  if (measured && !classesAsked && !hints.caseMatters && words * 2 < total) return asValues(origin);

  const numbers = numbering(counts, origin, hints);
  const warnings = !numbers.classes && looksOneBased(counts.keys()) ? [oneBasedWarning(origin)] : [];
  const texts = [...counts.keys()];
  if (!classesAsked && texts.length * 2 > total && texts.every((text) => QUANTITY.test(text)))
    warnings.push(
      `the labels in ${origin}, such as "${texts[0]}", are taken for names of classes. If they are values to predict, write them without their unit.`,
    );
  return { ...asClasses(origin, numbers, String), warnings };
}
