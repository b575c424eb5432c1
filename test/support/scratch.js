import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

const root = mkdtempSync(join(tmpdir(), 'tensorprep-test-'));
process.on('exit', () => rmSync(root, { recursive: true, force: true }));

/** A new folder that holds these files, by path. */
export function folder(files = {}) {
  const path = mkdtempSync(join(root, 'f'));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(path, name)), { recursive: true });
    writeFileSync(join(path, name), content);
  }
  return path;
}

export const file = (name, content) => join(folder({ [name]: content }), name);

/** A path at which nothing is yet. */
export const newPath = (name = 'out') => join(folder(), name);

export const text = (...parts) => readFileSync(join(...parts), 'utf8');

export const jsonLines = (...parts) =>
  text(...parts)
    .trimEnd()
    .split('\n')
    .map(JSON.parse);

/** Every file below a folder with its bytes, the working state left out. */
export function contents(path) {
  const names = readdirSync(path, { recursive: true }).filter((name) => !name.startsWith('.tensorprep'));
  const files = names.sort().filter((name) => statSync(join(path, name)).isFile());
  return Object.fromEntries(files.map((name) => [name, readFileSync(join(path, name))]));
}
