// Gives saved outputs the names, types and shapes that the model gave them.
import { DataError, UsageError } from '../../errors.js';
import type { Truth } from '../../labels/truth.js';
import { itemAt } from '../../lists.js';
import type { Model, Port } from '../../models/model.js';
import type { Batch } from '../../runtimes/index.js';
import type { ScoringOptions } from '../../tasks/scoring.js';
import { taskNamed } from '../../tasks/settings.js';
import { type DType, isDType, isFloat, sizeOf, toNumbers, viewAs } from '../../tensor/dtype.js';
import { elementCount, longAxes } from '../../tensor/tensor.js';
import { transpose } from '../../tensor/transpose.js';
import { counted, grouped } from '../../wording.js';
import { folderNameOf } from '../saving.js';
import type { Saved, SavedOutput } from './format.js';
import { choiceType, guessType } from './guess-type.js';

const EXAMPLES = 32;

export interface Hints extends ScoringOptions {
  model?: Model;
  /** The results may be another model's, so `model` is used only where it fits. */
  loosely?: boolean;
  /** The type of bare results. */
  dtype?: DType;
  truth?: Truth;
}

export interface Reading {
  name: string;
  output: SavedOutput;
  read(saved: Saved, sample: string): Batch;
  assumption?: string;
  /** What was taken from the model's output, because the files do not state it. */
  borrows: { shape: boolean; type: boolean };
}

/** What the results answer: the kind of truth that the stated task is for, or else the kind that the labels are. */
const kindOf = ({ task, truth }: Hints): Truth['kind'] =>
  (task === undefined ? undefined : taskNamed(task, '--task').truths[0]) ?? truth?.kind ?? 'class';

const isBare = (saved: Saved): saved is Uint8Array => saved instanceof Uint8Array;
const bytesIn = (saved: Saved) => (isBare(saved) ? saved.length : saved.data.byteLength);
const firstOf = ({ results }: SavedOutput) => itemAt([...results.values()], 0)();

/** One sample's shape for so many values, with the first dynamic axis taking up the rest. Undefined where they do not fit. */
function shapeOn({ shape }: Port, count: number): number[] | undefined {
  if (!shape) return [count];
  // A dynamic first axis is the batch, except in a list of detections.
  for (const lengths of [shape.slice(1), shape]) {
    const fixed = elementCount(lengths.filter((length) => length !== null));
    const dynamic = lengths.filter((length) => length === null).length;
    if (dynamic === 0 ? fixed === count : dynamic === 1 && count % fixed === 0)
      return lengths.map((length) => length ?? count / fixed);
  }
  return undefined;
}

const isWideInteger = (dtype: string) => /^u?int(32|64)$/.test(dtype);

/** Harnesses such as QNN's write float32, whatever the model's own type is. */
function typeOn(port: Port, saved: Saved, stated?: DType): DType | undefined {
  if (!isBare(saved)) return shapeOn(port, saved.data.length) || saved.shape.length > 1 ? saved.dtype : undefined;
  const types = stated
    ? [stated]
    : [port.dtype, 'float32', isWideInteger(port.dtype) ? 'int32' : 'float16'].filter(isDType);
  return types.find((dtype) => saved.length % sizeOf(dtype) === 0 && shapeOn(port, saved.length / sizeOf(dtype)));
}

/** For an output of wide integers, QNN writes float32 and TensorRT int32. Read as the other, neither gives small whole numbers. */
function integerTypeOf(examples: readonly Uint8Array[], bySize: DType): DType {
  const isWhole = (value: number) => Number.isInteger(value) && Math.abs(value) < 2 ** 24;
  const holdsIntegers = (dtype: DType) =>
    examples.every((bytes) => toNumbers(viewAs(dtype, bytes), dtype).every(isWhole));
  return (sizeOf(bySize) === 4 && (['int32', 'float32'] as const).find(holdsIntegers)) || bySize;
}

function portOf(
  output: SavedOutput,
  first: Saved,
  { model, dtype }: Hints,
  taken: ReadonlySet<Port>,
): Port | undefined {
  const free = model?.outputs.filter((port) => !taken.has(port)) ?? [];
  const plain = (name: string) => folderNameOf(name).replace(/^_+/, '').replace(/_0$/, '');
  const named = free.filter(({ name, aliases = [] }) => [name, ...aliases].map(plain).includes(plain(output.name)));
  const numbered = free.filter((port) => port === model?.outputs[output.index ?? -1]);
  const sameSize = free.filter(({ sampleBytes }) => sampleBytes === bytesIn(first));
  return [...numbered, ...named, ...sameSize, ...free].find((port) => typeOn(port, first, dtype));
}

/** A result that states its shape, and has its channels at the other end, gets the model's `own` shape. */
function inLayoutOf(saved: Batch, own: readonly number[] | undefined): Batch {
  const lengths = longAxes(saved.shape);
  const axes = lengths.map((_, axis) => String(axis));
  const orders = [axes, [...axes.slice(1), ...axes.slice(0, 1)], [...axes.slice(-1), ...axes.slice(0, -1)]];
  const order = own && orders.find((each) => each.map((axis) => lengths[Number(axis)]).join() === longAxes(own).join());
  return order ? { ...saved, shape: own, data: transpose({ ...saved, shape: lengths, axes }, order).data } : saved;
}

function typeOfBare(examples: Uint8Array[], output: SavedOutput, hints: Hints): DType {
  const { model, loosely, dtype, truth, highestLabel = 0 } = hints;
  const { length } = itemAt(examples, 0);
  const choice = output.mayBeChoice ? choiceType(examples) : undefined;
  if (model && !loosely && !dtype && !choice)
    throw new DataError(
      `the results hold ${grouped(length)} bytes each, which no output of ${model.path} does. Give --dtype.`,
    );
  if (kindOf(hints) !== 'class' && kindOf(hints) !== 'values')
    throw new UsageError('these results state neither their type nor their shape. Give the --model that made them.');
  if (truth?.kind !== 'values') return dtype ?? choice ?? guessType(examples, highestLabel);
  const fitting = (['float32', 'float16', 'float64'] as const).find(
    (each) => sizeOf(each) * truth.values.length === length,
  );
  return dtype ?? fitting ?? 'float32';
}

function readingOf(output: SavedOutput, port: Port | undefined, hints: Hints): Reading {
  const examples = [...output.results.values()]
    .slice(0, port && !isWideInteger(port.dtype) ? 1 : EXAMPLES)
    .map((read) => read());
  const first = itemAt(examples, 0);
  const alike = examples.filter(isBare).filter(({ length }) => length === bytesIn(first));
  const bySize =
    (port && typeOn(port, first, hints.dtype)) ?? (isBare(first) ? typeOfBare(alike, output, hints) : first.dtype);
  const givesIntegers = port !== undefined && isWideInteger(port.dtype) && !port.quantization;
  const dtype = givesIntegers && isBare(first) && !hints.dtype ? integerTypeOf(alike, bySize) : bySize;
  const valuesOf = (saved: Saved) =>
    isBare(saved) ? toNumbers(viewAs(dtype, saved), dtype) : toNumbers(saved.data, saved.dtype);
  // MLPerf's reference logs a class as one float32, and a text file does not say what its one number is.
  const isChoice =
    !port &&
    !output.decoded &&
    isFloat(dtype) &&
    kindOf(hints) !== 'values' &&
    (isBare(first) || dtype === 'float64') &&
    examples.map(valuesOf).every((values) => values.length === 1 && values.every(Number.isInteger));

  function read(saved: Saved, sample: string): Batch {
    const count = isBare(saved) ? saved.length / sizeOf(dtype) : saved.data.length;
    const shape = port ? shapeOn(port, count) : [count];
    if (isBare(saved) && (!shape || !Number.isInteger(count) || (!port && saved.length !== bytesIn(first)))) {
      if (saved.length === bytesIn(first))
        throw new DataError(`a result of ${grouped(saved.length)} bytes cannot be ${dtype}.`);
      throw new DataError(
        `the result for ${sample} holds ${grouped(saved.length)} bytes, and the first ${grouped(bytesIn(first))}. One is truncated.`,
      );
    }
    if (isChoice) return { dtype: 'int32', shape: [1], data: Int32Array.from(valuesOf(saved)) };
    if (givesIntegers && isFloat(dtype) && shape && valuesOf(saved).every(Number.isInteger))
      return { dtype: 'int32', shape, data: Int32Array.from(valuesOf(saved)) };
    if (isBare(saved)) return { dtype, shape: shape ?? [count], data: viewAs(dtype, saved) };
    return saved.shape.length > 1 ? inLayoutOf(saved, shape) : { ...saved, shape: shape ?? saved.shape };
  }

  const count = valuesOf(first).length;
  const content =
    count === 1 && (isChoice || !isFloat(dtype))
      ? 'a class'
      : counted(count, kindOf(hints) === 'class' ? 'score' : 'value');
  const sure = (port ?? hints.dtype) ? 'Each result is' : 'From size and content, each result is assumed to be';
  const assumption = isBare(first) ? `${sure} ${content}, as ${dtype}.` : undefined;
  const borrows = {
    shape: port !== undefined && (isBare(first) || first.shape.length === 1),
    type: port !== undefined && isBare(first) && !hints.dtype,
  };
  return { name: port?.name ?? output.name, output, read, assumption, borrows };
}

/** In the model's order where it is known. Otherwise the largest comes first. */
export function readingsOf(
  outputs: readonly SavedOutput[],
  hints: Hints,
): { readings: Reading[]; assumptions: string[] } {
  const bySize = outputs
    .map((output) => ({ output, first: firstOf(output) }))
    .sort((a, b) => bytesIn(b.first) - bytesIn(a.first));
  const taken = new Set<Port>();
  const placed = bySize.map(({ output, first }) => {
    const port = output.decoded ? undefined : portOf(output, first, hints, taken);
    if (port) taken.add(port);
    return { output, port, place: port && hints.model ? hints.model.outputs.indexOf(port) : outputs.length };
  });
  const used = placed.filter(({ port }) => port || taken.size === 0).sort((a, b) => a.place - b.place);
  const readings = used.map(({ output, port }) => readingOf(output, port, hints));
  const assumptions = readings.flatMap(({ name, assumption }) => {
    if (!assumption || (readings.length > 1 && taken.size > 0)) return [];
    return readings.length === 1 ? assumption : `${name}: ${assumption}`;
  });
  return { readings, assumptions };
}
