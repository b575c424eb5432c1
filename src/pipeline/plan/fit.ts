// Fits a chain to a model: its lengths, then the order of its axes, then its type. Each stage answers for its own options.

import { TensorprepError } from '../../errors.js';
import type { Rounding } from '../../kernels/quantize.js';
import { itemAt } from '../../lists.js';
import type { Demand } from '../../models/demand.js';
import { builtInStages } from '../../stages/index.js';
import type { Reader } from '../../stages/read/reader.js';
import type { Resizing, Wanted } from '../../stages/stage.js';
import { isFloat } from '../../tensor/dtype.js';
import { lengthOf, type TensorSpec, withLengths } from '../../tensor/tensor.js';
import {
  type Adjustable,
  type Chain,
  describeChain,
  optionsOf,
  readerOf,
  type Step,
  specOf,
  withOptions,
} from '../recipe/pipeline.js';
import { type AxisMatch, matchAxes, orderOf } from './match-axes.js';
import { shapeMismatchError, withoutPadding } from './shape-mismatch.js';

const USUALLY_RESIZED = ['height', 'width', 'time'];

export interface Fitting {
  /** How messages name the output. */
  what: string;
  demand: Demand;
  adjustable: readonly Adjustable[];
  /** For a quantize stage that is added. */
  rounding?: Rounding;
}

export const PINNED_ADVICE =
  'The pipeline or --set pins this. Use the model that it is for, or another pipeline ("tensorprep list").';

const ADVICE_BY_DATA: Record<Reader['reads'], string> = {
  picture: '',
  array: '--input-axes names the axes, which --layout needs, and --labels column:-1 sets a column of labels aside.',
  signal: '--set channels.order=... chooses channels, and --set channels.mix=mono averages them.',
};

export const withUnpinned = (step: Step, changes: object = {}): Step =>
  withOptions(step, Object.fromEntries(Object.entries(changes).filter(([option]) => !step.pinned.includes(option))));

/** Folds the wanted lengths backwards: each stage changes its options, and says what it then needs of its input. */
export function resized(chain: Chain, wanted: Resizing): Chain {
  if (Object.values(wanted).every(({ from, to }) => from === to)) return chain;
  const specs = describeChain(chain);
  const fitted: Step[] = [];
  let resizing = wanted;
  for (const [i, given] of [...chain.entries()].reverse()) {
    const step = withUnpinned(given, given.stage.fit?.(optionsOf(given), resizing));
    const input = specs[i - 1];
    if (input && step.stage.needs) resizing = step.stage.needs(optionsOf(step), resizing, input);
    fitted.unshift(step);
  }
  return fitted;
}

const resizingTo = (spec: TensorSpec, { axes, lengths }: AxisMatch): Resizing =>
  Object.fromEntries(
    axes.flatMap((axis, i) => (lengths[i] ? [[axis, { from: lengthOf(spec, axis), to: lengths[i] }]] : [])),
  );

/** A step of the built-in stage that provides what is wanted. */
export function stepProviding(wanted: Wanted, place: string): Step {
  const steps = [...builtInStages.values()].flatMap((stage) => {
    const options = stage.provide?.(wanted);
    return options ? [{ stage, options, pinned: [], place }] : [];
  });
  return itemAt(steps, 0);
}

const lastProviding = (chain: Chain, wanted: Wanted) => chain.findLast(({ stage }) => stage.provide?.(wanted));

/** Changes the last step that can provide it, or adds one. A pinned step stays as it is, for the final check to refuse. */
function providing(chain: Chain, wanted: Wanted, adjustable: boolean, place: string): Chain {
  const step = lastProviding(chain, wanted);
  if (!step) return [...chain, stepProviding(wanted, place)];
  if (!adjustable || step.pinned.length > 0) return chain;
  return chain.with(chain.lastIndexOf(step), withOptions(step, step.stage.provide?.(wanted) ?? {}));
}

function fitType(chain: Chain, spec: TensorSpec, { what, demand, adjustable }: Fitting): Chain {
  const { dtype } = demand;
  if (!dtype || dtype === spec.dtype || spec.quantization) return chain;
  if (!isFloat(dtype) && isFloat(spec.dtype)) {
    const remedy =
      specOf(chain.slice(0, 1)).dtype === dtype
        ? 'Give --quantize raw if the model takes the values as they were read.'
        : `If the values are whole already, say so with --set cast.dtype=${dtype}.`;
    throw shapeMismatchError(what, specOf(chain), demand, `Nothing is rounded to ${dtype}. ${remedy}`);
  }
  return providing(chain, { dtype }, adjustable.includes('dtype'), demand.origin);
}

/** Where the pipeline allows it, the divisor that brings pixels to the range 0 to 1 follows their depth. */
export function fitDepth(chain: Chain, { adjustable }: Fitting): Chain {
  if (!adjustable.includes('depth') || specOf(chain.slice(0, 1)).dtype !== 'uint16') return chain;
  const wanted = { white: 0xffff };
  const step = chain.find(({ stage }) => stage.provide?.(wanted));
  return step ? chain.with(chain.indexOf(step), withUnpinned(step, step.stage.provide?.(wanted))) : chain;
}

/** The chain for grey pictures; undefined where a later stage has a value for each colour. */
function inGrey(chain: Chain, place: string): Chain | undefined {
  const first = itemAt(chain, 0);
  const rest = chain.slice(1).filter(({ stage, module }) => module || stage.role !== 'color');
  const grey = [first, stepProviding({ grey: optionsOf(first) }, place), ...rest];
  try {
    return lengthOf(specOf(grey), 'channel') === 1 ? grey : undefined;
  } catch (error) {
    if (error instanceof TensorprepError) return undefined;
    throw error;
  }
}

export function fitChain(given: Chain, fitting: Fitting): Chain {
  const { what, demand, adjustable } = fitting;
  const stored = specOf(given);
  const unpadded = withoutPadding(stored, demand);
  const spec = unpadded ?? stored;
  const layout = lastProviding(given, { axes: spec.axes });
  const freeLayout = !layout || (adjustable.includes('layout') && layout.pinned.length === 0);
  // Only a stage changes a length. An array's lengths are those of its file, whatever its axes are called.
  const sizing = given.flatMap(({ stage }) => (stage.fit ? (stage.resizes ?? USUALLY_RESIZED) : []));
  const resizable = sizing.filter((axis) => adjustable.includes('size') || lengthOf(spec, axis) === null);
  const keepOrder = !freeLayout || spec.axes.every((axis) => axis.startsWith('axis'));
  const match = matchAxes(spec, demand, { resizable, keepOrder });
  if (!match) {
    const { reads } = readerOf(given);
    const mayBeGrey = reads === 'picture' && spec.channels?.length === 3 && adjustable.includes('size');
    const wantsGrey =
      mayBeGrey && matchAxes(withLengths(spec, { channel: 1 }), demand, { resizable, keepOrder: false });
    const grey = wantsGrey && inGrey(given, demand.origin);
    if (grey) return fitChain(grey, fitting);
    const couldResize = matchAxes(spec, demand, { resizable: sizing, keepOrder: true });
    const advice = couldResize ? PINNED_ADVICE : `No order of its axes gives that shape. ${ADVICE_BY_DATA[reads]}`;
    throw shapeMismatchError(what, stored, demand, advice.trim());
  }

  const sized = resized(given, resizingTo(spec, match));
  const sameLayout =
    match.axes.join() === spec.axes.join() || (!freeLayout && orderOf(spec, match.axes) === orderOf(spec));
  const arranged = unpadded || sameLayout ? sized : providing(sized, { axes: match.axes }, freeLayout, demand.origin);
  return fitType(arranged, stored, fitting);
}
