// Huffman tables, looked up by the next 11 bits. Each field has an array of its own, because a plain byte index is
// quicker.
// biome-ignore lint/style/useImportType: AssemblyScript has no type imports
import { Scan, tableSourceOf } from './job';

const KEY_BITS = 11;
const KEYS = 1 << KEY_BITS;
/** The distance between arrays, which leaves room for a vector store past the end of each. */
const ARRAY = KEYS + 16;
export const KEY_SHIFT: u64 = 64 - KEY_BITS;

// Single codes: the length (0 where it is over 11 bits) and the symbol.
export const LENGTH = 0;
export const SYMBOL = ARRAY;
// For longer codes, by length: the first 16 bits that are past them, and what leads from a code to its symbol.
const LIMITS = 2 * ARRAY;
const PLACES = LIMITS + 128;
/** The number of bytes that the table was made from, or 0, and those bytes, which long codes read. */
const SOURCE = PLACES + 128;

// Most AC symbols are short, so one look-up often finds a whole one with its value, the lead, and the code of the
// next. Where there is no lead, it is a zero just after the last coefficient, which changes nothing.
export const PAIR_BITS = 3 * ARRAY;
export const PAIR_ADVANCE = 4 * ARRAY;
export const LEAD_ADVANCE = 5 * ARRAY;
export const LEAD_VALUE = 6 * ARRAY;
/** Of the second symbol's value; two bytes each. */
export const PAIR_MASK = 7 * ARRAY;

/** Each component has a DC table and an AC table here. A fixed address saves a step between one look-up and the next. */
export const AC = 3 * ARRAY;
export const COMPONENT_BYTES = AC + 9 * ARRAY;
export const TABLES = memory.data(3 * COMPONENT_BYTES, 64);

/** The end of a block counts as a step this far. */
export const END_OF_BLOCK = 128;
/** What `decodeSymbol` gives for bits that are no code. */
export const NO_SYMBOL = 0;

/** Sets `count` bytes, and up to 15 more. */
function fill(to: usize, value: i32, count: i32): void {
  for (const end = to + count; to < end; to += 16) v128.store(to, i8x16.splat(<i8>value));
}

/** `source` has the number of codes of each length from 1 to 16, then their symbols. False where libjpeg refuses it. */
function buildCodes(source: usize, table: usize, isDc: bool): bool {
  let symbols = source + 16;
  let code = 0;
  for (let length = 1; length <= 16; length++, code <<= 1) {
    const end = code + load<u8>(source + length - 1);
    if (end >= 1 << length) return false;
    store<usize>(table + length * 4, symbols - code, PLACES);
    store<i32>(table + length * 4, end << (16 - length), LIMITS);
    for (; code < end; code++) {
      const symbol = <i32>load<u8>(symbols++);
      if (isDc && symbol > 15) return false;
      if (length > KEY_BITS) continue;
      const key = code << (KEY_BITS - length);
      fill(table + LENGTH + key, length, KEYS >> length);
      fill(table + SYMBOL + key, symbol, KEYS >> length);
    }
    if (length === KEY_BITS) fill(table + LENGTH + end, 0, KEYS - end);
  }
  return true;
}

/** The symbol at the top of `bits`, plus 256 times the length of its code. */
export function decodeSymbol(table: usize, bits: u64): i32 {
  const entry = table + <usize>(bits >> KEY_SHIFT);
  const short = <i32>load<u8>(entry, LENGTH);
  if (short !== 0) return (short << 8) | load<u8>(entry, SYMBOL);
  const top = <i32>(bits >> 48);
  for (let length = KEY_BITS + 1; length <= 16; length++) {
    if (top < load<i32>(table + length * 4, LIMITS))
      return (length << 8) | load<u8>(load<usize>(table + length * 4, PLACES) + (top >> (16 - length)));
  }
  return NO_SYMBOL;
}

/** A value whose top bit is clear stands for a negative number. */
export function signedValue(bits: i32, mask: i32): i32 {
  const value = bits & mask;
  return value - (mask & ((value + value - mask) >> 31));
}

/** The value that follows the code at the top of `bits`, given what `decodeSymbol` said of it. */
export function valueAfter(bits: u64, symbol: i32): i32 {
  return inline.always(signedValue(<i32>rotl<u64>(bits, bitsOf(symbol)), (1 << (symbol & 15)) - 1));
}

/** The bits of a code and its value. */
export function bitsOf(symbol: i32): i32 {
  return (symbol >> 8) + (symbol & 15);
}

/** How far along the block an AC symbol's coefficient lies. */
export function advanceOf(symbol: i32): i32 {
  return (symbol & 15) > 0 || (symbol & 255) === 0xf0 ? ((symbol >> 4) & 15) + 1 : END_OF_BLOCK;
}

function setPairs(table: usize, key: i32, count: i32, bits: i32, advance: i32, lead: i32, value: i32, mask: i32): void {
  fill(table + PAIR_BITS + key, bits, count);
  fill(table + PAIR_ADVANCE + key, advance, count);
  fill(table + LEAD_ADVANCE + key, lead, count);
  fill(table + LEAD_VALUE + key, value, count);
  for (let i = key; i < key + count; i += 8) v128.store(table + i * 2, i16x8.splat(<i16>mask), PAIR_MASK);
}

/** Adds the pairs to an AC table. Keys are filled in ascending order, in runs that share their entry. */
function buildPairs(table: usize): void {
  for (let key = 0; key < KEYS; ) {
    const length = <i32>load<u8>(table + key, LENGTH);
    const symbol = (length << 8) | load<u8>(table + key, SYMBOL);
    let bits = bitsOf(symbol);
    let advance = advanceOf(symbol);
    let mask = (1 << (symbol & 15)) - 1;
    let count = KEYS >> length;
    let lead = 1;
    let value = 0;
    if (length === 0) {
      lead = END_OF_BLOCK;
      count = 1;
    } else if (bits < KEY_BITS && advance !== END_OF_BLOCK && mask <= 127) {
      const next = table + ((key << bits) & (KEYS - 1));
      const nextLength = <i32>load<u8>(next, LENGTH);
      count = 1;
      if (nextLength > 0 && bits + nextLength <= KEY_BITS) {
        const second = (nextLength << 8) | load<u8>(next, SYMBOL);
        count = KEYS >> (bits + nextLength);
        lead = advance;
        value = signedValue(key >> (KEY_BITS - bits), mask);
        bits += bitsOf(second);
        advance += advanceOf(second);
        mask = (1 << (second & 15)) - 1;
      }
    }
    setPairs(table, key, count, bits, advance, lead, value, mask);
    key += count;
  }
}

export function tablesOf(component: usize): usize {
  return TABLES + component * COMPONENT_BYTES;
}

/** Makes a table from its `source` in the file, unless it holds that already, as it often does. False where invalid. */
function loadTable(source: usize, table: usize, isDc: bool, withPairs: bool): bool {
  let length: usize = 16;
  for (let i: usize = 0; i < 16; i++) length += load<u8>(source + i);
  if (length === load<usize>(table, SOURCE) && memory.compare(source, table + SOURCE + 4, length) === 0) return true;
  store<usize>(table, 0, SOURCE);
  memory.copy(table + SOURCE + 4, source, length);
  if (!buildCodes(table + SOURCE + 4, table, isDc)) return false;
  if (withPairs) buildPairs(table);
  if (isDc || withPairs) store<usize>(table, length, SOURCE);
  return true;
}

/** Makes the tables that a scan needs for its first `count` components. False where one is invalid. */
export function loadTables(scan: Scan, count: usize, withPairs: bool): bool {
  for (let component: usize = 0; component < count; component++) {
    const dc = tableSourceOf(scan, component, true);
    const ac = tableSourceOf(scan, component, false);
    if (dc !== 0 && !loadTable(dc, tablesOf(component), true, false)) return false;
    if (ac !== 0 && !loadTable(ac, tablesOf(component) + AC, false, withPairs)) return false;
  }
  return true;
}
