// What a model's file says, or gives away, about how it wants its pictures.

import { basename } from 'node:path';
import { cheapest, range, sum } from '../../lists.js';
import type { Demand } from '../../models/demand.js';
import { isJsonObject } from '../../models/metadata/claims.js';
import type { Embedded, Port, PortQuantization } from '../../models/model.js';
import { stagesOfProcessor } from '../../pipeline/recipe/processor.js';
import { usualInputOf } from '../../tasks/usual-input.js';
import { integerRange, isFloat } from '../../tensor/dtype.js';
import { forChannel, type TensorSpec } from '../../tensor/tensor.js';
import type { Choice } from '../candidate.js';
import { isGrey, type Order, rawPixels, type Scaling, scalings, valuesOf } from './scalings.js';

export interface Evidence {
  /** What was read, and what follows from it. */
  reason: string;
  values: Choice;
  /** The same values in the other channel order. */
  reversed?: Choice;
  /** The values were worked out from a range, and not read. */
  isInferred: boolean;
  statesOrder: boolean;
}

interface Finding {
  scaling: Scaling;
  reason: string;
}

/** The real values that black and white take, averaged over the channels. */
type Range = [low: number, high: number];

/** Two ranges may differ by this share of their width and still be taken for the same. */
const TOLERANCE = 0.2;
const known: Scaling[] = [scalings.pixels, scalings.unit, scalings.centred, scalings.torchvision, scalings.caffe];

function rangeOf({ divisor, mean, std }: Scaling, { mean: shift = [0], std: spread = [1] }: Embedded = {}): Range {
  const after = (level: number, channel: number) =>
    ((level / divisor - forChannel(mean, channel)) / forChannel(std, channel) - forChannel(shift, channel)) /
    forChannel(spread, channel);
  const average = (level: number) => sum(range(0, 2).map((channel) => after(level, channel))) / 3;
  return [average(0), average(255)];
}

const distance = ([low, high]: Range, [from, to]: Range) =>
  (Math.abs(low - from) + Math.abs(high - to)) / Math.min(Math.abs(high - low), Math.abs(to - from));

function nearestKnown(costOf: (scaling: Scaling) => number): Scaling | undefined {
  const { item, cost } = cheapest(known, (scaling) => Math.max(costOf(scaling), TOLERANCE / 10));
  return cost <= TOLERANCE ? item : undefined;
}

const brief = (value: number) => Number(value.toPrecision(3));

/** A graph that starts by normalising wants whatever that turns into a usual range. */
function fromGraph({ embedded }: Port): Finding | undefined {
  if (!embedded?.mean && !embedded?.std) return undefined;
  const scaling = nearestKnown((input) =>
    Math.min(...known.map((inner) => distance(rangeOf(input, embedded), rangeOf(inner)))),
  );
  return scaling && { scaling, reason: 'the graph normalises its input itself' };
}

function realRange({ dtype, scale, zeroPoint }: PortQuantization): Range {
  const real = (level: number) => (level - forChannel(zeroPoint, 0)) * forChannel(scale, 0);
  const [least, greatest] = integerRange(dtype);
  return [real(least), real(greatest)];
}

/** A quantised input was calibrated on real data, so its scale and zero point span that data's range. */
function fromScale(quantization: PortQuantization | undefined): Finding | undefined {
  if (!quantization) return undefined;
  const [low, high] = realRange(quantization);
  // A symmetric scale spans the largest magnitude on both sides.
  const symmetric = ([from, to]: Range): Range => [Math.min(from, -to), Math.max(to, -from)];
  const scaling =
    nearestKnown((each) => distance(rangeOf(each), [low, high])) ??
    nearestKnown((each) => distance(symmetric(rangeOf(each)), [low, high]) / 2);
  return scaling && { scaling, reason: `the input's scale and zero point span ${brief(low)} to ${brief(high)}` };
}

function fromMetadata({ preprocessing }: Port): Finding | undefined {
  if (!preprocessing?.mean && !preprocessing?.std) return undefined;
  const { origin, channels, mean = [0], std = [1] } = preprocessing;
  const asRgb = (values: number[]) => (channels === 'BGR' ? values.toReversed() : values);
  const stated = {
    description: `mean ${mean.map(brief)}, deviation ${std.map(brief)}`,
    divisor: 1,
    mean: asRgb(mean),
    std: asRgb(std),
    orders: [],
  };
  const plain = new Set(mean).size * new Set(std).size === 1;
  const same = plain ? known.find((each) => distance(rangeOf(each), rangeOf(stated)) < 1e-6) : undefined;
  return { scaling: same ?? stated, reason: origin };
}

export const usualOrder = (demand: Demand): Order => (usualInputOf(demand).takesBgr ? 'bgr' : 'rgb');

/** ImageNet's means fall from red to blue, so a graph that subtracts them shows the order of its input. */
function orderOfMeans({ mean = [] }: Embedded = {}): Order | undefined {
  const [first = 0, middle = 0, last = 0] = mean;
  const isRedOverBlue = (red: number, blue: number) =>
    Math.abs(red / blue - 1.19) < 0.02 && Math.abs(red / middle - 1.06) < 0.02;
  if (isRedOverBlue(first, last)) return 'rgb';
  return isRedOverBlue(last, first) ? 'bgr' : undefined;
}

/** A scale that the user gives with --quantize was meant for some range of values. */
export function evidenceOfScale({ dtype, quantization, channels }: TensorSpec): Evidence | undefined {
  const { scaling, reason = '' } = fromScale(quantization && { ...quantization, dtype }) ?? {};
  if (!scaling || channels?.length !== 3) return undefined;
  const [order = 'rgb'] = scaling.orders;
  const reversed = valuesOf(scaling, order === 'rgb' ? 'bgr' : 'rgb');
  return { reason, values: valuesOf(scaling, order), reversed, isInferred: true, statesOrder: false };
}

/** The values of a picture processor's config, for pixels that have the model's size already. */
export async function evidenceOfProcessor(path: string, demand: Demand): Promise<Evidence | undefined> {
  const stages: Record<string, object> = Object.assign({}, ...stagesOfProcessor(path).stages.filter(isJsonObject));
  if (!stages.normalize || stages['read-signal']) return undefined;
  const { divisor = 1, mean = 0, std = 1 } = stages.normalize as Record<string, number | number[]>;
  const order = isGrey(demand) ? 'grey' : stages.color ? 'bgr' : 'rgb';
  // The config lists them in the model's order, and a scaling as R, G, B.
  const asRgb = (values: number | number[]) => (order === 'bgr' ? [values].flat().toReversed() : [values].flat());
  const description = `scaled as ${basename(path)} says`;
  const scaling = { description, divisor: Number(divisor), mean: asRgb(mean), std: asRgb(std), orders: [] };
  const reversed = order === 'grey' ? undefined : valuesOf(scaling, order === 'rgb' ? 'bgr' : 'rgb');
  const reason = 'the config beside the model';
  return { reason, values: valuesOf(scaling, order), reversed, isInferred: false, statesOrder: true };
}

/** `areBytes` says that the pixels are stored as uint8. */
export function evidenceOf(demand: Demand, areBytes = true): Evidence | undefined {
  const { input, dtype } = demand;
  if (!input || !dtype) return undefined;
  const bare =
    isFloat(dtype) || input.quantization
      ? undefined
      : { scaling: scalings.pixels, reason: `the input is ${dtype}, with no scale` };
  const read = fromMetadata(input);
  const found = read ?? bare ?? fromScale(input.quantization) ?? fromGraph(input);
  if (!found) return undefined;
  const { scaling, reason } = found;
  const stated =
    (input.preprocessing?.channels?.toLowerCase() as Order | 'gray' | undefined) ?? orderOfMeans(input.embedded);
  const implied = scaling === scalings.caffe && !input.embedded?.reversesChannels ? 'bgr' : usualOrder(demand);
  const order = stated === 'gray' || isGrey(demand) ? 'grey' : (stated ?? implied);
  // A uint8 input whose levels span just what the pixels do takes the pixels as they are, with no second rounding.
  const spansPixels =
    areBytes &&
    dtype === 'uint8' &&
    input.quantization &&
    distance(realRange(input.quantization), rangeOf(scaling)) < 0.01;
  const inOrder = (each: Order | 'grey') => (bare || spansPixels ? rawPixels(each) : valuesOf(scaling, each));
  const reversed = order === 'grey' ? undefined : inOrder(order === 'rgb' ? 'bgr' : 'rgb');
  return {
    reason,
    values: inOrder(order),
    reversed,
    isInferred: !read,
    statesOrder: order === 'grey' || Boolean(stated),
  };
}
