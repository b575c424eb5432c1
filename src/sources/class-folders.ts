// A class folder without samples would be passed over, which would renumber the classes after it.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { DataError } from '../errors.js';
import { compareBytewise, isHidden } from '../formats/folder.js';
import { some } from '../wording.js';
import type { FoundSources } from './find.js';

const isEmpty = (folder: string) => readdirSync(folder).every(isHidden);

/** `classes` are the folders that hold samples, in sorted order. Throws where another folder lies among them. */
export function checkClassFolders({ sources: [first], strays }: FoundSources, classes: readonly string[] = []): void {
  const path = first?.name.split('/').slice(0, -1) ?? [];
  const depth = path.findLastIndex((folder) => classes.includes(folder));
  const last = classes.at(-1);
  if (!first?.root || !last || depth < 0) return;
  const parent = path
    .slice(0, depth)
    .map((folder) => `${folder}/`)
    .join('');
  const withStrays = strays.flatMap((name) => {
    const [folder, file] = name.startsWith(parent) && !isHidden(name) ? name.slice(parent.length).split('/') : [];
    return folder && file ? folder : [];
  });
  const home = join(first.root, parent);
  const entries = !first.member && existsSync(home) ? readdirSync(home, { withFileTypes: true }) : [];
  const known = new Set(classes);
  const others = entries.filter((entry) => entry.isDirectory() && !known.has(entry.name) && !isHidden(entry.name));
  const empty = others.map(({ name }) => name).filter((name) => isEmpty(join(home, name)));
  const skipped = [...new Set([...withStrays, ...empty])].filter(
    (folder) => !known.has(folder) && compareBytewise(folder, last) < 0,
  );
  if (skipped.length === 0) return;
  throw new DataError([
    `no file in ${some(skipped.map((folder) => parent + folder))} is one that this pipeline reads, so the classes after it could have two numbers.`,
    "List the classes in the model's order in a file for --classes, or move away a folder that is no class.",
  ]);
}
