import { closeSync, openSync, renameSync, rmSync, writeSync, writevSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { threadId } from 'node:worker_threads';
import { crc32 } from 'node:zlib';
import { checksumText } from '../datasets/prepared.js';
import { type JournalEntry, type JournalSample, JournalWriter } from './journal.js';
import { FILE_MODE, makeFolder, type Workspace } from './workspace.js';

function writeParts(path: string, header: Uint8Array, data: Uint8Array): void {
  const descriptor = openSync(path, 'w', FILE_MODE);
  try {
    // A filling disk first takes a part, and only the next call fails.
    for (let done = writevSync(descriptor, [header, data]); done < header.length + data.length; ) {
      done +=
        done < header.length ? writeSync(descriptor, header, done) : writeSync(descriptor, data, done - header.length);
    }
  } finally {
    closeSync(descriptor);
  }
}

/** Gathers the files of one unit of work under temporary names, and publishes them together. */
export class UnitWriter {
  readonly #folder: string;
  readonly #journals = new Map<string, JournalWriter>();
  readonly #madeFolders = new Set<string>();
  #files: { output: string; sample: JournalSample }[] = [];

  constructor(private readonly workspace: Workspace) {
    // A folder for each thread, because creating a file locks its folder.
    this.#folder = join(workspace.scratch, `thread-${threadId}`);
    makeFolder(this.#folder);
  }

  #temporary(index: number): string {
    return `${this.#folder}/${index}`;
  }

  add(output: string, sample: Omit<JournalSample, 'bytes' | 'crc32'>, header: Uint8Array, data: Uint8Array): void {
    writeParts(this.#temporary(this.#files.length), header, data);
    const sum = checksumText(crc32(data, crc32(header)));
    this.#files.push({ output, sample: { ...sample, bytes: header.length + data.length, crc32: sum } });
  }

  commit(outputs: readonly string[], unit: Omit<JournalEntry, 'samples' | 'time'>): void {
    for (const output of outputs) {
      const journal = this.#journals.get(output) ?? new JournalWriter(this.workspace.journalOf(output));
      this.#journals.set(output, journal);
      const samples = this.#files.filter((file) => file.output === output).map(({ sample }) => sample);
      journal.append({ ...unit, time: Date.now(), samples });
    }
    for (const [index, { output, sample }] of this.#files.entries()) {
      const path = `${this.workspace.tensorsOf(output)}/${sample.file}`;
      if (sample.file.includes('/') && !this.#madeFolders.has(dirname(path))) {
        makeFolder(dirname(path));
        this.#madeFolders.add(dirname(path));
      }
      renameSync(this.#temporary(index), path);
    }
    this.#files = [];
  }

  discard(): void {
    for (let index = 0; index <= this.#files.length; index++) rmSync(this.#temporary(index), { force: true });
    this.#files = [];
  }
}
