// JSON of any length, a part at a time. This only finds where each part ends; JSON.parse reads it.
import { isUtf8 } from 'node:buffer';
import { DataError } from '../errors.js';
import { itemAt } from '../lists.js';
import { type Bytes, bufferOf, memoryBytes, withFile } from './bytes.js';
import { readText, requireFile } from './text.js';

/** A file up to this size is held in memory, which is quicker than reading it again. */
const HELD_BYTES = 32e6;
const BLOCK_BYTES = 1 << 16;
const KEY_BYTES = 1024;
const QUOTE = 0x22;
const COMMA = 0x2c;
const BACKSLASH = 0x5c;
const OPEN_LIST = 0x5b;
const CLOSE_LIST = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;
const IS_MARK = new Uint8Array(256);
for (const mark of [QUOTE, COMMA, BACKSLASH, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT]) IS_MARK[mark] = 1;

/** Where one item lies in the file, or several in a row. */
export interface JsonSpan {
  start: number;
  end: number;
}

export type WithBytes = <T>(use: (bytes: Bytes) => T) => T;

/** Gives a file's bytes as often as they are needed. A pipe can be read only once, so it is held in memory. */
export function rereadable(path: string, what: string): WithBytes {
  const stats = requireFile(path, what);
  if (!stats.isFile() || stats.size <= HELD_BYTES) {
    const held = memoryBytes(Buffer.from(readText(path, what)));
    return (use) => use(held);
  }
  let identity: string | undefined;
  return (use) =>
    withFile(path, (file) => {
      identity ??= file.identity;
      if (file.identity !== identity) throw new DataError(`${path} changed while it was read. Repeat the command.`);
      return use(file);
    });
}

function textAt(bytes: Bytes, { start, end }: JsonSpan): string {
  const content = bytes.read(start, end - start);
  if (!isUtf8(content)) throw new SyntaxError('it is not UTF-8 text');
  return bufferOf(content).toString();
}

/** What is left of a span after its white space, and a byte-order mark. */
function trimmed(bytes: Bytes, { start, end }: JsonSpan): JsonSpan {
  for (let at = start, length = 16; at < end; at += length, length = BLOCK_BYTES) {
    const head = bufferOf(bytes.read(at, Math.min(length, end - at))).toString('latin1');
    const [space = ''] = (at === 0 ? /^(\xef\xbb\xbf)?[ \t\r\n]*/ : /^[ \t\r\n]*/).exec(head) ?? [];
    if (space.length < head.length) return { start: at + space.length, end };
  }
  return { start: end, end };
}

/** What follows the bracket with which a span starts. */
function after(bracket: number, bytes: Bytes, span: JsonSpan): JsonSpan | undefined {
  const { start, end } = trimmed(bytes, span);
  return start < end && bytes.read(start, 1)[0] === bracket ? { start: start + 1, end } : undefined;
}

/** Finds the commas between the parts of one list or object, and its end. */
class Scanner {
  /** The bracket that ended it. */
  closer?: number;
  #depth = 0;
  #inString = false;
  /** How many bytes of the next block a backslash has taken. */
  #skip = 0;

  /** Where the parts that end in this block do so. */
  endsIn(block: Uint8Array): number[] {
    const ends: number[] = [];
    let depth = this.#depth;
    let inString = this.#inString;
    let at = this.#skip;
    for (; at < block.length; at++) {
      const byte = block[at] as number;
      if (IS_MARK[byte] === 0) continue;
      if (byte === QUOTE) inString = !inString;
      else if (inString) at += byte === BACKSLASH ? 1 : 0;
      else if (byte === OPEN_LIST || byte === OPEN_OBJECT) depth++;
      else if (byte === COMMA) {
        if (depth === 0) ends.push(at);
      } else if (byte !== BACKSLASH && depth-- === 0) {
        ends.push(at);
        this.closer = byte;
        break;
      }
    }
    this.#depth = depth;
    this.#inString = inString;
    this.#skip = at - block.length;
    return ends;
  }
}

/**
 * The parts of the list or object that `within` holds, some at a time. `within` starts after the opening bracket. Throws
 * a SyntaxError where it is cut short, or where more follows.
 */
function* partsOf(bytes: Bytes, within: JsonSpan, closer: number): Generator<JsonSpan[]> {
  const scanner = new Scanner();
  let start = within.start;
  for (let base = start; base < within.end && !scanner.closer; base += BLOCK_BYTES) {
    const parts = scanner.endsIn(bytes.read(base, Math.min(BLOCK_BYTES, within.end - base))).map((at) => {
      const part = { start, end: base + at };
      start = part.end + 1;
      return part;
    });
    if (parts.length > 0) yield parts;
  }
  if (scanner.closer !== closer) throw new SyntaxError('the list does not end');
  if (trimmed(bytes, { start, end: within.end }).start < within.end)
    throw new SyntaxError('text follows the end of the list');
}

const wholeOf = ({ size }: Bytes): JsonSpan => ({ start: 0, end: size });

/** What follows the bracket. Undefined unless the bytes begin as a list. */
export const jsonListIn = (bytes: Bytes): JsonSpan | undefined => after(OPEN_LIST, bytes, wholeOf(bytes));

export const jsonItemsAt = (bytes: Bytes, span: JsonSpan): unknown[] => JSON.parse(`[${textAt(bytes, span)}]`);

/** Notes where an item lies. One that follows the last joins its span, so that they are read together. */
export function addSpan(spans: JsonSpan[], start: number, end: number): void {
  const last = spans.at(-1);
  if (last?.end === start - 1) last.end = end;
  else spans.push({ start, end });
}

/** Throws a SyntaxError where the list is damaged or cut short. */
export function* jsonItems(bytes: Bytes, list: JsonSpan): Generator<JsonSpan & { value: unknown }> {
  for (const parts of partsOf(bytes, list, CLOSE_LIST)) {
    const start = itemAt(parts, 0).start;
    const { end } = itemAt(parts, -1);
    const values = jsonItemsAt(bytes, { start, end });
    const isEmpty = start === list.start && values.length === 0 && bytes.read(end, 1)[0] === CLOSE_LIST;
    if (isEmpty) continue;
    if (values.length !== parts.length) throw new SyntaxError('an item of the list is missing');
    for (const [i, part] of parts.entries()) yield { start: part.start, end: part.end, value: values[i] };
  }
}

/**
 * The object that the bytes hold, with the list under `key` left empty, and where that list lies. Undefined unless they
 * begin as an object.
 */
export function jsonObjectAround(bytes: Bytes, key: string): { rest: unknown; list?: JsonSpan } | undefined {
  const object = after(OPEN_OBJECT, bytes, wholeOf(bytes));
  if (!object) return undefined;
  let list: JsonSpan | undefined;
  const members = [...partsOf(bytes, object, CLOSE_OBJECT)].flat().map((member) => {
    const { start, end } = trimmed(bytes, member);
    const head = bufferOf(bytes.read(start, Math.min(end - start, KEY_BYTES))).toString('latin1');
    const [named = '', name = '""'] = /^("(?:[^"\\]|\\.)*")\s*:/.exec(head) ?? [];
    const found = JSON.parse(name) === key && after(OPEN_LIST, bytes, { start: start + named.length, end });
    if (!found) return textAt(bytes, member);
    list = found;
    return `${name}:[]`;
  });
  return { rest: JSON.parse(`{${members.join()}}`), list };
}
