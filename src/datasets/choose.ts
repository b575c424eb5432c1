import { DataError } from '../errors.js';
import type { Source } from '../formats/source.js';
import { type MapEntry, readMap } from '../formats/val-map.js';
import { counted, some } from '../wording.js';
import { type Found, findSources, type Search } from './find.js';
import { applyLabels, readLabels } from './labels.js';
import { NameIndex } from './name-index.js';

export interface SampleOptions {
  /** Folders or files. */
  input: string | readonly string[];
  /** A val_map. */
  labels?: string;
  /** A file that lists the sources to take, in order. */
  select?: string;
  /** Takes only the first so many sources. */
  limit?: number;
}

function selected(sources: readonly Source[], entries: readonly MapEntry[], list: string): Source[] {
  const index = new NameIndex(sources);
  const lines = new Map<Source, number>();
  const absent: string[] = [];
  for (const { name, line, label } of entries) {
    const [source, other] = index.find(name);
    if (!source) {
      absent.push(`${name} (line ${line})`);
      continue;
    }
    if (other)
      throw new DataError(`${list}:${line}: "${name}" could be ${source.name} or ${other.name}. Write it in full.`);
    if (lines.has(source))
      throw new DataError(`${list}:${line}: ${source.name} is listed on line ${lines.get(source)} too.`);
    lines.set(source, line);
    source.label = label;
  }
  if (absent.length > 0)
    throw new DataError(`${list} lists ${counted(absent.length, 'source')} that the input lacks: ${some(absent)}.`);
  return [...lines.keys()];
}

/** Finds the sources that the options ask for, in order and with their labels. */
export function chooseSources({ input, labels, select, limit }: SampleOptions, search: Search): Found {
  const found = findSources([input].flat(), search);
  const listed = select ? selected(found.sources, readMap(select, 'the --select list'), select) : found.sources;
  const sources = listed.slice(0, limit);
  if (labels) applyLabels(sources, readLabels(labels), labels);
  return { ...found, sources };
}
