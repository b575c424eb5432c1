// The datasets of an HDF5 file, or the variables of a MATLAB 7.3 file, as arrays that are read in slices.
import type { Dataset, File, Metadata, Reference } from 'h5wasm';
import { DataError } from '../errors.js';
import { type DType, isDType, sizeOf, viewAs } from '../tensor/dtype.js';
import { elementCount } from '../tensor/tensor.js';
import { byteSize } from '../wording.js';
import type { Hdf5Library, WithHdf5 } from './hdf5-file.js';
import type { KeyedArray } from './keyed-arrays.js';
import { arrayLabels, reversed, type StoredArray } from './stored-array.js';
import { listedLabels, type StoredLabels, textRows } from './written-labels.js';

const INTEGER = 0;
const FLOAT = 1;
const STRING = 3;
const COMPOUND = 6;
const REFERENCE = 7;
const ENUM = 8;
const typeNames: Record<number, string> = { [STRING]: 'text', [COMPOUND]: 'compound', [REFERENCE]: 'references' };
/** gzip, shuffle, Fletcher's checksum, szip, n-bit and scale-offset. */
const BUILT_IN_FILTERS = [1, 2, 3, 4, 5, 6];
/** gzip expands about a thousandfold at most. A smaller dataset than `FREE_BYTES` may be mostly its fill value. */
const MAX_RATIO = 2000;
const FREE_BYTES = 1e8;
const MAX_DEPTH = 16;
/** MATLAB's classes that are stored as numbers and are none. */
const NOT_NUMBERS = /^(?!(double|single|logical|u?int\d+)$)/;

export type Attribute = string | number | undefined;

/** The paths of the datasets in a group and below it, without the first slash. */
export function* datasetsBelow(file: File, library: Hdf5Library, group: string, depth = 0): Generator<string> {
  const { Module } = library;
  for (const name of new library.Group(file.file_id, `/${group}`).keys()) {
    const path = group ? `${group}/${name}` : name;
    const type = file.get_type(`/${path}`);
    if (type === Module.H5G_DATASET) yield path;
    // MATLAB keeps the content of cells and objects in groups such as #refs#. Links may form a loop.
    else if (type === Module.H5G_GROUP && !name.startsWith('#') && depth < MAX_DEPTH)
      yield* datasetsBelow(file, library, path, depth + 1);
  }
}

/** What lies at a path. Asking the library for one whose parent is absent would be an error. */
export function kindAt(file: File, { Module }: Hdf5Library, path: string): 'dataset' | 'group' | undefined {
  let type = Module.H5G_GROUP;
  let walked = '';
  for (const name of path.split('/').filter(Boolean)) {
    if (type !== Module.H5G_GROUP) return undefined;
    walked += `/${name}`;
    type = file.get_type(walked);
  }
  if (type === Module.H5G_GROUP) return 'group';
  return type === Module.H5G_DATASET ? 'dataset' : undefined;
}

/** Gives a function that reads the attributes at a path. One that holds a list gives its first item. */
export function attributesAt(file: File, library: Hdf5Library, path: string): (name: string) => Attribute {
  const holder = new library.Group(file.file_id, `/${path}`);
  const names = new Set(Object.keys(holder.attrs));
  return (name) => {
    const [value]: unknown[] = names.has(name) ? [holder.get_attribute(name, true)].flat() : [];
    if (typeof value === 'bigint' || typeof value === 'boolean') return Number(value);
    return typeof value === 'string' || typeof value === 'number' ? value : undefined;
  };
}

function dtypeOf({ type, size, signed, enum_type }: Metadata): DType | undefined {
  const stored = type === ENUM ? enum_type?.type : type;
  const integer = signed ? 'int' : 'uint';
  const name = `${stored === FLOAT ? 'float' : integer}${size * 8}`;
  return (stored === INTEGER || stored === FLOAT) && isDType(name) ? name : undefined;
}

/** HDF5 gives zeros for whatever was never written, so a damaged length would make a dataset without end. */
function checkExtent({ metadata: { shape, size } }: Dataset, key: string, fileBytes: number): void {
  const bytes = elementCount(shape ?? []) * size;
  if (bytes > FREE_BYTES && bytes > MAX_RATIO * fileBytes)
    throw new DataError(
      `is damaged, or was never filled: "${key}" is [${shape}], or ${byteSize(bytes)}, and the file holds ${byteSize(fileBytes)}`,
    );
}

function checkReadable(dataset: Dataset, key: string, file: File, { Module }: Hdf5Library): void {
  checkExtent(dataset, key, Module.FS.stat(file.filename).size);
  const lacking = dataset.filters.find(({ id }) => !BUILT_IN_FILTERS.includes(id));
  if (lacking)
    throw new DataError(
      `has "${key}" compressed with ${lacking.name.split(/[;:]/)[0] || `filter ${lacking.id}`}, which is not read. Write it again with gzip, as h5py's compression='gzip' does`,
    );
  // HDF5 gives zeros for the parts of a virtual dataset that it cannot find.
  if (dataset.metadata.virtual_sources?.length)
    throw new DataError(
      `has "${key}" as a virtual dataset, whose values lie elsewhere. Give the files that hold them.`,
    );
}

/** h5wasm's own `slice` refuses float16, so the bytes are asked for directly. */
function readSlice(file: File, { Module }: Hdf5Library, key: string, dtype: DType, starts: number[], counts: number[]) {
  const size = elementCount(counts) * sizeOf(dtype);
  const address = size < 2 ** 31 ? Module._malloc(Math.max(size, 1)) : 0;
  if (address === 0) throw new DataError(`has more in one slice of "${key}" than can be held in memory`);
  try {
    // A scalar has no axes to select along.
    const selection = (list: number[]) => (list.length > 0 ? list.map(BigInt) : null);
    const strides = counts.map(() => 1);
    Module.get_dataset_data(
      file.file_id,
      `/${key}`,
      selection(counts),
      selection(starts),
      selection(strides),
      BigInt(address),
    );
    return viewAs(dtype, Module.HEAPU8.slice(address, address + size));
  } finally {
    Module._free(address);
  }
}

/** With `matlab`, a variable has the shape that MATLAB shows, which is the dataset's reversed. */
export function hdf5Array(within: WithHdf5, key: string, matlab: boolean): KeyedArray {
  const withDataset = <T>(use: (dataset: Dataset, file: File, library: Hdf5Library) => T) =>
    within((file, library) => use(new library.Dataset(file.file_id, `/${key}`), file, library));

  const outline = () =>
    withDataset(({ metadata }, file, library) => {
      const attribute = matlab ? attributesAt(file, library, key) : () => undefined;
      const matlabClass = attribute('MATLAB_empty') ? 'empty' : String(attribute('MATLAB_class') ?? 'double');
      const numbers = NOT_NUMBERS.test(matlabClass) ? undefined : dtypeOf(metadata);
      const other = NOT_NUMBERS.test(matlabClass) ? matlabClass : (typeNames[metadata.type] ?? 'other values');
      const stored = metadata.shape ?? [0];
      return {
        dtype: numbers ?? other,
        numeric: numbers !== undefined,
        shape: matlab ? stored.toReversed() : stored,
        stored,
      };
    });

  function open(): StoredArray {
    const { dtype, stored } = outline();
    if (!isDType(dtype)) throw new DataError(`holds ${dtype} in "${key}", where real numbers are needed`);
    withDataset((dataset, file, library) => checkReadable(dataset, key, file, library));
    const array: StoredArray = {
      dtype,
      shape: stored.length > 0 ? stored : [1],
      slab(axis, from, to) {
        const starts = stored.map((_, each) => (each === axis ? from : 0));
        const counts = stored.map((length, each) => (each === axis ? to - from : length));
        return within((file, library) => readSlice(file, library, key, dtype, starts, counts));
      },
    };
    return matlab ? reversed(array) : array;
  }

  function labels(): StoredLabels {
    const {
      dtype,
      numeric,
      shape: [rows = 1],
    } = outline();
    if (numeric) return arrayLabels(open());
    return withDataset((dataset, file, library) => {
      checkReadable(dataset, key, file, library);
      const itemsOf = (holder: Dataset): unknown[] => [holder.json_value].flat();
      const characters = (holder: Dataset) => itemsOf(holder).map((code) => String.fromCharCode(Number(code)));
      if (dtype === 'text') return listedLabels(itemsOf(dataset).map(String));
      if (dtype === 'char') return listedLabels(textRows(characters(dataset), rows));
      if (dtype !== 'cell') throw new DataError(`holds ${dtype} in "${key}", where labels are needed`);
      const cells = (itemsOf(dataset) as Reference[]).map(
        (reference) => file.dereference(reference) as unknown as Dataset,
      );
      const isText = (cell: Dataset) => cell.get_attribute('MATLAB_class', true) === 'char';
      return listedLabels(cells.map((cell) => (isText(cell) ? characters(cell).join('') : Number(itemsOf(cell)[0]))));
    });
  }

  return { key, outline: async () => outline(), open: async () => open(), labels: async () => labels() };
}
