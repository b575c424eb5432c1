// The variables of a MATLAB 5 file, which MATLAB writes up to `-v7`. The libraries for it are under the GPL.
import { constants, createInflate, inflateSync } from 'node:zlib';
import { DataError, messageOf } from '../errors.js';
import { fromNumbers, isDType, toNumbers } from '../tensor/dtype.js';
import { elementCount } from '../tensor/tensor.js';
import { byteSize } from '../wording.js';
import { type Bytes, bufferOf, memoryBytes } from './bytes.js';
import { INFLATE_CHUNK, inflated } from './inflate.js';
import type { KeyedArray } from './keyed-arrays.js';
import {
  COMPRESSED,
  charactersOf,
  elementArray,
  elementsOf,
  MATRIX,
  type MatElement,
  type Matrix,
  matrixOf,
  membersOf,
  nextOf,
  numbersOf,
} from './mat-elements.js';
import { type Spool, spoolInMemory } from './spool.js';
import { arrayLabels, reversed, type StoredArray } from './stored-array.js';
import { listedLabels, type StoredLabels, textRows } from './written-labels.js';

const HEADER_BYTES = 128;
/** A compressed struct is expanded in memory to find its fields. */
const MAX_STRUCT_BYTES = 256e6;
const MAX_DEPTH = 8;

/** 5 or 7.3, which is HDF5 behind MATLAB's header. */
export function matVersion(bytes: Bytes): 5 | 7.3 | undefined {
  const mark = bytes.size < HEADER_BYTES ? '' : bufferOf(bytes.read(HEADER_BYTES - 4, 4)).toString('latin1');
  if (mark === '\0\x01IM' || mark === '\x01\0MI') return 5;
  return mark === '\0\x02IM' ? 7.3 : undefined;
}

const damaged = (cause: unknown) =>
  cause instanceof DataError
    ? cause
    : new DataError(`is a truncated or damaged MATLAB file (${messageOf(cause)})`, { cause });

const variableIn = (bytes: Bytes, { bigEndian }: MatElement) => matrixOf(nextOf(elementsOf(bytes, bigEndian)));

/** The start of a compressed variable, which gives its name and shape, with the size that it has when expanded. */
function expandedHead({ data, bigEndian }: MatElement): Bytes {
  const head = inflateSync(data.read(0, Math.min(data.size, 1024)), { finishFlush: constants.Z_SYNC_FLUSH });
  return { size: 8 + (bigEndian ? head.readUInt32BE(4) : head.readUInt32LE(4)), read: memoryBytes(head).read };
}

/** zlib checks the stream's checksum at its end. */
async function* expanded({ data }: MatElement, size: number): AsyncGenerator<Uint8Array> {
  let length = 0;
  try {
    for await (const chunk of inflated(data, createInflate({ chunkSize: INFLATE_CHUNK }))) {
      length += chunk.length;
      if (length > size) throw new Error('a variable expands past the size that it states');
      yield chunk;
    }
  } catch (cause) {
    throw damaged(cause);
  }
}

function expandedWhole(element: MatElement): Matrix {
  const { size } = expandedHead(element);
  if (size > MAX_STRUCT_BYTES)
    throw new DataError(
      `has a compressed struct of ${byteSize(size)}; the limit is ${byteSize(MAX_STRUCT_BYTES)}. Save its fields as variables, or use -v7.3.`,
    );
  return variableIn(
    memoryBytes(inflateSync(element.data.read(0, element.data.size), { maxOutputLength: size })),
    element,
  );
}

function numericArray({ holds, shape, content }: Matrix, key: string): StoredArray {
  if (!isDType(holds)) throw new DataError(`has a ${holds} array in "${key}", where real numbers are needed`);
  const element = nextOf(content());
  if (elementArray(element).shape[0] !== elementCount(shape))
    throw new DataError(`is damaged: "${key}" does not hold the values that its shape states`);
  const stored = reversed(elementArray(element, shape.toReversed()));
  if (stored.dtype === holds) return stored;
  // MATLAB stores whole numbers in the smallest type that holds them.
  return {
    dtype: holds,
    shape,
    slab: (axis, from, to) => fromNumbers(toNumbers(stored.slab(axis, from, to), stored.dtype), holds),
  };
}

const textsOf = ({ shape: [rows = 0], content }: Matrix) =>
  rows > 0 ? textRows(charactersOf(nextOf(content())), rows) : [];

/** A matrix's text, or its first number. */
function scalarOf(matrix: Matrix): string | number | undefined {
  if (matrix.holds === 'char') return textsOf(matrix).join('');
  return isDType(matrix.holds) ? numbersOf(nextOf(matrix.content()))[0] : undefined;
}

function labelsOf(matrix: Matrix, key: string): StoredLabels {
  if (matrix.holds === 'char') return listedLabels(textsOf(matrix));
  if (matrix.holds === 'cell') return listedLabels([...matrix.content()].map((cell) => scalarOf(matrixOf(cell)) ?? ''));
  return arrayLabels(numericArray(matrix, key));
}

function keyed(key: string, { holds, shape }: Matrix, whole: (spool: Spool) => Promise<Matrix>): KeyedArray {
  return {
    key,
    outline: async () => ({ dtype: holds, numeric: isDType(holds), shape }),
    open: async (spool) => numericArray(await whole(spool), key),
    labels: async () => labelsOf(await whole(spoolInMemory), key),
  };
}

/** A single struct stands for its fields, which have keys such as bearing/gs. */
function flattened(key: string, matrix: Matrix, depth = 0): KeyedArray[] {
  const isOpen = matrix.holds === 'struct' && elementCount(matrix.shape) === 1 && depth < MAX_DEPTH;
  if (!isOpen) return [keyed(key, matrix, async () => matrix)];
  return membersOf(matrix).flatMap((fields) =>
    [...fields].flatMap(([name, field]) => flattened(`${key}/${name}`, field, depth + 1)),
  );
}

const variablesOf = (bytes: Bytes) =>
  [...elementsOf(bytes, bytes.read(HEADER_BYTES - 1, 1)[0] === 0x49, HEADER_BYTES)].filter(
    ({ type }) => type === MATRIX || type === COMPRESSED,
  );

export function listMat(bytes: Bytes): KeyedArray[] {
  try {
    const arrays = variablesOf(bytes).flatMap((element) => {
      if (element.type === MATRIX) return flattened(matrixOf(element).name, matrixOf(element));
      const head = expandedHead(element);
      const matrix = variableIn(head, element);
      if (matrix.holds === 'struct') return flattened(matrix.name, expandedWhole(element));
      return keyed(matrix.name, matrix, async (spool) =>
        variableIn(await spool(() => expanded(element, head.size), head.size), element),
      );
    });
    // The nameless one holds the insides of MATLAB's objects.
    return arrays.filter(({ key }) => key !== '');
  } catch (cause) {
    throw damaged(cause);
  }
}

/** The rows of a struct array, with each field's text or first number. */
export function readMatStructs(file: Uint8Array, variable: string): Record<string, string | number | undefined>[] {
  try {
    const struct = variablesOf(memoryBytes(file))
      .map((element) => (element.type === MATRIX ? matrixOf(element) : expandedWhole(element)))
      .find(({ name, holds }) => holds === 'struct' && name === variable);
    if (!struct) throw new Error(`it has no struct array "${variable}"`);
    return membersOf(struct).map((fields) =>
      Object.fromEntries([...fields].map(([name, field]) => [name, scalarOf(field)])),
    );
  } catch (cause) {
    throw new DataError(`is not a readable MATLAB 5 file (${messageOf(cause)})`, { cause });
  }
}
