// Makes a set of labels from rows of a name and a written label. Most formats end here.
import { DataError, within } from '../errors.js';
import type { NameRow } from '../formats/tables/name-table.js';
import type { WrittenLabel } from '../formats/written-labels.js';
import type { LabelSet, Subject } from './format.js';
import { validationLabels, validationNumber } from './imagenet.js';
import { type MeaningHints, meaningOf, oneBasedWarning } from './meaning.js';
import { rowFinder } from './name-index.js';
import { classOf, type Truth, truthKey } from './truth.js';

type LabelledRow = NameRow & { label: WrittenLabel };

const isLabelled = (row: NameRow): row is LabelledRow => row.label !== undefined;

/** ImageNet's validation labels are known, so numbers for its pictures can be held against them. */
function imagenetDoubts(rows: LabelledRow[], truthOf: (row: LabelledRow) => Truth, origin: string) {
  const numbered = rows.filter(({ name }) => validationNumber(name));
  if (numbered.length === 0) return undefined;
  const known = validationLabels();
  const offsets = numbered.map((row) => Number(classOf(truthOf(row))) - Number(known.get(validationNumber(row.name))));
  if (offsets.every((offset) => offset === 1)) return [oneBasedWarning(origin)];
  if (offsets.filter(Boolean).length * 2 <= offsets.length) return [];
  return [
    `the labels in ${origin} are not ImageNet's for these pictures, and look like raw devkit ids, which no model predicts. Leave out --labels.`,
  ];
}

/** Rows whose names are all empty are paired with samples by their order. A row's line is 0 where it has none. */
export function labelSetOf(
  all: readonly NameRow[],
  origin: string,
  hints: MeaningHints & { all: readonly Subject[] },
): LabelSet {
  const rows = all.filter(isLabelled);
  const labels = rows.map(({ label }) => label);
  const meaning = meaningOf(labels, origin, hints);
  const truthIn = ({ name, line, label }: LabelledRow) =>
    within(`${origin}: ${line ? `line ${line}` : name}`, () => meaning.truthOf(label));
  const rowsOf = rowFinder(rows, hints.all, origin);

  function truthOf(subject: Subject): Truth | undefined {
    const [row, ...others] = rowsOf(subject);
    if (!row) return undefined;
    const truth = truthIn(row);
    const rival = others.find((other) => truthKey(truthIn(other)) !== truthKey(truth));
    if (!rival) return truth;
    throw new DataError(
      `${origin} gives ${subject.name} two labels: ${row.label} on line ${row.line} and ${rival.label} on line ${rival.line}.`,
    );
  }

  function at(position: number): Truth {
    // The count is held against the samples' at the end, when both are known.
    const row = all[Math.min(position, all.length - 1)];
    if (!row || !isLabelled(row)) throw new DataError(`${origin}: line ${row?.line} has no label.`);
    return truthIn(row);
  }

  const bareNumbers = meaning.kind === 'class' && !meaning.classes;
  return {
    ...meaning,
    warnings: (bareNumbers && imagenetDoubts(rows, truthIn, origin)) || meaning.warnings,
    names: () => all.map(({ name }) => name),
    truthOf,
    inOrder: all.every(({ name }) => name === '') ? { count: all.length, at } : undefined,
  };
}
