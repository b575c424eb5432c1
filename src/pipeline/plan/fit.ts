// Sizes a chain to a model: its lengths, then the order of its axes, then its type.
import { DataError, UsageError } from '../../errors.js';
import type { AippFields } from '../../formats/aipp/fields.js';
import { aippOf } from '../../formats/aipp/settings.js';
import type { Demand } from '../../models/demand.js';
import type { Resizing } from '../../stages/stage.js';
import { layoutName } from '../../stages/value/layout.js';
import { isFloat } from '../../tensor/dtype.js';
import { lengthOf, type TensorSpec, withLengths } from '../../tensor/tensor.js';
import {
  type Adjustable,
  addedStep,
  type Chain,
  isStage,
  optionsOf,
  type Step,
  specOf,
  withOptions,
} from '../recipe/pipeline.js';
import { misfit, withoutPadding } from './feed.js';
import { sizedAipp } from './fit-aipp.js';
import { type AxisMatch, matchAxes, orderOf } from './match-axes.js';

const RESIZABLE_AXES = ['height', 'width', 'time'];

export interface Fitting {
  /** How messages name the output. */
  what: string;
  demand: Demand;
  adjustable: readonly Adjustable[];
  rounding?: string;
}

export const PINNED_ADVICE =
  'The pipeline or --set pins this. Use the model that it is for, or another pipeline ("tensorprep list").';

const READER_ADVICE: Record<string, string> = {
  'read-array':
    '--input-axes names the axes, which --layout needs, and --labels column:-1 sets a column of labels aside.',
  'read-signal': '--set channels.order=... chooses channels.',
};

const lastIndexOf = (chain: Chain, name: string) => chain.findLastIndex((step) => isStage(step, name));

function resized(chain: Chain, resizing: Resizing): Chain {
  if (Object.values(resizing).every(({ from, to }) => from === to)) return chain;
  return chain.map((step) => {
    if (!step.stage.fit) return step;
    const changes = Object.entries(step.stage.fit(optionsOf(step), resizing) as object);
    return withOptions(step, Object.fromEntries(changes.filter(([option]) => !step.pinned.includes(option))));
  });
}

const resizingTo = (spec: TensorSpec, { axes, lengths }: AxisMatch): Resizing =>
  Object.fromEntries(
    axes.flatMap((axis, i) => (lengths[i] ? [[axis, { from: lengthOf(spec, axis), to: lengths[i] }]] : [])),
  );

const isAippStep = (step: Step) => isStage(step, 'aipp') || isStage(step, 'aipp-input');

/** Gives the AIPP stage its config, and sizes the stages before it to the config's source. */
export function fitAipp(chain: Chain, { what, demand, adjustable }: Fitting): Chain {
  const at = chain.findIndex(isAippStep);
  const step = chain[at];
  if (!step) {
    if (!demand.aipp) return chain;
    throw new (demand.input?.aipp ? DataError : UsageError)([
      `${what} is not made for AIPP, ${demand.input?.aipp ? `and ${demand.origin} was compiled with it` : 'so --aipp does not apply'}.`,
      'AIPP normalises on the device, so it wants raw pixels: use the pipeline ascend-aipp.',
    ]);
  }
  const config = demand.aipp ?? (step.options.config as AippFields | undefined);
  if (!config) return chain;
  const before = specOf(chain.slice(0, at));
  const [height, width] = [lengthOf(before, 'height'), lengthOf(before, 'width')];
  const sized = sizedAipp(config, demand, height && width ? { height, width } : undefined);
  const { source, crop } = aippOf(sized);
  const resizing = {
    height: { from: height, to: source.height, seen: crop?.height },
    width: { from: width, to: source.width, seen: crop?.width },
  };
  const host = step.stage.name === 'aipp' && adjustable.includes('dtype') && !step.pinned.includes('dtype');
  const dtype = host && (demand.dtype === 'int8' || demand.dtype === 'uint8') ? { dtype: demand.dtype } : {};
  const fitted = chain.with(at, withOptions(step, { config: sized, ...dtype }));
  return adjustable.includes('size') ? resized(fitted, resizing) : fitted;
}

/** Sets the option of the last such stage, or adds the stage. What is pinned stays, for the final check to refuse. */
function setLast(
  chain: Chain,
  name: string,
  options: Record<string, unknown>,
  free: boolean,
  { demand }: Fitting,
): Chain {
  const at = lastIndexOf(chain, name);
  if (at < 0) return [...chain, addedStep(name, options, demand.origin)];
  return free && chain[at]!.pinned.length === 0 ? chain.with(at, withOptions(chain[at]!, options)) : chain;
}

function fitType(chain: Chain, spec: TensorSpec, fitting: Fitting): Chain {
  const { dtype } = fitting.demand;
  if (!dtype || dtype === spec.dtype || spec.quantization) return chain;
  if (!isFloat(dtype) && isFloat(spec.dtype)) {
    const remedy = `Nothing is rounded to ${dtype}. If the values are whole already, say so with --set cast.dtype=${dtype}.`;
    throw misfit(fitting.what, spec, fitting.demand, remedy);
  }
  return setLast(chain, 'cast', { dtype }, fitting.adjustable.includes('dtype'), fitting);
}

export function fitChain(given: Chain, fitting: Fitting): Chain {
  const { what, demand, adjustable } = fitting;
  const stored = specOf(given);
  if (stored.aipp) return given;
  const unpadded = withoutPadding(stored, demand);
  const spec = unpadded ?? stored;
  const layoutAt = lastIndexOf(given, 'layout');
  const freeLayout = layoutAt < 0 || (adjustable.includes('layout') && given[layoutAt]!.pinned.length === 0);
  // An array's lengths are those of its file, whatever its axes are called.
  const sizing = given.some(({ stage }) => stage.fit) ? RESIZABLE_AXES : [];
  const open = sizing.filter((axis) => lengthOf(spec, axis) === null);
  const resizable = adjustable.includes('size') ? sizing : open;
  const match = matchAxes(spec, demand, {
    resizable,
    keepOrder: !freeLayout || spec.axes.every((axis) => axis.startsWith('axis')),
  });
  if (!match) {
    const grey = spec.channels?.length === 3 && given[0]!.stage.name === 'decode-image' && adjustable.includes('size');
    if (grey && matchAxes(withLengths(spec, { channel: 1 }), demand, { resizable, keepOrder: false })) {
      const rest = given.slice(1).filter((step) => !isStage(step, 'color'));
      const like = optionsOf(given[0]!).like;
      const same = rest.every(
        (step) =>
          !isStage(step, 'normalize') ||
          Object.values(optionsOf(step)).every((values) => !Array.isArray(values) || values.length === 1),
      );
      if (same) return fitChain([given[0]!, addedStep('grayscale', { like }, demand.origin), ...rest], fitting);
    }
    const couldResize = matchAxes(spec, demand, { resizable: sizing, keepOrder: true });
    throw misfit(
      what,
      stored,
      demand,
      couldResize
        ? PINNED_ADVICE
        : `No order of its axes gives that shape. ${READER_ADVICE[given[0]!.stage.name] ?? ''}`.trim(),
    );
  }

  let chain = resized(given, resizingTo(spec, match));
  const sameLayout =
    match.axes.join() === spec.axes.join() || (!freeLayout && orderOf(spec, match.axes) === orderOf(spec));
  if (!unpadded && !sameLayout) chain = setLast(chain, 'layout', { axes: layoutName(match.axes) }, freeLayout, fitting);
  return fitType(chain, stored, fitting);
}
