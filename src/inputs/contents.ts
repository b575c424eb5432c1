// What a folder, an archive or a Parquet file of pictures holds, for `inspect`.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { within } from '../errors.js';
import { withFile } from '../formats/bytes.js';
import { extensionOf } from '../formats/file-name.js';
import { isFolder } from '../formats/text.js';
import { containers } from '../sources/containers/index.js';
import { contentsOf } from '../sources/listing.js';
import type { Source } from '../sources/source.js';
import { builtInStages } from '../stages/index.js';
import { tallyOf } from '../stages/read/formats/description.js';
import { isReader } from '../stages/read/reader.js';
import { searchOf } from './source-reader.js';

export interface ContainerDescription {
  kind: 'container';
  /** `folder`, `zip`, `tar`, `tar.gz` or `parquet`. */
  format: string;
  /** How many files some pipeline reads, by their extension. */
  sources: Record<string, number>;
  otherFiles: number;
  /** What it says of each source itself, such as a label. */
  fields: string[];
}

const isDataset = (folder: string) => ['.tensorprep', 'manifest.json'].some((name) => existsSync(join(folder, name)));

/** Undefined for a single file, a prepared dataset, and a folder with nothing to read. */
export async function describeContainer(path: string): Promise<ContainerDescription | undefined> {
  const container = isFolder(path)
    ? containers.find(({ holds }) => !isDataset(path) && holds(path, undefined))
    : within(path, () => withFile(path, (file) => containers.find(({ holds }) => holds(path, file))));
  if (!container) return undefined;
  const searches = [...builtInStages.values()]
    .filter(isReader)
    .map((reader) => searchOf({ reader, readerOptions: {} }));
  const accepts = (file: Source) => searches.some((search) => search.accepts(file));
  const { sources, strays, rows } = await contentsOf(path, { accepts, avoid: [], labels: {} });
  if (sources.length === 0 && isFolder(path)) return undefined;
  return {
    kind: 'container',
    format: container.name,
    sources: tallyOf(sources.map(({ name }) => ({ name: extensionOf(name) || 'no extension' }))),
    otherFiles: strays.length,
    fields: Object.keys(rows[0]?.fields ?? {}),
  };
}
