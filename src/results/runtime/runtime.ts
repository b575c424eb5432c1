// Outputs from running a model on a dataset's tensors.
import { UsageError } from '../../errors.js';
import { itemAt } from '../../lists.js';
import { readGivenModel } from '../../models/demand.js';
import type { Session } from '../../runtimes/index.js';
import type { SampleRecord } from '../../store/records.js';
import { loaded } from '../../store/stored-tensor.js';
import type { SampleTensors, StreamedSample } from '../../store/tensors.js';
import type { Decoder } from '../../tasks/scoring.js';
import { release } from '../../tensor/release.js';
import { elementCount, realValues } from '../../tensor/tensor.js';
import { SessionPool } from '../../workers/inference/session-pool.js';
import { sampleOf } from '../labelled.js';
import type { OutputSource, Result, ResultKind } from '../source.js';
import { type BatchResult, type BatchSetup, type BatchWork, doBatch, packBatch } from './batch-work.js';
import { Bindings, type InputBinding } from './bindings.js';
import { Health } from './health.js';
import { Inference } from './infer.js';
import { TimedSession } from './timing.js';

/** A smaller sample costs more to hand to another thread than to put into its batch here. */
const LEAST_SHARED_ELEMENTS = 1000;

type Streamed = StreamedSample<SampleRecord>;

const elementsOf = ({ tensors }: Streamed) => elementCount(itemAt(tensors, 0).shape);

/** Batches are cut by the data alone, and their results come in order, so no figure depends on the threads. */
export class ModelRun implements OutputSource {
  readonly results: AsyncGenerator<Result>;
  readonly model: InputBinding['model'];
  readonly health = new Health();
  readonly #timed: TimedSession;
  #work: { here: BatchWork; setup: BatchSetup };
  #decoder?: Decoder;

  constructor(
    private readonly data: SampleTensors,
    records: Iterable<SampleRecord>,
    private readonly binding: InputBinding,
    private readonly session: Pick<Session, 'run' | 'concurrency'>,
  ) {
    const bound = [binding, ...binding.further];
    const { outputs } = binding.model;
    this.model = binding.model;
    this.#timed = new TimedSession(session);
    this.#work = {
      here: { inference: new Inference(bound, binding.others), outputs },
      setup: { ports: bound.map(({ input, fitting }) => ({ input, fitting })), outputs },
    };
    const names = bound.map(({ output }) => output);
    this.results = this.#resultsOf(data.stream(records, names));
  }

  faults(): string[] {
    return [this.health.notFinite, this.health.constant].filter((fault) => fault !== undefined);
  }

  readonly timeSample = (): Promise<number | undefined> => this.#timed.timeSample(this.binding);

  decodeWith(decoder: Decoder): void {
    this.#decoder = decoder;
  }

  /** Whether this batch will show if the model takes batches at all. */
  #isTrial({ length }: readonly unknown[]): boolean {
    return length > 1 && this.#work.here.inference.isBatchable === undefined;
  }

  #start(streamed: readonly Streamed[]): Promise<BatchResult[]> {
    const { data, binding, session } = this;
    // Until the outputs are seen to vary, they are needed as they are.
    if (this.#decoder && this.health.hasVaried && !this.#work.here.decode) {
      const { decode, setup: decoder } = this.#decoder;
      this.#work = { here: { ...this.#work.here, decode }, setup: { ...this.#work.setup, decoder } };
    }
    const { here, setup } = this.#work;
    const batch = streamed.map(({ sample: record, tensors }) => {
      const sample = here.decode && { ...sampleOf(data, record, binding.output), readInput: undefined };
      return { name: record.name, source: record.source, tensors, sample };
    });
    const isPortable = !binding.others && elementsOf(itemAt(streamed, 0)) >= LEAST_SHARED_ELEMENTS;
    if (!(session instanceof SessionPool && isPortable && this.#timed.hasInputs) || this.#isTrial(batch))
      return doBatch(here, this.#timed, batch);
    return session.share({
      setup,
      pack: () => packBatch(batch, here.inference),
      doHere: (own) => doBatch(here, own, batch),
    });
  }

  #resultOf({ sample: record, tensors: given }: Streamed, result: BatchResult): Result {
    const { data, binding } = this;
    const sample = sampleOf(data, record, binding.output);
    if (!result.allFinite) this.health.noteNotFinite(record.name);
    if (!('raw' in result)) return { sample, record, decoded: { value: result.decoded } };
    const { raw, tensors = given } = result;
    const first = itemAt(tensors, 0);
    const input = () => loaded(first);
    if (!this.health.hasVaried) this.health.compare(input(), raw);
    const readInput = () => realValues(input(), data.specOf(binding.output).quantization ?? binding.port.quantization);
    // Not `sample.readInput = () => ...`: V8 takes such a function to be long-lived, and is slow to free the sample.
    sample.readInput = readInput;
    const free = () => release([...tensors.filter((each) => 'data' in each), ...raw.values()]);
    return { sample, raw, record, free };
  }

  /** It reads as far ahead as the session needs to keep its threads busy. */
  async *#resultsOf(stream: AsyncIterable<Streamed>): AsyncGenerator<Result> {
    const { inference } = this.#work.here;
    const running: { batch: Streamed[]; results: Promise<BatchResult[]> }[] = [];
    const start = (batch: Streamed[]) => {
      const results = this.#start(batch);
      // A failure is thrown when its turn comes.
      results.catch(() => undefined);
      running.push({ batch, results });
    };
    const oldest = async () => {
      const { batch, results } = itemAt(running.splice(0, 1), 0);
      const all = await results.catch((error) => {
        // A change to the dataset explains any other error.
        this.data.checkUnchanged?.();
        throw error;
      });
      return all.map((result, i) => this.#resultOf(itemAt(batch, i), result));
    };
    const batch: Streamed[] = [];
    for await (const streamed of stream) {
      if (batch.push(streamed) < inference.batchSize(elementsOf(streamed))) continue;
      const isAlone = inference.carriesState || this.#isTrial(batch);
      start(batch.splice(0));
      const ahead = isAlone ? 1 : (this.session.concurrency ?? 1);
      while (running.length >= ahead) for (const result of await oldest()) yield result;
    }
    if (batch.length > 0) start(batch);
    while (running.length > 0) for (const result of await oldest()) yield result;
    this.data.checkUnchanged?.();
  }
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
    return new ModelRun(dataset.data, dataset.records(), binding, await sessions.open(binding));
  },
};
