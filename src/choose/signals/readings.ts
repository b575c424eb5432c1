// How arrays could be read, where their files leave that open: the type of bare bytes, and the order of their values.
import { attempt, TensorprepError } from '../../errors.js';
import { groupBy, itemAt } from '../../lists.js';
import { type Demand, demandOf } from '../../models/demand.js';
import { OpenOrderError, type RowOrder, rowOrders } from '../../stages/read/flat-rows.js';
import { OpenTypeError } from '../../stages/read/formats/headerless.js';
import type { DType } from '../../tensor/dtype.js';
import { elementCount, isKnown, longAxes, type TensorSpec } from '../../tensor/tensor.js';
import { type Choice, combine, isSetByUser, type Question, requestFor } from '../candidate.js';
import type { ChooseRequest } from '../request.js';
import { longLengths } from './scalings.js';

export const ARRAY: Choice = { pipeline: 'array', description: '' };
/** The usual order stays unless another gains this much. */
const ORDER_MARGIN = 0.1;
const MOST_SENSORS = 3;
const subject = 'order of values';

export interface Readings {
  /** Each type that the bytes could be, in the first of the orders. */
  types: Choice[];
  order?: Question;
}

const reading = (description: string, options: Record<string, unknown>): Choice => ({
  description,
  set: { 'read-array': options },
});

/** An int8 input with no scale takes unsigned bytes less 128. */
function typeChoice(stored: DType, { dtype, input }: Demand): Choice {
  const isShifted = stored === 'uint8' && dtype === 'int8' && !input?.quantization;
  return { ...reading(`read as ${stored}`, { stored }), quantize: isShifted ? 'raw' : undefined };
}

function causeOf<Kind>(error: unknown, Kind: new (...parts: never[]) => Kind): Kind | undefined {
  if (error instanceof Kind) return error;
  return error instanceof Error ? causeOf(error.cause, Kind) : undefined;
}

/** Names the axes too, since the first order's names would otherwise stay. */
function otherOrder({ shape, axes }: RowOrder): Choice {
  const others = shape.length === 3 ? ['height', 'width'] : ['step'];
  const channel = shape.indexOf(Math.min(...shape));
  const names = axes ?? others.toSpliced(channel, 0, 'channel');
  return reading(axes ? 'rows read column by column' : `rows read as ${shape.join('x')}`, {
    sampleShape: shape,
    axes: names,
  });
}

function* arrangements<Item>(items: readonly Item[], count: number): Generator<Item[]> {
  if (count === 0) yield [];
  for (const item of count > 0 ? items : [])
    for (const rest of arrangements(
      items.filter((other) => other !== item),
      count - 1,
    ))
      yield [item, ...rest];
}

/** Files of channels have no order. A sensor's x, y and z stay together, and a model may take only some sensors. */
function sensorOrders({ channels = [], shape }: TensorSpec, demand: Demand): Question | undefined {
  const sensors = [...groupBy(channels, (name) => name.slice(0, -1)).values()];
  const wanted = longLengths(demand.shape).find((length) => length !== shape.at(-1)) ?? channels.length;
  const count = wanted / (sensors[0]?.length ?? 1);
  if (sensors.length < 2 || !Number.isInteger(count)) return undefined;
  const orders = sensors.length > MOST_SENSORS ? [sensors] : [...arrangements(sensors, count)];
  const choices = orders.map((order) =>
    reading(`the sensors ${order.map((names) => itemAt(names, 0).slice(0, -2)).join(', ')}`, { columns: order.flat() }),
  );
  return choices.length > 0 ? { subject: 'order of channels', option: 'read-array.columns', choices } : undefined;
}

/** For a model that takes a sample as one flat row. */
function flatOrders({ shape, axes }: TensorSpec, demand: Demand): Question | undefined {
  const [length, further] = longLengths(demand.shape);
  if (further || !isKnown(shape) || longAxes(shape).length < 2 || elementCount(shape) !== length) return undefined;
  const stored = { description: 'laid flat', set: { reshape: { shape: length } } };
  const long = axes.filter((_, axis) => shape[axis] !== 1);
  if (long.length !== 2) return { subject, option: 'reshape.order', choices: [stored, ...colourOrders(shape, length)] };
  const set = { reshape: { shape: length, order: long.toReversed() } };
  return { subject, choices: [stored, { description: 'laid flat column by column', set }], margin: ORDER_MARGIN };
}

/** The search names a sample's colours, so these letters apply. */
function colourOrders(shape: readonly number[], length: number): Choice[] {
  const order = longAxes(shape)[0] === 3 ? 'hwc' : 'chw';
  return shape.includes(3)
    ? [{ description: `laid flat as ${order}`, set: { reshape: { shape: length, order } } }]
    : [];
}

export async function arrayReadings({ inputs, model, changes }: ChooseRequest): Promise<Readings> {
  const demand = demandOf(model);
  const probe = (...choices: Choice[]) => inputs.probe(requestFor(combine([ARRAY, ...choices]), changes), model);
  const bare = await attempt(probe());
  const types = causeOf(bare, OpenTypeError)?.types.map((stored) => typeChoice(stored, demand)) ?? [
    { description: '' },
  ];
  const read = await attempt(probe(itemAt(types, 0)));
  const inOrder = (order: Question | undefined): Readings => ({
    types: types.map((type) => ({
      ...combine([ARRAY, type, ...(order?.choices.slice(0, 1) ?? [])]),
      description: combine([ARRAY, type]).description,
    })),
    order,
  });

  if (read instanceof TensorprepError) {
    const [own, ...others] = causeOf(read, OpenOrderError)?.orders ?? [];
    if (!own || others.length === 0) throw read;
    const first = reading(`rows read as ${own.shape.join('x')}`, { sampleShape: own.shape });
    return inOrder({ subject, option: 'read-array.sampleShape', choices: [first, ...others.map(otherOrder)] });
  }
  if (isSetByUser(changes, 'reshape', 'read-array.columns')) return inOrder(undefined);
  const fitted = read.options.sampleShape as number[] | undefined;
  const isFitted =
    fitted && !read.recipe.readerOptions.sampleShape && fitted.join() === longLengths(demand.shape).join();
  if (!isFitted || fitted.length < 2 || fitted.length > 3)
    return inOrder(flatOrders(read.spec, demand) ?? sensorOrders(read.spec, demand));
  const others = rowOrders(fitted).slice(1).map(otherOrder);
  return inOrder({ subject, choices: [{ description: '' }, ...others], margin: ORDER_MARGIN });
}
