import * as z from 'zod';
import { DataError, UsageError } from '../../errors.js';
import { chooseMember, listNpz, memberNamed, openMember } from '../../formats/npz.js';
import { openNumberTable } from '../../formats/number-table.js';
import { spoolInMemory } from '../../formats/spool.js';
import { labelsOfArray, npyArray, type StoredArray } from '../../formats/stored-array.js';
import { extentOf, resident, residentFloats } from '../../kernels/floats.js';
import type { Source } from '../../sources/source.js';
import { bytesOf, dtypes, hasNonFinite, isFloat, type TensorData, toNumbers } from '../../tensor/dtype.js';
import { elementCount, formatShape, type Tensor, UNIT_AXIS } from '../../tensor/tensor.js';
import { transpose } from '../../tensor/transpose.js';
import { byteSize, grouped } from '../../wording.js';
import { type ArrayReader, type ReadContext, samplesPerUnit } from '../stage.js';
import { castTo } from '../value/cast.js';
import { axesNamed } from '../value/layout.js';
import { claimedContainer, containerOf, containerOptions, nameList } from './file-kinds.js';

const SAMPLE = 'sample';
const [MAX_SAMPLE_ELEMENTS, MAX_RESIDENT_ELEMENTS] = [2 ** 27, 2 ** 22];

const options = z.strictObject({
  ...containerOptions,
  axes: nameList
    .optional()
    .describe('A name for each axis (`--input-axes`). The one called `sample` is split into samples.'),
  labels: z.coerce
    .string()
    .optional()
    .describe('Where a stack keeps its labels (`--labels`): `key:y` of an npz, or `column:-1` of a table.'),
  shape: z.array(z.int().min(1)).optional().describe("A sample's shape. By default, that of the first."),
  dtype: z
    .enum(dtypes)
    .optional()
    .describe("The type that values are read as. By default the model's float type, else that of the first source."),
});
type Options = z.output<typeof options>;

interface Stack {
  array: StoredArray;
  /** For the samples from `from` up to `to`. */
  labels?(from: number, to: number): ArrayLike<number>;
  labelCount?: number;
  /** Whether the file's form says that its first axis is of samples. */
  rows: boolean;
}

function withLabelColumn(table: StoredArray, column: number): Stack {
  const [count, width] = table.shape as [number, number];
  if (table.shape.length !== 2 || !(column >= 0 && column < width))
    throw new DataError(`is ${formatShape(table.shape)}, which has no such column of labels`);
  const slab = (_axis: number, from: number, to: number) =>
    table.slab(0, from, to).filter((_: unknown, i: number) => i % width !== column);
  const labels = (from: number, to: number) =>
    toNumbers(table.slab(0, from, to), table.dtype).filter((_, i) => i % width === column);
  return { array: { dtype: table.dtype, shape: [count, width - 1], slab }, labels, rows: true };
}

async function openStack(
  source: Source,
  { key, columns, decimal, labels }: Options,
  { files, spool }: ReadContext,
): Promise<Stack> {
  const bytes = files.bytes(source);
  const container = containerOf(source.name, bytes);
  const [, kind = container === 'npz' ? 'key' : 'column', place] = /^(?:(key|column):)?(.+)$/.exec(labels ?? '') ?? [];
  if (container === 'csv') {
    const table = openNumberTable(bytes, decimal);
    const label = place === undefined ? [] : [table.columnOf(place)];
    const chosen = (columns?.map(table.columnOf) ?? table.valueColumns()).filter((column) => !label.includes(column));
    const array = await table.read([...chosen, ...label], spool);
    return place === undefined ? { array, rows: true } : withLabelColumn(array, chosen.length);
  }
  if (container !== 'npy' && container !== 'npz')
    throw new DataError(`is a ${container} recording, which the pipeline signal reads`);

  const members = container === 'npz' ? await listNpz(bytes) : [];
  const labelMember = place !== undefined && kind === 'key' ? memberNamed(members, place) : undefined;
  const others = members.filter((member) => member !== labelMember);
  const array = npyArray(container === 'npz' ? await openMember(await chooseMember(others, key), spool) : bytes);
  if (place === undefined) return { array, rows: false };
  if (!labelMember) return withLabelColumn(array, Number(place) < 0 ? array.shape[1]! + Number(place) : Number(place));
  const stored = npyArray(await openMember(labelMember, spoolInMemory));
  const all = labelsOfArray(stored);
  return {
    array,
    rows: all.length > 1 && all.length === array.shape[0],
    labels: (from, to) => all.subarray(from, to),
    labelCount: all.length,
  };
}

const lengthsOf = (shape: readonly (number | null)[]) => shape.filter((length) => length !== 1);

/** Whether some order of the lengths gives the model's, in which null takes any. */
function couldBe(shape: readonly number[], wanted: readonly (number | null)[]): boolean {
  const rest = lengthsOf(shape);
  for (const length of lengthsOf(wanted).filter((each) => each !== null)) {
    if (!rest.includes(length)) return false;
    rest.splice(rest.indexOf(length), 1);
  }
  return rest.length <= wanted.filter((length) => length === null).length;
}

/** Names the axes, and so decides whether the array is one sample or a stack. */
function guessAxes({ array: { shape }, rows }: Stack, wanted: readonly (number | null)[] | undefined): string[] {
  const named = (sampleAxis: number) => shape.map((_, axis) => (axis === sampleAxis ? SAMPLE : `axis${axis}`));
  if (rows) return named(0);
  if (!wanted || couldBe(shape, wanted)) return named(-1);
  const candidates = [...shape.keys()].filter((axis) => couldBe(shape.toSpliced(axis, 1), wanted));
  if (candidates.length === 0) return named(-1);
  if (candidates.length === 1 && candidates[0] === 0) return named(0);
  const choices = candidates.map((axis) => `--input-axes ${named(axis)}`).join(' or ');
  throw new UsageError(
    `is ${formatShape(shape)}, and which axis holds the samples is not clear. Give ${choices}; time and channel are names too.`,
  );
}

function statedAxes(stated: readonly string[], shape: readonly number[]): string[] {
  const axes = axesNamed(
    stated.map((name) => (/^(n|samples?|batch)$/i.test(name) ? SAMPLE : name.toLowerCase())),
    [],
  );
  const named = axes.filter((axis) => axis !== UNIT_AXIS);
  if (axes.length !== shape.length || new Set(named).size < named.length) {
    throw new DataError(
      `is ${formatShape(shape)}, and the axes are named ${axes.join(', ')}: --input-axes needs ${shape.length} different names`,
    );
  }
  return axes;
}

/** There the kernels can cast and interleave them. `finite` is set where that is known. */
function floatsInKernelMemory(data: TensorData): { data: TensorData; finite?: boolean } {
  if (data.length > MAX_RESIDENT_ELEMENTS) return { data };
  if (!(data instanceof Float64Array)) return { data: data instanceof Float32Array ? residentFloats(data) : data };
  const values = resident(data);
  return { data: values, finite: Number.isFinite(extentOf(values).sum) };
}

export const readArray: ArrayReader<Options> = {
  name: 'read-array',
  summary: 'Reads an npy or npz array as one sample, or splits a stack of them, or the rows of a CSV.',
  options,
  reads: 'array',
  accepts: (name) => ['npy', 'npz', 'csv'].includes(claimedContainer(name) ?? ''),
  describe({ axes = [], shape = [], dtype = 'float64' }) {
    return { dtype, shape, axes: axes.filter((axis) => axis !== SAMPLE) };
  },
  async probe(source, given, context, demand) {
    const stack = await openStack(source, given, context);
    const { shape, dtype } = stack.array;
    const axes = given.axes ? statedAxes(given.axes, shape) : guessAxes(stack, demand.shape?.slice(1));
    const sample = shape.filter((_, axis) => axes[axis] !== SAMPLE);
    if (shape.includes(0)) throw new DataError(`is ${formatShape(shape)}, and so empty`);
    const options = {
      axes,
      shape: given.shape ?? sample,
      dtype: given.dtype ?? (demand.dtype?.startsWith('float') && dtype.startsWith('float') ? demand.dtype : dtype),
    };
    const whole = !given.axes && !demand.shape && !axes.includes(SAMPLE) && lengthsOf(shape).length > 1;
    const assumption = whole
      ? `Each array is one sample. To split a stack, give --input-axes ${axes.with(0, SAMPLE)}.`
      : undefined;
    return { options, assumption };
  },
  async open(source, planned, context) {
    const { array, labels, labelCount } = await openStack(source, planned, context);
    const stored = statedAxes(planned.axes!, array.shape);
    const at = stored.indexOf(SAMPLE);
    const [shape, axes] = [array.shape.filter((_, axis) => axis !== at), stored.filter((axis) => axis !== SAMPLE)];
    if (shape.join() !== planned.shape!.join())
      throw new DataError(`has samples of ${formatShape(shape)}, and the dataset's are ${formatShape(planned.shape!)}`);
    const size = elementCount(shape);
    if (size > MAX_SAMPLE_ELEMENTS) {
      throw new DataError(
        `has samples of ${grouped(size)} values; the limit is ${grouped(MAX_SAMPLE_ELEMENTS)} (${byteSize(MAX_SAMPLE_ELEMENTS * 4)} as float32). Split it with --input-axes, or use the pipeline signal.`,
      );
    }
    const count = array.shape[at] ?? 1;
    if (labelCount !== undefined && labelCount !== count)
      throw new DataError(`has ${grouped(count)} sample(s) and ${grouped(labelCount)} labels`);
    return {
      count,
      numbered: at >= 0,
      perUnit: samplesPerUnit(size),
      *read(first, end, { warn }) {
        const { data, finite } = floatsInKernelMemory(
          at < 0 ? array.slab(0, 0, array.shape[0]!) : array.slab(at, first, end),
        );
        const slab: Tensor = {
          dtype: array.dtype,
          shape: at < 0 ? shape : array.shape.with(at, end - first),
          axes: stored,
          data,
        };
        const values = castTo(at > 0 ? transpose(slab, [SAMPLE, ...axes]) : slab, planned.dtype!).data;
        if (!finite && isFloat(array.dtype) && hasNonFinite(bytesOf(data), array.dtype)) warn('holds NaN or infinity');
        const classes = labels?.(first, end);
        for (let i = 0; i < end - first; i++) {
          const label = classes?.[i];
          if (label !== undefined && !(Number.isInteger(label) && label >= 0))
            throw new DataError(`gives sample ${first + i} the label ${label}; labels are whole numbers from 0`);
          yield {
            index: first + i,
            label,
            value: { dtype: planned.dtype!, shape, axes, data: values.subarray(i * size, (i + 1) * size) },
          };
        }
      },
    };
  },
};
