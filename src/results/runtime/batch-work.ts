// All that is done for one batch of samples, on whichever thread takes it: reading, running and decoding.
import { itemAt } from '../../lists.js';
import type { Port } from '../../models/model.js';
import type { Session } from '../../runtimes/index.js';
import { loaded, type StoredTensor } from '../../store/stored-tensor.js';
import { type RawOutputs, realOutputs } from '../../tasks/outputs.js';
import type { DecoderSetup } from '../../tasks/scoring.js';
import type { Sample, SplitAdd } from '../../tasks/task.js';
import { largeBuffersOf, ownsLargeBuffer, release, releaseBuffers } from '../../tensor/release.js';
import type { Tensor } from '../../tensor/tensor.js';
import { buffersOf, detachable, type Handover, type JobStarter } from '../../workers/inference/protocol.js';
import { adapterOf, type PortBinding } from './bindings.js';
import { areFinite } from './health.js';
import { Inference } from './infer.js';

export interface BatchSample {
  name: string;
  source: string;
  tensors: (Tensor | StoredTensor)[];
  /** Present where its outputs are to be decoded. */
  sample?: Sample;
}

/** `tensors` are those that came loaded, where they had to go along with the job. */
export type BatchResult = { allFinite: boolean } & ({ raw: RawOutputs; tensors?: Tensor[] } | { decoded: unknown });

export interface BatchWork {
  inference: Inference;
  decode?: SplitAdd['decode'];
  /** The model's outputs, for their scales. */
  outputs: readonly Port[];
}

/** A `BatchWork` as plain data. */
export interface BatchSetup extends Pick<BatchWork, 'outputs'> {
  ports: Pick<PortBinding, 'input' | 'fitting'>[];
  decoder?: DecoderSetup;
}

interface SentBatch extends Pick<Inference, 'isBatchable'> {
  batch: BatchSample[];
}

const areLoaded = (tensors: BatchSample['tensors']): tensors is Tensor[] => tensors.every((each) => 'data' in each);

export async function doBatch(
  { inference, decode, outputs: ports }: BatchWork,
  session: Pick<Session, 'run'>,
  batch: readonly BatchSample[],
): Promise<BatchResult[]> {
  const samples = batch.map(({ name, source, tensors }) => ({ name, source, tensors: tensors.map(loaded) }));
  const all = await inference.run(session, samples);
  const results: BatchResult[] = [];
  const spent: { data: ArrayBufferView }[] = [];
  for (const [i, raw] of all.entries()) {
    const { sample, tensors } = itemAt(batch, i);
    const allFinite = areFinite(raw);
    if (decode || !areLoaded(tensors)) release(itemAt(samples, i).tensors);
    if (!decode || !sample) {
      results.push({ allFinite, raw });
      continue;
    }
    const outputs = realOutputs(raw, ports);
    results.push({ allFinite, decoded: await decode(sample, outputs) });
    spent.push(...raw.values(), ...outputs.map(({ values }) => ({ data: values })));
  }
  releaseBuffers(largeBuffersOf(spent));
  return results;
}

/** Large tensors are lent to the other thread, and come back unless it decodes. Small ones are copied. */
export function packBatch(given: readonly BatchSample[], { isBatchable }: Inference): Handover<SentBatch> {
  const batch = given.map((each) => ({
    ...each,
    tensors: each.tensors.map((tensor) =>
      'data' in tensor && !ownsLargeBuffer(tensor.data) ? detachable(tensor) : tensor,
    ),
  }));
  return {
    value: { batch, isBatchable },
    buffers: batch.flatMap(({ tensors }) => (areLoaded(tensors) ? buffersOf(tensors) : [])),
  };
}

export const startBatches: JobStarter<BatchSetup, SentBatch> = async ({ ports, outputs, decoder }, session) => {
  const inference = new Inference(ports.map(({ input, fitting }) => ({ input, feed: adapterOf(fitting) })));
  const decode = decoder && (await (await import('../../tasks/scoring.js')).Scoring.decoderFrom(decoder));
  return async ({ batch, isBatchable }) => {
    inference.isBatchable = isBatchable;
    const results = await doBatch({ inference, outputs, decode }, session, batch);
    const large: { data: ArrayBufferView }[] = [];
    for (const [i, result] of results.entries()) {
      if (!('raw' in result)) continue;
      const { tensors } = itemAt(batch, i);
      if (areLoaded(tensors) && tensors.some(({ data }) => ownsLargeBuffer(data))) result.tensors = tensors;
      large.push(...result.raw.values(), ...(result.tensors ?? []));
    }
    return { value: results, buffers: largeBuffersOf(large) };
  };
};
