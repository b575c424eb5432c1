// The labels that a dataset's format has by its own rules, such as the first byte of each of CIFAR's records.
import type { LabelSpec } from '../labels/spec.js';
import type { SampleOptions } from '../sources/choose.js';
import { findSources } from '../sources/find.js';
import { peek } from '../sources/source.js';
import type { Reader } from '../stages/read/reader.js';
import { searchOf } from './source-reader.js';

/** The first source stands for all. A few are listed, so that a table of labels among them is seen to be none. */
const TELLING_FILES = 20;

export async function readOwnLabels(
  reader: Reader,
  { input, output, classes, select }: SampleOptions & { output?: string },
): Promise<LabelSpec | undefined> {
  if (!reader.ownLabels) return undefined;
  const search = {
    ...searchOf({ reader, readerOptions: {} }),
    avoid: [output, classes, select],
    enough: TELLING_FILES,
  };
  const [first] = (await findSources([input].flat(), search)).sources;
  const own = first && reader.ownLabels(first, peek);
  return own && ('place' in own ? { kind: 'inside', ...own } : { kind: 'file', ...own });
}
