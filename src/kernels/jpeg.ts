import { createRequire } from 'node:module';
import { packagePath } from '../package.js';
import { shellWord } from '../wording.js';
import { bytesAt } from './memory.js';
import { type Frame, newFrame, type Region } from './raster.js';

interface Binding {
  decode(file: Uint8Array, pixels: Uint8Array, stride: number, ...window: number[]): number;
}

/** The binding widens a window by its spare columns, and libjpeg further, to the start of a block. */
const EXTRA_COLUMNS = 48;

let binding: Binding | null | undefined;

function loadBinding(): Binding | null {
  if (binding === undefined) {
    try {
      binding = createRequire(import.meta.url)(packagePath(`native/jpeg-${process.platform}-${process.arch}.node`));
    } catch {
      binding = null;
    }
  }
  return binding ?? null;
}

export const hasFastLane = (): boolean => loadBinding() !== null;

export const fastLaneAdvice = (): string =>
  `the JPEG fast lane is absent, so sharp decodes (the same bytes, more slowly); to build it: node ${shellWord(packagePath('native/build.js'))}`;

/** Decodes a region with libjpeg-turbo; undefined where the file is unusual in any way, or the binding absent. */
export function decodeJpegRegion(file: Uint8Array, { left, top, width, height }: Region): Frame | undefined {
  const frame = newFrame({ width, height }, Math.ceil((width + EXTRA_COLUMNS) / 16) * 64);
  const pixels = bytesAt(frame.address, frame.stride * height);
  const column = loadBinding()?.decode(file, pixels, frame.stride, left, top, width, height) ?? -1;
  return column < 0 ? undefined : { ...frame, address: frame.address + column * 4 };
}
