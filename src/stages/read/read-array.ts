import * as z from 'zod';
import { attempt, DataError, TensorprepError, UsageError } from '../../errors.js';
import { spoolHead } from '../../formats/spool.js';
import type { StoredArray } from '../../formats/stored-array.js';
import type { StoredLabels } from '../../formats/written-labels.js';
import { extentOf, resident, residentFloats } from '../../kernels/floats.js';
import { kernelBytes, releaseTo, watermark } from '../../kernels/memory.js';
import { itemAt, range } from '../../lists.js';
import type { Source } from '../../sources/source.js';
import { bytesOf, type DType, dtypes, hasNonFinite, isFloat, type TensorData, toNumbers } from '../../tensor/dtype.js';
import { elementCount, formatShape, type SamplePart, type Tensor } from '../../tensor/tensor.js';
import { transpose } from '../../tensor/transpose.js';
import { byteSize, grouped } from '../../wording.js';
import type { Reporter } from '../stage.js';
import { castTo } from '../value/cast.js';
import { groupFiles, openFile, ownLabelsOf, straysAmong, takenFormat } from './data-files.js';
import { modelsOwnOrder, unflattened } from './flat-rows.js';
import type { DataFile, DataFormat, ModelInputType, OpenedArray } from './formats/format.js';
import { dataFormats } from './formats/index.js';
import { labelPlaceOf } from './label-places.js';
import { fileOptions, nameList } from './options.js';
import { type OpenedParts, openParts, partList } from './parts.js';
import { type ArrayReader, type ReadContext, samplesPerUnit } from './reader.js';
import { guessAxes, lengthsOf, SAMPLE, statedAxes } from './stack-axes.js';

const MAX_SAMPLE_ELEMENTS = 2 ** 27;
const MAX_RESIDENT_ELEMENTS = 2 ** 22;
/** Samples that lie one after another are read in pieces that stay in the processor's cache. */
const CACHED_ELEMENTS = 2 ** 15;
const arrayFormats = dataFormats.filter(({ openArray }) => openArray);

const lengths = z
  .union([z.int().min(1), z.array(z.int().min(1)).min(1)], { error: 'expected lengths such as 28,28' })
  .transform((given) => [given].flat());

const options = z.strictObject({
  ...fileOptions,
  axes: nameList
    .optional()
    .describe('A name for each axis (`--input-axes`). The one called `sample` is split into samples.'),
  labels: z.coerce
    .string()
    .optional()
    .describe('Where a stack keeps its labels (`--labels`): `key:y` for another array, or `column:-1` of a table.'),
  shape: z.array(z.int().min(1)).optional().describe("A sample's shape. By default, that of the first."),
  sampleShape: lengths
    .optional()
    .describe("The shape of the sample in a flat row or a headerless file (`--input-shape`). By default the model's."),
  stored: z.enum(dtypes).optional().describe("The type of a headerless file's values. By default its size tells."),
  rowLength: z.int().min(1).optional().describe('How many values a headerless sample has, which the planner fills in.'),
  step: z
    .int()
    .min(1)
    .optional()
    .describe('How many values lie between the starts of the samples in a headerless file, where they overlap.'),
  parts: partList
    .optional()
    .describe("Several keys or columns to read together, for `part`. By default, those named as the model's inputs."),
  dtype: z
    .enum(dtypes)
    .optional()
    .describe("The type that values are read as. By default the model's float type, else that of the first source."),
  warnIfRounded: z
    .boolean()
    .optional()
    .describe(
      "Warns of a source whose values change as `dtype`. By default, where that is only the first source's type.",
    ),
});
type Options = z.output<typeof options>;

async function openArray(
  { format, file }: { format: DataFormat; file: DataFile },
  options: Options,
  context: ReadContext,
  skipValues = false,
): Promise<OpenedArray & Partial<OpenedParts>> {
  if (!format.openArray) throw new DataError(`is a ${format.title} recording, which the pipeline signal reads`);
  const choice = { ...options, labels: labelPlaceOf(options.labels), skipValues };
  if (options.parts) return openParts({ format, file }, options.parts, choice, context);
  const opened = await format.openArray(file, choice, skipValues ? { ...context, spool: spoolHead } : context);
  return options.sampleShape ? unflattened(opened, options.sampleShape) : opened;
}

const openStack = async (source: Source, options: Options, context: ReadContext, skipValues = false) =>
  openArray(await openFile(source, context), options, context, skipValues);

async function openFirstParts(found: Parameters<typeof openArray>[0], given: Options, context: ReadContext) {
  const stack = await attempt(openArray(found, given, context));
  if (!(stack instanceof TensorprepError)) return { stack, settled: { parts: stack.parts } };
  if (!/has no (key|column)/.test(stack.message)) throw stack;
  throw new UsageError([
    `${stack.message.replace(/\.?$/, '.')}`,
    `The model has several inputs: ${given.parts?.map(({ name }) => name).join(', ')}. Name yours with --model-input, or give each its array with --feed <input>=key:<name>.`,
  ]);
}

/** Opens the first source, and settles what it leaves open: a headerless file's type, and a flat row's shape. */
async function openFirst(source: Source, given: Options, context: ReadContext, input: ModelInputType) {
  const found = await openFile(source, context);
  if (given.parts) return openFirstParts(found, given, context);
  const settled = found.format.settle?.(found.file, { ...given, labels: undefined }, input) ?? {};
  const opened = await openArray(found, { ...given, ...settled }, context);
  const isStated = given.sampleShape ?? settled.sampleShape ?? (found.format.settle ? undefined : given.axes);
  const sampleShape = isStated ? undefined : modelsOwnOrder(opened, input.shape, Boolean(found.format.settle));
  if (!sampleShape) return { stack: opened, settled };
  return { stack: unflattened(opened, sampleShape), settled: { ...settled, sampleShape } };
}

/** Beside a sample's shape, the names may be of that sample's axes alone. */
function axesOf(stack: OpenedArray, { axes, sampleShape }: Options, wanted: ModelInputType['shape']): string[] {
  const { shape } = stack.array;
  if (!axes) return guessAxes(stack, wanted?.slice(1));
  const lacksSample = stack.rows && sampleShape?.length === axes.length;
  return statedAxes(lacksSample ? [SAMPLE, ...axes] : axes, shape);
}

/** The axis of samples, or -1 where the array is one sample. */
const sampleAxisOf = (opened: OpenedArray, options: Options) => axesOf(opened, options, undefined).indexOf(SAMPLE);

/** Several numbers beside an array that is one sample are that sample's row. */
function labelsFor(labels: StoredLabels, count: number, isStack: boolean): StoredLabels {
  if (labels.count === count) return labels;
  const row = isStack ? [] : labels.read(0, labels.count);
  if (row.length > 0 && row.every((value) => typeof value === 'number')) return { count, read: () => [row] };
  throw new DataError(`has ${grouped(count)} sample(s) and ${grouped(labels.count)} labels`);
}

/** There the kernels can cast and interleave them. `finite` is set where that is known. */
function floatsInKernelMemory(data: TensorData): { data: TensorData; finite?: boolean } {
  if (data instanceof Float32Array) return { data: residentFloats(data) };
  if (!(data instanceof Float64Array)) return { data };
  const values = resident(data);
  return { data: values, finite: Number.isFinite(extentOf(values).sum) };
}

function isRounded(before: Tensor, after: Tensor): boolean {
  const kept = toNumbers(after.data, after.dtype);
  return toNumbers(before.data, before.dtype).some((value, i) => value !== kept[i] && !Number.isNaN(value));
}

interface Stack {
  array: StoredArray;
  /** The names of the array's axes. */
  stored: string[];
  dtype: DType;
  warnIfRounded?: boolean;
}

/** The values of the samples from `first` up to `end`, one sample after another. */
function readSamples(
  { array, stored, dtype, warnIfRounded }: Stack,
  first: number,
  end: number,
  warn: Reporter['warn'],
): TensorData {
  const at = stored.indexOf(SAMPLE);
  const [axis, from, to] = at < 0 ? [0, 0, itemAt(array.shape, 0)] : [at, first, end];
  const shape = array.shape.with(axis, to - from);
  const { data, finite } =
    elementCount(shape) > MAX_RESIDENT_ELEMENTS
      ? { data: array.slab(axis, from, to), finite: false }
      : floatsInKernelMemory(array.slab(axis, from, to, kernelBytes));
  if (!finite && isFloat(array.dtype) && hasNonFinite(bytesOf(data), array.dtype)) warn('holds NaN or infinity');
  const slab: Tensor = { dtype: array.dtype, shape, axes: stored, data };
  const ordered = at > 0 ? transpose(slab, [SAMPLE, ...stored.toSpliced(at, 1)]) : slab;
  const cast = castTo(ordered, dtype);
  if (warnIfRounded && dtype !== array.dtype && isRounded(ordered, cast))
    warn(
      `is ${array.dtype}, and its values are rounded to ${dtype}, the type of the first source; --set read-array.dtype=${isFloat(array.dtype) ? array.dtype : 'float64'} keeps them`,
    );
  return cast.data;
}

/** The stretches of neighbouring samples among those from `first` up to `end` of the ones that are taken, at most `most` long. */
function stretchesOf(taken: readonly number[] | undefined, first: number, end: number, most: number) {
  const stretches: { from: number; to: number }[] = [];
  for (const index of taken?.slice(first, end) ?? range(first, end - 1)) {
    const last = stretches.at(-1);
    if (last?.to === index && index - last.from < most) last.to++;
    else stretches.push({ from: index, to: index + 1 });
  }
  return stretches;
}

export const readArray: ArrayReader<Options> = {
  name: 'read-array',
  summary: `Reads an array as one sample, or splits a stack of them: ${arrayFormats.map(({ title }) => title).join(', ')}.`,
  options,
  unhashed: ['warnIfRounded'],
  reads: 'array',
  accepts: (name, _, peek) =>
    takenFormat(name, peek)?.openArray !== undefined || arrayFormats.some(({ partsNamed }) => partsNamed?.test(name)),
  straysAmong,
  ownLabels: ownLabelsOf,
  group: (files, { key, labels }, peek) => groupFiles(arrayFormats, files, { key, labels: labelPlaceOf(labels) }, peek),
  describe({ axes = [], shape = [], dtype = 'float64', parts }) {
    return {
      dtype,
      shape,
      axes: axes.filter((axis) => axis !== SAMPLE),
      ...(parts && { parts: parts as SamplePart[] }),
    };
  },
  async probe(source, given, context, demand) {
    const { stack, settled } = await openFirst(source, given, context, demand);
    const { shape, dtype } = stack.array;
    const axes = axesOf(stack, { ...given, ...settled }, demand.shape);
    const sample = shape.filter((_, axis) => axes[axis] !== SAMPLE);
    if (shape.includes(0)) throw new DataError(`is ${formatShape(shape)}, and so empty`);
    const asked = given.parts
      ? dtype
      : (given.dtype ?? (demand.dtype && isFloat(demand.dtype) && isFloat(dtype) ? demand.dtype : undefined));
    // Integers refuse a value that they cannot hold, and 64-bit floats hold all others.
    const mayRound = !asked && isFloat(dtype) && dtype !== 'float64';
    const options = { ...settled, axes, shape: given.shape ?? sample, dtype: asked ?? dtype };
    const channels = axes.includes('channel') && stack.axes ? stack.about?.channels : undefined;
    const order =
      channels && !given.columns
        ? `Assuming that the model takes the channels as ${channels.join(', ')}; if not, set read-array.columns.`
        : undefined;
    const whole = !given.axes && !demand.shape && !axes.includes(SAMPLE) && lengthsOf(shape).length > 1;
    return {
      spec: channels && { ...this.describe(options), channels },
      options: mayRound ? { ...options, warnIfRounded: given.warnIfRounded ?? true } : options,
      assumption: whole
        ? `Each array is one sample. To split a stack, give --input-axes ${axes.with(0, SAMPLE)}.`
        : order,
    };
  },
  async labels(source, options, context) {
    const opened = await openStack(source, options, context, true);
    if (!opened.labels) throw new DataError('holds no labels of its own');
    const at = sampleAxisOf(opened, options);
    const { count, read } = labelsFor(opened.labels, opened.array.shape[at] ?? 1, at >= 0);
    return { kind: 'samples', labels: read(0, count) };
  },
  async count(source, options, context) {
    const opened = await openStack(source, options, context, true);
    return opened.array.shape[sampleAxisOf(opened, options)];
  },
  async open(source, planned, context) {
    const opened = await openStack(source, planned, context);
    const { array } = opened;
    const { shape: wanted = [], dtype = array.dtype, warnIfRounded } = planned;
    const stored = statedAxes(planned.axes ?? [], array.shape);
    const at = stored.indexOf(SAMPLE);
    const shape = array.shape.filter((_, axis) => axis !== at);
    const axes = stored.filter((axis) => axis !== SAMPLE);
    if (shape.join() !== wanted.join())
      throw new DataError(`has samples of ${formatShape(shape)}, and the dataset's are ${formatShape(wanted)}`);
    const odd = opened.parts?.find((part, i) => part.shape.join() !== planned.parts?.[i]?.shape?.join());
    if (odd) throw new DataError(`has samples of ${formatShape(odd.shape)} in "${odd.name}", unlike the first source`);
    const size = elementCount(shape);
    if (size > MAX_SAMPLE_ELEMENTS) {
      throw new DataError(
        `has samples of ${grouped(size)} values; the limit is ${grouped(MAX_SAMPLE_ELEMENTS)} (${byteSize(MAX_SAMPLE_ELEMENTS * 4)} as float32). Split it with --input-axes, or use the pipeline signal.`,
      );
    }
    const count = array.shape[at] ?? 1;
    const labels = opened.labels && labelsFor(opened.labels, count, at >= 0);
    if ((source.samples?.at(-1) ?? 0) >= count) throw new DataError('has fewer samples than when they were chosen');
    const liesWhole = array.flat?.strides[at] === size;
    const together = liesWhole ? Math.ceil(CACHED_ELEMENTS / size) : count;
    return {
      count: source.samples?.length ?? count,
      numbered: at >= 0,
      perUnit: samplesPerUnit(size),
      *read(first, end, { warn }) {
        const mark = watermark();
        for (const { from, to } of stretchesOf(source.samples, first, end, together)) {
          releaseTo(mark);
          const values = readSamples({ array, stored, dtype, warnIfRounded }, from, to, warn);
          const written = labels?.read(from, to);
          for (let i = 0; i < to - from; i++) {
            const data = values.subarray(i * size, (i + 1) * size);
            yield { index: from + i, label: written?.[i], value: { dtype, shape, axes, data } };
          }
        }
      },
    };
  },
};
