// A JSON list of any length, an item at a time. This only finds where each item ends; JSON.parse reads it.
import { type Bytes, bufferOf } from './bytes.js';

const BLOCK_BYTES = 1 << 20;
const QUOTE = 0x22;
const COMMA = 0x2c;
const BACKSLASH = 0x5c;
const OPEN_LIST = 0x5b;
const CLOSE_LIST = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;

/** Where one item lies in the file, or several in a row. */
export interface JsonSpan {
  start: number;
  end: number;
}

const textAt = (bytes: Bytes, { start, end }: JsonSpan) => bufferOf(bytes.read(start, end - start)).toString();

/** Where the first item may start. Undefined unless the bytes begin as a list. */
export function jsonListStart(bytes: Bytes): number | undefined {
  const opening = /^\s*\[/.exec(textAt(bytes, { start: 0, end: Math.min(bytes.size, BLOCK_BYTES) }));
  return opening ? Buffer.byteLength(opening[0]) : undefined;
}

export const jsonItemsAt = (bytes: Bytes, span: JsonSpan): unknown[] => JSON.parse(`[${textAt(bytes, span)}]`);

/** Throws a SyntaxError where the list is damaged or cut short. */
export function* jsonItems(bytes: Bytes, listStart: number): Generator<JsonSpan & { value: unknown }> {
  let start = listStart;
  let depth = 0;
  let inString = false;
  let isEscaped = false;
  for (let base = listStart; base < bytes.size; base += BLOCK_BYTES) {
    const block = bufferOf(bytes.read(base, Math.min(BLOCK_BYTES, bytes.size - base)));
    for (let i = 0; i < block.length; i++) {
      const byte = block[i];
      if (isEscaped) isEscaped = false;
      else if (byte === QUOTE) inString = !inString;
      else if (inString) isEscaped = byte === BACKSLASH;
      else if (byte === OPEN_LIST || byte === OPEN_OBJECT) depth++;
      else if (depth > 0) depth -= Number(byte === CLOSE_LIST || byte === CLOSE_OBJECT);
      else if (byte === COMMA || byte === CLOSE_LIST) {
        const end = base + i;
        const text = start >= base ? block.toString('utf8', start - base, i) : textAt(bytes, { start, end });
        const isEmptyList = byte === CLOSE_LIST && start === listStart && text.trim() === '';
        if (!isEmptyList) yield { start, end, value: JSON.parse(text) };
        start = end + 1;
        if (byte === COMMA) continue;
        const rest = textAt(bytes, { start, end: Math.min(bytes.size, start + BLOCK_BYTES) });
        if (rest.trim() !== '') throw new SyntaxError('text follows the end of the list');
        return;
      }
    }
  }
  throw new SyntaxError('the list does not end');
}
