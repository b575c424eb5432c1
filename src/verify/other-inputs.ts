// The inputs of a model beside ours, each from a file, a folder of files, or a number.
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { DataError, suggest, UsageError, within } from '../errors.js';
import { withFile } from '../formats/bytes.js';
import { npyArray } from '../formats/stored-array.js';
import { requireFile } from '../formats/text.js';
import type { Demand } from '../models/demand.js';
import type { Port } from '../models/model.js';
import type { Batch } from '../runtimes/onnx.js';
import { castTo } from '../stages/value/cast.js';
import { type DType, isDType } from '../tensor/dtype.js';
import { elementCount, formatShape } from '../tensor/tensor.js';

/** Given a sample's name. */
export type OtherInputs = (sample: string) => Record<string, Batch>;

export const otherPorts = ({ model, input }: Demand): Port[] => model!.inputs.filter((port) => port !== input);

function readInput(path: string, port: Port): Batch {
  requireFile(path, `the file for the input "${port.name}",`);
  return within(path, () =>
    withFile(path, (bytes) => {
      const { dtype, shape, slab } = npyArray(bytes);
      const data = slab(0, 0, shape[0]!);
      // A file may leave out the batch axis, and a scalar has none.
      const lengths = port.shape?.length === 0 ? [] : shape.length + 1 === port.shape?.length ? [1, ...shape] : shape;
      if (port.shape?.[0] === null && lengths[0]! > 1) {
        throw new DataError(
          `is ${formatShape(shape)}, a whole batch, and samples run one at a time. Give a folder of <sample>.npy files.`,
        );
      }
      return castTo({ dtype, shape: lengths, axes: [], data }, port.dtype as DType);
    }),
  );
}

function sourceOf(port: Port, given: string): (sample: string) => Batch {
  if (!isDType(port.dtype))
    throw new UsageError(`the input "${port.name}" is ${port.dtype}, which --feed cannot give.`);
  if (existsSync(given) && statSync(given).isDirectory())
    return (sample) => readInput(join(given, `${sample}.npy`), port);
  const shape = port.shape?.map((length) => length ?? 1) ?? [];
  const filled = (value: number) =>
    castTo(
      { dtype: 'float64', shape, axes: [], data: new Float64Array(elementCount(shape)).fill(value) },
      port.dtype as DType,
    );
  const batch = given.trim() === '' || Number.isNaN(Number(given)) ? readInput(given, port) : filled(Number(given));
  return () => batch;
}

/** `feeds` are `name=file.npy`, `name=folder` or `name=number`. Undefined where the model has no other input. */
export function otherInputsOf(demand: Demand, feeds: readonly string[] = []): OtherInputs | undefined {
  const ports = otherPorts(demand);
  const given = new Map(feeds.map((feed) => [feed.split('=')[0]!, feed.slice(feed.indexOf('=') + 1)]));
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
  const sources = ports.map((port) => [port.name, sourceOf(port, given.get(port.name)!)] as const);
  return ports.length > 0
    ? (sample) => Object.fromEntries(sources.map(([name, read]) => [name, read(sample)]))
    : undefined;
}
