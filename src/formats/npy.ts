import { parse } from 'npyjs';
import { DataError } from '../errors.js';
import { type DType, dtypes, sizeOf, type TensorData, viewAs } from '../tensor/dtype.js';
import { elementCount } from '../tensor/tensor.js';
import { grouped } from '../wording.js';
import { type Bytes, bufferOf, startsWith, swapBytes, viewOf } from './bytes.js';

const MAGIC = '\x93NUMPY';
/** numpy's own limit. */
const MAX_HEADER_BYTES = 10_000;

export interface NpyHeader {
  version: number;
  /** The dictionary as written, padding included. */
  text: string;
  /** numpy's code for the type, such as `<f4`. */
  descr: string;
  /** Absent for strings, dates and complex numbers. */
  dtype?: DType;
  itemSize: number;
  shape: number[];
  fortranOrder: boolean;
  dataOffset: number;
  dataBytes: number;
}

const typeCode = (dtype: DType) => `${dtype[0]}${sizeOf(dtype)}`;
const dtypeByCode = new Map(dtypes.map((dtype) => [typeCode(dtype), dtype]));

/** Byte for byte what `numpy.save` writes, which is the only spelling that NVIDIA's and OpenVINO's readers take. */
export function npyHeader(dtype: DType, shape: readonly number[]): Uint8Array {
  const descr = `${sizeOf(dtype) === 1 ? '|' : '<'}${typeCode(dtype)}`;
  const dictionary = `{'descr': '${descr}', 'fortran_order': False, 'shape': (${shape.join(', ')}${shape.length === 1 ? ',' : ''}), }`;
  const roomToGrow = shape.length > 0 ? 21 - String(shape[0]).length : 0;
  const length = (Math.floor((10 + dictionary.length + roomToGrow + 1) / 64) + 1) * 64 - 10;
  const header = Buffer.from(`${MAGIC}\x01\x00\0\0${dictionary.padEnd(length - 1)}\n`, 'latin1');
  header.writeUInt16LE(length, 8);
  return header;
}

export const isNpy = (bytes: Bytes): boolean => startsWith(bytes, MAGIC);

/** Reads the header alone, which npyjs cannot. */
export function readNpyHeader(bytes: Bytes): NpyHeader {
  if (!isNpy(bytes)) throw new DataError("is not an npy file: it lacks numpy's signature");
  const prefix = viewOf(bytes.read(0, 12));
  const version = prefix.getUint8(6);
  if (version < 1 || version > 3) throw new DataError(`is npy version ${version}; versions 1 to 3 exist`);
  const [start, length] = version === 1 ? [10, prefix.getUint16(8, true)] : [12, prefix.getUint32(8, true)];
  if (length > MAX_HEADER_BYTES) {
    throw new DataError(`has an npy header of ${grouped(length)} bytes; the limit is ${grouped(MAX_HEADER_BYTES)}`);
  }
  const text = bufferOf(bytes.read(start, length)).toString('latin1');
  if (/['"]descr['"]\s*:\s*\[/.test(text)) {
    throw new DataError('holds a structured array. Save the field that you need as a plain array.');
  }
  const type = /['"]descr['"]\s*:\s*['"]([<>|=]?([a-zA-Z])(\d*)(?:\[\w+\])?)['"]/.exec(text);
  const order = /['"]fortran_order['"]\s*:\s*(True|False)/.exec(text);
  const lengths = /['"]shape['"]\s*:\s*\(([\d\s,L]*)\)/.exec(text)?.[1];
  if (!type || !order || lengths === undefined)
    throw new DataError(`has a damaged npy header: ${JSON.stringify(text.trim().slice(0, 120))}`);
  const [, descr = '', kind, width] = type;
  if (kind === 'O') {
    throw new DataError(
      'holds pickled Python objects, which are never loaded. Save an array of numbers instead, or of strings with astype(str).',
    );
  }
  const shape = (lengths.match(/\d+/g) ?? []).map(Number);
  const itemSize = Number(width) * (kind === 'U' ? 4 : 1);
  return {
    version,
    text,
    descr,
    dtype: dtypeByCode.get(`${kind}${width}`),
    itemSize,
    shape,
    fortranOrder: order[1] === 'True',
    dataOffset: start + length,
    dataBytes: elementCount(shape) * itemSize,
  };
}

export function numericType(header: NpyHeader): DType {
  if (header.dtype) return header.dtype;
  throw new DataError(`holds "${header.descr}" values; real numbers or integers of up to 64 bits are needed`);
}

export function checkNpyLength(bytes: Bytes, { shape, descr, dataOffset, dataBytes }: NpyHeader): void {
  if (bytes.size - dataOffset >= dataBytes) return;
  throw new DataError(
    `is truncated: its header promises ${grouped(dataBytes)} bytes (${descr}, [${shape}]) and ${grouped(bytes.size - dataOffset)} follow`,
  );
}

/**
 * npyjs refuses big-endian values and a header in double quotes, gives booleans as a plain array, and needs the values to be
 * aligned in the file.
 */
function suitsNpyjs({ text, descr, dtype, dataOffset, itemSize }: NpyHeader): boolean {
  return /^[<|]/.test(descr) && dtype !== 'bool' && !text.includes('"') && dataOffset % itemSize === 0;
}

/** All elements, in the order stored. npyjs reads only whole files, so `npyArray` reads slices for itself. */
export function readNpyValues(bytes: Bytes, header: NpyHeader): TensorData {
  const dtype = numericType(header);
  const { descr, itemSize, dataOffset, dataBytes } = header;
  checkNpyLength(bytes, header);
  if (suitsNpyjs(header)) {
    const file = new Uint8Array(dataOffset + dataBytes);
    bytes.read(0, file.length, file);
    return parse(file.buffer, { convertFloat16: false }).data as TensorData;
  }
  const elements = bytes.read(dataOffset, dataBytes, new Uint8Array(dataBytes));
  if (descr.startsWith('>')) swapBytes(elements, itemSize);
  return viewAs(dtype, elements);
}
