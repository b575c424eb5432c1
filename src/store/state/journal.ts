// An output's journals say which files are ours and what they were made from. A unit's entry is appended before its
// files take their names, so no file of ours is ever unrecorded; an entry whose files are missing is simply redone.

import { closeSync, openSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { FileBytes, linesOf } from '../../formats/bytes.js';
import { itemAt } from '../../lists.js';
import type { Remarks } from '../../stages/notes.js';
import { BlockReader } from '../files/block-reader.js';
import { FILE_MODE } from '../files/paths.js';
import { type JournalSample, parseSamples, SampleList } from './sample-list.js';
import { isVersion1Stamp, upgradeEntry } from './upgrade.js';
import { namesIn, type Workspace } from './workspace.js';

export interface UnitRecord extends Remarks {
  source: string;
  stamp: string;
  unit: number;
  /** How many units the source has. An entry with none says that the source's files have been removed. */
  units: number;
  /** For a packed output: the file that holds the unit's samples until they are joined, and where they lie in it. */
  part?: string;
  at?: number;
  bytes?: number;
}

/** A line holds this, the list of samples, and each sample's facts, with tabs between. Each is parsed only if needed. */
interface Heading extends UnitRecord {
  count: number;
  /** Orders the entries of different runs. A run takes a number above all that it has seen, so no clock is needed. */
  time: number;
  /** Of the rest of the line, to tell a torn one. */
  length: number;
}

export interface JournalEntry extends Heading {
  samples(): JournalSample[];
  /** For each sample, what the stages recorded of it, as JSON. */
  facts(): string[];
}

export class JournalWriter {
  readonly #descriptor: number;

  constructor(
    path: string,
    private readonly time: number,
  ) {
    this.#descriptor = openSync(path, 'a', FILE_MODE);
  }

  /** The line break comes first, so that an entry torn by a crash or a full disk cannot spoil the next. */
  append(unit: UnitRecord, samples: SampleList, facts: readonly string[] = []): void {
    const text = [samples.text, ...facts].join('\t');
    const heading: Heading = { count: samples.count, time: this.time, length: Buffer.byteLength(text), ...unit };
    writeFileSync(this.#descriptor, `\n${JSON.stringify(heading)}\t${text}`);
  }

  /** Gives up the source's file names, so that a file which later takes one is not mistaken for ours. */
  forget(source: string): void {
    this.append({ source, stamp: '', unit: 0, units: 0 }, new SampleList());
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
  namesIn(folder)
    .filter((name) => name.endsWith('.journal'))
    .map((name) => join(folder, name));

/** `start` is where the line goes on after its heading. */
function entryOf(heading: Heading, reader: BlockReader, start: number): JournalEntry {
  if (isVersion1Stamp(heading.stamp)) return upgradeEntry(heading, () => reader.text(start, heading.length));
  let parts: string[] | undefined;
  const rest = () => {
    parts ??= reader.text(start, heading.length).split('\t');
    return parts;
  };
  const samples = () => parseSamples(itemAt(rest(), 0));
  const facts = () => rest().slice(1);
  // Not `heading.samples = () => ...`: V8 takes such a function to be long-lived, and is slow to free the entry.
  return Object.assign(heading, { samples, facts });
}

const KEPT_BYTES = 4e6;

/** Signed, because V8 keeps such a number in a map as it is. */
const keyOf = (source: string) => crc32(source) | 0;

/**
 * Finds an output's entries by source, as they were when it was opened. There may be millions, so it holds only their
 * places in the files, under a checksum of the source's name. A place is an offset and a file's index in one number.
 */
export class Journal {
  readonly #readers: BlockReader[];
  readonly #last = new Map<number, number>();
  /** From a place to the one before it under the same checksum. */
  readonly #earlier = new Map<number, number>();
  /** The first entries are kept as they were parsed, which is all of a small dataset's. */
  readonly #kept = new Map<number, JournalEntry>();
  /** The highest `time` of any entry. */
  readonly time: number = 0;

  constructor(folder: string) {
    this.#readers = journalsIn(folder).map((path) => new BlockReader(new FileBytes(path)));
    for (const [index, reader] of this.#readers.entries()) {
      for (const { line, offset } of linesOf(reader.file)) {
        const heading = headingOf(line);
        if (!heading) continue;
        const key = keyOf(heading.source);
        const place = offset * this.#readers.length + index;
        const earlier = this.#last.get(key);
        if (earlier !== undefined) this.#earlier.set(place, earlier);
        this.#last.set(key, place);
        if (offset < KEPT_BYTES / this.#readers.length)
          this.#kept.set(place, entryOf(heading, reader, offset + line.length - heading.length));
        this.time = Math.max(this.time, heading.time);
      }
    }
  }

  #entryAt(place: number): JournalEntry {
    const reader = itemAt(this.#readers, place % this.#readers.length);
    const offset = Math.floor(place / this.#readers.length);
    const tab = reader.untilTab(offset);
    return entryOf(JSON.parse(reader.text(offset, tab)), reader, offset + tab + 1);
  }

  /** The last first. */
  #entriesUnder(key: number): JournalEntry[] {
    const entries: JournalEntry[] = [];
    for (let place = this.#last.get(key); place !== undefined; place = this.#earlier.get(place))
      entries.push(this.#kept.get(place) ?? this.#entryAt(place));
    return entries;
  }

  /** Every source that has ever had an entry. */
  *sources(): Generator<string> {
    for (const key of this.#last.keys()) yield* new Set(this.#entriesUnder(key).map(({ source }) => source));
  }

  /** The count of entries. */
  get size(): number {
    return this.#last.size + this.#earlier.size;
  }

  /** The entries made since the source last changed, one for each unit, in order. */
  entriesOf(source: string): JournalEntry[] {
    const newestFirst = this.#entriesUnder(keyOf(source)).filter((entry) => entry.source === source);
    if (newestFirst.length > 1) newestFirst.sort((a, b) => b.time - a.time);
    const newest = newestFirst[0];
    if (!newest || newest.units === 0) return [];
    if (newest.units === 1) return [newest];
    const byUnit = new Map<number, JournalEntry>();
    for (const entry of newestFirst) {
      if (entry.stamp !== newest.stamp || entry.units !== newest.units) break;
      if (!byUnit.has(entry.unit)) byUnit.set(entry.unit, entry);
    }
    return [...byUnit.values()].sort((a, b) => a.unit - b.unit);
  }

  /** The files that hold the source's samples alone. A packed output has none. */
  filesOf(source: string): string[] {
    return this.entriesOf(source).flatMap(({ part, samples }) => (part ? [] : samples().map(({ file }) => file)));
  }

  close(): void {
    for (const { file } of this.#readers) file.close();
  }
}

export type JournalOf = (output: string) => Journal;

/** Opens the journals of outputs as they are asked for. They are closed when `use` ends, or its promise settles. */
export function withJournals<T>(workspace: Workspace, use: (journalOf: JournalOf) => T): T {
  const opened = new Map<string, Journal>();
  const close = () => {
    for (const journal of opened.values()) journal.close();
  };
  let result: T | undefined;
  try {
    result = use((output) => {
      const journal = opened.get(output) ?? new Journal(workspace.stateOf(output));
      opened.set(output, journal);
      return journal;
    });
    return result;
  } finally {
    if (result instanceof Promise) result.then(close, close);
    else close();
  }
}

export const isComplete = (entries: readonly JournalEntry[]): boolean => entries.length === entries[0]?.units;
