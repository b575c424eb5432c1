// The header of one miniSEED record, version 2 or 3.
import { DataError } from '../../errors.js';
import { viewOf } from '../bytes.js';

/** Enough for any header with its blockettes or identifier. */
export const HEADER_ROOM = 4096;
const MAX_RECORD_BYTES = 1 << 24;

export interface RecordHeader {
  version: 2 | 3;
  /** NET.STA.LOC.CHA */
  id: string;
  /** Microseconds since 1970. */
  start: number;
  sampleRate: number;
  samples: number;
  encoding: number;
  littleEndian: boolean;
  dataOffset: number;
  /** Of the whole record. */
  length: number;
}

const isVersion3 = (bytes: Uint8Array, at: number) =>
  bytes[at] === 0x4d && bytes[at + 1] === 0x53 && bytes[at + 2] === 3;

function isVersion2(bytes: Uint8Array, at: number): boolean {
  for (let i = at; i < at + 6; i++)
    if (bytes[i] !== 0 && bytes[i] !== 0x20 && !(bytes[i]! >= 0x30 && bytes[i]! <= 0x39)) return false;
  return 'DRQM'.includes(String.fromCharCode(bytes[at + 6] ?? 0)) && (bytes[at + 7] === 0x20 || bytes[at + 7] === 0);
}

export const startsRecord = (bytes: Uint8Array, at = 0): boolean => isVersion3(bytes, at) || isVersion2(bytes, at);

/** A leap second runs on into the next minute. */
function microseconds(year: number, day: number, hour: number, minute: number, second: number): number {
  if (year < 1800 || year > 2200 || day < 1 || day > 366 || hour > 23 || minute > 59 || second > 60)
    throw new DataError('has an impossible start time');
  return Date.UTC(year, 0, day, hour, minute, second) * 1000;
}

/** A factor or multiplier below zero divides. */
const rateTerm = (term: number) => (term < 0 ? -1 / term : term);

/** Reads the records of one stretch of a file. */
export class RecordReader {
  readonly #view: DataView;
  #lastCodes = new Uint8Array();
  #lastId = '';

  constructor(readonly bytes: Uint8Array) {
    this.#view = viewOf(bytes);
  }

  /** Neighbouring records mostly share their codes, so the text is made only when they change. */
  #id(from: number, length: number, spell: (codes: string) => string): string {
    let same = this.#lastCodes.length === length;
    for (let i = 0; same && i < length; i++) same = this.#lastCodes[i] === this.bytes[from + i];
    if (!same) {
      this.#lastCodes = Uint8Array.from(this.bytes.subarray(from, from + length));
      this.#lastId = spell(String.fromCharCode(...this.#lastCodes));
    }
    return this.#lastId;
  }

  #version2(at: number): RecordHeader {
    const [view, bytes] = [this.#view, this.bytes];
    const sane = (little: boolean) =>
      Math.abs(view.getUint16(at + 20, little) - 2000) <= 200 &&
      Math.abs(view.getUint16(at + 22, little) - 183.5) < 183;
    // A few dates, such as day 1 of 2056, are sane in both orders. The first blockette lies near the header in only one.
    const little = sane(true) && (!sane(false) || view.getUint16(at + 46, true) < view.getUint16(at + 46, false));
    let start = microseconds(
      view.getUint16(at + 20, little),
      view.getUint16(at + 22, little),
      bytes[at + 24]!,
      bytes[at + 25]!,
      bytes[at + 26]!,
    );
    const correctionApplied = bytes[at + 36]! & 2;
    start += (view.getUint16(at + 28, little) + (correctionApplied ? 0 : view.getInt32(at + 40, little))) * 100;
    let sampleRate = rateTerm(view.getInt16(at + 32, little)) * rateTerm(view.getInt16(at + 34, little));

    let layout = -1;
    for (let offset = view.getUint16(at + 46, little), before = 47; offset > before; ) {
      const type = view.getUint16(at + offset, little);
      if (type === 1000) layout = at + offset;
      else if (type === 1001) start += view.getInt8(at + offset + 5);
      else if (type === 100) sampleRate = view.getFloat32(at + offset + 4, little);
      [before, offset] = [offset, view.getUint16(at + offset + 2, little)];
    }
    if (layout < 0) throw new DataError('has no blockette 1000, which states its length and encoding');
    return {
      version: 2,
      id: this.#id(at + 8, 12, (codes) =>
        [codes.slice(10), codes.slice(0, 5), codes.slice(5, 7), codes.slice(7, 10)]
          .map((code) => code.replace(/[\0 ]/g, ''))
          .join('.'),
      ),
      start,
      sampleRate,
      samples: view.getUint16(at + 30, little),
      encoding: view.getUint8(layout + 4),
      littleEndian: view.getUint8(layout + 5) === 0,
      dataOffset: view.getUint16(at + 44, little),
      length: 2 ** view.getUint8(layout + 6),
    };
  }

  #version3(at: number): RecordHeader {
    const [view, bytes] = [this.#view, this.bytes];
    const second = microseconds(
      view.getUint16(at + 8, true),
      view.getUint16(at + 10, true),
      bytes[at + 12]!,
      bytes[at + 13]!,
      bytes[at + 14]!,
    );
    const [encoding, idLength] = [view.getUint8(at + 15), view.getUint8(at + 33)];
    const dataOffset = 40 + idLength + view.getUint16(at + 34, true);
    return {
      version: 3,
      id: this.#id(at + 40, idLength, (text) =>
        text.replace(/^FDSN:(.*?)_(.*?)_(.*?)_(.*?)_(.*?)_(.*)$/, '$1.$2.$3.$4$5$6'),
      ),
      start: second + Math.round(view.getUint32(at + 4, true) / 1000),
      sampleRate: rateTerm(view.getFloat64(at + 16, true)),
      samples: view.getUint32(at + 24, true),
      encoding,
      // Steim frames stay big-endian.
      littleEndian: encoding < 10,
      dataOffset,
      length: dataOffset + view.getUint32(at + 36, true),
    };
  }

  header(at: number): RecordHeader {
    if (!startsRecord(this.bytes, at)) throw new DataError('is not a miniSEED record');
    let header: RecordHeader;
    try {
      header = isVersion3(this.bytes, at) ? this.#version3(at) : this.#version2(at);
    } catch (cause) {
      throw cause instanceof RangeError ? new DataError('is truncated', { cause }) : cause;
    }
    const { length, dataOffset, sampleRate } = header;
    if (
      length < 40 ||
      length > MAX_RECORD_BYTES ||
      dataOffset > length ||
      !Number.isFinite(sampleRate) ||
      sampleRate < 0
    ) {
      throw new DataError('has an impossible length or sample rate');
    }
    return header;
  }
}
