import { existsSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { DataError, within } from '../errors.js';
import { withFile } from '../formats/bytes.js';
import { extensionOf } from '../formats/file-name.js';
import { compareBytewise, filesBelow, isHidden } from '../formats/folder.js';
import { indexTar, isCompressed, isTar } from '../formats/tar.js';
import { statGiven } from '../formats/text.js';
import { counted, some } from '../wording.js';
import type { Source } from './source.js';

export interface Found {
  sources: Source[];
  /** The names of files that are no sources. */
  strays: string[];
}

export interface Search {
  accepts(file: Source): boolean;
  /** Paths that are no sources though they lie in the input: the output, or the labels. */
  avoid: readonly (string | undefined)[];
}

/** A file that is named outright is a source whatever its name, unless it is an archive of them. */
function* filesOf(input: string, avoided: ReadonlySet<string>, strays: string[]): Generator<Source & { named?: true }> {
  const root = resolve(input);
  if (statGiven(input, 'the input').isDirectory()) {
    const nearby = new Set([...avoided].map((path) => relative(root, path)));
    for (const name of filesBelow(
      root,
      (path) => !avoided.has(path) && !isHidden(basename(path)) && !existsSync(join(path, '.tensorprep')),
    ))
      if (!nearby.has(name)) yield { name, root, label: undefined };
    return;
  }
  const members = within(input, () =>
    withFile(root, (bytes) => {
      if (isCompressed(bytes) || extensionOf(root) === '.zip')
        throw new DataError(
          'is compressed, so it cannot be read in place. Unpack it, or decompress it to a plain tar.',
        );
      return isTar(bytes) || extensionOf(root) === '.tar' ? indexTar(bytes, strays) : undefined;
    }),
  );
  if (!members) yield { name: basename(root), root: dirname(root), label: undefined, named: true };
  for (const [name, member] of members ?? []) yield { name, root, label: undefined, member };
}

export function findSources(inputs: readonly string[], { accepts, avoid }: Search): Found {
  const sources: Source[] = [];
  const strays: string[] = [];
  const avoided = new Set(avoid.flatMap((path) => (path ? resolve(path) : [])));
  for (const input of inputs) {
    for (const file of filesOf(input, avoided, strays)) {
      if (file.named || (!isHidden(file.name) && accepts(file))) sources.push(file);
      else strays.push(file.name);
    }
  }
  if (sources.length === 0) {
    const others =
      strays.length > 0 ? `only ${counted(strays.length, 'file')} of other kinds (${some(strays)})` : 'no files';
    throw new DataError(`nothing to prepare in ${inputs.join(', ')}: it holds ${others}.`);
  }
  return { sources: sources.sort((a, b) => compareBytewise(a.name, b.name)), strays };
}
