import { closeSync, openSync, renameSync, rmSync } from 'node:fs';
import { threadId } from 'node:worker_threads';
import type { FileSink, PackSink } from '../../targets/sink.js';
import { FILE_MODE, makeFolder } from '../files/paths.js';
import type { UnitRecord } from '../state/journal.js';
import { PartWriter, partName, writeAll } from '../state/parts.js';
import type { Naming } from '../state/sample-list.js';

/** A unit that has ended: where it lies in a part, or how its own files get their names. */
interface StagedUnit extends Pick<UnitRecord, 'part' | 'at' | 'bytes'> {
  /** Must not be called before the unit is recorded. */
  publish?(): void;
  discard?(): void;
}

/** Holds the samples of the unit in hand where no consumer can see them. */
export interface StagedWriter {
  /** `position` is the place of the unit's first sample in the map, if that is known. */
  begin(source: string, position: number | undefined): Naming | undefined;
  add(suffix: string, pieces: readonly Uint8Array[]): void;
  end(): StagedUnit;
  discard(): void;
  close?(): void;
}

export class StagedFileWriter implements StagedWriter {
  readonly #madeFolders = new Set<string>();
  #files: { draft: string; path: string }[] = [];
  #drafts = 0;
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
    const draft = this.draft + this.#drafts++;
    const descriptor = openSync(draft, 'w', FILE_MODE);
    this.#files.push({ draft, path: `${this.folder}/${this.#stem}${suffix}${this.sink.extension}` });
    try {
      writeAll(descriptor, pieces, null);
    } finally {
      closeSync(descriptor);
    }
  }

  end(): StagedUnit {
    const folder = this.#stem.slice(0, this.#stem.lastIndexOf('/') + 1);
    const files = this.#files;
    this.#files = [];
    return {
      publish: () => {
        if (folder && files.length > 0 && !this.#madeFolders.has(folder)) {
          makeFolder(`${this.folder}/${folder}`);
          this.#madeFolders.add(folder);
        }
        for (const { draft, path } of files) renameSync(draft, path);
      },
      discard() {
        for (const { draft } of files) rmSync(draft, { force: true });
      },
    };
  }

  discard(): void {
    this.end().discard?.();
  }
}

export class StagedPackWriter implements StagedWriter {
  #own?: PartWriter;
  #shared?: PartWriter;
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
    this.#shared ??= new PartWriter(this.folder, partName(subset, run.name, 'shared'));
    this.#shared.moveTo(this.#headBytes + this.#position * sampleBytes);
    return { part: this.#shared, at: this.#shared.position };
  }

  add(_suffix: string, pieces: readonly Uint8Array[]): void {
    this.#current ??= this.#open(pieces.reduce((total, { length }) => total + length, 0));
    for (const piece of pieces) this.#current.part.add(piece);
  }

  end(): StagedUnit {
    const { part, at = 0 } = this.#current ?? {};
    part?.flush();
    this.#current = undefined;
    return { part: part?.name ?? 'none', at, bytes: part ? part.position - at : 0 };
  }

  discard(): void {
    this.#current?.part.moveTo(this.#current.at);
    this.#current = undefined;
  }

  close(): void {
    this.#own?.close();
    this.#shared?.close();
  }
}
