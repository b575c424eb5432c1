import { located, messageOf } from './errors.js';
import { readAippConfig } from './formats/aipp/config.js';
import type { AippFields } from './formats/aipp/fields.js';
import { type Bytes, FileBytes } from './formats/bytes.js';
import { indexMiniseed, isMiniseed, joinRuns } from './formats/miniseed/runs.js';
import { checkNpyLength, isNpy, type NpyHeader, readNpyHeader, readNpyValues } from './formats/npy.js';
import { isZip, listNpz, memberHeader } from './formats/npz.js';
import { openNumberTable } from './formats/number-table.js';
import { statGiven } from './formats/text.js';
import { isWav, openWav } from './formats/wav.js';
import { scratchFloats, temporarily } from './kernels/memory.js';
import { readModel } from './models/index.js';
import type { Model } from './models/model.js';
import { claimedContainer, containerOf } from './stages/read/file-kinds.js';
import { traceReader } from './stages/read/from-miniseed.js';
import { isoTime } from './stages/signal/recording.js';
import { type Manifest, requireManifest } from './store/records.js';
import { toNumbers } from './tensor/dtype.js';
import { Statistics, type Summary } from './tensor/statistics.js';
import { elementCount } from './tensor/tensor.js';

export interface ArrayDescription extends Partial<Summary> {
  dtype: string;
  shape: number[];
  /** Of the values, without the header. */
  bytes: number;
  /** numpy's code for the type, with its byte order. */
  descr: string;
  fortranOrder: boolean;
}

export interface TraceDescription extends Summary {
  id: string;
  start: string;
  sampleRate: number;
  samples: number;
}

export type Description =
  | ({ kind: 'model' } & Model)
  | ({ kind: 'npy' } & ArrayDescription)
  | { kind: 'npz'; arrays: ({ key: string } & (ArrayDescription | { error: string }))[] }
  | { kind: 'miniseed'; traces: TraceDescription[] }
  | { kind: 'wav'; sampleRate: number; channels: number; samples: number }
  | { kind: 'csv'; columns: string[] }
  | { kind: 'aipp'; blocks: AippFields[] }
  | ({ kind: 'dataset' } & Manifest);

const ELEMENTS_A_READ = 1 << 20;

/** `read` gives so many values from a position. */
function summarise(length: number, read: (first: number, count: number) => ArrayLike<number>): Summary {
  const statistics = new Statistics();
  for (let first = 0; first < length; first += ELEMENTS_A_READ)
    temporarily(() => statistics.add(read(first, Math.min(ELEMENTS_A_READ, length - first))));
  return statistics.summary;
}

const describeHeader = ({ dtype, descr, shape, dataBytes, fortranOrder }: NpyHeader): ArrayDescription => ({
  dtype: dtype ?? descr,
  shape,
  bytes: dataBytes,
  descr,
  fortranOrder,
});

function describeArray(bytes: Bytes): ArrayDescription {
  const header = readNpyHeader(bytes);
  checkNpyLength(bytes, header);
  const { dtype, shape } = header;
  const summary =
    dtype &&
    summarise(elementCount(shape), (first, count) => toNumbers(readNpyValues(bytes, header, first, count), dtype));
  return { ...describeHeader(header), ...summary };
}

function describeTraces(bytes: Bytes): TraceDescription[] {
  return joinRuns(indexMiniseed(bytes)).map((trace) => {
    const { id, start, sampleRate, samples } = trace;
    const summary = summarise(samples, (first, count) => {
      const values = scratchFloats(count);
      traceReader(trace, [bytes])(first, values);
      return values;
    });
    return { id, start: isoTime(start), sampleRate, samples, ...summary };
  });
}

async function describeData(path: string, bytes: Bytes): Promise<Description> {
  switch (containerOf(path, bytes)) {
    case 'npy':
      return { kind: 'npy', ...describeArray(bytes) };
    case 'npz': {
      const arrays = (await listNpz(bytes)).map(async (member) => ({
        key: member.key,
        ...(await memberHeader(member).then(describeHeader, (error) => ({ error: messageOf(error) }))),
      }));
      return { kind: 'npz', arrays: await Promise.all(arrays) };
    }
    case 'miniseed':
      return { kind: 'miniseed', traces: describeTraces(bytes) };
    case 'wav': {
      const { array, sampleRate } = await openWav(bytes);
      return { kind: 'wav', sampleRate, channels: array.shape[1]!, samples: array.shape[0]! };
    }
    case 'csv':
      return { kind: 'csv', columns: openNumberTable(bytes).names };
  }
}

/** Describes a model, a tensor or signal file, an AIPP config or a prepared dataset. */
export async function inspect(path: string): Promise<Description> {
  if (statGiven(path, 'the file').isDirectory()) return { kind: 'dataset', ...requireManifest(path) };
  if (/\.(cfg|conf|config|aippconfig|ini)$/i.test(path)) return { kind: 'aipp', blocks: readAippConfig(path) };
  const bytes = new FileBytes(path);
  try {
    if (claimedContainer(path) || [isNpy, isZip, isWav, isMiniseed].some((is) => is(bytes))) {
      return await describeData(path, bytes).catch((error) => Promise.reject(located(path, error)));
    }
  } finally {
    bytes.close();
  }
  return { kind: 'model', ...readModel(path) };
}
