import { createHash } from 'node:crypto';
import { DataError, UsageError } from '../errors.js';
import { readNameList } from '../formats/name-table.js';
import { applyLabels, type Labelling, type LabelOptions } from '../labels/labels.js';
import { NameIndex } from '../labels/name-index.js';
import { counted, some } from '../wording.js';
import { type Found, findSources, type Search } from './find.js';
import type { Source } from './source.js';

export interface SampleOptions extends LabelOptions {
  /** Folders, files or uncompressed tars. */
  input: string | readonly string[];
  /** A file that lists the sources to take, in order. */
  select?: string;
  /** Takes only the first so many sources. */
  limit?: number;
  /** Draws so many sources, as evenly from the classes as they allow. */
  sample?: number;
  seed?: number;
}

export interface Choosing extends Search {
  /** Makes sources of files, where a source is not simply a file. */
  group?(files: Source[]): Source[];
  /** Whether a source may be cut into several samples. */
  cut: boolean;
}

export interface Chosen extends Found {
  labelling: Labelling;
}

/** Also tells whether the list gives every name a label. */
function selected(sources: readonly Source[], list: string): { listed: Source[]; labelled: boolean } {
  const index = new NameIndex(sources);
  const { rows, labelled } = readNameList(list, 'the --select list', (name) => index.has(name));
  const lines = new Map<Source, number>();
  const absent: string[] = [];
  for (const { name, line } of rows) {
    const [source, other] = index.find(name);
    if (other)
      throw new DataError(
        `${list}: line ${line}: "${name}" could be ${source!.name} or ${other.name}. Write it in full.`,
      );
    if (source && lines.has(source))
      throw new DataError(`${list}: line ${line}: ${source.name} is listed on line ${lines.get(source)} too.`);
    if (source) lines.set(source, line);
    else absent.push(`${name} (line ${line})`);
  }
  if (absent.length > 0)
    throw new DataError(`${list} lists ${counted(absent.length, 'source')} that the input lacks: ${some(absent)}.`);
  return { listed: [...lines.keys()], labelled };
}

/** A source's lot depends on its name and the seed alone. */
export function shuffled(sources: readonly Source[], seed = 0): Source[] {
  const lots = sources.map((source) => ({
    source,
    lot: createHash('sha256').update(`${seed} ${source.name}`).digest().readUIntBE(0, 6),
  }));
  return lots.sort((a, b) => a.lot - b.lot).map(({ source }) => source);
}

/** Takes one from each class in turn. */
function drawn(sources: readonly Source[], count: number, seed: number): Source[] {
  if (count > sources.length)
    throw new UsageError(`--sample ${count} is more than the ${counted(sources.length, 'source')} that there are.`);
  const taken = new Map<number | undefined, number>();
  const lots = shuffled(sources, seed).map((source) => ({
    source,
    round: taken.set(source.label, (taken.get(source.label) ?? 0) + 1).get(source.label)!,
  }));
  const winners = new Set(
    lots
      .sort((a, b) => a.round - b.round)
      .slice(0, count)
      .map(({ source }) => source),
  );
  return sources.filter((source) => winners.has(source));
}

/** Finds the sources that the options ask for, in order and with their labels. */
export function chooseSources(options: SampleOptions, choosing: Choosing): Chosen {
  const { input, select, limit, sample, seed = 0 } = options;
  const found = findSources([input].flat(), {
    ...choosing,
    avoid: [...choosing.avoid, options.labels, options.classes, select],
  });
  const { listed, labelled } = select ? selected(found.sources, select) : { listed: found.sources, labelled: false };
  const grouped = choosing.group?.(listed) ?? listed;
  if (grouped.length === 0)
    throw new DataError(`no channel in ${[input].flat().join(', ')} matches the reader's match option.`);
  const candidates = sample ? grouped : grouped.slice(0, limit);
  const labels = options.labels ?? (labelled ? select : undefined);
  const labelling = applyLabels(candidates, found.sources, { ...options, labels }, choosing.cut);
  return { ...found, sources: sample ? drawn(candidates, sample, seed).slice(0, limit) : candidates, labelling };
}
