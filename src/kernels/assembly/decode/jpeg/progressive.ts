// The scans of a progressive picture. Each adds some bits of some coefficients, down to the window's last row.
import { FAILED, intervalLength, originOf, peek, predictions, restart, startScan } from './bits';
import { AC, bitsOf, decodeSymbol, loadTables, NO_SYMBOL, tablesOf, valueAfter } from './huffman';
import { PLACES } from './idct';
// biome-ignore lint/style/useImportType: AssemblyScript has no type imports
import { BLOCK, componentOf, JpegJob, Scan } from './job';

/** The blocks still to come that have no new coefficient in this scan. */
let emptyBlocks = 0;
let untilRestart = 0;

function decodeDc(scan: Scan, position: usize, component: usize, block: usize): usize {
  const bits = peek(originOf(scan), position);
  if (scan.high > 0) {
    store<i16>(block, load<i16>(block) | ((<i32>(bits >> 63)) << scan.low));
    return position + 1;
  }
  const symbol = decodeSymbol(tablesOf(component), bits);
  const level = load<i32>(predictions + component * 4) + valueAfter(bits, symbol);
  store<i32>(predictions + component * 4, level);
  store<i16>(block, level << scan.low);
  return symbol === NO_SYMBOL || level !== <i16>level ? FAILED : position + bitsOf(symbol);
}

/** Starts a run of empty blocks, which includes the current one. Returns the bits that its symbol takes. */
function startEmptyRun(bits: u64, symbol: i32): i32 {
  const size = (symbol >> 4) & 15;
  const length = (symbol >> 8) + size;
  emptyBlocks = (1 << size) + (<i32>rotl<u64>(bits, length) & ((1 << size) - 1));
  return length;
}

function decodeFirstAc(scan: Scan, position: usize, block: usize, occupied: usize): usize {
  const origin = originOf(scan);
  const table = tablesOf(scan.component) + AC;
  let added: u64 = 0;
  for (let at = scan.first; at <= scan.last && emptyBlocks === 0; at++) {
    const bits = peek(origin, position);
    const symbol = inline.always(decodeSymbol(table, bits));
    const run = (symbol >> 4) & 15;
    if (symbol === NO_SYMBOL) return FAILED;
    if ((symbol & 15) === 0 && run < 15) {
      position += startEmptyRun(bits, symbol);
      break;
    }
    at += run;
    // Beyond 15 bits a coefficient would wrap round, perhaps to zero.
    if (at > scan.last || (symbol & 15) + scan.low > 15) return FAILED;
    store<i16>(block + load<u8>(at, PLACES), inline.always(valueAfter(bits, symbol)) << scan.low);
    added |= (<u64>((symbol & 15) > 0)) << at;
    position += bitsOf(symbol);
  }
  if (emptyBlocks > 0) emptyBlocks--;
  store<u64>(occupied, load<u64>(occupied) | added);
  return position;
}

/** Reads one more bit of each of the coefficients in `which`. */
function correct(origin: usize, position: usize, block: usize, which: u64, low: i32): usize {
  for (; which !== 0; which &= which - 1, position++) {
    const place = block + load<u8>(<usize>ctz(which), PLACES);
    const value = <i32>load<i16>(place);
    store<i16>(place, value + ((<i32>(peek(origin, position) >> 63)) << low) * ((value >> 31) | 1));
  }
  return position;
}

function refineAc(scan: Scan, position: usize, block: usize, occupied: usize): usize {
  const origin = originOf(scan);
  const table = tablesOf(scan.component) + AC;
  const low = scan.low;
  const known = load<u64>(occupied);
  // The coefficients of the band that are still to come.
  let ahead = (u64.MAX_VALUE << scan.first) & (u64.MAX_VALUE >> (63 - scan.last));
  while (ahead !== 0 && emptyBlocks === 0) {
    const bits = peek(origin, position);
    const symbol = inline.always(decodeSymbol(table, bits));
    let run = (symbol >> 4) & 15;
    if (symbol === NO_SYMBOL || (symbol & 15) > 1) return FAILED;
    if ((symbol & 15) === 0 && run < 15) {
      position += startEmptyRun(bits, symbol);
      break;
    }
    let zeros = ahead & ~known;
    for (; run > 0; run--) zeros &= zeros - 1;
    if (zeros === 0) return FAILED;
    const passed = zeros ^ (zeros - 1);
    position = inline.always(correct(origin, position + bitsOf(symbol), block, known & ahead & passed, low));
    store<i16>(block + load<u8>(<usize>ctz(zeros), PLACES), inline.always(valueAfter(bits, symbol)) << scan.low);
    store<u64>(occupied, load<u64>(occupied) | ((<u64>(symbol & 1)) << ctz(zeros)));
    ahead &= ~passed;
  }
  if (emptyBlocks > 0) emptyBlocks--;
  return inline.always(correct(origin, position, block, known & ahead, low));
}

/** The position at which the next MCU starts. */
function startMcu(scan: Scan, position: usize): usize {
  if (position > intervalLength) return FAILED;
  if (untilRestart-- > 0) return position;
  untilRestart = scan.restartInterval - 1;
  emptyBlocks = 0;
  return restart(scan) ? 0 : FAILED;
}

function decodeInterleaved(job: JpegJob, scan: Scan): usize {
  let position: usize = 0;
  let block = job.coefficients;
  for (let mcus = job.endRow * job.columns; mcus > 0 && position < FAILED; mcus--) {
    position = startMcu(scan, position);
    for (let member = 0; member < job.memberCount && position < FAILED; member++, block += BLOCK) {
      position = decodeDc(scan, position, componentOf(job, member).component, block);
    }
  }
  return position;
}

/** A scan of one component goes block by block, and leaves out the blocks that only fill up an MCU. */
function decodeComponent(job: JpegJob, scan: Scan): usize {
  const isLuma = scan.component === 0;
  const wide = isLuma ? job.across - 1 : 0;
  const tall = isLuma ? job.down - 1 : 0;
  const firstMember = isLuma ? 0 : job.across * job.down + scan.component - 1;
  const columns = isLuma ? (job.width + 7) >> 3 : job.columns;
  const rows = isLuma ? min((job.height + 7) >> 3, job.endRow << tall) : job.endRow;
  let position: usize = 0;
  for (let y = 0; y < rows; y++) {
    for (let x = 0; x < columns; x++) {
      position = inline.always(startMcu(scan, position));
      if (position >= FAILED) return FAILED;
      const mcu = (y >> tall) * job.columns + (x >> wide);
      const index = <usize>(mcu * job.memberCount + firstMember + ((y & tall) << wide) + (x & wide));
      const block = job.coefficients + index * BLOCK;
      if (scan.first === 0) position = decodeDc(scan, position, scan.component, block);
      else if (scan.high === 0) position = decodeFirstAc(scan, position, block, job.occupied + index * 8);
      else position = refineAc(scan, position, block, job.occupied + index * 8);
    }
  }
  return position;
}

/** False where the data is damaged. */
export function decodeProgressiveScan(job: JpegJob, scan: Scan): bool {
  if (!loadTables(scan, 3, false)) return false;
  startScan(scan);
  emptyBlocks = 0;
  untilRestart = scan.restartInterval > 0 ? scan.restartInterval : i32.MAX_VALUE;
  const position = scan.component < 0 ? decodeInterleaved(job, scan) : decodeComponent(job, scan);
  return position <= intervalLength;
}
