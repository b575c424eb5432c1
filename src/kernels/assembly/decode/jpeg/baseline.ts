// A sequential scan: decodes the blocks of the window, passes over those before and beside it, and stops below it.
import { endsPicture, FAILED, intervalLength, originOf, peek, predictions, restart, startScan } from './bits';
import {
  advanceOf,
  bitsOf,
  decodeSymbol,
  END_OF_BLOCK,
  KEY_SHIFT,
  LEAD_ADVANCE,
  LEAD_VALUE,
  NO_SYMBOL,
  PAIR_ADVANCE,
  PAIR_BITS,
  PAIR_MASK,
  signedValue,
  valueAfter,
} from './huffman';
import { PLACES } from './idct';
// biome-ignore lint/style/useImportType: AssemblyScript has no type imports
import { acTableOf, BLOCK, dcTableOf, Job, memberOf, Scan } from './job';
import { reconstructRow } from './pixels';

/** Returns the position after the block. Without `keep`, the compiler leaves out the work on values. */
function decodeBlock(origin: usize, position: usize, scan: Scan, component: usize, block: usize, keep: bool): usize {
  let bits = peek(origin, position);
  const dc = inline.always(decodeSymbol(dcTableOf(scan, component), bits));
  if (dc === NO_SYMBOL) return FAILED;
  const level = load<i32>(predictions + component * 4) + inline.always(valueAfter(bits, dc));
  store<i32>(predictions + component * 4, level);
  if (keep) store<i16>(block, level);
  position += bitsOf(dc);

  const table = acTableOf(scan, component);
  let key = <usize>((bits << bitsOf(dc)) >> KEY_SHIFT);
  let at: usize = 0;
  do {
    // The key comes from the bits before, so that the look-up need not wait for this load.
    bits = peek(origin, position);
    const entry = table + key;
    const lead = at + load<u8>(entry, LEAD_ADVANCE);
    let length: i32;
    let mask: i32;
    if (lead < 63) {
      length = load<u8>(entry, PAIR_BITS);
      if (keep) store<i16>(block + load<u8>(lead, PLACES), load<i8>(entry, LEAD_VALUE));
      at += load<u8>(entry, PAIR_ADVANCE);
      mask = keep ? load<u16>(entry + key, PAIR_MASK) : 0;
    } else {
      // A long code, or a lead that may be the block's last coefficient.
      const symbol = inline.always(decodeSymbol(table, bits));
      if (symbol === NO_SYMBOL) return FAILED;
      length = bitsOf(symbol);
      at += inline.always(advanceOf(symbol));
      mask = (1 << (symbol & 15)) - 1;
    }
    bits = rotl<u64>(bits, length);
    key = <usize>(bits >> KEY_SHIFT);
    position += length;
    if (keep) store<i16>(block + load<u8>(at, PLACES), inline.always(signedValue(<i32>bits, mask)));
  } while (at < 63);
  return at - 64 < <usize>END_OF_BLOCK - 64 ? FAILED : position;
}

/** The MCUs that are left before the next restart marker. */
let untilRestart = 0;

function decodeMcus(job: Job, scan: Scan, position: usize, count: i32, block: usize, keep: bool): usize {
  const origin = originOf(scan);
  for (; count > 0 && position <= intervalLength; count--) {
    if (untilRestart-- === 0) {
      if (!restart(scan)) return FAILED;
      untilRestart = scan.restartInterval - 1;
      position = 0;
    }
    for (let member = 0; member < job.memberCount && position < FAILED; member++, block += BLOCK) {
      const component = memberOf(job, member).component;
      position = inline.always(decodeBlock(origin, position, scan, component, block, keep));
    }
  }
  return position;
}

function skipMcus(job: Job, scan: Scan, position: usize, count: i32): usize {
  return inline.always(decodeMcus(job, scan, position, count, 0, false));
}

function keepMcus(job: Job, scan: Scan, position: usize, count: i32, block: usize): usize {
  return inline.always(decodeMcus(job, scan, position, count, block, true));
}

/** False where the data is damaged. */
export function decodeBaseline(job: Job, scan: Scan): bool {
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
