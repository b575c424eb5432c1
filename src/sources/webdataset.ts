// In WebDataset, the files of an archive that have one key are one sample: a picture, and what is said about it.
import { attemptSync, within } from '../errors.js';
import { extensionOf, stemOf } from '../formats/file-name.js';
import { type Fields, isFields } from '../formats/tables/records.js';
import { type FieldTable, MASK_FIELD, splitColumn } from '../labels/fields.js';
import { groupBy } from '../lists.js';
import { readSource, type Source } from './source.js';

/** A larger file is about a whole dataset. */
const MAX_NOTE_BYTES = 1e6;

/** A name up to the first dot after its folders. */
const keyOf = (name: string) => name.replace(/\.[^/]*$/, '');
const endingOf = (name: string) => name.slice(keyOf(name).length + 1);

export const isNote = ({ name, member }: Source): boolean =>
  member !== undefined && member.size <= MAX_NOTE_BYTES && ['.cls', '.json'].includes(extensionOf(name));

/** A damaged note says nothing, so its sample is reported as having no label. */
export function readNote(file: Source): Fields {
  const text = attemptSync(() => new TextDecoder().decode(readSource(file)).trim());
  if (text instanceof Error) return {};
  if (extensionOf(file.name) === '.cls') return { cls: text };
  const json: unknown = attemptSync(() => within(file.name, () => JSON.parse(text)));
  if (json instanceof Error) return {};
  return isFields(json) ? json : { annotations: json };
}

interface Grouping {
  /** The fields of the archive's notes, by their stems. */
  notes: ReadonlyMap<string, Fields>;
  /** Whether the files are pictures, which may have masks. */
  pictures: boolean;
  labelColumn?: string;
}

/** The files that are samples, and a row for each that has a note or a mask. */
export function groupByKey(files: readonly Source[], { notes, pictures, labelColumn }: Grouping) {
  const named = labelColumn && splitColumn(labelColumn).field;
  const isMask = ({ name }: Source) => pictures && (endingOf(name) === named || MASK_FIELD.test(endingOf(name)));
  const sources: Source[] = [];
  const passedOver: string[] = [];
  const rows: FieldTable['rows'] = [];
  // Ordinary names have dots too, as cat.1.jpg does, so a file with a note of its own is a sample of its own.
  const groups = groupBy(files, ({ name }) => (notes.has(stemOf(name)) ? stemOf(name) : keyOf(name)));
  for (const [key, group] of groups) {
    const masks = group.every(isMask) ? [] : group.filter(isMask);
    const others = masks.length > 0 ? group.filter((file) => !isMask(file)) : group;
    const plain = others.filter(({ name }) => stemOf(name) === key);
    if (!notes.has(key) && (masks.length === 0 || plain.length === 0)) {
      for (const file of group) sources.push(file);
      continue;
    }
    const fields = { ...notes.get(key) };
    for (const mask of masks) fields[endingOf(mask.name)] = () => readSource(mask);
    for (const file of others) {
      // Beside 0.jpg, 0.depth.png is more about the same sample.
      if (pictures && plain.length > 0 && !plain.includes(file)) passedOver.push(file.name);
      else {
        sources.push(file);
        rows.push({ name: file.name, fields, line: 0 });
      }
    }
  }
  return { sources, rows, passedOver };
}
