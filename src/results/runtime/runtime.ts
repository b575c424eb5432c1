// Outputs from running a model on a dataset's tensors.
import { UsageError } from '../../errors.js';
import { itemAt } from '../../lists.js';
import { readGivenModel } from '../../models/demand.js';
import type { Session } from '../../runtimes/index.js';
import type { SampleRecord } from '../../store/records.js';
import type { SampleTensors, StreamedSample } from '../../store/tensors.js';
import { release } from '../../tensor/release.js';
import { realValues } from '../../tensor/tensor.js';
import { sampleOf } from '../labelled.js';
import type { OutputSource, Result, ResultKind } from '../source.js';
import { Bindings, type InputBinding } from './bindings.js';
import { Health } from './health.js';
import { infer } from './infer.js';
import { TimedSession } from './timing.js';

export interface ModelRun extends OutputSource {
  health: Health;
}

export function runModel(
  data: SampleTensors,
  records: Iterable<SampleRecord>,
  binding: InputBinding,
  session: Pick<Session, 'run' | 'concurrency'>,
): ModelRun {
  const outputs = [binding, ...binding.further].map(({ output }) => output);
  const quantization = data.specOf(binding.output).quantization ?? binding.port.quantization;
  const health = new Health();
  const timed = new TimedSession(session);
  // The model runs a batch ahead of its results.
  const waiting: StreamedSample<SampleRecord>[] = [];

  async function* tensors() {
    for await (const streamed of data.stream(records, outputs)) {
      waiting.push(streamed);
      const { sample, tensors } = streamed;
      yield { name: sample.name, source: sample.source, tensor: itemAt(tensors, 0), further: tensors.slice(1) };
    }
  }
  async function* results(): AsyncGenerator<Result> {
    for await (const raw of infer({ ...binding, session: timed }, tensors())) {
      const { sample: record, tensors } = waiting.shift() as StreamedSample<SampleRecord>;
      health.observe(record.name, itemAt(tensors, 0), raw);
      const readInput = () => realValues(itemAt(tensors, 0), quantization);
      const sample = sampleOf(data, record, binding.output);
      sample.readInput = readInput;
      yield { sample, raw, record, free: () => release([...tensors, ...raw.values()]) };
    }
  }
  const faults = () => [health.notFinite, health.constant].filter((fault) => fault !== undefined);
  return { results: results(), model: binding.model, health, faults, timeSample: () => timed.timeSample(binding) };
}

export const runtimeResults: ResultKind = {
  name: 'runtime',
  takes: () => true,
  runsModel: true,
  async open(path, { dataset, feed, carried = [], sessions }) {
    if (!dataset)
      throw new UsageError(`--against ${path} runs a model, which needs the prepared dataset. Give --dataset.`);
    const carry = carried.map(({ output, input }) => `${output}=${input}`);
    const bindings = new Bindings(dataset.data, readGivenModel({ model: path, feed, carry }));
    const binding = dataset.binding ? bindings.nearestTo(dataset.binding) : bindings.main(true);
    return runModel(dataset.data, dataset.records(), binding, await sessions.open(binding));
  },
};
