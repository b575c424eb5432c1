import { statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { DataError } from '../errors.js';
import { kindOfFile } from '../formats/file-kind.js';
import { compareBytewise, isHidden } from '../formats/folder.js';
import { itemAt } from '../lists.js';
import { counted, some } from '../wording.js';
import { containers } from './containers/index.js';
import { type Contents, contentsOf, type Search } from './listing.js';
import { peek, type Source } from './source.js';

export type { Search } from './listing.js';

export interface Found {
  sources: Source[];
  /** The names of files that are no sources. */
  strays: string[];
  /** Where the containers hold labels: what to call them, and the classes that they are indices of. */
  container?: { origin: string; names?: string[] };
  warnings: string[];
}

const SPLIT = /(?<=^|[/_.-])(train|val|test)(?=(id|idation|ing)?\d*[/_.-])/i;

const isContainerName = (name: string) => !isHidden(name) && containers.some(({ named }) => named?.test(name));

/** A folder with no loose samples stands for the containers in it, as shards are downloaded. */
async function partsOf(input: string, search: Search): Promise<Contents[]> {
  const whole = await contentsOf(input, search);
  const isFolder = statSync(input).isDirectory();
  const names =
    isFolder && whole.sources.length === 0 ? whole.strays.filter(isContainerName).sort(compareBytewise) : [];
  const splits = new Set(names.flatMap((name) => SPLIT.exec(name)?.[1]?.toLowerCase() ?? []));
  if (splits.size > 1)
    whole.warnings.push(
      `${input} holds the splits ${[...splits].join(' and ')}, and all are taken. For one, give only its files as --input.`,
    );
  const parts: Contents[] = [
    { ...whole, strays: names.length > 0 ? whole.strays.filter((name) => !isContainerName(name)) : whole.strays },
  ];
  for (const name of search.enough ? names.slice(0, 1) : names)
    parts.push({ ...(await contentsOf(join(input, name), search)), shown: name });
  return parts;
}

/** Shards may each count their samples from 0. Then all names start with their shard's, as if each were unpacked apart. */
function keepApart(parts: readonly Contents[]): void {
  const archived = parts.filter(({ sources }) => sources[0]?.member);
  const names = archived.length > 1 ? archived.flatMap(({ sources }) => sources.map(({ name }) => name)) : [];
  if (new Set(names).size === names.length) return;
  for (const { input, shown = basename(input), sources } of archived) {
    const folder = containers.reduce((name, { named }) => (named ? name.replace(named, '') : name), shown);
    for (const source of sources) source.name = `${folder}/${source.name}`;
  }
}

function containerLabels(parts: readonly Contents[], inputs: readonly string[]): Found['container'] {
  const [first, ...rest] = parts.filter(({ sources }) => sources.some(({ written }) => written !== undefined));
  if (!first) return undefined;
  const odd = rest.find(({ classes }) => classes?.join('\n') !== first.classes?.join('\n'));
  if (odd) throw new DataError(`${first.input} and ${odd.input} name different classes, so they are not one dataset.`);
  return { origin: some(inputs, 2), names: first.classes };
}

/** Says what the files are, since their names may not. */
function nothingIn(inputs: readonly string[], parts: readonly Contents[], strays: readonly string[]): DataError {
  const kinds = parts.flatMap(({ input, strays }) =>
    strays.slice(0, 20).flatMap((name) => {
      const kind = !isHidden(name) && peek({ name, root: input }, kindOfFile);
      return kind ? `${name} is ${kind}, which this pipeline does not read.` : [];
    }),
  );
  const others =
    strays.length > 0 ? `only ${counted(strays.length, 'file')} of other kinds (${some(strays)})` : 'no files';
  return new DataError([`nothing to prepare in ${inputs.join(', ')}: it holds ${others}.`, ...kinds.slice(0, 1)]);
}

export async function findSources(inputs: readonly string[], search: Search): Promise<Found> {
  const parts: Contents[] = [];
  for (const input of inputs) parts.push(...(await partsOf(input, search)));
  keepApart(parts);
  // One folder's list may be very long, so it is not copied.
  const sources = parts.length === 1 ? itemAt(parts, 0).sources : parts.flatMap((part) => part.sources);
  const strays = parts.flatMap((part) => part.strays);
  if (sources.length === 0) throw nothingIn(inputs, parts, strays);
  return {
    sources: sources.sort((a, b) => compareBytewise(a.name, b.name)),
    strays,
    container: containerLabels(parts, inputs),
    warnings: parts.flatMap(({ warnings }) => warnings),
  };
}
