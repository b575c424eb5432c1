// Tensor files, ours or anyone's, as diff and identify read them.
import { basename, dirname, join, posix } from 'node:path';
import { type Grid, otherLayoutRoughness, probeRange, sniffType } from '../check/content.js';
import { gridOf } from '../check/expectation.js';
import { DataError, UsageError, within } from '../errors.js';
import { withFile } from '../formats/bytes.js';
import { stemOf } from '../formats/file-name.js';
import { compareBytewise, filesBelow, isTensorFile } from '../formats/folder.js';
import { isNpy } from '../formats/npy.js';
import { npyArray } from '../formats/stored-array.js';
import { statGiven } from '../formats/text.js';
import { itemAt, zip } from '../lists.js';
import type { Demand } from '../models/demand.js';
import { readManifest } from '../store/records.js';
import { type DType, type NumberArray, sizeOf, toNumbers, viewAs } from '../tensor/dtype.js';
import { elementCount, isKnown } from '../tensor/tensor.js';

export interface Form {
  dtype?: DType;
  shape?: readonly number[];
}

export interface TensorFile extends Form {
  name: string;
  path: string;
}

export interface Loaded extends Required<Form> {
  values: NumberArray;
}

export function formOf({ dtype, shape }: Demand): Form {
  const sample = shape?.slice(1);
  return { dtype, shape: sample && isKnown(sample) ? sample : undefined };
}

/** Of a file, a folder, or one output of a prepared dataset, whose manifest then describes them. */
export function listTensorFiles(given: string, emit?: string): TensorFile[] {
  const single = !statGiven(given, 'the path').isDirectory();
  const outputs = single ? [] : Object.keys(readManifest(given)?.outputs ?? {});
  const output = outputs.length > 1 ? outputs.find((name) => name === emit) : outputs[0];
  if (outputs.length > 1 && !output)
    throw new UsageError(`${given} has the outputs ${outputs.join(', ')}. Choose one with --emit.`);
  const folder = single ? dirname(given) : join(given, output ?? '');
  const { dtype, shape } = readManifest(join(folder, '..'))?.outputs[basename(folder)] ?? {};
  const names = single ? [basename(given)] : [...filesBelow(folder)].filter(isTensorFile).sort(compareBytewise);
  if (names.length === 0) throw new DataError(`${given} holds no .npy or .bin file.`);
  return names.map((name) => ({
    name,
    path: join(folder, name),
    dtype,
    shape: shape && isKnown(shape) ? shape : undefined,
  }));
}

/** Pairs two lists by name, else by stem, else by stem without folders: `a.jpg`, `a.jpg.npy` and `a.bin` all agree. */
export function pairByName<A extends { name: string }, B extends { name: string }>(
  as: readonly A[],
  bs: readonly B[],
): [A, B][] {
  if (as.length === 1 && bs.length === 1) return zip(as, bs);
  const bare = (name: string) => name.replace(/\.(bin|npy|raw)$/i, '');
  const stem = (name: string) =>
    bare(name).replace(/\.(jpe?g|png|bmp|webp|tiff?|gif|np[yz]|mseed|csv|wav)(?=(_\d+)?$)/i, '');
  const partners = new Map<A, B>();
  for (const key of [
    bare,
    stem,
    (name: string) => stem(name).replaceAll('/', '__').replace(/\W/g, '_'),
    (name: string) => posix.basename(stemOf(stem(name))),
  ]) {
    const taken = new Set(partners.values());
    const free = new Map<string, B | undefined>();
    for (const b of bs) if (!taken.has(b)) free.set(key(b.name), free.has(key(b.name)) ? undefined : b);
    for (const a of as) {
      const b = partners.has(a) ? undefined : free.get(key(a.name));
      if (b && free.delete(key(a.name))) partners.set(a, b);
    }
  }
  return as.flatMap((a): [A, B][] => {
    const b = partners.get(a);
    return b ? [[a, b]] : [];
  });
}

/** A square colour picture in whichever layout makes its neighbours alike; otherwise a plain row. */
function guessShape(bytes: Uint8Array, dtype: DType): number[] {
  const count = bytes.length / sizeOf(dtype);
  const side = Math.sqrt(count / 3);
  if (!Number.isInteger(side) || side <= 4) return [count];
  return otherLayoutRoughness(bytes, dtype, { channels: 3, height: side, width: side, planar: true }) < 1
    ? [side, side, 3]
    : [3, side, side];
}

/** Bytes near 0 and 255 are neighbours in int8, and those near 128 in uint8. */
function guessByteType(bytes: Uint8Array): DType {
  const roughness = (values: NumberArray) =>
    [...values.subarray(3, 65536)].reduce(
      (sum: number, value: number, i: number) => sum + Math.abs(value - itemAt(values, i)),
      0,
    );
  return roughness(viewAs('int8', bytes) as Int8Array) < roughness(bytes) ? 'int8' : 'uint8';
}

/** A file with no header takes its form from its manifest, else from `stated`, else from its `twin` and its content. */
export function loadTensorFile(file: TensorFile, stated: Form, twin?: Form): Loaded {
  return within(file.path, () =>
    withFile(file.path, (source) => {
      if (isNpy(source)) {
        const { dtype, shape, slab } = npyArray(source);
        return { dtype, shape, values: toNumbers(slab(0, 0, itemAt(shape, 0)), dtype) };
      }
      const bytes = source.read(0, source.size);
      const fills = ({ dtype, shape }: Form = {}) =>
        dtype && shape && elementCount(shape) * sizeOf(dtype) === bytes.length;
      const sniffed = sniffType(source.read(...probeRange(source.size)));
      const guessed = () => (sniffed === 'uint8' ? guessByteType(bytes) : sniffed);
      const dtype = file.dtype ?? stated.dtype ?? (fills(twin) ? twin?.dtype : guessed());
      if (!dtype || bytes.length % sizeOf(dtype) !== 0)
        throw new UsageError('has no header, and its type is not clear. Give --dtype and --shape.');
      const shape =
        [file.shape, stated.shape, twin?.shape].find((each) => fills({ dtype, shape: each })) ??
        guessShape(bytes, dtype);
      return { dtype, shape, values: toNumbers(viewAs(dtype, bytes), dtype) };
    }),
  );
}

export interface Planes extends Omit<Grid, 'channels'> {
  planes: Float64Array[];
}

export function gridFor(shape: readonly number[]): Grid {
  const [height, width, deeper] = shape.filter((length) => length !== 1);
  const plain = height && width && !deeper ? { height, width } : { height: 1, width: elementCount(shape) };
  return gridOf(shape) ?? { channels: 1, planar: true, ...plain };
}

export function planesOf(values: NumberArray, { channels, height, width, planar }: Grid): Planes {
  const planes = Array.from({ length: channels }, (_, channel) => {
    const plane = new Float64Array(height * width);
    const [first, step] = planar ? [channel * plane.length, 1] : [channel, channels];
    for (let i = 0; i < plane.length; i++) plane[i] = itemAt(values, first + i * step);
    return plane;
  });
  return { planes, height, width, planar };
}
