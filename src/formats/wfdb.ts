// A WFDB record, as PhysioNet's databases hold them: a header in text that names the files of samples.
import { DataError } from '../errors.js';
import { itemAt } from '../lists.js';
import { grouped } from '../wording.js';
import { type Bytes, bufferOf, viewOf } from './bytes.js';
import { flatArray, type StoredArray, storedArray } from './stored-array.js';

const MAX_HEADER_BYTES = 1 << 20;
const DEFAULT_RATE = 250;
const DEFAULT_GAIN = 200;

export interface WfdbSignal {
  name: string;
  unit: string;
  file: string;
  format: number;
  /** Of the first sample in its file. */
  offset: number;
  /** A physical value is `(stored - baseline) / gain`. */
  gain: number;
  baseline: number;
  /** The stored value that marks a missing sample. */
  missing: number;
  /** The sum of its samples, in 16 bits. */
  checksum?: number;
}

export interface WfdbHeader {
  sampleRate: number;
  /** Absent where the header leaves it to the files' sizes. */
  length?: number;
  signals: WfdbSignal[];
}

interface SampleFormat {
  bits: number;
  /** The value at an index, counted from the view's start. Absent for plain 16-bit samples. */
  decode?(view: DataView, index: number): number;
}

/** Format 212 holds two values in three bytes. The middle byte has the top four bits of each. */
function decode212(view: DataView, index: number): number {
  const at = (index >> 1) * 3;
  const value = index & 1 ? ((view.getUint8(at + 1) & 0xf0) << 4) | view.getUint8(at + 2) : view.getUint16(at, true);
  return (value << 20) >> 20;
}

const sampleFormats: Record<number, SampleFormat> = {
  16: { bits: 16 },
  24: { bits: 24, decode: (view, index) => (view.getInt8(index * 3 + 2) << 16) | view.getUint16(index * 3, true) },
  32: { bits: 32, decode: (view, index) => view.getInt32(index * 4, true) },
  61: { bits: 16, decode: (view, index) => view.getInt16(index * 2) },
  80: { bits: 8, decode: (view, index) => view.getUint8(index) - 128 },
  160: { bits: 16, decode: (view, index) => view.getUint16(index * 2, true) - 32768 },
  212: { bits: 12, decode: decode212 },
};

function sampleFormatOf(format: number): SampleFormat {
  const known = sampleFormats[format];
  if (known) return known;
  throw new DataError(
    `has signals in WFDB format ${format}; the formats ${Object.keys(sampleFormats).join(', ')} are read`,
  );
}

function readSignalLine(line: string, index: number): WfdbSignal {
  const [file = '', layout = '', scaling = '0', , zero = '0', , checksum, , ...description] = line.split(/\s+/);
  const [, format, perFrame = '1', skew = '0', offset = '0'] =
    /^(\d+)(?:x(\d+))?(?::(\d+))?(?:\+(\d+))?$/.exec(layout) ?? [];
  const [, gain, baseline = zero, unit = 'mV'] = /^([-+\d.e]+)(?:\((-?\d+)\))?(?:\/(.*))?$/i.exec(scaling) ?? [];
  if (!format || [gain, baseline, checksum ?? 0].some((field) => !Number.isFinite(Number(field))))
    throw new DataError(`has a damaged line for a signal: "${line.slice(0, 80)}"`);
  if (Number(perFrame) > 1 || Number(skew) > 0)
    throw new DataError(
      `has a signal with a rate or a delay of its own ("${layout}"), which is not read. Rewrite the record with WFDB's xform.`,
    );
  return {
    name: description.join(' ') || String(index),
    unit,
    file,
    format: Number(format),
    offset: Number(offset),
    gain: Number(gain) || DEFAULT_GAIN,
    baseline: Number(baseline),
    missing: -(2 ** (sampleFormatOf(Number(format)).bits - 1)),
    // Writers that do not compute it leave 0.
    checksum: Number(checksum) ? Number(checksum) & 0xffff : undefined,
  };
}

export function readWfdbHeader(bytes: Bytes): WfdbHeader {
  if (bytes.size > MAX_HEADER_BYTES) throw new DataError('is too long for a WFDB header');
  const lines = bufferOf(bytes.read(0, bytes.size))
    .toString()
    .split(/\r\n?|\n/)
    .map((line) => line.trim());
  const [record = '', ...rest] = lines.filter((line) => line !== '' && !line.startsWith('#'));
  const [name = '', count, rate, length] = record.split(/\s+/);
  const sampleRate = rate === undefined ? DEFAULT_RATE : Number(rate.split('/')[0]);
  if (!/^\d+$/.test(count ?? '') || !/^\d*$/.test(length ?? '') || !(sampleRate > 0))
    throw new DataError(`is not a WFDB header: it starts with "${record.slice(0, 60)}"`);
  if (name.includes('/'))
    throw new DataError("is the header of a WFDB record in several segments. Give the segments' own headers.");
  if (rest.length < Number(count))
    throw new DataError(`is truncated: it describes ${rest.length} of its ${count} signals`);
  const signals = rest.slice(0, Number(count)).map(readSignalLine);
  return { sampleRate, length: Number(length) || undefined, signals };
}

/** The stored integers of one file as [time, signal]. `signals` are all that the file holds. */
export function wfdbSamples(bytes: Bytes, signals: readonly WfdbSignal[], stated: number | undefined): StoredArray {
  const { file, format, offset } = itemAt(signals, 0);
  if (signals.some((signal) => signal.format !== format))
    throw new DataError(`has signals of different formats in ${file}`);
  const { bits, decode } = sampleFormatOf(format);
  const present = Math.max(Math.floor(((bytes.size - offset) * 8) / bits / signals.length), 0);
  if (stated && present < stated)
    throw new DataError(
      `${file} is truncated: it holds ${grouped(present)} of the ${grouped(stated)} samples that the header states`,
    );
  const shape = [stated ?? present, signals.length];
  if (!decode) return flatArray(bytes, offset, 'int16', shape);
  return storedArray('int32', shape, (first, count) => {
    // Reading starts at an even sample, which lies at the start of a byte in every format.
    const skipped = first % 2;
    const view = viewOf(bytes.read(offset + ((first - skipped) * bits) / 8, Math.ceil(((count + skipped) * bits) / 8)));
    const values = new Int32Array(count);
    for (let i = 0; i < count; i++) values[i] = decode(view, i + skipped);
    return values;
  });
}
