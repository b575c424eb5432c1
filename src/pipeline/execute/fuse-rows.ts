// A window that is standardised, cast to float32 and laid out goes through the kernels with no tensor in between.
import { located } from '../../errors.js';
import { narrowed, resident, transposed } from '../../kernels/floats.js';
import { isResident } from '../../kernels/memory.js';
import { scaledSingles } from '../../kernels/rows.js';
import { rowsToSwap } from '../../stages/value/layout.js';
import type { RowScaling } from '../../stages/value/standardize.js';
import { elementCount, isKnown, lengthOf } from '../../tensor/tensor.js';
import { type Fused, isBuiltIn, type Link } from './link.js';

/** A layout that swaps two axes of known lengths, with any idle stages before it. It is worked out only once. */
export function knownSwap(all: readonly Link[]): Fused | undefined {
  const idle = all.findIndex(
    ({ module, definition, options }) => module || (definition as Partial<RowScaling>).rowTerms?.(options) !== 'none',
  );
  const layout = all[idle];
  if (!isBuiltIn(layout, 'layout') || layout.input.dtype !== 'float32') return undefined;
  const given = layout.input.shape;
  const { shape, axes } = layout.spec;
  if (!isKnown(given) || !isKnown(shape) || elementCount(shape) !== elementCount(given)) return undefined;
  const rows = rowsToSwap({ shape: given, axes: layout.input.axes }, axes);
  if (!rows) return undefined;
  return {
    links: all.slice(0, idle + 1),
    run: ({ data }) =>
      isResident(data) ? { dtype: 'float32', shape, axes, data: transposed(data as Float32Array, rows) } : undefined,
  };
}

/** Fuses the first links if they are those three stages. The standardising and the layout may be absent. */
export function fusedRows(all: readonly Link[]): Fused | undefined {
  const [first] = all;
  if (first?.input.dtype !== 'float64' || first.input.axes.join() !== 'channel,time') return undefined;
  const scaling = first.module ? undefined : (first.definition as Partial<RowScaling>).rowTerms?.(first.options);
  const [cast, layout] = all.slice(scaling ? 1 : 0);
  if (!isBuiltIn(cast, 'cast') || cast.spec.dtype !== 'float32') return undefined;
  const links = all.slice(0, all.indexOf(isBuiltIn(layout, 'layout') ? layout : cast) + 1);
  const { shape, axes } = (isBuiltIn(layout, 'layout') ? layout : cast).spec;
  const given = first.input.shape;
  if (!isKnown(given) || !isKnown(shape) || elementCount(shape) !== elementCount(given)) return undefined;

  const window = { shape: given, axes: first.input.axes };
  const rows = lengthOf(window, 'channel');
  const swapped = rowsToSwap(window, axes) !== undefined;
  return {
    links,
    run(value, notes) {
      const values = resident(value.data as Float64Array);
      try {
        const data =
          typeof scaling === 'function' ? scaledSingles(values, rows, scaling(values, rows, notes)) : narrowed(values);
        return data && { dtype: 'float32', shape, axes, data: swapped ? transposed(data, rows) : data };
      } catch (error) {
        throw located(first.stage, error);
      }
    },
  };
}
