// Finds the labels that `--labels key:y` or `column:0` names among a file's arrays.
import { DataError } from '../../errors.js';
import { arrayNamed, chooseArray, type KeyedArray } from '../../formats/keyed-arrays.js';
import type { Spool } from '../../formats/spool.js';
import { arrayLabels, columnsOf, type StoredArray } from '../../formats/stored-array.js';
import { range } from '../../lists.js';
import { formatShape } from '../../tensor/tensor.js';
import type { ArrayChoice, LabelPlace, OpenedArray } from './formats/format.js';

export function labelPlaceOf(labels: string | undefined): LabelPlace | undefined {
  if (!labels) return undefined;
  const kind = (['key', 'column'] as const).find((each) => labels.startsWith(`${each}:`));
  return kind ? { kind, name: labels.slice(kind.length + 1) } : { name: labels };
}

/** Splits a matrix into its values and the columns that hold labels, such as `0`, `-1` or `8,9`. */
export function withLabelColumns(table: StoredArray, place: LabelPlace | undefined): OpenedArray {
  if (!place) return { array: table };
  if (place.kind === 'key') throw new DataError(`holds one array, so it has no key "${place.name}"`);
  const [, width = 0, ...further] = table.shape;
  const columns = place.name.split(',').map((name) => (Number(name) < 0 ? width + Number(name) : Number(name)));
  if (further.length > 0 || !columns.every((column) => Number.isInteger(column) && column >= 0 && column < width))
    throw new DataError(`is ${formatShape(table.shape)}, which has no such column of labels`);
  const values = range(0, width - 1).filter((column) => !columns.includes(column));
  return { array: columnsOf(table, values), labels: arrayLabels(columnsOf(table, columns)), rows: true };
}

/** Opens one of a file's arrays, with the labels from another or from its own columns. */
export async function openKeyed<Keyed extends KeyedArray>(
  arrays: readonly Keyed[],
  { key, labels: place }: ArrayChoice,
  spool: Spool,
): Promise<OpenedArray & { chosen: Keyed }> {
  const labelled = place && place.kind !== 'column' ? arrayNamed(arrays, place.name) : undefined;
  const chosen = await chooseArray(
    // An autoencoder's target is its own input, so --key may name the labels too.
    key === undefined ? arrays.filter((array) => array !== labelled) : arrays,
    key,
  );
  const array = await chosen.open(spool);
  if (!labelled) return { ...withLabelColumns(array, place), chosen };
  const labels = await labelled.labels();
  return { array, labels, rows: labels.count > 1 && labels.count === array.shape[0], chosen };
}
