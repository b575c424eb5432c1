import { statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { DataError } from '../errors.js';
import { INSTEAD_OF_PICKLE, kindOfFile, PICKLE } from '../formats/file-kind.js';
import { compareBytewise, isHidden } from '../formats/folder.js';
import type { FieldTable } from '../labels/fields.js';
import { itemAt } from '../lists.js';
import { counted, some } from '../wording.js';
import { containers } from './containers/index.js';
import { contentsOf, type InputContents, type SourceSearch } from './listing.js';
import { peek, readSource, type Source } from './source.js';

export type { SourceSearch } from './listing.js';

export interface FoundSources {
  sources: Source[];
  /** The names of files that are no sources. */
  strays: string[];
  /** What the input itself says of its sources, where that was asked for. */
  own?: FieldTable;
  warnings: string[];
}

const SPLIT = /(?<=^|[/_.-])(train|val|test)(?=(id|idation|ing)?\d*[/_.-])/i;

/** So few files of arrays are more likely a dataset's splits than its samples. */
const FEW_STACKS = 10;

const isContainerName = (name: string) => !isHidden(name) && containers.some(({ named }) => named?.test(name));

/** A folder with no loose samples stands for the containers in it, as shards are downloaded. */
async function partsOf(input: string, search: SourceSearch): Promise<InputContents[]> {
  const whole = await contentsOf(input, search);
  const isFolder = statSync(input).isDirectory();
  const names =
    isFolder && whole.sources.length === 0 ? whole.strays.filter(isContainerName).sort(compareBytewise) : [];
  const parts: InputContents[] = [
    { ...whole, strays: names.length > 0 ? whole.strays.filter((name) => !isContainerName(name)) : whole.strays },
  ];
  for (const name of search.enough ? names.slice(0, 1) : names)
    parts.push({ ...(await contentsOf(join(input, name), search)), shown: name });
  return parts;
}

function splitsWarning(names: readonly string[], inputs: readonly string[]): string[] {
  const usual = names.map((name) => name.replace('data_batch', 'train').replace('t10k', 'test'));
  const splits = new Set(usual.flatMap((name) => SPLIT.exec(name)?.[1]?.toLowerCase() ?? []));
  if (splits.size < 2) return [];
  return [
    `${some(inputs)} holds the splits ${[...splits].join(' and ')}, and all are taken. For one, give only its files as --input.`,
  ];
}

/** Shards may each count their samples from 0. Then all names start with their shard's, as if each were unpacked apart. */
function keepApart(parts: readonly InputContents[]): void {
  const archived = parts.filter(({ sources }) => sources[0]?.member);
  const names = archived.length > 1 ? archived.flatMap(({ sources }) => sources.map(({ name }) => name)) : [];
  if (new Set(names).size === names.length) return;
  for (const { input, shown = basename(input), sources, rows } of archived) {
    const folder = containers.reduce((name, { named }) => (named ? name.replace(named, '') : name), shown);
    for (const named of [...sources, ...rows]) named.name = `${folder}/${named.name}`;
  }
}

const pictureOf = (source: Source | undefined) => (source ? readSource(source) : new Uint8Array());

function ownLabels(parts: readonly InputContents[], inputs: readonly string[]): FieldTable | undefined {
  const labelled = parts.filter(({ sources, rows }) => sources.length > 0 && rows.length > 0);
  const [first] = labelled;
  if (!first) return undefined;
  const odd = labelled.find(({ classes }) => JSON.stringify(classes) !== JSON.stringify(first.classes));
  if (odd) throw new DataError(`${first.input} and ${odd.input} name different classes, so they are not one dataset.`);
  const rows = labelled.flatMap((part) => {
    const sources = new Map(part.sources.map((source) => [source.name, source]));
    return part.rows.map((row) => ({ ...row, picture: () => pictureOf(sources.get(row.name)) }));
  });
  return { origin: some(inputs, 2), rows, classes: first.classes };
}

/** Says what the files are, since their names may not. */
function nothingIn(inputs: readonly string[], parts: readonly InputContents[], strays: readonly string[]): DataError {
  const kinds = parts.flatMap(({ input, strays }) =>
    strays.slice(0, 20).flatMap((name) => {
      const kind = !isHidden(name) && peek({ name, root: input }, kindOfFile);
      if (kind === PICKLE) return `${name} is ${kind}, which is never loaded. ${INSTEAD_OF_PICKLE}`;
      return kind ? `${name} is ${kind}, which this pipeline does not read.` : [];
    }),
  );
  const others =
    strays.length > 0 ? `only ${counted(strays.length, 'file')} of other kinds (${some(strays)})` : 'no files';
  return new DataError([`nothing to prepare in ${inputs.join(', ')}: it holds ${others}.`, ...kinds.slice(0, 1)]);
}

export async function findSources(inputs: readonly string[], search: SourceSearch): Promise<FoundSources> {
  const parts: InputContents[] = [];
  for (const input of inputs) parts.push(...(await partsOf(input, search)));
  keepApart(parts);
  // One folder's list may be very long, so it is not copied.
  const accepted = parts.length === 1 ? itemAt(parts, 0).sources : parts.flatMap((part) => part.sources);
  const others = new Set(search.straysAmong?.(accepted));
  const sources = others.size > 0 ? accepted.filter((source) => !others.has(source)) : accepted;
  const strays = parts.flatMap((part) => part.strays).concat([...others].map(({ name }) => name));
  if (sources.length === 0) throw nothingIn(inputs, parts, strays);
  const stacks =
    search.cut && inputs.length === 1 && sources.length <= FEW_STACKS ? sources.map(({ name }) => basename(name)) : [];
  return {
    sources: sources.sort((a, b) => compareBytewise(a.name, b.name)),
    strays,
    own: ownLabels(parts, inputs),
    warnings: splitsWarning([...parts.flatMap(({ shown }) => shown ?? []), ...stacks], inputs),
  };
}
