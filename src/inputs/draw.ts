// Reads a few of the input's samples into memory, as far as the reader and the window take them, for the search.
import { statSync } from 'node:fs';
import { DataError, unlessFailed } from '../errors.js';
import type { WrittenLabel } from '../formats/written-labels.js';
import type { AboutLabels } from '../labels/labels.js';
import { classOf, type Truth } from '../labels/truth.js';
import { itemAt, range, sum } from '../lists.js';
import { Executor } from '../pipeline/execute/executor.js';
import { type Transformed, withCuts } from '../pipeline/execute/stream.js';
import { withSource } from '../pipeline/execute/with-source.js';
import { openingLength, type Plan } from '../pipeline/plan/plan.js';
import { balanced } from '../sources/choose.js';
import { pathOf, preloaded, type Source } from '../sources/source.js';
import { Notes } from '../stages/notes.js';
import type { SourceSample, SourceSamples } from '../stages/read/reader.js';
import type { Recording } from '../stages/signal/recording.js';
import { toNumbers } from '../tensor/dtype.js';
import { clamp } from '../tensor/rounding.js';
import { byteCount, copyOf } from '../tensor/tensor.js';
import type { PlannedInputs, Probed } from './inputs.js';
import { readerOf } from './source-reader.js';
import { sampleName } from './stack.js';

/** The files that are opened, and the samples that are held, each stay within about this. */
const MOST_BYTES = 32e6;
/** The labels of so many samples are looked at, to draw the classes evenly. */
const POOL = 2048;
/** With so many labelled sources, one sample of each is enough. */
const MANY_SOURCES = 64;
const FEW = 32;

export interface Drawn {
  name: string;
  source: string;
  truth?: Truth;
  decoded: Transformed;
}

export interface Draw {
  count: number;
  context: Pick<AboutLabels, 'classes' | 'classOrigin' | 'categoryIds'> & { highestLabel: number };
  /** Undefined where the source cannot be read. The run itself reports that. */
  at(position: number): Promise<Drawn | undefined>;
}

/** So many positions below `count`, spread evenly. The golden ratio keeps them from falling in step with a period. */
function spread(count: number, most: number): number[] {
  if (count <= most) return range(0, count - 1);
  return range(0, most - 1).map((i) => Math.floor(((i + ((i * 0.618034 + 0.5) % 1)) * count) / most));
}

const fewOf = <Item>(items: readonly Item[], most = FEW) => spread(items.length, most).map((i) => itemAt(items, i));

type Decode = (position: number) => Promise<{ decoded: Transformed; cut: SourceSample } | undefined>;

/** Gives a function that opens a source for as long as `use` runs. It gives undefined for one that cannot be read. */
async function openerFor(plan: Plan) {
  const output = itemAt(plan.outputs, 0);
  const steps = output.steps.slice(0, openingLength(output.steps));
  const executor = await Executor.create({ outputs: [{ name: output.name, steps }] });
  const decoderOf =
    (cuts: SourceSamples): Decode =>
    async (position) => {
      let found: Awaited<ReturnType<Decode>>;
      await executor.run({ ...cuts, perUnit: 1 }, position, [output.name], new Notes(), (_, tensor, { facts }, cut) => {
        found = { decoded: { ...copyOf(tensor), facts }, cut };
      });
      return found;
    };
  return <T>(source: Source, use: (cuts: SourceSamples, decode: Decode) => Promise<T>) =>
    unlessFailed(withCuts(steps, source, (cuts) => use(cuts, decoderOf(cuts))));
}

const nameOf = (source: Source, cuts: SourceSamples, { index }: SourceSample) =>
  cuts.numbered ? sampleName(source.name, index, source.stackSize ?? cuts.count) : source.name;

function contextOf(
  { classes, classOrigin, categoryIds }: AboutLabels,
  labelled: readonly { truth?: Truth }[],
): Draw['context'] {
  const highestLabel = labelled.reduce((highest, { truth }) => Math.max(highest, classOf(truth) ?? 0), 0);
  return { classes, classOrigin, categoryIds, highestLabel };
}

/** One sample of each source, read when it is asked for. All recipes ask for the same one in turn, so the last is kept. */
async function drawSources({ plan, sources, labelling }: PlannedInputs, most: number, seed?: number): Promise<Draw> {
  const open = await openerFor(plan);
  const drawn = preloaded(balanced(sources, seed).slice(0, most));
  let last: { position: number; sample: Promise<Drawn | undefined> } | undefined;
  const read = (source: Source) =>
    open(source, async (cuts, decode) => {
      const found = await decode(cuts.count >> 1);
      if (!found) return undefined;
      return {
        name: nameOf(source, cuts, found.cut),
        source: source.name,
        truth: source.truth,
        decoded: found.decoded,
      };
    });
  return {
    count: drawn.length,
    context: contextOf(labelling, sources),
    at(position) {
      if (last?.position !== position) last = { position, sample: read(itemAt(drawn, position)) };
      return last.sample;
    },
  };
}

interface Quota {
  /** How many samples to take from each source. */
  taken: number;
  /** Among how many, which is more where their labels are looked at first. */
  pool: number;
  seed?: number;
  /** The first samples are taken, with none left out. */
  fromStart?: boolean;
}

/** The positions to take from one source, evenly from the classes where the samples carry their own labels. */
async function positionsIn({ truth }: Source, count: number, decode: Decode, { taken, pool, seed, fromStart }: Quota) {
  // Arrivals are found in windows that are joined to their neighbours.
  if (fromStart || (truth?.kind === 'events' && !truth.annotations)) return range(0, Math.min(count, taken) - 1);
  if (pool <= taken) return spread(count, taken);
  const classes = new Map<string, number>();
  const candidates = [];
  for (const position of spread(count, pool)) {
    const found = await decode(position);
    if (!found) continue;
    const written = typeof found.cut.label === 'object' ? '' : String(found.cut.label);
    const label = classes.get(written) ?? classes.size;
    classes.set(written, label);
    candidates.push({ name: String(position), position, truth: { kind: 'class', label } as const });
  }
  const positions = balanced(candidates, seed).map(({ position }) => position);
  return positions.slice(0, taken).sort((a, b) => a - b);
}

/** Which sources to open, and how much to take of each, within the limits on bytes. */
function shareOut({ plan, sources, labelling }: PlannedInputs, wanted: number, seed?: number) {
  const { steps } = itemAt(plan.outputs, 0);
  const sampleBytes = byteCount(itemAt(steps, openingLength(steps) - 1).spec) ?? 0;
  const most = clamp(Math.floor(MOST_BYTES / sampleBytes), FEW, wanted);
  const files = new Set(sources.slice(0, most).flatMap((source) => (source.files ?? [source]).map(pathOf)));
  const bytesEach = sum([...files].map((path) => statSync(path).size)) / Math.min(sources.length, most);
  const chosen = new Set(balanced(sources, seed).slice(0, clamp(Math.floor(MOST_BYTES / bytesEach), 2, most)));
  const taken = Math.ceil(most / chosen.size);
  const areInside = labelling.saved.inside !== undefined || labelling.kind === 'events';
  const quota: Quota = { taken, pool: areInside ? Math.floor(POOL / chosen.size) : taken, seed };
  return { chosen, quota };
}

/** A stack's classes are numbered by all of its labels, and not only by those that were drawn. */
async function readStackLabels({ plan, labelling }: PlannedInputs, sources: Iterable<Source>) {
  const { reader, readerOptions } = readerOf(itemAt(plan.outputs, 0).steps);
  const all: { written: WrittenLabel }[] = [];
  for (const source of reader.count && labelling.saved.inside ? sources : []) {
    const inside = await withSource(source, {}, (context) => reader.labels?.(source, readerOptions, context));
    if (inside?.kind === 'samples') for (const written of inside.labels) all.push({ written });
  }
  return all;
}

/** Several samples of each of a few sources, such as stacks or long recordings. They are all read at once. */
async function drawWithin(planned: PlannedInputs, wanted: number, seed?: number, fromStart = false): Promise<Draw> {
  const { plan, sources, labelling } = planned;
  const open = await openerFor(plan);
  const { chosen, quota } = shareOut(planned, wanted, seed);
  const read: { name: string; written?: WrittenLabel; decoded: Transformed; source: Source; place: number }[] = [];
  let total = 0;
  // Labels without names are in the order of all the samples, so every source must be counted.
  for (const source of labelling.saved.labels ? sources : chosen) {
    await open(source, async (cuts, decode) => {
      for (const position of chosen.has(source)
        ? await positionsIn(source, cuts.count, decode, { ...quota, fromStart })
        : []) {
        const { cut, decoded } = (await decode(position)) ?? {};
        if (cut && decoded)
          read.push({ name: nameOf(source, cuts, cut), written: cut.label, decoded, source, place: total + cut.index });
      }
      total += source.stackSize ?? cuts.count;
    });
  }

  const stackLabels = await readStackLabels(planned, chosen);
  const truths = labelling.forSamples(() => (stackLabels.length > 0 ? stackLabels : read));
  // To labels without names, the drawn samples are a selection from one stack of all the samples.
  const selection = { samples: read.map(({ place }) => place), stackSize: total };
  const labelled = read.map(({ name, written, decoded, source }) => {
    const truth = truths.next({ name, written }, { ...source, ...selection });
    return { name, source: source.name, decoded, truth: truth?.kind === 'events' ? source.truth : truth };
  });
  const drawn = fromStart || labelled[0]?.truth?.kind === 'events' ? labelled : balanced(labelled, seed);
  return { count: drawn.length, context: contextOf(truths.finish(), drawn), at: async (position) => drawn[position] };
}

/** Draws up to `most` labelled samples. Any first few of them are a balanced sample of the classes. */
export function drawSamples(planned: PlannedInputs, most: number, seed?: number): Promise<Draw> {
  const { sources, plan } = planned;
  const areLabelled = sources.every(({ truth }) => truth && truth.kind !== 'events');
  const isOneEach =
    readerOf(itemAt(plan.outputs, 0).steps).reader.reads === 'picture' || sources.length >= MANY_SOURCES;
  return areLabelled && isOneEach ? drawSources(planned, most, seed) : drawWithin(planned, most, seed);
}

/** For a model that carries a state: the first windows of each of a few sources, in their order. */
export const drawStreams = (planned: PlannedInputs, most: number, seed?: number): Promise<Draw> =>
  drawWithin(planned, most, seed, true);

/** The sizes of a few pictures spread over the input, from their headers. */
export async function* readPictureSizes({
  plan,
  sources,
}: PlannedInputs): AsyncGenerator<{ width: number; height: number }> {
  const open = await openerFor(plan);
  for (const source of fewOf(sources)) {
    const facts = await open(source, async (cuts) => [...cuts.read(0, 1, new Notes())][0]?.facts);
    if (facts) yield { width: Number(facts.width), height: Number(facts.height) };
  }
}

/** The range of the values in a few samples. */
export async function readValueRange({ plan, sources }: PlannedInputs) {
  const open = await openerFor(plan);
  const found = { least: Infinity, greatest: -Infinity, isWhole: true };
  const few = fewOf(sources, 8);
  for (const source of few) {
    await open(source, async (cuts, decode) => {
      for (const position of spread(cuts.count, Math.ceil(FEW / few.length))) {
        const decoded = (await decode(position))?.decoded;
        for (const value of decoded ? toNumbers(decoded.data, decoded.dtype) : []) {
          found.least = Math.min(found.least, value);
          found.greatest = Math.max(found.greatest, value);
          found.isWhole &&= Number.isInteger(value);
        }
      }
    });
  }
  return found;
}

export type RecordingOutline = Pick<Recording, 'length' | 'sampleRate' | 'channels'>;

/** A few recordings spread over the input, without those that cannot be read. */
export async function readRecordingOutlines({ recipe, options, sources }: Probed): Promise<RecordingOutline[]> {
  const { reader, wantedChannels } = recipe;
  if (reader.reads !== 'signal') return [];
  const outlines: RecordingOutline[] = [];
  for (const source of fewOf(sources)) {
    const opened = withSource(source, { wantedChannels }, (context) => reader.open(source, options, context));
    const recording = await unlessFailed(opened, DataError);
    if (!recording) continue;
    const { length, sampleRate, channels } = recording;
    outlines.push({ length, sampleRate, channels });
    // A long recording is slow to open, and is plainly no clip.
    if (length > 1e6) break;
  }
  return outlines;
}
