// Makes truths of the objects in one field of a table.
import type { Decision } from '../decisions.js';
import { DataError, within } from '../errors.js';
import { bufferOf } from '../formats/bytes.js';
import { compareBytewise } from '../formats/folder.js';
import { readJpegHeader } from '../formats/picture/jpeg.js';
import { isPng } from '../formats/picture/png.js';
import type { FieldRow, Fields } from '../formats/tables/records.js';
import { counted } from '../wording.js';
import { categoriesOf } from './categories.js';
import { readClassNames } from './class-list.js';
import {
  areFractions,
  BOX_FIELD,
  BOX_FORMS,
  boxFormNamed,
  boxFormOf,
  objectsIn,
  type PictureObjects,
  type WrittenObject,
} from './objects.js';
import type { TrueBox, TrueBoxes } from './truth.js';

type PictureRow = FieldRow & { picture?(): Uint8Array };

interface BoxField {
  origin: string;
  field: string;
  /** The form of a box, where the user states it. */
  form?: string;
  /** The classes that the table's own numbers are indices of. */
  names?: string[];
  /** The path that --classes gives. */
  list?: string;
}

function statedSize({ width, height }: Fields) {
  return Number(width) > 0 && Number(height) > 0 ? { width: Number(width), height: Number(height) } : undefined;
}

function readSize({ fields, picture }: PictureRow) {
  const stated = statedSize(fields);
  if (stated || !picture) return stated;
  const file = bufferOf(picture());
  if (isPng(file) && file.length >= 24) return { width: file.readUInt32BE(16), height: file.readUInt32BE(20) };
  return readJpegHeader(file);
}

function imageIdIn({ image_id: id }: Fields): number | string | undefined {
  if (typeof id === 'number' || typeof id === 'bigint') return Number(id);
  return typeof id === 'string' ? id : undefined;
}

/** Words are classes in sorted order. Numbers are indices into the table's names, or into the user's. */
function numberingOf(pictures: readonly PictureObjects[], { origin, names: own, list }: BoxField) {
  const used = [...new Set(pictures.flatMap(({ objects }) => objects.map(({ category }) => category)))];
  if (used.some((category) => typeof category === 'string')) {
    const names = used.map(String).sort(compareBytewise);
    return { names, indexOf: ({ category }: WrittenObject) => names.indexOf(String(category)) };
  }
  const names = own ?? (list ? readClassNames(list) : undefined);
  const count = names?.length ?? Infinity;
  const odd = used.map(Number).find((index) => !Number.isInteger(index) || index < 0 || index >= count);
  if (odd !== undefined)
    throw new DataError(`${origin}: a box has the category ${odd}, which is the index of no class.`);
  return { names, indexOf: ({ category }: WrittenObject) => Number(category) };
}

export function readFieldBoxes(rows: readonly PictureRow[], about: BoxField) {
  const { origin, field, list } = about;
  // A field of bare boxes has their categories in the field beside it.
  const objectsOf = ({ name, fields }: FieldRow) =>
    within(`${origin}: ${name}`, () => objectsIn(BOX_FIELD.test(field) ? fields : fields[field]));
  const pictures = rows.map((row) => ({ objects: objectsOf(row), size: () => readSize(row) }));
  const form = about.form ? boxFormNamed(about.form) : boxFormOf(pictures, field, origin);
  const fractions = areFractions(pictures) || undefined;
  const { names, indexOf } = numberingOf(pictures, about);
  const categories = names && categoriesOf(names, list, origin);

  const boxOf = (object: WrittenObject): TrueBox => ({
    label: indexOf(object),
    box: BOX_FORMS[form](object.numbers),
    // Objects are ranked by their areas in pixels.
    area: fractions && Number(object.area) <= 1 ? undefined : object.area,
    ignore: object.crowd ? 'crowd' : undefined,
  });
  const decision: Decision = about.form
    ? { subject: 'boxes', choice: form, evidence: 'stated', source: '--label-column' }
    : { subject: 'boxes', choice: form, evidence: 'shown', source: "the boxes' areas, or their pictures' sizes" };
  const count = categories ? `, in ${counted(categories.classes.length, 'class', 'classes')}` : '';
  return {
    kind: 'boxes' as const,
    origin: `${origin}: the boxes in "${field}", as ${form}${count}`,
    classes: categories?.classes,
    decisions: [decision],
    warnings: categories?.warnings ?? [],
    truthOf(row: FieldRow): TrueBoxes {
      const own = objectsOf(row).map(boxOf);
      const boxes = categories?.renumber(own) ?? own;
      return { kind: 'boxes', boxes, imageId: imageIdIn(row.fields), fractions, ...statedSize(row.fields) };
    },
  };
}
