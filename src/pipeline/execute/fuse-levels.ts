// A stage that can give quantised levels itself goes into the quantize stage after it with no floats in between.
import type { Notes } from '../../stages/notes.js';
import { clipped, type QuantizeOptions } from '../../stages/value/quantize.js';
import { isKnown, type Tensor } from '../../tensor/tensor.js';
import type { Link } from './link.js';

/** `run` gives undefined where the stage declines. The plain stages then do the work. */
export function fusedLevels([first, second]: readonly Link[]) {
  const levelsOf = first?.definition.levels;
  if (!first || !levelsOf || !second || second.module || second.definition.role !== 'quantize') return undefined;
  const { shape, axes } = second.spec;
  if (!isKnown(shape)) return undefined;
  const options = second.options as unknown as QuantizeOptions;
  return {
    links: [first, second],
    run(value: Tensor, notes: Notes): Tensor | undefined {
      const levels = levelsOf(value, first.options, notes.contextFor(first.input), options);
      return levels && clipped(levels, { shape, axes }, options, notes);
    },
  };
}
