import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { DataError, located } from '../errors.js';
import { extensionOf } from '../formats/file-name.js';
import { type Spool, spoolUnnamed } from '../formats/spool.js';
import { LABEL_KEYWORDS } from '../labels/read.js';
import { itemAt } from '../lists.js';
import { wantedChannelsOf } from '../pipeline/plan/plan.js';
import type { Choosing } from '../sources/choose.js';
import { peek, type Source, withOpenFiles } from '../sources/source.js';
import { builtInStages } from '../stages/index.js';
import { Notes } from '../stages/notes.js';
import { isReader, type ReadContext, type Reader } from '../stages/read/reader.js';

/** A reader with its options, and what later stages ask of it. */
export interface Reading {
  reader: Reader;
  readerOptions: object;
  wantedChannels?: readonly string[];
}

/** The reader of a plan's output, or of one that a dataset records. */
export function readingOf(steps: readonly { stage: string; options: object }[]): Reading {
  const { stage, options } = itemAt(steps, 0);
  const reader = builtInStages.get(stage);
  if (!reader || !isReader(reader)) throw new DataError(`the dataset was read by ${stage}, which is not known here.`);
  return { reader, readerOptions: options, wantedChannels: wantedChannelsOf(steps) };
}

/** `key:y` and `column:2`, or a bare word that is no file, name a place inside each source. */
export const isInsideSources = (labels: string): boolean =>
  /^(key|column):/.test(labels) ||
  (/^[\w -]+$/.test(labels) && !LABEL_KEYWORDS.includes(labels) && !annotationsIn(labels) && !existsSync(labels));

/** What to ask a reader for, where --labels names a recording's own annotations or an EDF file of them. */
export function annotationsIn(labels: string): string | undefined {
  if (/^annotations(:|$)/.test(labels) && !existsSync(labels)) return labels;
  return ['.edf', '.bdf'].includes(extensionOf(labels)) ? `annotations:${resolve(labels)}` : undefined;
}

/** How a reader finds its sources among the input's files. */
export function searchOf({
  reader,
  readerOptions,
  wantedChannels,
}: Reading): Pick<Choosing, 'accepts' | 'group' | 'cut'> {
  return {
    accepts: (file) => reader.accepts(file.name, readerOptions, (look) => peek(file, look)),
    group: reader.group && ((files) => reader.group?.(files, readerOptions, peek, wantedChannels) ?? files),
    cut: reader.reads !== 'picture',
  };
}

/** Opens a source for as long as `use` runs. What outgrows memory goes to a temporary file, unless `spool` is given. */
export async function lookInto<T>(
  source: Source,
  { wantedChannels }: Pick<Reading, 'wantedChannels'>,
  use: (context: ReadContext) => T | Promise<T>,
  spool?: Spool,
): Promise<T> {
  const { count, warn } = new Notes();
  try {
    return await withOpenFiles((files) =>
      use({ files, spool: spool ?? spoolUnnamed(files), decoder: 'auto', count, warn, wantedChannels }),
    );
  } catch (error) {
    throw located(source.name, error);
  }
}

/** Makes each source's own annotations its truth. */
export async function readAnnotations(sources: readonly Source[], reading: Reading, labels: string): Promise<void> {
  const { reader, readerOptions } = reading;
  const [first, second] = sources;
  const [, file] = /^annotations:(.*\.[eb]df)$/i.exec(labels) ?? [];
  if (file && first && second)
    throw new DataError([
      `${file} holds one recording's annotations, and the input has ${first.name} and ${second.name}.`,
      'Give that recording alone. With --labels annotations, each recording takes the file beside it that has its name.',
    ]);
  for (const source of sources) {
    source.truth = await lookInto(source, reading, async (context) => {
      const inside = await reader.labels?.(source, { ...readerOptions, labels }, context);
      if (inside?.kind !== 'events')
        throw new DataError('has no annotations. The pipeline signal reads those of WFDB, EDF+ and STEAD.');
      return inside;
    });
  }
  if (sources.every(({ truth }) => truth?.kind === 'events' && truth.annotations && truth.events.length === 0))
    throw new DataError('no recording has an annotation, in itself or in a file of its name beside it.');
}
