// The sources that a thread has in hand. They stay open, since the next task is often another unit of the same source.
import { DataError } from '../errors.js';
import { type Spool, spoolAt } from '../formats/spool.js';
import { whyAbsent } from '../formats/text.js';
import { isPass, type Opened, openSource } from '../pipeline/execute/opener.js';
import { OpenFiles, pathOf, type Source } from '../sources/source.js';
import { Notes } from '../stages/notes.js';
import { CHANGED, stampOf } from '../store/state/stamp.js';
import { Workspace } from '../store/state/workspace.js';
import type { Task, WorkerSetup } from './protocol.js';

/** No further picture is opened ahead once the files, or the working memory that they ask for, come to this much. */
const [AHEAD_BYTES, AHEAD_WORKING_BYTES] = [1e6, 16e6];

export interface OpenSource {
  stamp: string;
  opened: Opened;
  /** What its reader has said. */
  notes: Notes;
}

export class OpenSources {
  readonly #workspace: Workspace;
  #sources = new Map<string, Promise<OpenSource>>();
  readonly #files = new OpenFiles();
  #lent = 0;

  constructor(
    private readonly setup: WorkerSetup,
    /** Files that fit are read into this. A buffer for each would pile up until the next collection. */
    private readonly room?: Uint8Array,
  ) {
    this.#workspace = new Workspace(setup.folder, setup.shard);
  }

  readonly #lend = (length: number): Uint8Array | undefined => {
    const start = this.#lent;
    this.#lent += length;
    return this.room && this.#lent <= this.room.length ? this.room.subarray(start, this.#lent) : undefined;
  };

  async #open(source: Source, expected: string | undefined): Promise<OpenSource> {
    const stamp = stampOf(source);
    if (!stamp) throw new DataError(whyAbsent(pathOf(source.files?.find((file) => !stampOf(file)) ?? source)));
    if (expected !== undefined && expected !== stamp) throw new DataError(CHANGED);
    const files = this.#files;
    const notes = new Notes();
    const spool: Spool = (...given) => spoolAt(this.#workspace.spoolOf(source.name), files)(...given);
    const { plan, decoder } = this.setup;
    const { count, warn } = notes;
    const opened = await openSource(plan, source, { files, spool, room: this.#lend, decoder, count, warn });
    return { stamp, opened, notes };
  }

  #add({ source, stamp }: Task): Promise<OpenSource> {
    const opening = this.#open(source, stamp);
    this.#sources.set(source.name, opening);
    return opening;
  }

  /** Closes all other sources, unless this one is open already. */
  of(task: Task): Promise<OpenSource> {
    const known = this.#sources.get(task.source.name);
    if (known) return known;
    this.close();
    return this.#add(task);
  }

  /** Opens the first few of these pictures, and returns their tasks. `of` reports any that could not be opened. */
  async openAhead(tasks: readonly Task[]): Promise<Task[]> {
    this.close();
    let count = 0;
    let workingBytes = 0;
    for (const task of tasks) {
      count++;
      const source = await this.#add(task).catch(() => undefined);
      const cuts = source?.opened([], source.notes);
      if (cuts && !isPass(cuts)) workingBytes += cuts.workingBytes ?? 0;
      if (this.#lent > AHEAD_BYTES || workingBytes > AHEAD_WORKING_BYTES) break;
    }
    return tasks.slice(0, count);
  }

  close(): void {
    this.#files.close();
    // Not `clear()`: once a map is old, V8 keeps all that it ever held until the next full collection.
    this.#sources = new Map();
    this.#lent = 0;
  }
}
