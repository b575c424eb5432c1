// The reader of an input's sources, and how it finds them.
import { existsSync } from 'node:fs';
import { DataError } from '../errors.js';
import { itemAt } from '../lists.js';
import { type PlannedStep, wantedChannelsOf } from '../pipeline/plan/plan.js';
import type { Choosing } from '../sources/choose.js';
import { findSources, type SourceSearch } from '../sources/find.js';
import { peek, type Source } from '../sources/source.js';
import { builtInStages } from '../stages/index.js';
import { isReader, type Reader } from '../stages/read/reader.js';

/** A reader with its options, and what later stages ask of it. */
export interface SourceReader {
  reader: Reader;
  readerOptions: object;
  wantedChannels?: readonly string[];
}

/** The reader of a plan's output, or of one that a dataset records. */
export function readerOf(steps: readonly PlannedStep[]): SourceReader {
  const { stage, options } = itemAt(steps, 0);
  const reader = builtInStages.get(stage);
  if (!reader || !isReader(reader)) throw new DataError(`the dataset was read by ${stage}, which is not known here.`);
  return { reader, readerOptions: options, wantedChannels: wantedChannelsOf(steps) };
}

/** How a reader finds its sources among the input's files. */
export function searchOf({
  reader,
  readerOptions,
  wantedChannels,
}: SourceReader): Pick<Choosing, 'accepts' | 'straysAmong' | 'group' | 'cut'> {
  return {
    accepts: (file) => reader.accepts(file.name, readerOptions, (look) => peek(file, look)),
    straysAmong: reader.straysAmong,
    group: reader.group && ((files) => reader.group?.(files, readerOptions, peek, wantedChannels) ?? files),
    cut: reader.reads !== 'picture',
  };
}

/** The sources that a dataset's inputs hold now, for the steps that it was made with. An input that is gone holds none. */
export async function findSourcesAgain(
  inputs: readonly string[],
  steps: readonly PlannedStep[],
  avoid: SourceSearch['avoid'] = [],
): Promise<Source[]> {
  const present = inputs.filter(existsSync);
  if (present.length === 0) return [];
  const search = searchOf(readerOf(steps));
  const { sources } = await findSources(present, { ...search, avoid });
  return (await search.group?.(sources)) ?? sources;
}
