import { UsageError } from '../errors.js';
import { type Aipp, aippOf, describeSource, sourceBytes } from '../formats/aipp/settings.js';
import type { Demand } from '../models/demand.js';
import { sizedAipp } from '../pipeline/plan/fit-aipp.js';
import { sourceLayout } from '../stages/picture/aipp/encoding.js';
import { type DType, sizeOf } from '../tensor/dtype.js';
import { elementCount, formatShape, isKnown } from '../tensor/tensor.js';
import { grouped } from '../wording.js';
import type { Grid } from './content.js';

const MAX_CHANNELS = 4;

/** What each file should be. */
export interface Expectation {
  /** How messages name whoever expects it. */
  origin: string;
  sampleBytes: number;
  batch: number;
  dtype?: DType;
  shape?: readonly number[];
  /** Where the shape is that of a picture or of a signal with a few channels. */
  grid?: Grid;
  aipp?: Aipp;
}

export interface SizeOptions {
  /** The size of the model's input, as a harness's log gives it. */
  bytes?: number;
  /** How many samples `bytes` covers, or fills a dynamic batch. */
  batch?: number;
}

export function gridOf(shape: readonly number[]): Grid | undefined {
  const lengths = shape.filter((length) => length !== 1);
  const planar = lengths.slice(0, 1).every((length) => length <= MAX_CHANNELS);
  const channels = planar ? lengths.shift() : lengths.pop();
  const [width, height = 1] = lengths.toReversed();
  if (!channels || !width || channels > MAX_CHANNELS || lengths.length > 2) return undefined;
  return lengths.every((length) => length > MAX_CHANNELS) ? { channels, height, width, planar } : undefined;
}

export const expectTensor = (origin: string, dtype: DType, shape: readonly number[], batch = 1): Expectation => ({
  origin,
  dtype,
  shape,
  batch,
  sampleBytes: elementCount(shape) * sizeOf(dtype),
  grid: gridOf(shape),
});

function expectAipp(origin: string, aipp: Aipp, batch: number): Expectation {
  return { ...expectTensor(origin, 'uint8', sourceLayout(aipp).shape, batch), sampleBytes: sourceBytes(aipp), aipp };
}

function fromDemand(demand: Demand, statedBatch: number | undefined): Expectation | undefined {
  const { origin, shape, dtype, aipp } = demand;
  const batch = statedBatch ?? shape?.[0] ?? 1;
  if (aipp)
    return expectAipp(
      demand.model ? origin : 'the model with this AIPP config',
      aippOf(sizedAipp(aipp, demand)),
      batch,
    );
  if (!shape) return undefined;
  const sample = shape.slice(1);
  if (!isKnown(sample)) throw new UsageError(`${origin} is ${formatShape(shape)}. Fill its dynamic axes with --shape.`);
  if (!dtype) throw new UsageError('--shape needs --dtype, or --aipp, to give a size.');
  return expectTensor(demand.model ? origin : 'the model', dtype, sample, batch);
}

/** Undefined where the options say nothing of a size. */
export function expectationOf(demand: Demand, { bytes, batch }: SizeOptions): Expectation | undefined {
  const aippAlone = bytes !== undefined && demand.aipp && !demand.shape && !demand.aipp.src_image_size_w;
  const known = aippAlone ? undefined : fromDemand(demand, batch);
  if (bytes === undefined) return known;
  if (known) {
    if (bytes % known.sampleBytes === 0) return { ...known, batch: bytes / known.sampleBytes };
    throw new UsageError(
      `--bytes ${grouped(bytes)} is no multiple of the ${grouped(known.sampleBytes)} that ${known.origin} takes for a sample.`,
    );
  }
  if (bytes % (batch ?? 1) !== 0) throw new UsageError(`--bytes ${grouped(bytes)} is no multiple of --batch ${batch}.`);
  return {
    origin: 'the model',
    sampleBytes: bytes / (batch ?? 1),
    batch: batch ?? 1,
    dtype: demand.aipp ? 'uint8' : demand.dtype,
  };
}

export function describeExpected({ aipp, dtype, shape }: Expectation): string | undefined {
  return aipp ? `${describeSource(aipp)}, uint8` : shape && `${dtype} ${formatShape(shape)}`;
}
