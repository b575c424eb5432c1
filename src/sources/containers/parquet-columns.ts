// Which columns of a Parquet file hold its samples, and which may hold their labels.
import type { FileMetaData, SchemaTree } from 'hyparquet';
import { DataError, suggest, UsageError } from '../../errors.js';
import { LABEL_HEADING } from '../../formats/tables/cells.js';
import { isFields } from '../../formats/tables/records.js';
import { MASK_FIELD, splitColumn } from '../../labels/fields.js';
import { BOX_FIELD, CATEGORY_FIELD } from '../../labels/objects.js';
import { some } from '../../wording.js';

export const nameOf = ({ element }: SchemaTree): string => element.name;

export const isPlain = ({ children, element }: SchemaTree): boolean =>
  children.length === 0 && element.repetition_type !== 'REPEATED';

const isBinary = (column: SchemaTree) =>
  isPlain(column) &&
  column.element.type === 'BYTE_ARRAY' &&
  !column.element.converted_type &&
  !column.element.logical_type;

export const holdsFiles = (column: SchemaTree): boolean =>
  isBinary(column) || column.children.some((field) => nameOf(field) === 'bytes' && isBinary(field));

const hasBoxes = (column: SchemaTree): boolean => BOX_FIELD.test(nameOf(column)) || column.children.some(hasBoxes);

/** The paths in the schema to a column's files, and to their names. */
export function pathsOf(column: SchemaTree): { bytes: string[]; path?: string[] } {
  if (isBinary(column)) return { bytes: [nameOf(column)] };
  const hasPath = column.children.some((field) => nameOf(field) === 'path' && isPlain(field));
  return { bytes: [nameOf(column), 'bytes'], path: hasPath ? [nameOf(column), 'path'] : undefined };
}

/** `sounds` says which is wanted where there are both pictures and sounds. */
export function sampleColumn({ children }: SchemaTree, sounds: boolean): SchemaTree {
  const files = children.filter(holdsFiles);
  const inputs = files.filter((column) => !MASK_FIELD.test(nameOf(column)));
  const named = (pattern: RegExp) => inputs.filter((column) => pattern.test(nameOf(column)));
  const usual = [named(/^(image|img|pixel_values)$/i), named(/^(image|img)/i)];
  const choices = [...(sounds ? [named(/^audio/i)] : []), ...usual, named(/^audio/i), inputs, files];
  const likely = choices.find((columns) => columns.length > 0) ?? [];
  const [column, other] = likely;
  if (!column) throw new DataError(`has no column of pictures or sounds, only ${some(children.map(nameOf), 10)}.`);
  if (other)
    throw new DataError(
      `has files in the columns ${some(likely.map(nameOf), 10)}, and does not say which are the samples. Save it with only that column, or with that one called image.`,
    );
  return column;
}

/** A ClassLabel's names, wherever Hugging Face's lists and structs put them below a column's category. */
function namesIn(feature: unknown): string[] | undefined {
  if (Array.isArray(feature)) return namesIn(feature[0]);
  if (!isFields(feature)) return undefined;
  if (Array.isArray(feature.names)) return feature.names.map(String);
  return namesIn(Object.entries(feature).find(([key]) => key === 'feature' || CATEGORY_FIELD.test(key))?.[1]);
}

/** The names of the classes of each column that states them. */
export function classNames({ key_value_metadata }: FileMetaData): Record<string, string[]> {
  const text = key_value_metadata?.find(({ key }) => key === 'huggingface')?.value;
  const features: unknown = JSON.parse(text ?? '{}')?.info?.features;
  if (!isFields(features)) return {};
  const classes: Record<string, string[]> = {};
  for (const [name, feature] of Object.entries(features)) {
    // A column of boxes has its categories in the column beside it.
    const names = namesIn(BOX_FIELD.test(name) ? features : feature);
    if (names) classes[name] = names;
  }
  return classes;
}

/** Other columns may be far larger than the labels, so only these are read. */
export function labelColumns(
  columns: readonly SchemaTree[],
  classes: Record<string, string[]>,
  labelColumn: string | undefined,
): SchemaTree[] {
  const named = labelColumn && splitColumn(labelColumn).field;
  if (named && !columns.some((column) => nameOf(column) === named))
    throw new UsageError(`has no column of labels called "${named}". ${suggest(named, columns.map(nameOf))}`);
  const goesWithBoxes = (name: string) =>
    CATEGORY_FIELD.test(name) || /^(width|height|image_id|area|iscrowd)$/.test(name);
  const withBoxes = columns.some(hasBoxes);
  return columns.filter((column) => {
    const name = nameOf(column);
    if (name === named) return true;
    if (holdsFiles(column)) return MASK_FIELD.test(name);
    if (hasBoxes(column) || (withBoxes && goesWithBoxes(name))) return true;
    return isPlain(column) && (Object.hasOwn(classes, name) || LABEL_HEADING.test(name));
  });
}
