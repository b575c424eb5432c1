import { closeSync, openSync, renameSync, rmSync } from 'node:fs';
import { threadId } from 'node:worker_threads';
import type { FileSink, PackSink } from '../../targets/sink.js';
import { FILE_MODE, makeFolder } from '../files/paths.js';
import type { UnitRecord } from '../state/journal.js';
import { PartWriter, partName, writeAll } from '../state/parts.js';
import type { Naming } from '../state/sample-list.js';

/** A unit that has ended: where it lies in a part, or how its own files get their names. */
interface Held extends Pick<UnitRecord, 'part' | 'at' | 'bytes'> {
  /** Must not be called before the unit is recorded. */
  reveal?(): void;
  discard?(): void;
}

/** Holds the samples of the unit in hand where no consumer can see them. */
export interface Holder {
  /** `position` is the place of the unit's first sample in the map, if that is known. */
  begin(source: string, position: number | undefined): Naming | undefined;
  add(suffix: string, pieces: readonly Uint8Array[]): void;
  end(): Held;
  discard(): void;
  close(): void;
}

/** An empty file that is open under a temporary name. */
interface Blank {
  draft: string;
  descriptor: number;
}

/** Files are created several in a row, while the code for that is in the processor's cache. */
const SPARE_BLANKS = 7;

export class FileHolder implements Holder {
  readonly #madeFolders = new Set<string>();
  #files: { draft: string; path: string }[] = [];
  readonly #blanks: Blank[] = [];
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

  #openBlank(): Blank {
    const draft = this.draft + this.#drafts++;
    return { draft, descriptor: openSync(draft, 'w', FILE_MODE) };
  }

  /** Returns one, and keeps some for later. Those left over go with the scratch folder. */
  #openBlanks(): Blank {
    while (this.#blanks.length < SPARE_BLANKS) this.#blanks.push(this.#openBlank());
    return this.#openBlank();
  }

  add(suffix: string, pieces: readonly Uint8Array[]): void {
    const { draft, descriptor } = this.#blanks.pop() ?? this.#openBlanks();
    this.#files.push({ draft, path: `${this.folder}/${this.#stem}${suffix}${this.sink.extension}` });
    try {
      writeAll(descriptor, pieces, null);
    } finally {
      closeSync(descriptor);
    }
  }

  end(): Held {
    const folder = this.#stem.slice(0, this.#stem.lastIndexOf('/') + 1);
    const files = this.#files;
    this.#files = [];
    return {
      reveal: () => {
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

  close(): void {
    for (const { descriptor } of this.#blanks.splice(0)) closeSync(descriptor);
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

  end(): Held {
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
    this.#pile?.close();
  }
}
