import { DataError } from '../errors.js';
import type { Source } from '../formats/source.js';
import { type MapEntry, readMap } from '../formats/val-map.js';
import { counted, some } from '../wording.js';
import { NameIndex } from './name-index.js';

/** Gives each source its label. A source that has none is an error. */
export function applyLabels(
  sources: readonly Pick<Source, 'name' | 'label'>[],
  entries: readonly MapEntry[],
  origin: string,
): void {
  const index = new NameIndex(entries);
  const unlabelled: string[] = [];
  for (const source of sources) {
    const [entry, ...others] = index.find(source.name);
    const rival = others.find(({ label }) => label !== entry!.label);
    if (rival) {
      throw new DataError(
        `${origin} gives ${source.name} two labels: ${entry!.label} on line ${entry!.line} and ${rival.label} on line ${rival.line}.`,
      );
    }
    source.label = entry?.label;
    if (source.label === undefined) unlabelled.push(source.name);
  }
  if (unlabelled.length > 0) {
    throw new DataError([
      `${origin} has no label for ${counted(unlabelled.length, 'sample')}: ${some(unlabelled)}.`,
      `Add a line for each (a name, a tab, an integer), or take only those listed with --select ${origin}.`,
    ]);
  }
}

export const readLabels = (path: string): MapEntry[] => readMap(path, 'the label file');
