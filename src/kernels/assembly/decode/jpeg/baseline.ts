// A sequential scan: decodes the blocks of the window, passes over those before and beside it, and stops below it.
import { endsPicture, FAILED, intervalLength, originOf, peek, predictions, restart, startScan } from './bits';
import {
  AC,
  advanceOf,
  bitsOf,
  COMPONENT_BYTES,
  decodeSymbol,
  END_OF_BLOCK,
  KEY_SHIFT,
  LEAD_ADVANCE,
  LEAD_VALUE,
  LENGTH,
  loadTables,
  NO_SYMBOL,
  PAIR_ADVANCE,
  PAIR_BITS,
  PAIR_MASK,
  SYMBOL,
  signedValue,
  TABLES,
} from './huffman';
import { PLACES } from './idct';
// biome-ignore lint/style/useImportType: AssemblyScript has no type imports
import { BLOCK, JpegJob, Scan, tableSourceOf } from './job';
import { reconstructRow } from './pixels';

// A component's tables are a type, so that each has code of its own with their address in it. Its size is their index.
class Luma {}
class Blue {
  first: u8 = 0;
}
class Red {
  first: u8 = 0;
  second: u8 = 0;
}

/** A position, with the bits that follow it in the upper half, so that a block's first look-up need not wait for a load. */
function cursorAt(position: usize, bits: u64): u64 {
  return (bits & 0xffffffff00000000) | position;
}

/** Returns the cursor after the block. Without `keep`, the compiler leaves out the work on values. */
function decodeBlock<T>(origin: usize, cursor: u64, component: usize, block: usize, keep: bool): u64 {
  const tables = TABLES + offsetof<T>() * COMPONENT_BYTES;
  let position = <usize>cursor;
  let bits = peek(origin, position);
  let key = <usize>(cursor >> KEY_SHIFT);
  let length = <u64>load<u8>(key, tables + LENGTH);
  let size = <u64>load<u8>(key, tables + SYMBOL);
  if (length === 0) {
    const symbol = decodeSymbol(tables, bits);
    if (symbol === NO_SYMBOL) return FAILED;
    length = symbol >> 8;
    size = symbol & 15;
  }
  length += size;
  bits = rotl<u64>(bits, length);
  key = <usize>(bits >> KEY_SHIFT);
  position += <usize>length;
  const level = load<i32>(component * 4, predictions) + inline.always(signedValue(<i32>bits, (1 << (<i32>size)) - 1));
  store<i32>(component * 4, level, predictions);
  if (keep) store<i16>(block, level);

  let at: usize = 0;
  do {
    // The key comes from the bits before, so that the look-up need not wait for this load.
    bits = peek(origin, position);
    const lead = at + load<u8>(key, tables + AC + LEAD_ADVANCE);
    let mask: i32;
    if (lead < 63) {
      length = <u64>load<u8>(key, tables + AC + PAIR_BITS);
      if (keep) store<i16>(block + load<u8>(lead, PLACES), load<i8>(key, tables + AC + LEAD_VALUE));
      at += load<u8>(key, tables + AC + PAIR_ADVANCE);
      mask = keep ? load<u16>(key + key, tables + AC + PAIR_MASK) : 0;
    } else {
      // A long code, or a lead that may be the block's last coefficient.
      const symbol = inline.always(decodeSymbol(tables + AC, bits));
      if (symbol === NO_SYMBOL) return FAILED;
      length = <u64>(<u32>bitsOf(symbol));
      at += inline.always(advanceOf(symbol));
      mask = (1 << (symbol & 15)) - 1;
    }
    bits = rotl<u64>(bits, length);
    key = <usize>(bits >> KEY_SHIFT);
    position += <usize>length;
    if (keep) store<i16>(block + load<u8>(at, PLACES), inline.always(signedValue(<i32>bits, mask)));
  } while (at < 63);
  if (at - 64 < <usize>END_OF_BLOCK - 64) return FAILED;
  return cursorAt(position, bits);
}

/** Most files have one pair of tables for both kinds of chroma. */
let sharesTables = false;

/** The MCUs that are left before the next restart marker. */
let untilRestart = 0;

function decodeMcus(job: JpegJob, scan: Scan, position: usize, count: i32, block: usize, keep: bool): usize {
  if (position > intervalLength) return FAILED;
  const origin = originOf(scan);
  let cursor = cursorAt(position, peek(origin, position));
  for (; count > 0 && <usize>cursor <= intervalLength; count--) {
    if (untilRestart-- === 0) {
      if (!restart(scan)) return FAILED;
      untilRestart = scan.restartInterval - 1;
      cursor = cursorAt(0, peek(origin, 0));
    }
    const chroma = block + job.across * job.down * BLOCK;
    do {
      cursor = inline.always(decodeBlock<Luma>(origin, cursor, 0, block, keep));
      if (<usize>cursor >= FAILED) return FAILED;
      block += BLOCK;
    } while (block < chroma);
    if (job.blue === 0) continue;
    cursor = inline.always(decodeBlock<Blue>(origin, cursor, 1, block, keep));
    if (<usize>cursor >= FAILED) return FAILED;
    if (sharesTables) cursor = inline.always(decodeBlock<Blue>(origin, cursor, 2, block + BLOCK, keep));
    else cursor = inline.always(decodeBlock<Red>(origin, cursor, 2, block + BLOCK, keep));
    block += 2 * BLOCK;
  }
  return <usize>cursor;
}

function skipMcus(job: JpegJob, scan: Scan, position: usize, count: i32): usize {
  return inline.always(decodeMcus(job, scan, position, count, 0, false));
}

function keepMcus(job: JpegJob, scan: Scan, position: usize, count: i32, block: usize): usize {
  return inline.always(decodeMcus(job, scan, position, count, block, true));
}

/** False where the data is damaged. */
export function decodeBaseline(job: JpegJob, scan: Scan): bool {
  sharesTables =
    tableSourceOf(scan, 1, true) === tableSourceOf(scan, 2, true) &&
    tableSourceOf(scan, 1, false) === tableSourceOf(scan, 2, false);
  if (!loadTables(scan, sharesTables ? 2 : 3, true)) return false;
  startScan(scan);
  untilRestart = scan.restartInterval > 0 ? scan.restartInterval : i32.MAX_VALUE;
  const wanted = job.endColumn - job.firstColumn;
  let position: usize = 0;
  let unwanted = job.firstRow * job.columns + job.firstColumn;
  for (let row = job.firstRow; row < job.endRow; row++, unwanted = job.columns - wanted) {
    position = keepMcus(job, scan, skipMcus(job, scan, position, unwanted), wanted, job.coefficients);
    if (position > intervalLength || !reconstructRow(job, row, job.coefficients)) return false;
  }
  return endsPicture(scan);
}
