import { createRequire } from 'node:module';
import type { Builder, ByteBuffer } from 'flatbuffers';
import { type Bytes, bufferOf, memoryBytes } from './bytes.js';

const require = createRequire(import.meta.url);

/** A FlatBuffers table read by field number, without generated code. Every offset is checked against the file's end. */
export class FlatTable {
  private constructor(
    private readonly buffer: ByteBuffer,
    private readonly file: Bytes,
    readonly position: number,
  ) {
    file.read(position, 4);
    file.read(position - buffer.readInt32(position), 4);
  }

  static root(bytes: Uint8Array): FlatTable {
    const flatbuffers: typeof import('flatbuffers') = require('flatbuffers');
    const buffer = new flatbuffers.ByteBuffer(bytes);
    return new FlatTable(buffer, memoryBytes(bytes), buffer.__indirect(0));
  }

  /** Where a field is stored. Undefined where it is absent, and so has its default. */
  positionOf(field: number): number | undefined {
    const offset = this.buffer.__offset(this.position, 4 + 2 * field);
    return offset ? this.position + offset : undefined;
  }

  byte(field: number): number {
    const at = this.positionOf(field);
    return at === undefined ? 0 : this.buffer.readInt8(at);
  }

  integer(field: number): number {
    const at = this.positionOf(field);
    return at === undefined ? 0 : this.buffer.readInt32(at);
  }

  long(field: number): number {
    const at = this.positionOf(field);
    return at === undefined ? 0 : Number(this.buffer.readInt64(at));
  }

  /** Where the list in a field starts, with its length. */
  listPosition(field: number): number | undefined {
    const at = this.positionOf(field);
    return at === undefined ? undefined : this.buffer.__indirect(at);
  }

  #tableAt(at: number): FlatTable {
    return new FlatTable(this.buffer, this.file, this.buffer.__indirect(at));
  }

  table(field: number): FlatTable | undefined {
    const at = this.positionOf(field);
    return at === undefined ? undefined : this.#tableAt(at);
  }

  #vector(field: number, width: number): { start: number; bytes: Uint8Array } {
    const at = this.positionOf(field);
    if (at === undefined) return { start: 0, bytes: new Uint8Array() };
    const start = this.buffer.__vector(at);
    return { start, bytes: this.file.read(start, this.buffer.__vector_len(at) * width) };
  }

  #list<T>(field: number, width: number, read: (at: number) => T): T[] {
    const { start, bytes } = this.#vector(field, width);
    return Array.from({ length: bytes.length / width }, (_, i) => read(start + i * width));
  }

  bytes(field: number): Uint8Array {
    return this.#vector(field, 1).bytes;
  }

  string(field: number): string {
    return bufferOf(this.bytes(field)).toString();
  }

  tables(field: number): FlatTable[] {
    return this.#list(field, 4, (at) => this.#tableAt(at));
  }

  integers(field: number): number[] {
    return this.#list(field, 4, (at) => this.buffer.readInt32(at));
  }

  longs(field: number): number[] {
    return this.#list(field, 8, (at) => Number(this.buffer.readInt64(at)));
  }

  floats(field: number): number[] {
    return this.#list(field, 4, (at) => this.buffer.readFloat32(at));
  }
}

/** A whole number, a text, a list of numbers, a table by field number, or a list of tables. */
export type FieldValue = number | string | Int32Array | Uint8Array | FlatTable | NewTable | (FlatTable | NewTable)[];
export type NewTable = { [field: number]: FieldValue | undefined };

/** No list in a file is aligned more strictly. */
const ALIGNMENT = 64;

/**
 * A file with a new root, which may refer to any `Table` of the old file. References only point forwards, so the new
 * tables go in front, and the old file follows unchanged from `shift`.
 */
export function withNewRoot(old: Uint8Array, root: NewTable, identifier: string): { bytes: Buffer; shift: number } {
  const flatbuffers: typeof import('flatbuffers') = require('flatbuffers');
  const builder: Builder = new flatbuffers.Builder();
  builder.prep(ALIGNMENT, 0);

  /** The builder counts backwards from its end, where the old file will start. */
  function write(value: Exclude<FieldValue, number>): number {
    if (value instanceof FlatTable) return -value.position;
    if (typeof value === 'string') return builder.createString(value);
    if (value instanceof Uint8Array) return builder.createByteVector(value);
    if (value instanceof Int32Array) {
      builder.startVector(4, value.length, 4);
      for (const number of value.toReversed()) builder.addInt32(number);
      return builder.endVector();
    }
    if (Array.isArray(value)) {
      const items = value.map(write);
      builder.startVector(4, items.length, 4);
      for (const item of items.reverse()) builder.addOffset(item);
      return builder.endVector();
    }
    const fields = Object.entries(value).flatMap(([field, each]) => {
      if (each === undefined) return [];
      const isNumber = typeof each === 'number';
      return { field: Number(field), isNumber, word: isNumber ? each : write(each) };
    });
    builder.startObject(Math.max(0, ...fields.map(({ field }) => field + 1)));
    for (const { field, isNumber, word } of fields) {
      if (isNumber) builder.addFieldInt32(field, word, 0);
      else builder.addFieldOffset(field, word, 0);
    }
    return builder.endObject();
  }

  builder.finish(write(root), identifier);
  const front = builder.asUint8Array();
  return { bytes: Buffer.concat([front, old]), shift: front.length };
}

/** The value of a FlexBuffer, which is FlatBuffers' format for data without a schema. */
export function flexValue(bytes: Uint8Array): unknown {
  const { toObject }: typeof import('flatbuffers/js/flexbuffers.js') = require('flatbuffers/js/flexbuffers.js');
  return toObject(Uint8Array.from(bytes).buffer);
}
