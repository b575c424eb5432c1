import { createHash } from 'node:crypto';
import { DataError, UsageError } from '../errors.js';
import { readNameList } from '../formats/tables/name-table.js';
import { type LabelledSources, type LabelOptions, labelSources } from '../labels/labels.js';
import { NameIndex } from '../labels/name-index.js';
import { type LabelSpec, parseLabels } from '../labels/spec.js';
import { classOf } from '../labels/truth.js';
import { counted, some } from '../wording.js';
import { checkClassFolders } from './class-folders.js';
import { findSources, type SourceSearch } from './find.js';
import type { Source } from './source.js';

export interface SampleOptions extends LabelOptions {
  /** Folders, files, archives (zip, tar, tar.gz), WebDataset shards or Parquet files. */
  input: string | readonly string[];
  /** A file that lists the sources to take, in order. */
  select?: string;
  /** Takes only the first so many sources, or samples where the input is one stack. */
  limit?: number;
  /** Draws so many sources, or samples of one stack, as evenly from the classes as they allow. */
  sample?: number;
  seed?: number;
}

export interface Choosing extends Omit<SourceSearch, 'labels'> {
  /** Makes sources of files, where a source is not simply a file. */
  group?(files: Source[]): Source[] | Promise<Source[]>;
  cut: boolean;
  /** In place of the options' own text. */
  labels?: LabelSpec;
  /** A single source may be a stack, whose samples the caller then chooses among. */
  stacks?: boolean;
}

export interface ChosenSources extends LabelledSources<Source> {
  /** The names of files that are no sources. */
  strays: string[];
  /** The input is one source, to which --limit and --sample have not been applied. */
  whole: boolean;
}

/** Also tells whether the list gives every name a label. */
function selected(sources: readonly Source[], list: string): { listed: Source[]; labelled: boolean } {
  const index = new NameIndex(sources);
  const { rows, labelled } = readNameList(list, 'the --select list', (name) => index.has(name));
  const lines = new Map<Source, number>();
  const absent: string[] = [];
  for (const { name, line } of rows) {
    const [source, other] = index.find(name);
    if (source && other)
      throw new DataError(
        `${list}: line ${line}: "${name}" could be ${source.name} or ${other.name}. Write it in full.`,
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

/** An item's place in the order depends only on its name and the seed. */
function shuffled<Item extends { name: string }>(items: readonly Item[], seed = 0): Item[] {
  const lots = items.map((item) => ({
    item,
    lot: createHash('sha256').update(`${seed} ${item.name}`).digest().readUIntBE(0, 6),
  }));
  return lots.sort((a, b) => a.lot - b.lot).map(({ item }) => item);
}

/** Shuffled, and then with one from each class in turn, so that any first few are a balanced sample. */
export function balanced<Item extends Pick<Source, 'name' | 'truth'>>(items: readonly Item[], seed = 0): Item[] {
  const taken = new Map<number | undefined, number>();
  const lots = shuffled(items, seed).map((item) => {
    const round = (taken.get(classOf(item.truth)) ?? 0) + 1;
    taken.set(classOf(item.truth), round);
    return { item, round };
  });
  return lots.sort((a, b) => a.round - b.round).map(({ item }) => item);
}

/** What --sample and --limit leave of the items, in their order. `noun` says what the items are. */
export function taken<Item extends Pick<Source, 'name' | 'truth'>>(
  items: readonly Item[],
  { sample, limit, seed }: Pick<SampleOptions, 'sample' | 'limit' | 'seed'>,
  noun: string,
): Item[] {
  if (!sample) return items.slice(0, limit);
  if (sample > items.length)
    throw new UsageError(`--sample ${sample} is more than the ${counted(items.length, noun)} that there are.`);
  const winners = new Set(balanced(items, seed).slice(0, sample));
  return items.filter((item) => winners.has(item)).slice(0, limit);
}

/** Finds the sources that the options ask for, in order and with their truths. */
export async function chooseSources(options: SampleOptions, choosing: Choosing): Promise<ChosenSources> {
  const { select, limit, sample, classes, labelColumn, task } = options;
  const { group, cut, stacks = false, labels: given = parseLabels(options.labels, choosing) } = choosing;
  const inputs = [options.input].flat();
  const found = await findSources(inputs, {
    ...choosing,
    avoid: [...choosing.avoid, options.labels, classes, select],
    labels: given ? undefined : { column: labelColumn },
  });
  const { listed, labelled } = select ? selected(found.sources, select) : { listed: found.sources, labelled: false };
  const grouped = (await group?.(listed)) ?? listed;
  if (grouped.length === 0)
    throw new DataError(`no channel in ${inputs.join(', ')} matches the reader's match option.`);

  const isListLabelled = labelled || (labelColumn !== undefined && !found.own);
  const labels: LabelSpec | undefined =
    given ?? (select && isListLabelled ? { kind: 'file', path: select } : undefined);
  if (labelColumn !== undefined && !labels && !found.own)
    throw new UsageError('--label-column names a column of the table that --labels gives, and there is no --labels.');
  // Labels may name the stations or datasets that files were grouped into.
  const chosen = new Set(group ? listed : []);
  const all = group ? [...grouped, ...found.sources.filter((file) => !chosen.has(file))] : found.sources;
  const candidates = sample ? grouped : grouped.slice(0, limit);
  const choice = { labels, classes: classes ?? labels?.classes, labelColumn, task };
  const { sources, labelling } = labelSources(candidates, choice, { all, cut, own: found.own });
  if (labelling.classOrigin === 'folders') checkClassFolders(found, labelling.classes);
  const whole = stacks && grouped.length === 1;
  return {
    sources: whole ? sources : taken(sources, options, 'source'),
    strays: found.strays,
    labelling: { ...labelling, warnings: [...found.warnings, ...labelling.warnings] },
    whole,
  };
}
