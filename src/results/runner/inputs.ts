// The paths that a command is given. ssh and adb pass a command through a second shell, and harnesses split paths at
// spaces, commas and colons. No quoting survives all of that, so a path that is not plain is given under a plain name.
import { copyFileSync, existsSync, linkSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, extname, join, resolve } from 'node:path';
import { DataError } from '../../errors.js';
import { flatten } from '../../formats/file-name.js';
import type { SampleRecord } from '../../store/records.js';
import type { Tensors } from '../../store/tensors.js';
import { targetNamed } from '../../targets/index.js';

const isPlain = (path: string) => /^[\w./-]+$/.test(path);

function storedPath(data: Tensors, output: string, file: string): string {
  const path = resolve(data.folder, output, file);
  if (existsSync(path)) return path;
  throw new DataError(`${path} is missing. Repeat the run command to make it again.`);
}

/** ais_bench refuses symbolic links, and a hard link cannot cross file systems. */
function placeAt(path: string, original: string): string {
  mkdirSync(dirname(path), { recursive: true, mode: 0o755 });
  try {
    linkSync(original, path);
  } catch {
    copyFileSync(original, path);
  }
  return path;
}

export function inputFile(data: Tensors, output: string, file: string, scratch: string): string {
  const path = storedPath(data, output, file);
  return isPlain(path) ? path : placeAt(join(scratch, `${flatten(file).slice(-200)}${extname(file)}`), path);
}

/** The lines of the target's own list, which name a file for each of the model's inputs. */
function ownLines(data: Tensors): Map<string, string> {
  const name = targetNamed(data.manifest.target).listName?.(data.subset);
  const path = name && join(data.folder, name);
  const lines = path && existsSync(path) ? readFileSync(path, 'utf8').split('\n') : [];
  return new Map(lines.flatMap((line) => line.split(' ').map((entry) => [entry.replace(/^.*:=/, ''), line])));
}

/** A folder that holds these samples' files and no others, and the list of them. */
export function inputFolder(data: Tensors, output: string, records: readonly SampleRecord[], scratch: string) {
  const stored = resolve(data.folder, output);
  const files = [...new Set(records.map((record) => data.fileOf(record, output).file))];
  const isAll = records.length === data.record.samples && Object.keys(data.manifest.subsets).length === 1;
  const inputs = isAll && isPlain(stored) ? stored : join(scratch, 'inputs');
  const own = ownLines(data);
  const paths = files.map((file) => {
    const original = storedPath(data, output, file);
    const path = inputs === stored ? original : placeAt(join(inputs, file), original);
    return own.get(original)?.replace(original, () => path) ?? path;
  });
  const lines = targetNamed(data.manifest.target).readsMap ? records.map((record) => data.mapLineOf(record)) : paths;
  const list = join(scratch, 'list.txt');
  writeFileSync(list, `${lines.join('\n')}\n`);
  return { inputs, list };
}
