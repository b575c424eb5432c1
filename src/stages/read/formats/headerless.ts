// A tensor's bytes and nothing else. Its type and shape come from the user, the model, or MLPerf Tiny's table beside it.
import { DataError, UsageError } from '../../../errors.js';
import { type Bytes, memoryBytes } from '../../../formats/bytes.js';
import { flatArray, type StoredArray } from '../../../formats/stored-array.js';
import { readNameLayout } from '../../../formats/tables/name-layout.js';
import { TINY_BENCHMARKS, TINY_LABELS, tinyTableOf } from '../../../formats/tiny-labels.js';
import { beside, pathOf, type Source } from '../../../sources/source.js';
import { bytesOf, type DType, isFloat, sizeOf, toNumbers } from '../../../tensor/dtype.js';
import { elementCount, isKnown } from '../../../tensor/tensor.js';
import { grouped } from '../../../wording.js';
import type { ArrayChoice, DataFile, DataFormat, ModelInputType } from './format.js';

const USUAL_TYPES: DType[] = ['uint8', 'int8', 'int16', 'float32', 'float64'];
const TELLING_VALUES = 1024;

/** The file's size suits several types. The search can try each. */
export class OpenTypeError extends UsageError {
  constructor(readonly types: readonly DType[]) {
    super([
      `has no header, and its bytes could be ${types.join(' or ')}.`,
      `Say which, as with --set read-array.stored=${types[0]}`,
    ]);
  }
}

/** Files in folders of classes have their table at the top. */
function tableBeside(file: Source): string | undefined {
  const found = beside(file, TINY_LABELS) ?? beside({ ...file, name: TINY_LABELS }, TINY_LABELS);
  return found && !found.member ? pathOf(found) : undefined;
}

/** What MLPerf Tiny's table says of the files beside it. */
function statedByTable({ source, bytes }: DataFile): ArrayChoice | undefined {
  const path = tableBeside(source);
  const table = path
    ? tinyTableOf(
        path,
        readNameLayout(path, 'the label file', (name) => /\.bin$/i.test(name)),
      )
    : undefined;
  if (table?.window) {
    const size = sizeOf('float32');
    return { stored: 'float32', sampleShape: [table.window.length / size], step: table.window.step / size };
  }
  const benchmark = TINY_BENCHMARKS.find(
    ({ dtype, shape, classes }) => classes === table?.classes && elementCount(shape) * sizeOf(dtype) === bytes.size,
  );
  return benchmark && { stored: benchmark.dtype, sampleShape: [...benchmark.shape] };
}

/** Integers that are read as floats have absurd exponents. */
function couldBe(bytes: Bytes, dtype: DType): boolean {
  if (!isFloat(dtype)) return true;
  const count = Math.min(bytes.size / sizeOf(dtype), TELLING_VALUES);
  const sizes = Array.from(toNumbers(flatArray(bytes, 0, dtype, [count]).slab(0, 0, count), dtype), Math.abs);
  const absurd = sizes.filter((size) => size > 0 && (size < 1e-20 || size > 1e12) && Number.isFinite(size));
  return absurd.length * 20 <= sizes.filter(Boolean).length;
}

function typeOf(bytes: Bytes, values: number, wanted: DType | undefined): DType {
  const samplesAs = (dtype: DType) => bytes.size / sizeOf(dtype) / values;
  const whole = [...new Set([wanted ?? [], USUAL_TYPES].flat())].filter((dtype) => Number.isInteger(samplesAs(dtype)));
  const possible = whole.filter((dtype) => couldBe(bytes, dtype));
  const single = possible.filter((dtype) => samplesAs(dtype) === 1);
  // Files for an int8 model often hold pixels, which the device shifts.
  if (wanted && wanted !== 'int8' && single.includes(wanted)) return wanted;
  const types = possible.filter((dtype) => single.length === 0 || single.includes(dtype) || dtype === wanted);
  const [only, other] = types;
  if (!only)
    throw new DataError(
      `has no header, and its ${grouped(bytes.size)} bytes are not whole samples of ${grouped(values)} values in any usual type. It may be cut. --input-shape gives a sample's shape.`,
    );
  if (other) throw new OpenTypeError(types);
  return only;
}

function valuesOf({ shape }: ModelInputType): number {
  const sample = shape?.slice(1);
  if (sample && isKnown(sample)) return elementCount(sample);
  throw new UsageError("has no header, so give a sample's shape with --input-shape, or a model of a fixed size.");
}

/** Samples that start `step` values apart, and so may overlap. */
function windowsOf(bytes: Bytes, dtype: DType, length: number, step: number): StoredArray {
  const size = sizeOf(dtype);
  const count = (bytes.size / size - length) / step + 1;
  if (!Number.isInteger(count) || count < 1)
    throw new DataError(
      `is truncated or of another shape: its ${grouped(bytes.size)} bytes are not whole samples of ${grouped(length)} ${dtype} values`,
    );
  if (step === length) return flatArray(bytes, 0, dtype, [count, length]);
  const slab: StoredArray['slab'] = (_, from, to) => {
    const values = flatArray(bytes, 0, dtype, [bytes.size / size]);
    const windows = Array.from({ length: to - from }, (_, i) => (from + i) * step);
    const joined = Buffer.concat(windows.map((start) => bytesOf(values.slab(0, start, start + length))));
    return flatArray(memoryBytes(joined), 0, dtype, [to - from, length]).slab(0, 0, to - from);
  };
  return { dtype, shape: [count, length], slab };
}

export const headerless: DataFormat<{ kind: 'headerless'; bytes: number }> = {
  name: 'headerless',
  title: 'headerless tensor',
  extensions: ['.bin', '.raw'],
  anyBytes: true,
  holdsSamples: true,
  ownLabels(file) {
    const path = tableBeside(file);
    return path ? { path } : undefined;
  },
  settle(file, given, input) {
    const stated = statedByTable(file);
    const sampleShape = given.sampleShape ?? stated?.sampleShape;
    const values = sampleShape ? elementCount(sampleShape) : valuesOf(input);
    const stored = given.stored ?? stated?.stored ?? typeOf(file.bytes, values, input.dtype);
    return { stored, sampleShape, step: given.step ?? stated?.step, rowLength: values };
  },
  async openArray({ bytes }, { stored, rowLength, step, labels }) {
    if (labels) throw new DataError('has no header, and holds no labels of its own');
    if (!stored || !rowLength) throw new DataError('has no header, so only the pipeline array reads it');
    const array = windowsOf(bytes, stored, rowLength, step ?? rowLength);
    return array.shape[0] === 1 && !step ? { array: flatArray(bytes, 0, stored, [rowLength]) } : { array, rows: true };
  },
  describe: async ({ bytes }) => ({ kind: 'headerless', bytes: bytes.size }),
  rows: ({ bytes }) => [[`${grouped(bytes)} bytes with no header. A model or --input-shape gives their shape`]],
};
