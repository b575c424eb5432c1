// What the formats' descriptions for `inspect` share.
import { type KeyedArray, MAX_COMPARED } from '../../../formats/keyed-arrays.js';
import type { StoredArray } from '../../../formats/stored-array.js';
import { scratchFloats, temporarily } from '../../../kernels/memory.js';
import { toNumbers } from '../../../tensor/dtype.js';
import { Statistics, type Summary } from '../../../tensor/statistics.js';
import { elementCount, formatShape } from '../../../tensor/tensor.js';
import { counted, figure, grouped, some } from '../../../wording.js';
import type { Trace } from '../../signal/recording.js';

const ELEMENTS_PER_READ = 1 << 20;

export interface ArrayDescription extends Partial<Summary> {
  dtype: string;
  shape: number[];
  /** Of the values, without the header. */
  bytes?: number;
  /** numpy's code for the type, with its byte order. */
  descr?: string;
  fortranOrder?: boolean;
}

export type KeyedDescription<Described = ArrayDescription> = { key: string } & (Described | { error: string });

export interface SoundDescription {
  sampleRate: number;
  channels: number;
  samples: number;
}

export interface SignalDescription {
  name: string;
  unit: string;
  sampleRate: number;
  samples: number;
}

/** `read` gives so many values from a position. */
export function summarise(length: number, read: (first: number, count: number) => ArrayLike<number>): Summary {
  const statistics = new Statistics();
  for (let first = 0; first < length; first += ELEMENTS_PER_READ)
    temporarily(() => statistics.add(read(first, Math.min(ELEMENTS_PER_READ, length - first))));
  return statistics.summary;
}

export function describeArray({ dtype, shape, flat }: StoredArray): ArrayDescription {
  const summary = flat && summarise(elementCount(shape), (first, count) => toNumbers(flat.read(first, count), dtype));
  return { dtype, shape: [...shape], ...summary };
}

export const summariseTrace = (length: number, read: Trace['read']): Summary =>
  summarise(length, (first, count) => {
    const values = scratchFloats(count);
    read(first, values);
    return values;
  });

export const summaryText = ({ min, max, mean }: Partial<Summary>): string =>
  `min ${figure(min)}, max ${figure(max)}, mean ${figure(mean)}`;

export function arrayText(array: ArrayDescription): string {
  const { dtype, descr, shape, bytes, fortranOrder, min, notFinite } = array;
  const parts = [
    `${dtype} ${formatShape(shape)}`,
    bytes !== undefined && `${grouped(bytes)} bytes`,
    descr?.startsWith('>') && 'big-endian',
    fortranOrder && 'Fortran order',
    min !== undefined && summaryText(array),
    notFinite && `${grouped(notFinite)} NaN or infinite`,
  ];
  return parts.filter(Boolean).join(', ');
}

/** `more` is set where the file holds further arrays. */
export async function describeKeyed(all: readonly KeyedArray[]): Promise<{ arrays: KeyedDescription[]; more?: true }> {
  const arrays = all.slice(0, MAX_COMPARED).map(async ({ key, outline }) => {
    const { dtype, shape } = await outline();
    return { key, dtype, shape };
  });
  return { arrays: await Promise.all(arrays), ...(all.length > MAX_COMPARED ? { more: true } : {}) };
}

export const keyedRows = (arrays: readonly KeyedDescription[], more = false): string[][] => [
  ...arrays.map((array) => [array.key, 'error' in array ? array.error : arrayText(array)]),
  ...(more ? [['and more']] : []),
];

export const soundText = (title: string, { sampleRate, channels, samples }: SoundDescription): string =>
  `${title}, ${sampleRate} Hz, ${counted(channels, 'channel')}, ${counted(samples, 'sample')}`;

export const signalRows = (signals: readonly SignalDescription[]): string[][] =>
  signals.map(({ name, unit, sampleRate, samples }) => [
    name,
    `${figure(sampleRate)} Hz`,
    `${counted(samples, 'sample')}${unit && ` in ${unit}`}`,
  ]);

/** How many there are of each name, the commonest first. */
export function tallyOf(annotations: readonly { name: string }[]): Record<string, number> {
  const counts = new Map<string, number>();
  for (const { name } of annotations) counts.set(name, (counts.get(name) ?? 0) + 1);
  return Object.fromEntries([...counts].sort(([, a], [, b]) => b - a));
}

export function tallyRows(tally: Record<string, number> = {}): string[][] {
  const entries = Object.entries(tally).map(([name, count]) => `${name} (${grouped(count)})`);
  return entries.length > 0 ? [['annotations', '', some(entries, 12)]] : [];
}
