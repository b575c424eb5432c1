// Where the input is one stack, --sample and --limit count its samples.
import { spoolHead } from '../formats/spool.js';
import { knowingAll, type LabelledSources } from '../labels/labels.js';
import { itemAt, range } from '../lists.js';
import { withSource } from '../pipeline/execute/with-source.js';
import { type SampleOptions, taken } from '../sources/choose.js';
import type { Source } from '../sources/source.js';
import type { SourceReader } from './source-reader.js';

/** Undefined where the source is no stack. */
export const readStackSize = (source: Source, { reader, readerOptions }: SourceReader): Promise<number | undefined> =>
  withSource(source, { spool: spoolHead }, (context) => reader.count?.(source, readerOptions, context));

/** The name that a stack's sample has in a dataset. */
export const sampleName = (source: string, index: number, count: number): string =>
  `${source}_${String(index).padStart(Math.max(6, String(count - 1).length), '0')}`;

/** Which of a source's `count` samples has this name, if any. Their names are in sorted order. */
export function sampleIndex(name: string, source: string, count: number): number | undefined {
  let low = 0;
  let high = count;
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    const candidate = sampleName(source, middle, count);
    if (candidate === name) return middle;
    if (candidate < name) low = middle + 1;
    else high = middle;
  }
  return undefined;
}

/** The one source with the `samples` to take, and a labelling that has the classes of the whole stack. */
export async function chooseSamples(
  { sources, labelling }: LabelledSources<Source>,
  sourceReader: SourceReader,
  choice: Pick<SampleOptions, 'sample' | 'limit' | 'seed'>,
): Promise<LabelledSources<Source>> {
  const { reader, readerOptions } = sourceReader;
  const source = itemAt(sources, 0);
  const count = await readStackSize(source, sourceReader);
  if (count === undefined) return { sources: taken(sources, choice, 'source'), labelling };
  const hasLabels = 'labels' in readerOptions && readerOptions.labels !== undefined;
  const inside = hasLabels
    ? await withSource(source, {}, (context) => reader.labels?.(source, readerOptions, context))
    : undefined;
  const written = inside?.kind === 'samples' ? inside.labels : [];
  const whole = written.length > 0 ? knowingAll(labelling, written) : labelling;
  const truths = whole.forSamples(() => []);
  const considered = choice.sample ? count : Math.min(count, choice.limit ?? count);
  const candidates = range(0, considered - 1).map((index) => {
    const name = sampleName(source.name, index, count);
    return { index, name, truth: choice.sample ? truths.next({ name, written: written[index] }, source) : undefined };
  });
  const samples = taken(candidates, choice, 'sample').map(({ index }) => index);
  return { sources: [samples.length < count ? { ...source, samples, stackSize: count } : source], labelling: whole };
}
