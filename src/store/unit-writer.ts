import { closeSync, openSync, renameSync, rmSync, writeSync, writevSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { threadId } from 'node:worker_threads';
import { crc32 } from '@node-rs/crc32';
import type { Tally } from '../stages/notes.js';
import { type JournalSample, JournalWriter, type UnitRecord } from './journal.js';
import { checksumText } from './records.js';
import { FILE_MODE, keyOf, makeFolder, type Workspace } from './workspace.js';

function writeParts(descriptor: number, header: Uint8Array, data: Uint8Array): void {
  // A filling disk first takes a part, and only the next call fails.
  for (let done = writevSync(descriptor, [header, data]); done < header.length + data.length; ) {
    done +=
      done < header.length ? writeSync(descriptor, header, done) : writeSync(descriptor, data, done - header.length);
  }
}

const STACK_BUFFER_BYTES = 1 << 18;
const NO_BYTES = new Uint8Array();

/** A file that takes many small samples in few writes. */
class Stack {
  readonly #buffer = Buffer.allocUnsafe(STACK_BUFFER_BYTES);
  #filled = 0;

  constructor(readonly descriptor: number) {}

  add(data: Uint8Array): void {
    if (this.#filled + data.length > this.#buffer.length) this.flush(data);
    else {
      this.#buffer.set(data, this.#filled);
      this.#filled += data.length;
    }
  }

  flush(last: Uint8Array = NO_BYTES): void {
    writeParts(this.descriptor, this.#buffer.subarray(0, this.#filled), last);
    this.#filled = 0;
  }
}

/** One output's share of the unit in hand. */
interface Pending {
  samples: JournalSample[];
  /** The temporary files: one for each sample or, when stacking, one for all. */
  drafts: string[];
  stack?: Stack;
}

/** Gathers the files of one unit of work under temporary names, and publishes them together. */
export class UnitWriter {
  readonly #folder: string;
  readonly #journals = new Map<string, JournalWriter>();
  readonly #madeFolders = new Set<string>();
  readonly #pending = new Map<string, Pending>();
  #drafts = 0;

  constructor(
    private readonly workspace: Workspace,
    private readonly stacks: boolean,
  ) {
    // A folder for each thread, because creating a file locks its folder.
    this.#folder = join(workspace.scratch, `thread-${threadId}`);
    makeFolder(this.#folder);
  }

  #open({ drafts }: Pending): number {
    drafts.push(`${this.#folder}/${this.#drafts++}`);
    return openSync(drafts.at(-1)!, 'w', FILE_MODE);
  }

  add(output: string, sample: Omit<JournalSample, 'bytes' | 'crc32'>, header: Uint8Array, data: Uint8Array): void {
    const pending = this.#pending.get(output) ?? { samples: [], drafts: [] };
    this.#pending.set(output, pending);
    if (this.stacks) {
      pending.stack ??= new Stack(this.#open(pending));
      pending.stack.add(data);
    } else {
      const descriptor = this.#open(pending);
      try {
        writeParts(descriptor, header, data);
      } finally {
        closeSync(descriptor);
      }
    }
    const { name, label, file, facts, shape } = sample;
    const checksum = checksumText(crc32(data, crc32(header)));
    pending.samples.push({ name, label, file, facts, shape, bytes: header.length + data.length, crc32: checksum });
  }

  #publish(draft: string, path: string): void {
    if (!this.#madeFolders.has(dirname(path))) {
      makeFolder(dirname(path));
      this.#madeFolders.add(dirname(path));
    }
    renameSync(draft, path);
  }

  /** `tallies` has each output that the unit was made for, though it may have no samples. */
  commit({ source, stamp, unit, units }: UnitRecord, tallies: ReadonlyMap<string, Tally>): void {
    const part = this.stacks ? `${keyOf(source)}-${unit}` : undefined;
    for (const [output, { counts, warnings }] of tallies) {
      const { samples = [], drafts = [], stack } = this.#pending.get(output) ?? {};
      stack?.flush();
      const journal = this.#journals.get(output) ?? new JournalWriter(this.workspace.journalOf(output));
      this.#journals.set(output, journal);
      journal.append({ source, stamp, unit, units, counts, warnings, part }, samples);
      const folder = part ? this.workspace.partsOf(output) : this.workspace.tensorsOf(output);
      for (const [i, draft] of drafts.entries()) this.#publish(draft, `${folder}/${part ?? samples[i]!.file}`);
      drafts.length = 0;
    }
    this.discard();
  }

  discard(): void {
    for (const { drafts, stack } of this.#pending.values()) {
      if (stack) closeSync(stack.descriptor);
      for (const draft of drafts) rmSync(draft, { force: true });
    }
    this.#pending.clear();
    this.#drafts = 0;
  }
}
