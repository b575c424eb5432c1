// Fails where a folder of src/ imports from one that stands above it in the table of docs/architecture.md, and
// where two files export a type of one name.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';

const table = readFileSync('docs/architecture.md', 'utf8').split('## Folders')[1].split('\n## ')[0];
const layers = [...table.matchAll(/^\| `([\w-]+)\/`/gm)].map(([, folder]) => folder);
const folderOf = (path) => (path.includes(sep) ? path.split(sep)[0] : undefined);

const faults = new Set();
const types = new Map();
for (const file of readdirSync('src', { recursive: true })) {
  const folder = folderOf(file);
  if (!file.endsWith('.ts')) continue;
  const text = readFileSync(join('src', file), 'utf8');
  for (const [, name] of text.matchAll(/^export (?:interface|type|(?:abstract )?class) (\w+)/gm)) {
    if (types.has(name)) faults.add(`the type ${name} is declared in src/${types.get(name)} and in src/${file}.`);
    types.set(name, file);
  }
  if (!folder) continue;
  if (!layers.includes(folder)) faults.add(`src/${folder}/ is not in the table of docs/architecture.md.`);
  const imports = text.matchAll(/(?:from |import\()'(\.[^']+)'/g);
  for (const [, specifier] of imports) {
    const imported = folderOf(join(dirname(file), specifier));
    if (imported && layers.indexOf(imported) < layers.indexOf(folder))
      faults.add(`src/${file} imports from ${imported}/, which stands above ${folder}/.`);
  }
}
for (const fault of faults) console.error(fault);
process.exitCode = faults.size > 0 ? 1 : 0;
