// Which values a model may want for a pixel, whether the pictures are files or an array.
import type { Demand } from '../../models/demand.js';
import { usualInputOf } from '../../tasks/usual-input.js';
import { isFloat } from '../../tensor/dtype.js';
import type { Choice, Question } from '../candidate.js';
import { type Evidence, usualOrder } from './evidence.js';
import { isGrey, type Order, rawPixels, type Scaling, scalings, smallScalings, valuesOf } from './scalings.js';

/** Models of pictures this small are mostly trained on MNIST or CIFAR. */
const SMALL_SIDE = 32;

/** An integer input with no scale takes the values as they are stored. */
export const takesCounts = ({ dtype, input }: Demand): boolean =>
  dtype !== undefined && !isFloat(dtype) && !input?.quantization;

/** With nothing to go by: what most models of this kind take. */
function usualScaling(demand: Demand, isLetterboxed: boolean): Scaling {
  if (usualOrder(demand) === 'bgr') return scalings.pixels;
  if (isGrey(demand)) return scalings.unit;
  if (usualInputOf(demand).isCentred || demand.shape?.at(-1) === 3) return scalings.centred;
  return isLetterboxed ? scalings.unit : scalings.torchvision;
}

/** Every choice of channel order and values that the model's input could take, the likeliest first. */
export function valuesFor(demand: Demand, isLetterboxed = false): Choice[] {
  const first = usualOrder(demand);
  const orders: (Order | 'grey')[] = isGrey(demand) ? ['grey'] : [first, first === 'rgb' ? 'bgr' : 'rgb'];
  const raw = demand.dtype === 'uint8' ? orders.map(rawPixels) : [];
  if (takesCounts(demand)) return orders.map(rawPixels);
  const isSmall = demand.shape?.slice(1).every((length) => length !== null && length <= SMALL_SIDE);
  const usual = usualScaling(demand, isLetterboxed);
  const all = new Set<Scaling>([usual, ...Object.values(scalings), ...(isSmall ? smallScalings : [])]);
  const pairs = [...all]
    .filter((scaling) => (isGrey(demand) ? scaling.mean.length === 1 : !scaling.onlyGrey))
    .flatMap((scaling) => orders.map((order) => ({ scaling, order })));
  const rank = ({ scaling, order }: (typeof pairs)[number]) => {
    if (scaling === usual && order === orders[0]) return 0;
    if (order === 'bgr' && first === 'bgr') return 0.5;
    return order === 'grey' || scaling.orders.includes(order) ? 1 + scaling.orders.indexOf(order as Order) / 4 : 2;
  };
  return [...raw, ...pairs.sort((a, b) => rank(a) - rank(b)).map(({ scaling, order }) => valuesOf(scaling, order))];
}

/** `isCheap` says that the model is quick enough to try every rival of values that were only inferred. */
export function valuesQuestion(all: readonly Choice[], evidence: Evidence | undefined, isCheap: boolean): Question {
  if (!evidence) return { subject: 'values', choices: [...all] };
  const { values, reversed, reason, isInferred, statesOrder } = evidence;
  const own = reversed ? [values, reversed] : [values];
  const rivals = all.filter((choice) => !own.some(({ description }) => description === choice.description));
  return {
    subject: 'values',
    ...(isInferred && isCheap ? { choices: [...own, ...rivals] } : { choices: own, lastResorts: rivals }),
    statedBy: statesOrder ? reason : undefined,
    hintedBy: reason,
  };
}
