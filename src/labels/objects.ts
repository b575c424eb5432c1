// Boxes as Hugging Face's datasets hold them. Nothing there says what a box's four numbers are.
import { DataError, suggest, UsageError } from '../errors.js';
import { type Fields, isFields } from '../formats/tables/records.js';
import type { TrueBox } from './truth.js';

export const BOX_FIELD = /^(b?box(es)?)$/i;
export const CATEGORY_FIELD = /^(categor(y|ies)|labels?|class(es)?)(_(ids?|names?))?$/i;

type Four = TrueBox['box'];

export interface WrittenObject {
  numbers: Four;
  category: string | number;
  area?: number;
  crowd: boolean;
}

interface PictureSize {
  width: number;
  height: number;
}

export interface PictureObjects {
  objects: WrittenObject[];
  size(): PictureSize | undefined;
}

/** From each way of writing a box to x, y, width and height. */
export const BOX_FORMS = {
  xywh: (box: Four): Four => box,
  xyxy: ([left, top, right, bottom]: Four): Four => [left, top, right - left, bottom - top],
  yxyx: ([top, left, bottom, right]: Four): Four => [left, top, right - left, bottom - top],
  cxcywh: ([x, y, width, height]: Four): Four => [x - width / 2, y - height / 2, width, height],
};
export type BoxForm = keyof typeof BOX_FORMS;

/** Boxes in pixels are published in these two forms. The others occur as fractions. */
const PIXEL_FORMS: BoxForm[] = ['xywh', 'xyxy'];
/** Real labels have a few boxes that are wrong in any form. */
const MOST_SLIPS = 0.02;
const MEASURED_PICTURES = 300;

const keyIn = (fields: Fields, pattern: RegExp) => Object.keys(fields).find((key) => pattern.test(key));

/** Whether a value is a list of objects with a box each, or one object with a list of boxes. */
export function holdsBoxes(value: unknown): boolean {
  const first: unknown = Array.isArray(value) ? value[0] : value;
  return isFields(first) && keyIn(first, BOX_FIELD) !== undefined;
}

function objectOf(fields: Fields): WrittenObject {
  const box = fields[keyIn(fields, BOX_FIELD) ?? ''];
  const numbers = Array.from(Array.isArray(box) ? box : [], (value) => Number(value ?? Number.NaN));
  if (numbers.length !== 4 || !numbers.every(Number.isFinite)) throw new DataError('a box is not four numbers.');
  const category = fields[keyIn(fields, CATEGORY_FIELD) ?? ''];
  if (!['string', 'number', 'bigint'].includes(typeof category)) throw new DataError('a box has no category or label.');
  return {
    numbers: numbers as Four,
    category: typeof category === 'string' ? category : Number(category),
    area: Number(fields.area) || undefined,
    crowd: Boolean(Number(fields.iscrowd ?? fields.is_crowd)),
  };
}

export function objectsIn(value: unknown): WrittenObject[] {
  if (Array.isArray(value)) return value.map((each) => objectOf(isFields(each) ? each : {}));
  if (!isFields(value)) return [];
  const boxes = value[keyIn(value, BOX_FIELD) ?? ''];
  if (!Array.isArray(boxes)) return [];
  if (boxes.length > 0 && !Array.isArray(boxes[0])) return [objectOf(value)];
  const lists = Object.entries(value).filter((entry): entry is [string, unknown[]] => Array.isArray(entry[1]));
  return boxes.map((_, at) => objectOf(Object.fromEntries(lists.map(([key, list]) => [key, list[at]]))));
}

export function boxFormNamed(name: string): BoxForm {
  if (Object.hasOwn(BOX_FORMS, name)) return name as BoxForm;
  throw new UsageError(`--label-column: "${name}" is no form of a box. ${suggest(name, Object.keys(BOX_FORMS))}`);
}

export const areFractions = (pictures: readonly PictureObjects[]): boolean =>
  pictures.every(({ objects }) => objects.every(({ numbers }) => numbers.every((value) => value <= 1.01)));

function isInside([x, y, width, height]: Four, size: PictureSize | undefined): boolean {
  const { width: across = Infinity, height: down = Infinity } = size ?? {};
  const slack = size ? Math.max(across, down) / 100 : 2;
  return (
    Math.min(width, height) >= 0 &&
    Math.min(x, y) >= -slack &&
    x + width <= across + slack &&
    y + height <= down + slack
  );
}

/** The one form in which the boxes have their stated areas, or lie inside their pictures. `field` is for the advice. */
export function boxFormOf(pictures: readonly PictureObjects[], field: string, origin: string): BoxForm {
  const fractions = areFractions(pictures);
  const filled = pictures.filter(({ objects }) => objects.length > 0);
  const step = Math.ceil(filled.length / MEASURED_PICTURES);
  const boxes = filled
    .filter((_, index) => index % step === 0)
    .flatMap((picture) => {
      const size = fractions ? { width: 1, height: 1 } : picture.size();
      return picture.objects.map((object) => ({ ...object, size }));
    });
  const holds = (test: (box: (typeof boxes)[number]) => boolean) =>
    boxes.filter((box) => !test(box)).length <= MOST_SLIPS * boxes.length;
  const forms = fractions ? (Object.keys(BOX_FORMS) as BoxForm[]) : PIXEL_FORMS;
  const inside = forms.filter((form) => holds(({ numbers, size }) => isInside(BOX_FORMS[form](numbers), size)));
  const measured = forms.filter((form) =>
    holds(({ numbers, area = Number.NaN }) => {
      const [, , width, height] = BOX_FORMS[form](numbers);
      return Math.abs(width * height - area) <= 0.02 * area;
    }),
  );
  const [only, other] = measured.length === 1 ? measured : inside;
  if (only && !other) return only;
  const options = (only ? inside : Object.keys(BOX_FORMS)).map((form) => `${field}:${form}`);
  throw new DataError([
    `${origin} does not say what the four numbers of a box are, and ${only ? 'several forms fit' : 'no usual form fits'} its pictures.`,
    `Give --label-column ${options.join(' or ')}, or --labels none.`,
  ]);
}
