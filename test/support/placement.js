import assert from 'node:assert/strict';
import { pixels } from './tensors.js';

const STEP = 4;
const MARK = 200;

/** A picture, at most 64 pixels a side, in which red and green say where a pixel is. Blue tells it from black padding. */
export const ruler = (height, width) =>
  pixels(
    height,
    width,
    Uint8Array.from({ length: height * width * 3 }, (_, i) => {
      const pixel = Math.floor(i / 3);
      return [(pixel % width) * STEP, Math.floor(pixel / width) * STEP, MARK][i % 3];
    }),
  );

/** Checks that every pixel made from a ruler came from where `toSource` says. Returns how many were checked. */
export function assertPlaced({ shape: [height, width], data }, toSource, tolerance, message) {
  const [scaleX, offsetX, scaleY, offsetY] = toSource;
  let checked = 0;
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const [red, green, blue] = data.subarray((y * width + x) * 3);
      if (Math.abs(blue - MARK) > 0.01) continue;
      const errors = [
        red / STEP + 0.5 - ((x + 0.5) * scaleX + offsetX),
        green / STEP + 0.5 - ((y + 0.5) * scaleY + offsetY),
      ];
      assert.ok(
        Math.max(...errors.map(Math.abs)) <= tolerance,
        `toSource is off by ${errors} at ${x}, ${y}: ${message}`,
      );
      checked++;
    }
  }
  return checked;
}
