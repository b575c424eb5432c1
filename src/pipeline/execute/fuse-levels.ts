// Fuses a stage that can give quantised levels itself with the quantize stage after it, so that no floats are stored.
import type { QuantizeOptions } from '../../kernels/quantize.js';
import { tensorOfLevels } from '../../stages/value/quantize.js';
import { isKnown } from '../../tensor/tensor.js';
import { type Fused, isBuiltIn, type Link } from './link.js';

export function fusedLevels([first, second]: readonly Link[]): Fused | undefined {
  const levelsOf = first?.definition.levels;
  if (!first || !levelsOf || !isBuiltIn(second, 'quantize')) return undefined;
  const { shape, axes } = second.spec;
  if (!isKnown(shape)) return undefined;
  const options = second.options as unknown as QuantizeOptions;
  return {
    links: [first, second],
    run(value, notes) {
      const levels = levelsOf(value, first.options, notes.contextFor(first.input), options);
      return levels && tensorOfLevels(levels, { shape, axes }, options, notes);
    },
  };
}
