// Where the input is one stack, --sample and --limit count its samples.
import { spoolHead } from '../formats/spool.js';
import { knowingAll, type Labelling } from '../labels/labels.js';
import { range } from '../lists.js';
import { type SampleOptions, taken } from '../sources/choose.js';
import type { Source } from '../sources/source.js';
import { lookInto, type Reading } from './look.js';

/** Undefined where the source is no stack. */
export const stackSizeOf = (source: Source, reading: Reading): Promise<number | undefined> =>
  lookInto(source, reading, (context) => reading.reader.count?.(source, reading.readerOptions, context), spoolHead);

/** The name that a stack's sample has in a dataset. */
export const sampleName = (source: string, index: number, count: number): string =>
  `${source}_${String(index).padStart(Math.max(6, String(count - 1).length), '0')}`;

/** Sets the source's `samples`. The labelling that it returns has the classes of the whole stack. */
export async function chooseSamples(
  source: Source,
  reading: Reading,
  labelling: Labelling,
  choice: Pick<SampleOptions, 'sample' | 'limit' | 'seed'>,
): Promise<Labelling> {
  const { reader, readerOptions } = reading;
  const count = await stackSizeOf(source, reading);
  if (count === undefined) {
    taken([source], choice, 'source');
    return labelling;
  }
  const inside =
    'labels' in readerOptions && readerOptions.labels !== undefined
      ? await lookInto(source, reading, (context) => reader.labels?.(source, readerOptions, context))
      : undefined;
  const written = inside?.kind === 'samples' ? inside.labels : [];
  const whole = written.length > 0 ? knowingAll(labelling, written) : labelling;
  const truths = whole.forSamples(() => []);
  const candidates = range(0, (choice.sample ? count : Math.min(count, choice.limit ?? count)) - 1).map((index) => {
    const name = sampleName(source.name, index, count);
    return { index, name, truth: choice.sample ? truths.next({ name, written: written[index] }, source) : undefined };
  });
  const samples = taken(candidates, choice, 'sample').map(({ index }) => index);
  if (samples.length < count) Object.assign(source, { samples, stackSize: count });
  return whole;
}
