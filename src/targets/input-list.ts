// What the targets share whose consumer reads a list of paths, with one inference per line.
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { mapFileName } from '../formats/val-map.js';
import { type Companion, type Dataset, type DatasetOutput, feedsOf, type ListedSample } from './target.js';

const MAIN_SUBSET = 'val';

export const nameFor = (subset: string, name: string) => (subset === MAIN_SUBSET ? name : `${subset}_${name}`);

/** The subset's own list. */
export const listPath = ({ folder, subset }: Dataset, name: string): string => join(folder, nameFor(subset, name));

/** The outputs that make one inference: one for each input that is fed, or else the first. */
export const listedOutputs = (dataset: Dataset): readonly DatasetOutput[] => feedsOf(dataset) ?? [dataset.outputs[0]];

/** A subset other than val has a list of its own, and also takes the plain name while the dataset has no val. */
export function listsOf(
  dataset: Dataset,
  samples: Iterable<ListedSample>,
  name: string,
  entryOf: (path: string, output: DatasetOutput) => string = (path) => path,
): Companion[] {
  const outputs = listedOutputs(dataset);
  function* lines() {
    for (const { files } of samples)
      yield outputs.map((output) => entryOf(String(files[output.name]), output)).join(' ');
  }
  const paths = new Set([nameFor(dataset.subset, name)]);
  if (!existsSync(join(dataset.folder, mapFileName(MAIN_SUBSET)))) paths.add(name);
  return [...paths].map((path) => ({ path, lines: lines() }));
}

export const refuseSpaceInName = (consumer: string, name: string): string | undefined =>
  /\s/.test(name) ? `${consumer} splits the lines of its list at spaces. Rename it.` : undefined;

export function refuseSpaceInFolder(consumer: string, { folder }: Dataset): string | undefined {
  if (!/\s/.test(resolve(folder))) return undefined;
  return `${consumer} splits the lines of its list at spaces, and the path ${resolve(folder)} has one. Choose another --output.`;
}
