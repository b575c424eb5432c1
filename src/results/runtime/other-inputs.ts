// Values for the model's inputs that the dataset does not feed. Each comes from a file, a stack, a folder of files, a number,
// or the model's own output for the window before.

import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { DataError, suggest, UsageError, within } from '../../errors.js';
import { withFile } from '../../formats/bytes.js';
import { npyArray } from '../../formats/stored-array.js';
import { requireFile } from '../../formats/text.js';
import { itemAt } from '../../lists.js';
import type { Demand, GivenModel } from '../../models/demand.js';
import { feedsByName } from '../../models/feeds.js';
import type { Port } from '../../models/model.js';
import { carryOptions, evidentState } from '../../models/state.js';
import type { Batch } from '../../runtimes/index.js';
import { castTo } from '../../stages/value/cast.js';
import { type DType, isDType } from '../../tensor/dtype.js';
import { elementCount, formatShape } from '../../tensor/tensor.js';
import { counted } from '../../wording.js';
import type { StatePorts } from './carried-state.js';

interface Placed {
  name: string;
  source: string;
}

export interface OtherInputs {
  /** The values that --feed gives for this sample. */
  valuesFor(sample: Placed): Record<string, Batch>;
  state: StatePorts[];
  warnings: string[];
}

/** The names of all the sources, in order. */
type SourceNames = () => readonly string[];

interface Fed {
  read(sample: Placed): Batch;
  isConstant?: true;
}

/** The inputs that --feed or --carry must give: those that none of the dataset's `outputs` feeds. */
export function otherPorts({ model, input }: Demand, outputs: readonly string[] = []): Port[] {
  const isFed = ({ name, aliases = [] }: Port) =>
    name === input?.name || [name, ...aliases].some((each) => outputs.includes(each));
  return model?.inputs.filter((port) => !port.auxiliary && !isFed(port)) ?? [];
}

function readInput(path: string, port: Port, wanted: DType): Batch {
  requireFile(path, `the file for the input "${port.name}",`);
  return within(path, () =>
    withFile(path, (bytes) => {
      const { dtype, shape, slab } = npyArray(bytes);
      const data = slab(0, 0, shape[0] ?? 1);
      // A file may leave out the batch axis, and a scalar has none.
      const batched = shape.length + 1 === port.shape?.length ? [1, ...shape] : shape;
      const lengths = port.shape?.length === 0 ? [] : batched;
      return castTo({ dtype, shape: lengths, axes: [], data }, wanted);
    }),
  );
}

/** How many rows a file has, if it has a row for each sample and is not one value of the input. */
function stackSize(path: string, port: Port): number | undefined {
  requireFile(path, `the file for the input "${port.name}",`);
  const { shape } = within(path, () => withFile(path, npyArray));
  const [count = 1] = shape;
  const wanted = port.shape ?? shape;
  const hasBatch = wanted[0] === null || wanted[0] === 1;
  const isValue = shape.length < wanted.length && shape.every((length, i) => length === (wanted[i + 1] ?? length));
  const hasRows = shape.length > wanted.length || (hasBatch && !isValue);
  return count > 1 && hasRows ? count : undefined;
}

/** A row belongs to the sample of that number in the one source, or else to the source in that place. */
function stackFeed(path: string, count: number, port: Port, wanted: DType, sourceNames: SourceNames): Fed {
  const sources = sourceNames();
  const places = new Map(sources.map((name, place) => [name, place]));
  const mismatch = (found: string) =>
    new DataError(`${path} has ${counted(count, 'row')} for the input "${port.name}", and ${found}.`);
  if (sources.length > 1 && sources.length !== count) throw mismatch(`there are ${counted(sources.length, 'source')}`);
  function rowOf({ name, source }: Placed): number {
    const row = sources.length > 1 ? places.get(name) : Number(name.slice(source.length + 1) || Number.NaN);
    if (row === undefined || !(row < count)) throw mismatch(`none is for the sample ${name}`);
    return row;
  }
  function read(sample: Placed): Batch {
    const row = rowOf(sample);
    return withFile(path, (bytes) => {
      const { dtype, shape, slab } = npyArray(bytes);
      const rank = port.shape?.length ?? shape.length;
      const lengths = [...new Array(Math.max(rank - shape.length + 1, 0)).fill(1), ...shape.slice(1)];
      return castTo({ dtype, shape: lengths, axes: [], data: slab(0, row, row + 1) }, wanted);
    });
  }
  return { read };
}

function feedOf(port: Port, given: string, sourceNames: SourceNames): Fed {
  const { dtype } = port;
  if (!isDType(dtype)) throw new UsageError(`the input "${port.name}" is ${port.dtype}, which --feed cannot give.`);
  if (existsSync(given) && statSync(given).isDirectory())
    return { read: ({ name }) => readInput(join(given, `${name}.npy`), port, dtype) };
  const isFile = given.trim() === '' || Number.isNaN(Number(given));
  const count = isFile ? stackSize(given, port) : undefined;
  if (count) return stackFeed(given, count, port, dtype, sourceNames);
  const shape = port.shape?.map((length) => length ?? 1) ?? [];
  const filled = (value: number) =>
    castTo({ dtype: 'float64', shape, axes: [], data: new Float64Array(elementCount(shape)).fill(value) }, dtype);
  const batch = isFile ? readInput(given, port, dtype) : filled(Number(given));
  return { read: () => batch, isConstant: true };
}

/** Throws where --feed gives a stack of another length than that of the input's one stack. */
export function checkStackFeeds({ model }: Demand, feeds: readonly string[], samples: number): void {
  for (const [name, path] of feedsByName(feeds)) {
    const port = model?.inputs.find((input) => input.name === name);
    const count = port && existsSync(path) && statSync(path).isFile() ? stackSize(path, port) : undefined;
    if (count && count !== samples)
      throw new DataError(
        `${path} has ${counted(count, 'row')} for the input "${name}", and there are ${counted(samples, 'sample')}.`,
      );
  }
}

/** The options that would give these inputs. */
export function optionsGiving({ model }: Demand, ports: readonly Port[]): string {
  const state = model ? evidentState(model) : [];
  const optionFor = ({ name }: Port) =>
    carryOptions(state.filter(({ input }) => input === name)) || `--feed ${name}=...`;
  return ports.map(optionFor).join(' ');
}

/** Undefined where the model has no input but those that the dataset's `outputs` feed. */
export function otherInputsOf(
  demand: Demand,
  { feed, carried = [] }: Pick<GivenModel, 'feed' | 'carried'>,
  outputs: readonly string[],
  sourceNames: SourceNames,
): OtherInputs | undefined {
  const { model } = demand;
  const all = otherPorts(demand, outputs);
  const state = carried.map((each) => {
    const input = all.find(({ name }) => name === each.input);
    const output = model?.outputs.find(({ name }) => name === each.output);
    if (!input || !output) throw new UsageError(`--carry: the input "${each.input}" takes the samples, and no state.`);
    return { input, output };
  });
  const ports = all.filter((port) => !state.some(({ input }) => input === port));
  const given = feedsByName(feed);
  const names = ports.map(({ name }) => name);
  const unknown = [...given.keys()].find((name) => !names.includes(name));
  if (unknown !== undefined)
    throw new UsageError(`--feed: the model has no other input "${unknown}". ${suggest(unknown, names)}`);
  const missing = ports.filter(({ name }) => !given.has(name));
  if (missing.length > 0) {
    throw new UsageError([
      `the model also takes ${missing.map(({ name, dtype, shape }) => `${name} (${dtype} ${shape ? formatShape(shape) : ''})`).join(' and ')}.`,
      `Give ${optionsGiving(demand, missing)}`,
      '--feed takes an npy file or stack, a folder of <sample>.npy files, or a number to fill the input with.',
    ]);
  }
  if (!model || all.length === 0) return undefined;
  const feeds = new Map(
    [...given].map(([name, text]) => [name, feedOf(itemAt(ports, names.indexOf(name)), text, sourceNames)]),
  );
  const frozen = evidentState(model).filter(({ input }) => feeds.get(input)?.isConstant);
  const warning = `--feed gives the model's state one value, so every window starts afresh. To run it as a stream, give ${carryOptions(frozen)} in its place.`;
  return {
    valuesFor: (sample) => Object.fromEntries([...feeds].map(([name, { read }]) => [name, read(sample)])),
    state,
    warnings: frozen.length > 0 ? [warning] : [],
  };
}
