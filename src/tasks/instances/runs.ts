// Masks as COCO has them: runs of pixels down each column in turn. Polygons are filled as pycocotools fills them.
// biome-ignore-all lint/style/noNonNullAssertion: hot loops
import type { Size } from '../../kernels/raster.js';
import type { Box } from '../detection/boxes.js';
import { turnedMask } from '../orientation.js';

/** pycocotools draws outlines on a grid that is this much finer. */
const FINE = 5;

export interface RunMask extends Size {
  /** Where each run starts, and then where it has ended, as `column * height + row`. */
  edges: Int32Array;
  area: number;
}

const SLAB = 1 << 16;
let slab = new Int32Array(0);
let used = 0;

/** Zeros. A results file has millions of short lists, and a buffer for each would cost more than filling it does. */
export function allocate(length: number): Int32Array {
  if (used + length > slab.length) {
    slab = new Int32Array(Math.max(length, SLAB));
    used = 0;
  }
  used += length;
  return slab.subarray(used - length, used);
}

export function runMask(places: Int32Array | readonly number[], { width, height }: Size): RunMask {
  const edges = places instanceof Int32Array ? places : new Int32Array(places);
  let area = 0;
  for (let i = 1; i < edges.length; i += 2) area += edges[i]! - edges[i - 1]!;
  return { width, height, edges, area };
}

/** The counts are the lengths of the runs, which start with the background. Undefined unless they fill the picture. */
export function fromCounts(counts: ArrayLike<number>, size: Size): RunMask | undefined {
  const edges = allocate(counts.length);
  let length = 0;
  let at = 0;
  for (let i = 0; i < counts.length; i++) {
    const count = counts[i]!;
    if (!(count >= 0)) return undefined;
    if (i % 2 === 1 && count > 0) {
      edges[length++] = at;
      edges[length++] = at + count;
    }
    at += count;
  }
  return at === size.width * size.height ? runMask(edges.subarray(0, length), size) : undefined;
}

/** Each count is in groups of five bits, with a sixth for "more". From the fourth on, it is a difference from the last but one. */
export function parseCounts(text: string): Int32Array {
  const counts = allocate(text.length);
  let length = 0;
  for (let at = 0; at < text.length; ) {
    let count = 0;
    let shift = 0;
    let group: number;
    do {
      group = text.charCodeAt(at++) - 48;
      count |= (group & 31) << shift;
      shift += 5;
    } while (group & 32);
    if (group & 16) count |= -1 << shift;
    counts[length] = length > 2 ? count + counts[length - 2]! : count;
    length++;
  }
  return counts.subarray(0, length);
}

export function countsText({ edges, width, height }: RunMask): string {
  const ends = edges[edges.length - 1] === width * height ? [...edges] : [...edges, width * height];
  const counts = ends.map((end, i) => end - (ends[i - 1] ?? 0));
  let text = '';
  for (const [i, count] of counts.entries()) {
    let rest = i > 2 ? count - counts[i - 2]! : count;
    for (let hasMore = true; hasMore; ) {
      const group = rest & 31;
      rest >>= 5;
      hasMore = rest !== (group & 16 ? -1 : 0);
      text += String.fromCharCode(48 + group + (hasMore ? 32 : 0));
    }
  }
  return text;
}

/** Every place where the outline crosses the middle of a column, in order. */
function crossingsOf(polygon: readonly number[], { width, height }: Size): Float64Array {
  const fine = polygon.map((value) => Math.trunc(FINE * value + 0.5));
  const crossings: number[] = [];
  /** The outline steps between the fine columns `x` and `x + 1`. */
  function cross(x: number, y: number): void {
    const column = (x - 2) / FINE;
    if (Number.isInteger(column) && column >= 0 && column < width)
      crossings.push(column * height + Math.ceil(Math.min(Math.max((y + 0.5) / FINE - 0.5, 0), height)));
  }
  const length = fine.length & ~1;
  for (let from = 0; from < length; from += 2) {
    const to = (from + 2) % length;
    const isFlat = Math.abs(fine[to]! - fine[from]!) >= Math.abs(fine[to + 1]! - fine[from + 1]!);
    const isForward = isFlat ? fine[from]! <= fine[to]! : fine[from + 1]! <= fine[to + 1]!;
    const x = fine[isForward ? from : to]!;
    const y = fine[(isForward ? from : to) + 1]!;
    const across = fine[isForward ? to : from]! - x;
    const down = fine[(isForward ? to : from) + 1]! - y;
    if (isFlat) {
      const slope = down / across;
      const first = Math.max(2, x + ((((2 - x) % FINE) + FINE) % FINE)) - x;
      for (let step = first; step < across && x + step < FINE * width; step += FINE)
        cross(x + step, Math.min(Math.trunc(y + slope * step + 0.5), Math.trunc(y + slope * (step + 1) + 0.5)));
      continue;
    }
    const slope = across / down;
    for (let step = 0, before = Math.trunc(x + 0.5); step < down; step++) {
      const after = Math.trunc(x + slope * (step + 1) + 0.5);
      if (after !== before) cross(Math.min(before, after), y + step);
      before = after;
    }
  }
  return Float64Array.from(crossings).sort();
}

/** The pixels inside any of the polygons, each of which is x, y, x, y and so on. */
export function fromPolygons(polygons: readonly (readonly number[])[], size: Size): RunMask {
  const runs: [start: number, end: number][] = [];
  for (const polygon of polygons) {
    const crossings = crossingsOf(polygon, size);
    for (let i = 0; i < crossings.length; i += 2)
      runs.push([crossings[i]!, crossings[i + 1] ?? size.width * size.height]);
  }
  if (polygons.length > 1) runs.sort((a, b) => a[0] - b[0]);
  const edges: number[] = [];
  for (const [start, end] of runs) {
    const last = edges.length - 1;
    if (last > 0 && start <= edges[last]!) edges[last] = Math.max(edges[last]!, end);
    else if (end > start) edges.push(start, end);
  }
  return runMask(edges, size);
}

export function sharedPixels({ edges: a }: RunMask, { edges: b }: RunMask): number {
  if (!(a[0]! < b[b.length - 1]! && b[0]! < a[a.length - 1]!)) return 0;
  let shared = 0;
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    shared += Math.max(Math.min(a[i + 1]!, b[j + 1]!) - Math.max(a[i]!, b[j]!), 0);
    if (a[i + 1]! < b[j + 1]!) i += 2;
    else j += 2;
  }
  return shared;
}

export function boundsOf({ edges, height }: RunMask): Box {
  if (edges.length === 0) return [0, 0, 0, 0];
  let top = height;
  let bottom = 0;
  for (let i = 0; i < edges.length; i += 2) {
    const row = edges[i]! % height;
    const end = row + edges[i + 1]! - edges[i]!;
    // A run that goes on into the next column touches both the bottom and the top.
    top = Math.min(top, end > height ? 0 : row);
    bottom = Math.max(bottom, Math.min(end, height));
  }
  const left = Math.floor(edges[0]! / height);
  return [left, top, Math.ceil(edges[edges.length - 1]! / height) - left, bottom - top];
}

/** Sets the mask's pixels to `value`, in a picture that is stored row by row. */
export function paint({ edges, width, height }: RunMask, picture: Uint8Array, value: number): void {
  for (let i = 0; i < edges.length; i += 2)
    for (let at = edges[i]!; at < edges[i + 1]!; at++) picture[(at % height) * width + Math.floor(at / height)] = value;
}

export function turnedRuns(mask: RunMask, orientation: number): RunMask {
  if (orientation === 1) return mask;
  const pixels = new Uint8Array(mask.width * mask.height);
  paint(mask, pixels, 1);
  const { width, height, data } = turnedMask({ ...mask, data: pixels }, orientation);
  const edges: number[] = [];
  for (let at = 0; at < data.length; at++)
    if (data[(at % height) * width + Math.floor(at / height)] !== edges.length % 2) edges.push(at);
  return runMask(edges.length % 2 ? [...edges, data.length] : edges, { width, height });
}
