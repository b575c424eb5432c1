// The coded data of a scan, one restart interval at a time. WebAssembly has no byte swap, so an interval is copied
// backwards, and an ordinary load then gives its bits in order. A reader's whole state is its position, in bits.
// biome-ignore lint/style/useImportType: AssemblyScript has no type imports
import { Scan } from './job';

const FIRST_RESTART = 0xd0;
const END_OF_IMAGE = 0xd9;

/** A position past the end of any data. */
export const FAILED: usize = 1 << 30;

/** Each component's last DC value. */
export const predictions = memory.data(12, 4);

/** The bits in the current interval. */
export let intervalLength: usize = 0;
let next: usize = 0;
let marker = 0;
let restarts = 0;

/** The address that `peek` counts from. */
export function originOf(scan: Scan): usize {
  return scan.scratchEnd - 8;
}

/** At least 57 bits, from the top down. */
export function peek(origin: usize, position: usize): u64 {
  return load<u64>(origin - (position >> 3)) << (position & 7);
}

/** Copies up to the next marker, without the zero that follows each 0xff. The marker is 0 at the end of the file. */
function copyInterval(scan: Scan): void {
  const end = scan.end;
  let from = next;
  let to = scan.scratchEnd;
  marker = 0;
  while (from < end) {
    const bytes = v128.load(from);
    v128.store(to - 16, i8x16.shuffle(bytes, bytes, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0));
    const found = i8x16.bitmask(i8x16.eq(bytes, i8x16.splat(-1)));
    if (found === 0) {
      from += 16;
      to -= 16;
      continue;
    }
    from += ctz(found) + 2;
    to -= ctz(found);
    if (from > end) break;
    marker = load<u8>(from - 1);
    if (marker !== 0) break;
    to--;
  }
  // Fill bytes may precede a marker.
  while (marker === 0xff && from < end) marker = load<u8>(from++);
  next = from;
  intervalLength = marker === 0 || marker === 0xff ? 0 : (scan.scratchEnd - to) * 8;
  store<u64>(predictions, 0);
  store<u32>(predictions, 0, 8);
}

export function startScan(scan: Scan): void {
  next = scan.start;
  restarts = 0;
  copyInterval(scan);
}

/** Moves to the next interval. False unless the right restart marker leads to it. */
export function restart(scan: Scan): bool {
  if (marker !== FIRST_RESTART + (restarts++ & 7)) return false;
  copyInterval(scan);
  return true;
}

/** Stopping early never sees damage further on, so the rest must at least be coded data up to the last marker. */
export function endsPicture(scan: Scan): bool {
  while (scan.restartInterval > 0 && restart(scan)) {}
  return marker === END_OF_IMAGE;
}
