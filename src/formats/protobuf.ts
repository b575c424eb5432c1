import { PbfReader } from 'pbf';
import { DataError } from '../errors.js';
import { type Bytes, bufferOf, memoryBytes, slice, viewOf } from './bytes.js';

const VARINT = 0;
const FIXED64 = 1;
const DELIMITED = 2;
const FIXED32 = 5;
const FIXED_SIZES: Record<number, number> = { [FIXED64]: 8, [FIXED32]: 4 };
/** A message up to this size is read in one piece. A larger one may hold weights, which are stepped over. */
const SMALL_MESSAGE = 1 << 16;

function varint(reader: PbfReader, signed: boolean): number {
  try {
    return reader.readVarint(signed);
  } catch (cause) {
    throw new DataError('is not valid protobuf', { cause });
  }
}

/** A protobuf message read by field number, without a schema and without touching fields that nobody asks for. */
export class Message {
  readonly #fields = new Map<number, (number | Bytes)[]>();

  constructor(source: Bytes) {
    const bytes = source.size <= SMALL_MESSAGE ? memoryBytes(source.read(0, source.size)) : source;
    for (let at = 0; at < bytes.size; ) {
      const reader = new PbfReader(bytes.read(at, Math.min(20, bytes.size - at)));
      const key = varint(reader, false);
      const type = key & 7;
      if (key < 8 || ![VARINT, FIXED64, DELIMITED, FIXED32].includes(type))
        throw new DataError('is not valid protobuf');
      const number = type === VARINT ? varint(reader, true) : 0;
      const size = type === DELIMITED ? varint(reader, false) : (FIXED_SIZES[type] ?? 0);
      const payload = slice(bytes, at + reader.pos, size);
      const values = this.#fields.get(key >>> 3) ?? [];
      values.push(type === VARINT ? number : payload);
      this.#fields.set(key >>> 3, values);
      at += reader.pos + size;
    }
  }

  has(field: number): boolean {
    return this.#fields.has(field);
  }

  blobs(field: number): Bytes[] {
    return (this.#fields.get(field) ?? []).filter((value) => typeof value !== 'number');
  }

  messages(field: number): Message[] {
    return this.blobs(field).map((blob) => new Message(blob));
  }

  message(field: number): Message | undefined {
    const last = this.blobs(field).at(-1);
    return last && new Message(last);
  }

  strings(field: number): string[] {
    return this.blobs(field).map((blob) => bufferOf(blob.read(0, blob.size)).toString());
  }

  string(field: number): string {
    return this.strings(field).at(-1) ?? '';
  }

  /** Signed integers, packed or not. */
  integers(field: number): number[] {
    return (this.#fields.get(field) ?? []).flatMap((value) => {
      if (typeof value === 'number') return [value];
      const reader = new PbfReader(value.read(0, value.size));
      const values: number[] = [];
      while (reader.pos < value.size) values.push(varint(reader, true));
      return values;
    });
  }

  integer(field: number): number | undefined {
    return this.integers(field).at(-1);
  }

  #fixed(field: number, width: number, read: (view: DataView, at: number) => number): number[] {
    return this.blobs(field).flatMap((blob) => {
      const view = viewOf(blob.read(0, blob.size));
      return Array.from({ length: blob.size / width }, (_, i) => read(view, i * width));
    });
  }

  /** 32-bit floats, packed or not. */
  floats(field: number): number[] {
    return this.#fixed(field, 4, (view, at) => view.getFloat32(at, true));
  }

  doubles(field: number): number[] {
    return this.#fixed(field, 8, (view, at) => view.getFloat64(at, true));
  }
}
