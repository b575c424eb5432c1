import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const timeOf = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

/** Folders count too, because their time changes when a file in them is removed or renamed. */
function isNewer(folder, built) {
  const time = timeOf(built);
  return readdirSync(join(root, folder), { recursive: true }).some((name) => timeOf(join(folder, name)) > time);
}

/** The npm script that brings the build up to date, if it is not. */
export function neededBuild() {
  if (isNewer('src/kernels/assembly', 'dist/kernels/kernels.wasm')) return 'build';
  return isNewer('src', 'bundle/index.js') ? 'build:js' : undefined;
}
