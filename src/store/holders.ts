import { closeSync, openSync, renameSync, rmSync } from 'node:fs';
import { threadId } from 'node:worker_threads';
import type { FileSink, PackSink } from '../targets/sink.js';
import type { UnitRecord } from './journal.js';
import { PartWriter, partName, writeAll } from './parts.js';
import { FILE_MODE, makeFolder } from './paths.js';
import type { Naming } from './sample-list.js';

/** Holds the samples of the unit in hand where no consumer can see them. */
export interface Holder {
  /** `position` is the place of the unit's first sample in the map, if that is known. */
  begin(source: string, position: number | undefined): Naming | undefined;
  add(suffix: string, pieces: readonly Uint8Array[]): void;
  /** Ends the unit. `record` must be called before any file of it can be seen. */
  commit(record: (place?: Pick<UnitRecord, 'part' | 'at' | 'bytes'>) => void): void;
  discard(): void;
  close?(): void;
}

export class FileHolder implements Holder {
  readonly #madeFolders = new Set<string>();
  readonly #files: string[] = [];
  #stem = '';

  constructor(
    private readonly sink: FileSink,
    private readonly folder: string,
    /** The start of a temporary name. */
    private readonly draft: string,
  ) {}

  begin(source: string): Naming {
    this.#stem = this.sink.stem(source);
    return [this.#stem, this.sink.extension];
  }

  add(suffix: string, pieces: readonly Uint8Array[]): void {
    const file = this.#stem + suffix + this.sink.extension;
    const descriptor = openSync(this.draft + this.#files.length, 'w', FILE_MODE);
    this.#files.push(file);
    try {
      writeAll(descriptor, pieces, null);
    } finally {
      closeSync(descriptor);
    }
  }

  commit(record: () => void): void {
    record();
    const folder = this.#stem.slice(0, this.#stem.lastIndexOf('/') + 1);
    if (folder && this.#files.length > 0 && !this.#madeFolders.has(folder)) {
      makeFolder(`${this.folder}/${folder}`);
      this.#madeFolders.add(folder);
    }
    for (const [i, file] of this.#files.entries()) renameSync(this.draft + i, `${this.folder}/${file}`);
    this.#files.length = 0;
  }

  discard(): void {
    for (const i of this.#files.keys()) rmSync(this.draft + i, { force: true });
    this.#files.length = 0;
  }
}

export class PackHolder implements Holder {
  #own?: PartWriter;
  #pile?: PartWriter;
  #position?: number;
  #current?: { part: PartWriter; at: number };
  readonly #headBytes: number;

  constructor(
    sink: PackSink,
    private readonly folder: string,
    private readonly setup: { subset: string; run: { name: string } },
  ) {
    this.#headBytes = sink.head?.({ subset: setup.subset, index: 0, count: 1 }).length ?? 0;
  }

  begin(_source: string, position: number | undefined): undefined {
    this.#position = position;
    this.#current = undefined;
  }

  #open(sampleBytes: number): { part: PartWriter; at: number } {
    const { subset, run } = this.setup;
    if (this.#position === undefined) {
      this.#own ??= new PartWriter(this.folder, partName(subset, run.name, threadId));
      return { part: this.#own, at: this.#own.position };
    }
    this.#pile ??= new PartWriter(this.folder, partName(subset, run.name, 'pile'));
    this.#pile.moveTo(this.#headBytes + this.#position * sampleBytes);
    return { part: this.#pile, at: this.#pile.position };
  }

  add(_suffix: string, pieces: readonly Uint8Array[]): void {
    this.#current ??= this.#open(pieces.reduce((total, { length }) => total + length, 0));
    for (const piece of pieces) this.#current.part.add(piece);
  }

  commit(record: Parameters<Holder['commit']>[0]): void {
    const { part, at = 0 } = this.#current ?? {};
    part?.flush();
    record({ part: part?.name ?? 'none', at, bytes: part ? part.position - at : 0 });
    this.#current = undefined;
  }

  discard(): void {
    this.#current?.part.moveTo(this.#current.at);
    this.#current = undefined;
  }

  close(): void {
    this.#own?.close();
    this.#pile?.close();
  }
}
