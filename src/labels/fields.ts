// Labels among the named fields of each sample: Parquet's columns, WebDataset's files, or the lines of a metadata file.
import { DataError, suggest, UsageError, within } from '../errors.js';
import { bufferOf } from '../formats/bytes.js';
import { LABEL_HEADING, TRANSCRIPT_HEADING } from '../formats/tables/cells.js';
import type { FieldRow, Fields } from '../formats/tables/records.js';
import type { WrittenLabel } from '../formats/written-labels.js';
import { readClassNames } from './class-list.js';
import { readFieldBoxes } from './field-boxes.js';
import type { LabelRequest, LabelSet, Subject } from './format.js';
import { rowFinder } from './name-index.js';
import { BOX_FIELD, holdsBoxes } from './objects.js';
import { labelSetOf } from './rows.js';
import type { Truth } from './truth.js';

/** The names of columns and file endings that hold masks. */
export const MASK_FIELD = /(^|[._-])(labels?|annotations?|masks?|seg|segmentation|semantic|gt)(_?map)?($|[._-])/i;

/** A field that is a file is read only when it is needed. */
export type FileField = () => Uint8Array;

export interface FieldTable {
  origin: string;
  rows: (FieldRow & { picture?: FileField })[];
  /** The names of the classes that a field's numbers are indices of. */
  classes?: Record<string, string[]>;
}

type FieldRequest = Pick<LabelRequest, 'all' | 'classes' | 'labelColumn' | 'wanted'>;
type FieldKind = 'class' | 'boxes' | 'mask';

/** `--label-column objects:xyxy` also states the form of the boxes. */
export function splitColumn(labelColumn: string): { field: string; form?: string } {
  const [, field = labelColumn, form] = /^(.+):([cxywh]+)$/.exec(labelColumn) ?? [];
  return { field, form };
}

function kindOf(field: string, value: unknown): FieldKind | undefined {
  if (typeof value === 'function') return 'mask';
  if (holdsBoxes(value) || (BOX_FIELD.test(field) && Array.isArray(value))) return 'boxes';
  return typeof value === 'object' || value === undefined || value === '' ? undefined : 'class';
}

/** Every field, with what its values could be. */
function kindsIn({ rows }: FieldTable): Map<string, FieldKind | undefined> {
  const kinds = new Map<string, FieldKind | undefined>();
  for (const { fields } of rows)
    for (const field in fields) if (!kinds.get(field)) kinds.set(field, kindOf(field, fields[field]));
  return kinds;
}

/** The fields that could be meant, of the kind that --task asks for or else of the first kind that there is. */
function likelyFields(table: FieldTable, kinds: Map<string, FieldKind | undefined>, wanted?: Truth['kind']): string[] {
  const ofKind = (kind: FieldKind) => [...kinds.keys()].filter((field) => kinds.get(field) === kind);
  const plain = ofKind('class');
  const spoken = wanted === 'text' ? plain.filter((field) => TRANSCRIPT_HEADING.test(field)) : [];
  if (spoken.length > 0) return spoken;
  const typed = plain.filter((field) => table.classes?.[field] || field === 'cls');
  // Beside an x, y is a coordinate.
  const headed = plain.filter((field) => LABEL_HEADING.test(field) && !(field === 'y' && kinds.has('x')));
  const byKind = { class: typed.length > 0 ? typed : headed, boxes: ofKind('boxes'), mask: ofKind('mask') };
  const lists = wanted === 'boxes' || wanted === 'mask' ? [byKind[wanted]] : Object.values(byKind);
  const likely = lists.find((fields) => fields.length > 0) ?? [];
  const usual = likely.filter((field) => /^labels?$/i.test(field));
  return usual.length > 0 ? usual : likely;
}

function writtenLabel(value: unknown, isIndex: boolean): WrittenLabel | undefined {
  if (value === undefined || value === null || value === '') return undefined;
  if (Array.isArray(value)) return value.map(Number);
  // Hugging Face gives -1 to rows whose label is withheld.
  if (isIndex && Number(value) === -1) return undefined;
  return typeof value === 'string' ? value : Number(value);
}

function classesIn({ origin, rows, classes }: FieldTable, field: string, request: FieldRequest) {
  const names = classes?.[field];
  const labelled = rows.map(({ name, line, fields }) => ({ name, line, label: writtenLabel(fields[field], !!names) }));
  if (labelled.every(({ label }) => label === undefined)) return undefined;
  return labelSetOf(labelled, origin, { ...request, names });
}

/** Gives each subject the truth of its one row. */
function byRow<Row extends FieldRow>(
  rows: readonly Row[],
  all: readonly Subject[],
  origin: string,
  truthIn: (row: Row) => Truth | undefined,
) {
  const rowsOf = rowFinder(rows, all, origin);
  return {
    names: () => rows.map(({ name }) => name),
    truthOf(subject: Subject) {
      const [row, other] = rowsOf(subject);
      if (row && other)
        throw new DataError(`${origin} lists ${subject.name} on line ${row.line} and on line ${other.line}.`);
      return row && truthIn(row);
    },
  };
}

function boxesIn({ origin, rows, classes }: FieldTable, field: string, request: FieldRequest): LabelSet {
  const { form } = splitColumn(request.labelColumn ?? '');
  const withBoxes = rows.filter(({ fields }) => fields[field] !== undefined);
  const { truthOf, ...about } = readFieldBoxes(withBoxes, {
    origin,
    field,
    form,
    names: classes?.[field],
    list: request.classes,
  });
  return { ...about, ...byRow(withBoxes, request.all, origin, truthOf) };
}

function masksIn({ origin, rows }: FieldTable, field: string, { all, classes }: FieldRequest): LabelSet {
  return {
    kind: 'mask',
    origin: `${origin}: the masks in "${field}"`,
    classes: classes ? readClassNames(classes) : undefined,
    warnings: [],
    ...byRow(rows, all, origin, ({ name, fields }) => {
      const read = fields[field] as FileField | undefined;
      const path = `"${field}" of ${name}`;
      return read && { kind: 'mask', path, file: within(path, () => bufferOf(read()).toString('base64')) };
    }),
  };
}

/** In WebDataset all files with one key are one sample, so two of them cannot both have its label. */
function oncePerKey(set: LabelSet, { origin, rows }: FieldTable): LabelSet {
  const fieldsOf = new Map(rows.map(({ name, fields }) => [name, fields]));
  const owners = new Map<Fields | undefined, string>();
  function truthOf(subject: Subject) {
    const fields = fieldsOf.get(subject.name);
    const owner = owners.get(fields) ?? subject.name;
    if (fields && owner !== subject.name)
      throw new DataError([
        `${origin}: ${owner} and ${subject.name} have one key, and so are one sample.`,
        "List the files to take with --select. If one is the other's mask, name its ending with --label-column.",
      ]);
    owners.set(fields, subject.name);
    return set.truthOf(subject);
  }
  return { ...set, truthOf };
}

/** The labels in the field that --label-column names, or in the only likely one. Otherwise the fields that could be meant. */
export function fieldLabels(table: FieldTable, request: FieldRequest): { set?: LabelSet; candidates: string[] } {
  const { labelColumn, wanted } = request;
  const kinds = kindsIn(table);
  const candidates = labelColumn === undefined ? likelyFields(table, kinds, wanted) : [splitColumn(labelColumn).field];
  const [field, other] = candidates;
  if (field === undefined || other !== undefined) return { candidates };
  if (!kinds.has(field))
    throw new UsageError(`${table.origin} has no labels called "${field}". ${suggest(field, [...kinds.keys()])}`);
  const set = { class: classesIn, boxes: boxesIn, mask: masksIn }[kinds.get(field) ?? 'class'](table, field, request);
  return { set: set && oncePerKey(set, table), candidates: [] };
}
