// An output's journals say which files are ours and what they were made from. A unit's entry is appended before its
// files take their names, so no file of ours is ever unrecorded; an entry whose files are missing is simply redone.
import { closeSync, existsSync, openSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { bufferOf, FileBytes, linesOf } from '../formats/bytes.js';
import { pathOf, type Source } from '../sources/source.js';
import type { Tally } from '../stages/notes.js';
import type { FileRecord } from './records.js';

export interface JournalSample extends FileRecord {
  name: string;
  /** Where the source itself gave one. */
  label?: number;
  facts: Record<string, unknown>;
}

export interface UnitRecord extends Tally {
  source: string;
  stamp: string;
  unit: number;
  /** How many units the source has. */
  units: number;
  /** For a stacked output: the file that holds all of the unit's samples until they are joined. */
  part?: string;
}

/** A line is this, a tab, and the samples, which are many and are read only when they are needed. */
interface Heading extends UnitRecord {
  count: number;
  /** Orders the entries of different shards. */
  time: number;
  /** Of the samples' text, to tell a torn line. */
  length: number;
}

export interface JournalEntry extends Heading {
  samples(): JournalSample[];
}

/** Changes where a source does: its place, size and modification time. Undefined where a file is gone. */
export function stampOf(source: Source): string | undefined {
  const parts = (source.files ?? [source]).map((file) => {
    const path = pathOf(file);
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats && `${crc32(path).toString(16)}:${stats.size}:${stats.mtimeMs}`;
  });
  return parts.includes(undefined) ? undefined : parts.join(' ');
}

export const placeOf = (stamp: string): string => stamp.split(':')[0]!;

export class JournalWriter {
  readonly #descriptor: number;

  constructor(path: string) {
    this.#descriptor = openSync(path, 'a', 0o644);
  }

  /** The line break comes first, so that an entry torn by a crash or a full disk cannot spoil the next. */
  append(unit: UnitRecord, samples: readonly JournalSample[]): void {
    const text = JSON.stringify(samples);
    const heading: Heading = { count: samples.length, time: Date.now(), length: Buffer.byteLength(text), ...unit };
    writeFileSync(this.#descriptor, `\n${JSON.stringify(heading)}\t${text}`);
  }

  close(): void {
    closeSync(this.#descriptor);
  }
}

function headingOf(line: Buffer): Heading | undefined {
  const tab = line.indexOf(9);
  try {
    const heading: Heading = JSON.parse(line.toString('utf8', 0, Math.max(tab, 0)));
    return heading.length === line.length - tab - 1 ? heading : undefined;
  } catch {
    return undefined;
  }
}

export const journalsIn = (folder: string): string[] =>
  (existsSync(folder) ? readdirSync(folder) : [])
    .filter((name) => name.endsWith('.journal'))
    .map((name) => join(folder, name));

const BLOCK = 1 << 16;

/** Entries are asked for in nearly their order, so one read serves many. */
class BlockReader {
  #start = 0;
  #block: Buffer = Buffer.alloc(0);

  constructor(readonly file: FileBytes) {}

  text(offset: number, length: number): string {
    if (offset < this.#start || offset + length > this.#start + this.#block.length) {
      // Threads append in turns, so the next entry may lie a little before this one.
      this.#start = Math.max(offset - BLOCK / 2, 0);
      const end = Math.min(offset + Math.max(length, BLOCK), this.file.size);
      this.#block = bufferOf(this.file.read(this.#start, end - this.#start));
    }
    return this.#block.toString('utf8', offset - this.#start, offset - this.#start + length);
  }
}

/** Finds entries by source. It holds only their places, so that its memory stays small. */
export class JournalIndex {
  readonly #readers: BlockReader[];
  /** For each entry: file, offset, length of its heading, length of its line, and the slot of the source's entry before it. */
  readonly #places: number[] = [];
  readonly #lastSlot = new Map<string, number>();

  constructor(folder: string, visit?: (entry: JournalEntry) => void) {
    this.#readers = journalsIn(folder).map((path) => new BlockReader(new FileBytes(path)));
    for (const [index, { file }] of this.#readers.entries()) {
      for (const { line, offset } of linesOf(file)) {
        const heading = headingOf(line);
        if (!heading) continue;
        const tab = line.length - heading.length - 1;
        const slot = this.#places.push(index, offset, tab, line.length, this.#lastSlot.get(heading.source) ?? -1) - 5;
        this.#lastSlot.set(heading.source, slot);
        visit?.(Object.assign(heading, { samples: () => JSON.parse(line.toString('utf8', tab + 1)) }));
      }
    }
  }

  #entryAt(slot: number): JournalEntry {
    const [index, offset, tab, length] = this.#places.slice(slot, slot + 4) as [number, number, number, number];
    const reader = this.#readers[index]!;
    const entry: JournalEntry = JSON.parse(reader.text(offset, tab));
    entry.samples = () => JSON.parse(reader.text(offset + tab + 1, length - tab - 1));
    return entry;
  }

  /** The entries made since the source last changed, one for each unit, in order. */
  entriesOf(source: string): JournalEntry[] {
    const newestFirst: JournalEntry[] = [];
    for (let slot = this.#lastSlot.get(source) ?? -1; slot >= 0; slot = this.#places[slot + 4]!)
      newestFirst.push(this.#entryAt(slot));
    if (newestFirst.length < 2) return newestFirst;
    const byUnit = new Map<number, JournalEntry>();
    for (const entry of newestFirst.sort((a, b) => b.time - a.time)) {
      if (entry.stamp !== newestFirst[0]!.stamp || entry.units !== newestFirst[0]!.units) break;
      if (!byUnit.has(entry.unit)) byUnit.set(entry.unit, entry);
    }
    return [...byUnit.values()].sort((a, b) => a.unit - b.unit);
  }

  close(): void {
    for (const { file } of this.#readers) file.close();
  }
}

export const isComplete = (entries: readonly JournalEntry[]): boolean => entries.length === entries[0]?.units;
