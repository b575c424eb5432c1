import { existsSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { DataError } from '../errors.js';
import { MANIFEST, SAMPLES } from './records.js';
import { STATE_FOLDER } from './state/workspace.js';

function stateOf(path: string): string {
  try {
    const { ino, size, mtimeMs } = statSync(path);
    return `${ino} ${size} ${mtimeMs}`;
  } catch {
    return 'absent';
  }
}

/**
 * Returns a function that throws once a run has changed the dataset. A run takes a file out of the records before it
 * touches it, so whatever was read before a check that passes belongs to one dataset. This needs no lock, and so works
 * in a folder that is read-only.
 */
export function watchDataset(folder: string): () => void {
  const records = [MANIFEST, SAMPLES].map((name) => join(folder, name));
  const before = records.map(stateOf);
  return () => {
    if (records.every((path, i) => stateOf(path) === before[i])) return;
    throw new DataError(
      `the dataset ${folder} changed while it was read. Repeat the command when no run is writing to it.`,
    );
  };
}

/** Runs `read`, which reads these files or folders. Each may be a dataset, one of its outputs, or neither. */
export function whileUnchanged<T>(paths: readonly string[], read: () => T): T {
  const checks = paths
    .flatMap((path) => [path, dirname(resolve(path))])
    .filter((folder) => existsSync(join(folder, STATE_FOLDER)))
    .map(watchDataset);
  try {
    return read();
  } finally {
    // A change explains any other error too.
    for (const check of checks) check();
  }
}
