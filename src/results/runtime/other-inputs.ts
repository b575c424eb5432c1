// Values for the model's inputs that the dataset does not feed. Each comes from a file, a folder of files or a number.

import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { DataError, suggest, UsageError, within } from '../../errors.js';
import { withFile } from '../../formats/bytes.js';
import { npyArray } from '../../formats/stored-array.js';
import { requireFile } from '../../formats/text.js';
import { itemAt } from '../../lists.js';
import type { Demand } from '../../models/demand.js';
import { feedsByName } from '../../models/feeds.js';
import type { Port } from '../../models/model.js';
import type { Batch } from '../../runtimes/index.js';
import { castTo } from '../../stages/value/cast.js';
import { type DType, isDType } from '../../tensor/dtype.js';
import { elementCount, formatShape } from '../../tensor/tensor.js';

/** Gives the values of those inputs for the sample of this name. */
export type OtherInputs = (sample: string) => Record<string, Batch>;

/** The inputs that --feed must give: those that none of the dataset's `outputs` feeds. */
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
      if (port.shape?.[0] === null && lengths[0] !== 1) {
        throw new DataError(
          `is ${formatShape(shape)}, a whole batch, and samples run one at a time. Give a folder of <sample>.npy files.`,
        );
      }
      return castTo({ dtype, shape: lengths, axes: [], data }, wanted);
    }),
  );
}

function sourceOf(port: Port, given: string): (sample: string) => Batch {
  const { dtype } = port;
  if (!isDType(dtype)) throw new UsageError(`the input "${port.name}" is ${port.dtype}, which --feed cannot give.`);
  if (existsSync(given) && statSync(given).isDirectory())
    return (sample) => readInput(join(given, `${sample}.npy`), port, dtype);
  const shape = port.shape?.map((length) => length ?? 1) ?? [];
  const filled = (value: number) =>
    castTo({ dtype: 'float64', shape, axes: [], data: new Float64Array(elementCount(shape)).fill(value) }, dtype);
  const batch =
    given.trim() === '' || Number.isNaN(Number(given)) ? readInput(given, port, dtype) : filled(Number(given));
  return () => batch;
}

/** `feeds` are `name=file.npy`, `name=folder` or `name=number`. Undefined where the model has no other input. */
export function otherInputsOf(
  demand: Demand,
  feeds: readonly string[] = [],
  outputs: readonly string[] = [],
): OtherInputs | undefined {
  const ports = otherPorts(demand, outputs);
  const given = feedsByName(feeds);
  const names = ports.map(({ name }) => name);
  const unknown = [...given.keys()].find((name) => !names.includes(name));
  if (unknown !== undefined)
    throw new UsageError(`--feed: the model has no other input "${unknown}". ${suggest(unknown, names)}`);
  const missing = ports.filter(({ name }) => !given.has(name));
  if (missing.length > 0) {
    throw new UsageError([
      `the model also takes ${missing.map(({ name, dtype, shape }) => `${name} (${dtype} ${shape ? formatShape(shape) : ''})`).join(' and ')}.`,
      `Give each as an npy file, a folder of <sample>.npy files, or a number to fill it with: ${missing.map(({ name }) => `--feed ${name}=...`).join(' ')}`,
    ]);
  }
  const sources = [...given].map(([name, text]) => [name, sourceOf(itemAt(ports, names.indexOf(name)), text)] as const);
  return ports.length > 0
    ? (sample) => Object.fromEntries(sources.map(([name, read]) => [name, read(sample)]))
    : undefined;
}
