// CIFAR's binary batches: records with no header, each of its labels and then three planes of 32 by 32.
import { DataError } from '../../../errors.js';
import type { Bytes } from '../../../formats/bytes.js';
import { kindOfFile } from '../../../formats/file-kind.js';
import type { StoredArray } from '../../../formats/stored-array.js';
import type { StoredLabels } from '../../../formats/written-labels.js';
import { range } from '../../../lists.js';
import { beside, pathOf } from '../../../sources/source.js';
import { counted, grouped } from '../../../wording.js';
import { type DataFormat, OWN_LABELS } from './format.js';

const PIXEL_BYTES = 3 * 32 * 32;
/** A file of another name is taken for a batch if the labels of this many records fit, and of no fewer. */
const TELLING_RECORDS = 16;
const BATCH_NAME = /(^|\/)(data_batch_\d+|test_batch)\.bin(\.gz)?$/i;

/** `labels` are in the record's order, and the last is the usual one. */
const VARIANTS = [
  { title: 'CIFAR-10', labels: [{ name: 'label', classes: 10 }], classList: 'batches.meta.txt' },
  {
    title: 'CIFAR-100',
    labels: [
      { name: 'coarse', classes: 20 },
      { name: 'fine', classes: 100 },
    ],
    classList: 'fine_label_names.txt',
  },
];
type Variant = (typeof VARIANTS)[number];

const recordBytes = ({ labels }: Variant) => labels.length + PIXEL_BYTES;

const labelsFit = (labels: Uint8Array, variant: Variant) =>
  variant.labels.every(({ classes }, at) => Number(labels[at]) < classes);

function variantOf(bytes: Bytes): Variant | undefined {
  return VARIANTS.find((variant) => {
    const count = bytes.size / recordBytes(variant);
    const labelsOf = (record: number) => bytes.read(record * recordBytes(variant), variant.labels.length);
    const first = Number.isInteger(count) ? range(0, Math.min(count, TELLING_RECORDS) - 1) : [];
    return first.length > 0 && first.every((record) => labelsFit(labelsOf(record), variant));
  });
}

function openBatch(bytes: Bytes): { variant: Variant; array: StoredArray } {
  const variant = variantOf(bytes);
  if (!variant)
    throw new DataError(
      `is truncated or damaged: its ${grouped(bytes.size)} bytes are not whole CIFAR records of 3,073 or 3,074 bytes, each starting with its class`,
    );
  const size = recordBytes(variant);
  const slab: StoredArray['slab'] = (axis, from, to) => {
    if (axis !== 0) throw new DataError('is a CIFAR batch, whose first axis is of samples');
    const records = bytes.read(from * size, (to - from) * size);
    const pixels = new Uint8Array((to - from) * PIXEL_BYTES);
    for (let i = 0; i < to - from; i++) {
      const record = records.subarray(i * size, (i + 1) * size);
      if (!labelsFit(record, variant))
        throw new DataError(`is damaged: record ${grouped(from + i)} has a class that ${variant.title} lacks`);
      pixels.set(record.subarray(size - PIXEL_BYTES), i * PIXEL_BYTES);
    }
    return pixels;
  };
  return { variant, array: { dtype: 'uint8', shape: [bytes.size / size, 3, 32, 32], slab } };
}

function labelsOf(bytes: Bytes, variant: Variant, name: string): StoredLabels {
  const names = variant.labels.map((label) => label.name);
  const at = name === OWN_LABELS ? names.length - 1 : names.indexOf(name);
  if (at < 0) throw new DataError(`is a ${variant.title} batch, whose labels are --labels ${names.join(' or ')}`);
  const size = recordBytes(variant);
  return {
    count: bytes.size / size,
    read: (from, to) => range(from, to - 1).map((record) => Number(bytes.read(record * size + at, 1)[0])),
  };
}

export const cifar: DataFormat<{ kind: 'cifar'; variant: string; samples: number }> = {
  name: 'cifar',
  title: 'CIFAR batch',
  extensions: [],
  holdsSamples: true,
  named: BATCH_NAME,
  recognises: (bytes) => bytes.size > TELLING_RECORDS * PIXEL_BYTES && variantOf(bytes) !== undefined,
  mayHold: (bytes) => !kindOfFile(bytes) || variantOf(bytes) !== undefined,
  ownLabels(file, bytes) {
    const list = beside(file, variantOf(bytes)?.classList ?? 'batches.meta.txt');
    return { place: OWN_LABELS, classes: list && !list.member ? pathOf(list) : undefined };
  },
  async openArray({ bytes }, { labels }) {
    const { variant, array } = openBatch(bytes);
    const axes = ['sample', 'channel', 'height', 'width'];
    return { array, axes, rows: true, labels: labels && labelsOf(bytes, variant, labels.name) };
  },
  async describe({ bytes }) {
    const { variant } = openBatch(bytes);
    return { kind: 'cifar', variant: variant.title, samples: bytes.size / recordBytes(variant) };
  },
  rows: ({ variant, samples }) => [[`${variant} batch of ${counted(samples, 'labelled picture')}, uint8 [3,32,32]`]],
};
