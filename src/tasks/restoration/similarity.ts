// PSNR and SSIM of pictures whose values run from 0 to 255, as scikit-image computes them.
// biome-ignore-all lint/style/noNonNullAssertion: hot loops
import type { Size } from '../../kernels/raster.js';
import { range, sum } from '../../lists.js';

/** One plane for each channel, row by row. */
export interface PlanarPicture extends Size {
  planes: (Uint8Array | Uint8ClampedArray | Float64Array)[];
}

const PEAK = 255;
/** Equal pictures have no finite PSNR, and would leave no mean. */
const HIGHEST_PSNR = 100;
const STABILISERS = { mean: (0.01 * PEAK) ** 2, variance: (0.03 * PEAK) ** 2 };

const bell = range(-5, 5).map((offset) => Math.exp(-(offset ** 2) / (2 * 1.5 ** 2)));
/** scikit-image's default, with the sample's covariance, and that of Wang and others, with the population's. */
const WINDOWS = {
  uniform: { weights: new Float64Array(7).fill(1 / 7), correction: 49 / 48 },
  gaussian: { weights: Float64Array.from(bell, (weight) => weight / sum(bell)), correction: 1 },
};

export function meanSquaredError(a: PlanarPicture, b: PlanarPicture): number {
  let total = 0;
  for (const [channel, first] of a.planes.entries()) {
    const second = b.planes[channel]!;
    for (let i = 0; i < first.length; i++) total += (first[i]! - second[i]!) ** 2;
  }
  return total / (a.planes.length * a.width * a.height);
}

export const psnrOf = (error: number): number => Math.min(10 * Math.log10(PEAK ** 2 / error), HIGHEST_PSNR);

/** The mean over every place where the whole window fits. Undefined where there is none. */
export function ssimOf(a: PlanarPicture, b: PlanarPicture, window: keyof typeof WINDOWS): number | undefined {
  const { weights, correction } = WINDOWS[window];
  const { width, height } = a;
  const side = weights.length;
  if (width < side || height < side) return undefined;
  // For each column of the window's rows: the means of x, y, x² + y² and xy.
  const moments = new Float64Array(4 * width);
  let total = 0;
  for (const [channel, first] of a.planes.entries()) {
    const second = b.planes[channel]!;
    for (let top = 0; top + side <= height; top++) {
      moments.fill(0);
      for (let row = 0; row < side; row++) {
        const weight = weights[row]!;
        for (let at = (top + row) * width, to = 0; to < moments.length; at++, to += 4) {
          const x = first[at]!;
          const y = second[at]!;
          moments[to]! += weight * x;
          moments[to + 1]! += weight * y;
          moments[to + 2]! += weight * (x * x + y * y);
          moments[to + 3]! += weight * x * y;
        }
      }
      for (let left = 0; left + side <= width; left++) {
        let x = 0;
        let y = 0;
        let squares = 0;
        let product = 0;
        for (let column = 0, at = 4 * left; column < side; column++, at += 4) {
          const weight = weights[column]!;
          x += weight * moments[at]!;
          y += weight * moments[at + 1]!;
          squares += weight * moments[at + 2]!;
          product += weight * moments[at + 3]!;
        }
        const brightness = (2 * x * y + STABILISERS.mean) / (x * x + y * y + STABILISERS.mean);
        const covariance = correction * (product - x * y);
        const variances = correction * (squares - x * x - y * y);
        total += (brightness * (2 * covariance + STABILISERS.variance)) / (variances + STABILISERS.variance);
      }
    }
  }
  return total / (a.planes.length * (width - side + 1) * (height - side + 1));
}
