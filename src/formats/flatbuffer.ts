import { createRequire } from 'node:module';
import type { ByteBuffer } from 'flatbuffers';
import { type Bytes, bufferOf, memoryBytes } from './bytes.js';

const require = createRequire(import.meta.url);

/** A FlatBuffers table read by field number, without generated code. Every offset is checked against the file's end. */
export class Table {
  private constructor(
    private readonly buffer: ByteBuffer,
    private readonly file: Bytes,
    private readonly position: number,
  ) {
    file.read(position, 4);
    file.read(position - buffer.readInt32(position), 4);
  }

  static root(bytes: Uint8Array): Table {
    const flatbuffers: typeof import('flatbuffers') = require('flatbuffers');
    const buffer = new flatbuffers.ByteBuffer(bytes);
    return new Table(buffer, memoryBytes(bytes), buffer.__indirect(0));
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

  #tableAt(at: number): Table {
    return new Table(this.buffer, this.file, this.buffer.__indirect(at));
  }

  table(field: number): Table | undefined {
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

  tables(field: number): Table[] {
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

/** The value of a FlexBuffer, which is FlatBuffers' format for data without a schema. */
export function flexValue(bytes: Uint8Array): unknown {
  const { toObject }: typeof import('flatbuffers/js/flexbuffers.js') = require('flatbuffers/js/flexbuffers.js');
  return toObject(Uint8Array.from(bytes).buffer);
}
