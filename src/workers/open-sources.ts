// The sources that a thread has in hand. They stay open, since the next item is often another unit of the same source.
import { DataError } from '../errors.js';
import { type Spool, spoolAt, spoolUnnamed } from '../formats/spool.js';
import { whyAbsent } from '../formats/text.js';
import { itemAt } from '../lists.js';
import { isPass, type Opened, openSource } from '../pipeline/execute/opener.js';
import { OpenFiles, pathOf, type Source } from '../sources/source.js';
import { Notes } from '../stages/notes.js';
import { CHANGED, readStamp } from '../store/state/stamp.js';
import { Workspace } from '../store/state/workspace.js';
import type { WorkerSetup, WorkItem } from './protocol.js';

/** No further picture is opened ahead once the files, or the working memory that they ask for, come to this much. */
const AHEAD_BYTES = 1e6;
const AHEAD_WORKING_BYTES = 16e6;

export interface OpenSource {
  stamp: string;
  opened: Opened;
  /** What its reader has noted. */
  notes: Notes;
}

export class OpenSources {
  readonly #workspace?: Workspace;
  #sources = new Map<string, Promise<OpenSource>>();
  readonly #files = new OpenFiles();
  #used = 0;

  constructor(
    private readonly setup: WorkerSetup,
    /** Files that fit are read into this. A buffer for each would pile up until the next collection. */
    private readonly readBuffer?: Uint8Array,
  ) {
    this.#workspace = setup.writer && new Workspace(setup.writer.folder, setup.writer.shard);
  }

  readonly #allocate = (length: number): Uint8Array | undefined => {
    const start = this.#used;
    this.#used += length;
    return this.readBuffer && this.#used <= this.readBuffer.length
      ? this.readBuffer.subarray(start, this.#used)
      : undefined;
  };

  async #open(source: Source, expected: string | undefined): Promise<OpenSource> {
    const stamp = readStamp(source);
    if (!stamp) throw new DataError(whyAbsent(pathOf(source.files?.find((file) => !readStamp(file)) ?? source)));
    if (expected !== undefined && expected !== stamp) throw new DataError(CHANGED);
    const files = this.#files;
    const notes = new Notes();
    const spoolFor =
      (key: string): Spool =>
      (...given) =>
        (this.#workspace ? spoolAt(this.#workspace.spoolOf(key), files) : spoolUnnamed(files))(...given);
    const { plan, decoder } = this.setup;
    const { count, warn } = notes;
    const opened = await openSource(itemAt(plan.outputs, 0).steps, source, {
      files,
      spool: spoolFor(source.name),
      spoolPart: (part) => spoolFor(`${source.name}\0${part}`),
      lendBuffer: this.#allocate,
      decoder,
      count,
      warn,
    });
    return { stamp, opened, notes };
  }

  #add({ source, stamp }: WorkItem): Promise<OpenSource> {
    const opening = this.#open(source, stamp);
    this.#sources.set(source.name, opening);
    return opening;
  }

  /** Closes all other sources, unless this one is open already. */
  of(item: WorkItem): Promise<OpenSource> {
    const known = this.#sources.get(item.source.name);
    if (known) return known;
    this.close();
    return this.#add(item);
  }

  /** Opens the first few of these pictures, and returns their items. `of` reports any that could not be opened. */
  async openAhead(items: readonly WorkItem[]): Promise<WorkItem[]> {
    this.close();
    let count = 0;
    let workingBytes = 0;
    for (const item of items) {
      count++;
      const source = await this.#add(item).catch(() => undefined);
      const samples = source?.opened([], source.notes);
      if (samples && !isPass(samples)) workingBytes += samples.workingBytes ?? 0;
      if (this.#used > AHEAD_BYTES || workingBytes > AHEAD_WORKING_BYTES) break;
    }
    return items.slice(0, count);
  }

  close(): void {
    this.#files.close();
    // Not `clear()`: once a map is old, V8 keeps all that it ever held until the next full collection.
    this.#sources = new Map();
    this.#used = 0;
  }
}
