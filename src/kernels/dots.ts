// Dot products of many vectors with each other, one tile of the matrix at a time.
import { bytesAt, copyIn, kernel, reserve, temporarily } from './memory.js';

/** How many vectors a block holds. Two blocks fit in the processor's cache. */
export const BLOCK = 64;

/**
 * Visits each block with itself and then with every later one. `dots[i * BLOCK + j]` is the product of vector `i` of the
 * block `first` with vector `j` of the block `second`. A vector's length must be a multiple of 4.
 */
export function visitDots(
  blocks: readonly Float32Array[],
  visit: (dots: Float32Array, first: number, second: number) => void,
): void {
  temporarily(() => {
    const dotProducts = kernel('dotProducts');
    const target = reserve(BLOCK * BLOCK * 4);
    const dots = new Float32Array(bytesAt(target, 0).buffer, target, BLOCK * BLOCK);
    for (const [first, rows] of blocks.entries()) {
      temporarily(() => {
        const address = copyIn(rows);
        for (const [step, columns] of blocks.slice(first).entries()) {
          temporarily(() => dotProducts(address, copyIn(columns), BLOCK, rows.length / BLOCK, target));
          visit(dots, first, first + step);
        }
      });
    }
  });
}
