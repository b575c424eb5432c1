// Choosing among the arrays of a file that holds several: npz, MAT and HDF5.
import { DataError, suggest, UsageError } from '../errors.js';
import { elementCount } from '../tensor/tensor.js';
import { counted } from '../wording.js';
import type { Spool } from './spool.js';
import type { StoredArray } from './stored-array.js';
import type { StoredLabels } from './written-labels.js';

/** With more arrays than this, the user has to name one. */
export const MAX_COMPARED = 1000;
const KEYS_SHOWN = 20;

export interface ArrayOutline {
  /** numpy's name for a numeric type, else the format's own word. */
  dtype: string;
  numeric: boolean;
  shape: number[];
}

export interface KeyedArray {
  key: string;
  outline(): Promise<ArrayOutline>;
  open(spool: Spool): Promise<StoredArray>;
  labels(): Promise<StoredLabels>;
}

/** `*` in a key stands for any text, for datasets whose names change from file to file, such as X097_DE_time. */
export function arrayNamed<Keyed extends { key: string }>(arrays: readonly Keyed[], key: string): Keyed {
  const bare = (text: string) => text.replace(/^\//, '');
  const pattern = new RegExp(
    `^${bare(key)
      .replace(/[^\w*]/g, '\\$&')
      .replaceAll('*', '.*')}$`,
  );
  const exact = arrays.find((array) => array.key === key);
  const [found, other] = exact ? [exact] : arrays.filter((array) => pattern.test(bare(array.key)));
  if (found && other) throw new DataError(`has both "${found.key}" and "${other.key}" for the key "${key}"`);
  if (found) return found;
  const keys = arrays.slice(0, 50).map((array) => array.key);
  throw new DataError(`has no key "${key}". ${suggest(key, keys)}`);
}

/** The array named, else `data`, else the only numeric one. Scalars and strings beside it are passed over. */
export async function chooseArray<Keyed extends KeyedArray>(
  arrays: readonly Keyed[],
  key: string | undefined,
): Promise<Keyed> {
  if (key !== undefined) return arrayNamed(arrays, key);
  if (arrays.length === 0) throw new DataError('holds no array of values');
  const obvious = arrays.find((array) => arrays.length === 1 || array.key === 'data');
  if (obvious) return obvious;
  const listed = await Promise.all(
    arrays
      .slice(0, MAX_COMPARED)
      .map(async (array) => ({ array, outline: await array.outline().catch(() => undefined) })),
  );
  const [only, other] = listed.filter(({ outline }) => outline?.numeric && elementCount(outline.shape) > 1);
  if (only && !other && listed.length === arrays.length) return only.array;
  const keys = listed
    .slice(0, KEYS_SHOWN)
    .map(({ array, outline }) => `${array.key} (${outline ? `${outline.dtype} [${outline.shape}]` : 'not readable'})`);
  throw new UsageError(`holds ${counted(arrays.length, 'array')}: ${keys.join(', ')}. Choose one with --key.`);
}
