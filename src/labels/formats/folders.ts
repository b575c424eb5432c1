import { DataError } from '../../errors.js';
import { isWordNetId } from '../../formats/tables/cells.js';
import type { NameRow } from '../../formats/tables/name-table.js';
import { counted } from '../../wording.js';
import type { LabelFormat, Subject } from '../format.js';
import { labelSetOf } from '../rows.js';

const SPLIT_NAME = /^(train(ing)?|val(id(ation)?)?|test(ing)?)$/i;

/** The class is the first folder in which the names differ, unless a folder is a WordNet id. */
function rowsOf(all: readonly Subject[]): NameRow[] {
  const loose = all.find(({ name }) => !name.includes('/'));
  if (loose)
    throw new DataError(
      `--labels folders needs a folder for each class, and ${loose.name} is in none. Give the folder above them as --input.`,
    );
  const files = all.map(({ name }) => ({ name, path: name.split('/').slice(0, -1) }));
  const [first] = files;
  if (!first) throw new DataError('--labels folders needs the files themselves. Give a prepared dataset or its map.');
  let depth = 0;
  while (files.every(({ path }) => path.length > depth + 1 && path[depth] === first.path[depth])) depth++;
  const isInSplit = (path: string[]) =>
    path.length > depth + 1 && SPLIT_NAME.test(path[depth] ?? '') && !path.some(isWordNetId);
  if (files.every(({ path }) => isInSplit(path))) {
    throw new DataError(
      `--labels folders would take splits such as ${first.path[depth]} for classes. Give one of them as --input.`,
    );
  }
  return files.map(({ name, path }) => ({ name, label: path.find(isWordNetId) ?? path[depth], line: 0 }));
}

/** One folder per class, as torchvision's ImageFolder reads it. */
export const folders: LabelFormat = {
  name: 'one folder per class',
  read({ path, all, classes, wanted }) {
    if (path !== 'folders') return undefined;
    const rows = rowsOf(all);
    const set = labelSetOf(rows, 'the folders', { all, classes, wanted, caseMatters: true });
    const [only, other] = new Set(rows.map(({ label }) => label));
    if (other !== undefined || set.classes?.length !== 1) return set;
    const warning = `--labels folders found one class, "${only}", so all ${counted(rows.length, 'file')} have the label 0. If they are not sorted into a folder per class, give their table of labels instead.`;
    return { ...set, warnings: [warning] };
  },
};
