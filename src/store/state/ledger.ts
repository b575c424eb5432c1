// A ledger lists what we wrote to a file or folder that the user named. It lies beside that place, and it alone makes a
// file ours to replace. Each line has a file's name, size, time and checksum. A folder's first line is a note.
import { appendFileSync, existsSync, lstatSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { crc32 } from '@node-rs/crc32';
import { linesOf, withFile } from '../../formats/bytes.js';
import { isWritable, nearestExisting } from '../files/paths.js';
import { keyOf, STATE_FOLDER } from './workspace.js';

const BLOCK_BYTES = 1 << 20;
/** A file's name may have 255 bytes, and the ledger's is longer. */
const MAX_NAME_BYTES = 230;

type Line = [file: string, size: number, seconds: number, checksum?: number];

const readChecksum = (path: string): number =>
  withFile(path, (file) => {
    let checksum = 0;
    for (let at = 0; at < file.size; at += BLOCK_BYTES)
      checksum = crc32(file.read(at, Math.min(BLOCK_BYTES, file.size - at)), checksum);
    return checksum;
  });

function describes([, size, seconds, checksum]: Line, path: string): boolean {
  const stats = lstatSync(path);
  if (!stats.isFile() || stats.size !== size) return false;
  return checksum === undefined ? seconds === Math.floor(stats.mtimeMs / 1000) : checksum === readChecksum(path);
}

export class Ledger {
  readonly #path: string;
  #lastLine = '';

  /** A folder's ledger lies inside it where the folder above is read-only. */
  constructor(place: string) {
    const above = dirname(place);
    const name = basename(place);
    const shortName = Buffer.byteLength(name) > MAX_NAME_BYTES ? keyOf(name) : name;
    this.#path = join(isWritable(nearestExisting(above)) ? above : place, `${STATE_FOLDER}-results-${shortName}`);
  }

  /** Returns a function that tells whether the file at `path` is what we wrote under the name `file`. */
  read(): (file: string, path: string) => boolean {
    const byFile = new Map<string, Line[]>();
    const text = existsSync(this.#path) ? readFileSync(this.#path, 'utf8') : '';
    // A kill may have torn a line.
    for (const whole of text.match(/^\[".*"(,\d+){2,3}\]$/gm) ?? []) {
      const line: Line = JSON.parse(whole);
      byFile.set(line[0], [...(byFile.get(line[0]) ?? []), line]);
    }
    return (file, path) => byFile.get(file)?.some((line) => describes(line, path)) ?? false;
  }

  get note(): object | undefined {
    if (!existsSync(this.#path)) return undefined;
    const first = withFile(this.#path, (bytes) => linesOf(bytes).next().value?.line.toString());
    return first?.endsWith('}') ? JSON.parse(first).note : undefined;
  }

  /** Forgets all files. */
  start(note: object | undefined): void {
    writeFileSync(this.#path, JSON.stringify({ note }));
  }

  /** Call it before the draft takes its name, so that no file of ours is ever unlisted. */
  add(file: string, draft: string): void {
    const { size, mtimeMs } = lstatSync(draft);
    this.#lastLine = JSON.stringify([file, size, Math.floor(mtimeMs / 1000), readChecksum(draft)] satisfies Line);
    appendFileSync(this.#path, `\n${this.#lastLine}`);
  }

  /** Forgets what a single file held before. */
  keepLast(): void {
    writeFileSync(this.#path, this.#lastLine);
  }
}
