// An output's journals say which files are ours and what they were made from. A unit's entry is appended before its
// files take their names, so no file of ours is ever unrecorded; an entry whose files are missing is simply redone.
import { closeSync, existsSync, openSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import type { FileRecord } from '../datasets/prepared.js';
import { FileBytes, linesOf } from '../formats/bytes.js';
import { pathOf, type Source } from '../formats/source.js';

export interface JournalSample extends FileRecord {
  name: string;
  facts: Record<string, unknown>;
  counts: Record<string, number>;
}

export interface JournalEntry {
  source: string;
  stamp: string;
  unit: number;
  /** How many units the source has. */
  units: number;
  /** Orders the entries of different shards. */
  time: number;
  samples: JournalSample[];
}

/** Changes where a source does: its place, size and modification time. Undefined where a file is gone. */
export function stampOf(source: Source): string | undefined {
  const parts = [source, ...(source.companions ?? [])].map((file) => {
    const path = pathOf(file);
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats && `${crc32(path).toString(16)}:${stats.size}:${stats.mtimeMs}`;
  });
  return parts.includes(undefined) ? undefined : parts.join(' ');
}

export class JournalWriter {
  readonly #descriptor: number;

  constructor(path: string) {
    this.#descriptor = openSync(path, 'a', 0o644);
  }

  /** The line break comes first, so that an entry torn by a crash or a full disk cannot spoil the next. */
  append(entry: JournalEntry): void {
    writeFileSync(this.#descriptor, `\n${JSON.stringify(entry)}`);
  }

  close(): void {
    closeSync(this.#descriptor);
  }
}

function parseEntry(line: Uint8Array): JournalEntry | undefined {
  try {
    return JSON.parse(line.toString());
  } catch {
    return undefined;
  }
}

/** Finds entries by source. It holds only their places, so that its memory stays small. */
export class JournalIndex {
  readonly #files: FileBytes[];
  /** For each entry: file, offset, length, and the slot of the source's entry before it. */
  readonly #places: number[] = [];
  readonly #lastSlot = new Map<string, number>();

  constructor(folder: string, visit?: (entry: JournalEntry) => void) {
    const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith('.jsonl')) : [];
    this.#files = names.map((name) => new FileBytes(join(folder, name)));
    for (const [index, file] of this.#files.entries()) {
      for (const { line, offset } of linesOf(file)) {
        const entry = parseEntry(line);
        if (!entry) continue;
        const slot = this.#places.push(index, offset, line.length, this.#lastSlot.get(entry.source) ?? -1) - 4;
        this.#lastSlot.set(entry.source, slot);
        visit?.(entry);
      }
    }
  }

  /** The entries made since the source last changed, one for each unit, in order. */
  entriesOf(source: string): JournalEntry[] {
    const newestFirst: JournalEntry[] = [];
    for (let slot = this.#lastSlot.get(source) ?? -1; slot >= 0; slot = this.#places[slot + 3]!) {
      const [index, offset, length] = this.#places.slice(slot, slot + 3) as [number, number, number];
      newestFirst.push(parseEntry(this.#files[index]!.read(offset, length))!);
    }
    if (newestFirst.length < 2) return newestFirst;
    const byUnit = new Map<number, JournalEntry>();
    for (const entry of newestFirst.sort((a, b) => b.time - a.time)) {
      if (entry.stamp !== newestFirst[0]!.stamp) break;
      if (!byUnit.has(entry.unit)) byUnit.set(entry.unit, entry);
    }
    return [...byUnit.values()].sort((a, b) => a.unit - b.unit);
  }

  close(): void {
    for (const file of this.#files) file.close();
  }
}

export const isComplete = (entries: readonly JournalEntry[]): boolean => entries.length === entries[0]?.units;
