// The two forms in which most targets store a sample, each with its reverse.

import { DataError } from '../errors.js';
import { memoryBytes } from '../formats/bytes.js';
import { checkNpyLength, npyHeader, readNpyHeader, readNpyValues } from '../formats/npy.js';
import { bytesOf, type TensorData, viewAs } from '../tensor/dtype.js';
import { formatSpec, longAxes } from '../tensor/tensor.js';
import type { SampleType, Sink } from './sink.js';

export const headerless: Sink['encode'] = ({ data }) => [bytesOf(data)];

export const readHeaderless = (stored: Uint8Array, { dtype }: SampleType): TensorData => viewAs(dtype, stored);

/** `leading` are lengths to put before the sample's own, such as a batch of 1. */
export function npyEncoder(leading: readonly number[] = []): Sink['encode'] {
  let last: (SampleType & { header: Uint8Array }) | undefined;
  return ({ dtype, shape, data }) => {
    if (
      last?.dtype !== dtype ||
      last.shape.length !== shape.length ||
      last.shape.some((length, i) => length !== shape[i])
    )
      last = { dtype, shape: [...shape], header: npyHeader(dtype, [...leading, ...shape]) };
    return [last.header, bytesOf(data)];
  };
}

export function readNpy(stored: Uint8Array, layout: SampleType): TensorData {
  const bytes = memoryBytes(stored);
  const header = readNpyHeader(bytes);
  checkNpyLength(bytes, header);
  if (header.dtype === layout.dtype && longAxes(header.shape).join() === longAxes(layout.shape).join())
    return header.descr.startsWith('>')
      ? readNpyValues(bytes, header)
      : viewAs(layout.dtype, bytes.read(header.dataOffset, header.dataBytes));
  throw new DataError(
    `is ${header.dtype ?? header.descr} [${header.shape}], and the manifest says ${formatSpec(layout)}.`,
  );
}
