// The header of one miniSEED record, version 2 or 3.
import { bufferOf, viewOf } from '../bytes.js';

export const TEXT = 0;
export const STEIM1 = 10;
export const STEIM2 = 11;
const FIXED_HEADER_BYTES = { 2: 48, 3: 40 };
const MAX_RECORD_BYTES = 1 << 24;
/** A record that does not state its length is looked at this far for the start of the next. */
const MAX_UNSTATED_BYTES = 1 << 15;
/** Enough for any header, and for finding the end of a record that does not state its length. */
export const MAX_HEADER_BYTES = MAX_UNSTATED_BYTES + 64;

export interface RecordHeader {
  version: 2 | 3;
  /** NET.STA.LOC.CHA */
  id: string;
  /** Microseconds since 1970. */
  start: number;
  sampleRate: number;
  samples: number;
  /** Undefined where the record has no blockette 1000. */
  encoding?: number;
  littleEndian: boolean;
  dataOffset: number;
  /** Of the whole record. */
  length: number;
}

const SPACE = 0x20;
const ZERO = 0x30;
const NINE = 0x39;
const DATA_TYPES = new Set(Buffer.from('DRQM'));
const CONTROL_TYPES = new Set(Buffer.from('VAST'));

/** A shift is many times quicker than `**`. */
const powerOfTwo = (exponent: number) => (exponent < 31 ? 1 << exponent : Number.POSITIVE_INFINITY);

/** A factor or multiplier below zero divides. */
const rateTerm = (term: number) => (term < 0 ? -1 / term : term);

/** ObsPy keeps a blank inside a code, as in the channel "S Z". */
const spellVersion2 = (codes: string) =>
  [codes.slice(10), codes.slice(0, 5), codes.slice(5, 7), codes.slice(7, 10)]
    .map((code) => code.replace(/[^ -~]/g, '').trim())
    .join('.');
const spellVersion3 = (text: string) => text.replace(/^FDSN:(.*?)_(.*?)_(.*?)_(.*?)_(.*?)_(.*)$/, '$1.$2.$3.$4$5$6');

/** Reads the records of one stretch of a file. */
export class RecordReader {
  readonly #view: DataView;
  #last = { at: 0, length: -1, id: '' };
  #year = { number: 0, start: 0 };
  #unstatedLength = 0;

  constructor(readonly bytes: Uint8Array) {
    this.#view = viewOf(bytes);
  }

  #isNumbered(at: number): boolean {
    for (let i = at; i < at + 6; i++) {
      const byte = this.#view.getUint8(i);
      if (byte !== 0 && byte !== SPACE && (byte < ZERO || byte > NINE)) return false;
    }
    return true;
  }

  /** A year, a day of the year and a time of day. A leap second runs on into the next minute. */
  #isTime(at: number, little: boolean): boolean {
    const view = this.#view;
    const day = view.getUint16(at + 2, little);
    const isDate = Math.abs(view.getUint16(at, little) - 2000) <= 200 && day >= 1 && day <= 366;
    return isDate && view.getUint8(at + 4) < 24 && view.getUint8(at + 5) < 60 && view.getUint8(at + 6) <= 60;
  }

  #microseconds(at: number, little: boolean): number {
    const view = this.#view;
    const year = view.getUint16(at, little);
    if (year !== this.#year.number) this.#year = { number: year, start: Date.UTC(year, 0, 1) / 1000 };
    const hours = (view.getUint16(at + 2, little) - 1) * 24 + view.getUint8(at + 4);
    return (this.#year.start + hours * 3600 + view.getUint8(at + 5) * 60 + view.getUint8(at + 6)) * 1e6;
  }

  /** Undefined where no data record starts here. */
  versionAt(at: number): 2 | 3 | undefined {
    const view = this.#view;
    const left = this.bytes.length - at;
    if (left < FIXED_HEADER_BYTES[3]) return undefined;
    if (view.getUint32(at) >>> 8 === 0x4d5303) return this.#isTime(at + 8, true) ? 3 : undefined;
    if (left < FIXED_HEADER_BYTES[2] || !this.#isNumbered(at) || (view.getUint8(at + 7) & ~SPACE) !== 0)
      return undefined;
    const isData = DATA_TYPES.has(view.getUint8(at + 6));
    return isData && (this.#isTime(at + 20, false) || this.#isTime(at + 20, true)) ? 2 : undefined;
  }

  /** A full SEED volume has text records that describe its stations, before and between its data. */
  startsControlRecord(at: number): boolean {
    if (at + 8 > this.bytes.length || !this.#isNumbered(at)) return false;
    return (
      CONTROL_TYPES.has(this.#view.getUint8(at + 6)) && (this.bytes[at + 7] === SPACE || this.bytes[at + 7] === 0x2a)
    );
  }

  /** Some writers fill up a file, or the space between records, with blanks or zeros. */
  startsFiller(at: number): boolean {
    return this.bytes.subarray(at + 6, at + 48).every((byte) => byte === SPACE || byte === 0);
  }

  /** Neighbouring records mostly share their codes, so the text is made only when they change. */
  #id(at: number, length: number, spell: (codes: string) => string): string {
    const { bytes } = this;
    let same = this.#last.length === length;
    for (let i = 0, before = this.#last.at; same && i < length; i++) same = bytes[before + i] === bytes[at + i];
    if (!same) this.#last = { at, length, id: spell(bufferOf(bytes).toString('latin1', at, at + length)) };
    return this.#last.id;
  }

  /** As in libmseed, the record reaches to the next header. The last one is as long as the one before it. 0 where no end is found. */
  #lengthToNext(at: number): number {
    const left = this.bytes.length - at;
    for (let length = 128; length <= MAX_UNSTATED_BYTES; length *= 2) {
      if (length >= left) return Math.max(length, this.#unstatedLength);
      const isBlankRecord = this.bytes[at + length + 6] === SPACE && this.startsFiller(at + length);
      if (this.versionAt(at + length) || this.startsControlRecord(at + length) || isBlankRecord) {
        this.#unstatedLength = length;
        return length;
      }
    }
    return 0;
  }

  #version2(at: number): RecordHeader {
    const view = this.#view;
    // A few dates, such as day 1 of 2056, are sane in both orders. The first blockette lies near the header in only one.
    const little =
      this.#isTime(at + 20, true) &&
      (!this.#isTime(at + 20, false) || view.getUint16(at + 46, true) < view.getUint16(at + 46, false));
    const correction = view.getUint8(at + 36) & 2 ? 0 : view.getInt32(at + 40, little);
    let start = this.#microseconds(at + 20, little) + (view.getUint16(at + 28, little) + correction) * 100;
    let sampleRate = rateTerm(view.getInt16(at + 32, little)) * rateTerm(view.getInt16(at + 34, little));

    let layout = 0;
    for (let offset = view.getUint16(at + 46, little), before = 47; offset > before; ) {
      const type = view.getUint16(at + offset, little);
      if (type === 1000) layout = at + offset;
      else if (type === 1001) start += view.getInt8(at + offset + 5);
      else if (type === 100) sampleRate = view.getFloat32(at + offset + 4, little);
      before = offset;
      offset = view.getUint16(at + offset + 2, little);
      // A chain of blockettes that leaves its record is damaged, and ends there.
      if (layout && offset + 8 > powerOfTwo(view.getUint8(layout + 6))) break;
    }
    return {
      version: 2,
      id: this.#id(at + 8, 12, spellVersion2),
      start,
      sampleRate,
      samples: view.getUint16(at + 30, little),
      encoding: layout ? view.getUint8(layout + 4) : undefined,
      littleEndian: layout ? view.getUint8(layout + 5) === 0 : little,
      dataOffset: view.getUint16(at + 44, little),
      length: layout ? powerOfTwo(view.getUint8(layout + 6)) : this.#lengthToNext(at),
    };
  }

  #version3(at: number): RecordHeader {
    const view = this.#view;
    const encoding = view.getUint8(at + 15);
    const idLength = view.getUint8(at + 33);
    const dataOffset = 40 + idLength + view.getUint16(at + 34, true);
    return {
      version: 3,
      id: this.#id(at + 40, idLength, spellVersion3),
      start: this.#microseconds(at + 8, true) + Math.round(view.getUint32(at + 4, true) / 1000),
      sampleRate: rateTerm(view.getFloat64(at + 16, true)),
      samples: view.getUint32(at + 24, true),
      encoding,
      // Steim frames stay big-endian.
      littleEndian: encoding < STEIM1,
      dataOffset,
      length: dataOffset + view.getUint32(at + 36, true),
    };
  }

  /** Undefined where no record starts here, or its header is cut or impossible. */
  header(at: number): RecordHeader | undefined {
    const version = this.versionAt(at);
    if (!version) return undefined;
    try {
      const header = version === 3 ? this.#version3(at) : this.#version2(at);
      const { length, dataOffset, sampleRate } = header;
      const fits = length >= FIXED_HEADER_BYTES[version] && length <= MAX_RECORD_BYTES && dataOffset <= length;
      return fits && Number.isFinite(sampleRate) && sampleRate >= 0 ? header : undefined;
    } catch (error) {
      if (error instanceof RangeError) return undefined;
      throw error;
    }
  }
}
