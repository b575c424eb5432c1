// What trtexec leaves after one batch: the JSON of --exportOutput, or the files of --dumpRawBindingsToFile.
import { posix } from 'node:path';
import { DataError, messageOf } from '../errors.js';
import { type DType, sizeOf, viewAs } from '../tensor/dtype.js';
import { elementCount } from '../tensor/tensor.js';
import type { NamedOutput, Target } from './target.js';

/** <name>.output.<lengths>.<type>.raw. The inputs are dumped beside them, as <name>.input.... */
const RAW_FILE = /^(.*)\.output\.((?:\d+\.)*)([a-z]+\d*)\.raw$/;
const TYPES: Record<string, DType> = {
  fp32: 'float32',
  fp16: 'float16',
  int8: 'int8',
  uint8: 'uint8',
  bool: 'uint8',
  int32: 'int32',
  int64: 'int64',
};

const lengthsIn = (text: string) => text.match(/\d+/g)?.map(Number) ?? [];

function readRaw(file: string, bytes: Uint8Array): NamedOutput {
  const [, name = '', lengths = '', type = ''] = RAW_FILE.exec(posix.basename(file)) ?? [];
  const dtype = TYPES[type];
  const shape = lengthsIn(lengths);
  if (!dtype) throw new DataError(`${file} is ${type}, which is not read. Use --exportOutput.`);
  if (bytes.length !== elementCount(shape) * sizeOf(dtype))
    throw new DataError(`${file} holds ${bytes.length} bytes, which is not what its name says.`);
  return { name, dtype, shape, data: viewAs(dtype, bytes) };
}

function readJson(file: string, text: string): NamedOutput[] {
  let entries: { name: string; dimensions: string; values: unknown[] }[];
  try {
    // C++ prints nan and inf, which JSON lacks.
    entries = JSON.parse(
      text.replace(/(?<=[[,]\s*)-?(nan|inf)(?=\s*[,\]])/g, (word) => `"${word.replace('inf', 'Infinity')}"`),
    );
  } catch (cause) {
    throw new DataError(`${file} is not whole JSON (${messageOf(cause)}).`, { cause });
  }
  return entries.map(({ name, dimensions, values }) => {
    const shape = lengthsIn(String(dimensions));
    if (values?.length !== elementCount(shape))
      throw new DataError(`${file} gives ${name} ${values?.length ?? 'no'} values for the dimensions ${dimensions}.`);
    return { name, dtype: 'float64', shape, data: Float64Array.from(values, Number) };
  });
}

/** The raw files come first, because the JSON has only six digits. */
export const readTrtexecResults: NonNullable<Target['readResults']> = (files, read) => {
  const raw = files.filter((file) => RAW_FILE.test(posix.basename(file)));
  if (raw.length > 0) return raw.map((file) => readRaw(file, read(file)));
  for (const file of files.filter((each) => each.endsWith('.json'))) {
    const text = new TextDecoder().decode(read(file));
    if (/^\s*\[/.test(text) && text.includes('"dimensions"')) return readJson(file, text);
  }
  return undefined;
};
