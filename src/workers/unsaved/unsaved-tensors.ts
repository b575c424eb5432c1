// The tensors of a run that writes nothing. They are made as they are asked for, and read like a dataset's.
import { DataError, suggest, UsageError } from '../../errors.js';
import type { PlannedInputs } from '../../inputs/inputs.js';
import { readerOf } from '../../inputs/source-reader.js';
import { sampleName } from '../../inputs/stack.js';
import type { SampleTruths } from '../../labels/labels.js';
import { classOf } from '../../labels/truth.js';
import { itemAt } from '../../lists.js';
import { inReadingOrder } from '../../sources/source.js';
import { type Failure, type OutputRecord, outputRecordOf, type SampleRecord } from '../../store/records.js';
import type { SampleTensors, StreamedSample } from '../../store/tensors.js';
import { Totals } from '../../store/write/totals.js';
import { viewAs } from '../../tensor/dtype.js';
import { elementCount, isKnown, type Tensor } from '../../tensor/tensor.js';
import { type ConvertOptions, stampsOfIndexed, threadsFor } from '../convert.js';
import type { SentTensors, Threads, WorkItem } from '../protocol.js';
import { withFailures } from '../scheduler.js';
import { type ListedUnit, listPictures, listUnits, type UnitListing } from './listing.js';
import { orderedUnits } from './ordered-units.js';

export interface StreamOptions extends ConvertOptions {
  inputs: readonly string[];
  /** The samples must come in the order of a dataset's map, even where another is quicker to read. */
  keepsOrder: boolean;
}

const nameIn = ({ item, numberedAmong }: Pick<ListedUnit, 'item' | 'numberedAmong'>, index: number) =>
  numberedAmong === undefined ? item.source.name : sampleName(item.source.name, index, numberedAmong);

/** Gives one output's tensors of a unit, one at each call. */
function readerOfUnit({ dtype, axes, shape: planned }: OutputRecord, { bytes, shapes }: SentTensors): () => Tensor {
  const values = viewAs(dtype, bytes);
  const fixed = isKnown(planned) ? planned : [];
  let position = 0;
  let end = 0;
  return () => {
    const shape = shapes?.[position++] ?? fixed;
    const start = end;
    end += elementCount(shape);
    return { dtype, shape, axes, data: values.subarray(start, end) };
  };
}

export class UnsavedTensors implements SampleTensors {
  readonly subset = 'val';
  readonly record: SampleTensors['record'];
  /** The sources that were left out so far. */
  failures: Failure[];
  /** What the stages counted and warned of, on the way to the outputs that were asked for. */
  readonly totals = new Totals();
  readonly #specs: Map<string, OutputRecord>;
  readonly #tallied = new Set<string>();
  readonly #shapes = new WeakMap<SampleRecord, Map<string, readonly number[]>>();

  private constructor(
    private readonly planned: PlannedInputs,
    private readonly listing: UnitListing,
    private readonly threads: Threads,
    private readonly options: StreamOptions,
  ) {
    const { plan } = planned;
    this.#specs = new Map(plan.outputs.map((output) => [output.name, outputRecordOf(plan, output)]));
    this.failures = listing.failures;
    let samples = 0;
    for (const { item, indices, warnings } of listing.units) {
      samples += indices.length;
      this.totals.add(itemAt(plan.outputs, 0).name, { source: item.source.name, warnings });
    }
    this.record = { samples, outputs: [...this.#specs.keys()], inputs: [...options.inputs] };
  }

  /** The threads last as long as `use` runs. */
  static async use<T>(planned: PlannedInputs, options: StreamOptions, use: (data: UnsavedTensors) => Promise<T>) {
    const { plan, labelling } = planned;
    const isReordered = !options.keepsOrder && !labelling.saved.labels && planned.sources.some(isCompressed);
    const sources = isReordered ? inReadingOrder(planned.sources) : planned.sources;
    const stamps = stampsOfIndexed(sources, options.listedAt);
    const items = sources.map((source): WorkItem => ({ source, stamp: stamps.get(source) }));
    const setup = { plan, decoder: options.decoder };
    const threads = threadsFor(sources, setup, options.jobs);
    try {
      const arePictures = readerOf(itemAt(plan.outputs, 0).steps).reader.reads === 'picture';
      const listing = arePictures ? listPictures(items) : await listUnits(items, threads, setup, options);
      return await use(new UnsavedTensors(planned, listing, threads, options));
    } finally {
      await threads.close();
    }
  }

  specOf(output: string): OutputRecord {
    const spec = this.#specs.get(output);
    if (spec) return spec;
    throw new UsageError(`the pipeline has no output "${output}". ${suggest(output, this.record.outputs)}`);
  }

  shapeOf(sample: SampleRecord, output: string): readonly number[] | undefined {
    return this.#shapes.get(sample)?.get(output);
  }

  /** Gives the samples their truths in one walk over them. */
  newTruths(): SampleTruths {
    const { units } = this.listing;
    return this.planned.labelling.forSamples(function* () {
      for (const { labels } of units) for (const written of labels) yield { written };
    });
  }

  /** Each has its name and its truth. `stream` adds its facts. */
  *samples(truths = this.newTruths()): Generator<SampleRecord> {
    const { subset } = this;
    for (const unit of this.listing.units) {
      const { source } = unit.item;
      for (let i = 0; i < unit.indices.length; i++) {
        const name = nameIn(unit, itemAt(unit.indices, i));
        const truth = truths.next({ name, written: unit.labels[i] }, source);
        yield { name, subset, source: source.name, truth, label: classOf(truth), outputs: {} };
      }
    }
  }

  *#items(wanted: readonly string[]): Generator<WorkItem> {
    for (const { item } of this.listing.units) yield { ...item, wanted };
  }

  #fail({ source, unit }: WorkItem, reason: string): void {
    if (unit)
      throw new DataError([`${source.name}: ${reason}`, 'Its earlier samples were scored, so it cannot be left out.']);
    const earlier = { written: 0, failures: this.failures };
    this.failures = withFailures(earlier, [{ source: source.name, reason }], this.options.maxFailed).failures;
  }

  /** The samples of a source that fails are left out, as far as --max-failed allows. Facts are those of the first output. */
  async *stream<Sample extends SampleRecord>(
    samples: Iterable<Sample>,
    outputs: readonly string[],
  ): AsyncGenerator<StreamedSample<Sample>> {
    const untallied = outputs.filter((output) => !this.#tallied.has(output));
    for (const output of untallied) this.#tallied.add(output);
    const asked = samples[Symbol.iterator]();
    let next = asked.next();
    for await (const result of orderedUnits(this.#items(outputs), this.threads, this.options.jobs)) {
      const { item } = result;
      if (next.done) return;
      if (next.value.source !== item.source.name) continue;
      if ('failure' in result) {
        this.#fail(item, result.failure);
        while (!next.done && next.value.source === item.source.name) next = asked.next();
        continue;
      }
      const { indices, numberedAmong, tensors: sent } = result.sent;
      for (const output of untallied)
        this.totals.add(output, { ...itemAt(sent, outputs.indexOf(output)), source: item.source.name });
      const readers = outputs.map((output, i) => readerOfUnit(this.specOf(output), itemAt(sent, i)));
      const { facts: text, shapes } = itemAt(sent, 0);
      const facts: object[] = JSON.parse(text);
      const unit = { item, numberedAmong };
      for (let i = 0; i < indices.length && !next.done; i++) {
        const tensors = readers.map((read) => read());
        if (next.value.name !== nameIn(unit, itemAt(indices, i))) continue;
        const sample = Object.assign(next.value, facts[i]);
        if (shapes) this.#shapes.set(sample, new Map([[itemAt(outputs, 0), itemAt(shapes, i)]]));
        next = asked.next();
        yield { sample, tensors };
      }
    }
  }
}

/** A compressed archive is read once only in its own order. */
const isCompressed = ({ member }: PlannedInputs['sources'][number]) => Boolean(member?.container);
