// Joins the samples of a packed output into its files. The parts stay until every file is in place, so a join that is
// stopped can simply be repeated.
import { closeSync, ftruncateSync, openSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Bytes, withFile } from '../../formats/bytes.js';
import { itemAt, sum } from '../../lists.js';
import type { Source } from '../../sources/source.js';
import { isPackSink, type Pack, type PackSink } from '../../targets/sink.js';
import { checkFreeSpace } from '../change/preflight.js';
import { makeFolder } from '../files/paths.js';
import type { Job, JobOutput } from '../job.js';
import type { Journal } from '../state/journal.js';
import { arePacksCurrent, digestOf, readPackReceipt, writePackReceipt } from '../state/pack-receipt.js';
import { type Extent, extentOf, removeParts, writeAll } from '../state/parts.js';
import { removeFiles, withdraw } from './withdraw.js';

const NOTHING = new Uint8Array();
const COPY_BYTES = 1 << 20;

interface PackFile {
  pack: Pack;
  name: string;
  head: Uint8Array;
  /** Where its last sample ends. */
  end: number;
  tail: Uint8Array;
}

/** Whether a sample's place in the finished file follows from its place in the map alone. */
export const canFillInPlace = ({ sink }: JobOutput): boolean =>
  isPackSink(sink) && !Number.isFinite(sink.size) && sink.evenSized === true;

/** Returns a function that takes the next so many bytes from the extents. Adjacent extents are joined. */
function cutter(extents: Iterator<Extent>): (bytes: number) => Extent[] {
  let rest: Extent | undefined;
  return (bytes) => {
    const taken: Extent[] = [];
    for (let left = bytes; left > 0; ) {
      const next: Extent = rest ?? extents.next().value;
      const length = Math.min(next.bytes, left);
      const last = taken.at(-1);
      if (last?.path === next.path && last.at + last.bytes === next.at) last.bytes += length;
      else taken.push({ ...next, bytes: length });
      rest = length < next.bytes ? { ...next, at: next.at + length, bytes: next.bytes - length } : undefined;
      left -= length;
    }
    return taken;
  };
}

/** Whether the extents that lie in `sharedPart` are where the finished file needs them. */
function liesInPlace(sharedPart: string, start: number, extents: readonly Extent[]): boolean {
  let position = start;
  for (const { path, at, bytes } of extents) {
    if (path === sharedPart && at !== position) return false;
    position += bytes;
  }
  return extents.some(({ path }) => path === sharedPart);
}

/** Gives each sample of an output its place, and then writes the files. */
export class Packing {
  readonly #files: PackFile[] = [];
  #samples: { name: string; label?: number }[] = [];
  #placed = 0;
  #buffer?: Uint8Array;

  constructor(
    private readonly job: Job,
    private readonly output: string,
    private readonly sink: PackSink,
    private readonly total: number,
  ) {}

  /** Call it for every sample, in the order of the map. */
  place({ name, label }: { name: string; label?: number }, bytes: number): { file: string; offset: number } {
    const { sink } = this;
    if (this.#placed % sink.size === 0) {
      const count = Math.min(sink.size, this.total - this.#placed);
      const pack = { subset: this.job.subset, index: this.#files.length, count };
      const head = sink.head?.(pack) ?? NOTHING;
      this.#files.push({ pack, name: sink.file(pack), head, end: head.length, tail: NOTHING });
    }
    const file = itemAt(this.#files, -1);
    this.#placed++;
    file.end += bytes;
    if (sink.tail && this.#samples.push({ name, label }) === file.pack.count) {
      file.tail = sink.tail(file.pack, this.#samples);
      this.#samples = [];
    }
    return { file: file.name, offset: file.end - bytes };
  }

  #pathOf({ name }: PackFile): string {
    return join(this.job.workspace.tensorsOf(this.output), name);
  }

  #copy({ path, at, bytes }: Extent, descriptor: number, position: number): void {
    this.#buffer ??= Buffer.allocUnsafe(COPY_BYTES);
    const buffer = this.#buffer;
    withFile(path, (from) => {
      for (let done = 0; done < bytes; done += COPY_BYTES) {
        const length = Math.min(COPY_BYTES, bytes - done);
        writeAll(descriptor, [from.read(at + done, length, buffer.subarray(0, length))], position + done);
        this.job.workspace.beat();
      }
    });
  }

  /** Builds the file in `sharedPart` if that is given, copying only what does not lie there already. */
  #write(file: PackFile, extents: readonly Extent[], sharedPart?: string): void {
    const path = this.#pathOf(file);
    const temporary = sharedPart ?? this.job.workspace.draft(path).temporary;
    const descriptor = openSync(temporary, 'r+');
    try {
      let position = writeAll(descriptor, [file.head], 0);
      for (const extent of extents) {
        if (extent.path !== sharedPart) this.#copy(extent, descriptor, position);
        position += extent.bytes;
      }
      ftruncateSync(descriptor, position + writeAll(descriptor, [file.tail], position));
    } finally {
      closeSync(descriptor);
    }
    makeFolder(dirname(path));
    renameSync(temporary, path);
  }

  #writeReceipt(digest: string): void {
    const files = this.#files.map(({ name, end, tail }): [string, number] => [name, end + tail.length]);
    writePackReceipt(this.job.workspace, this.output, this.job.subset, { digest, files });
  }

  /** A tail may hold labels, which can change while the samples do not. */
  #renewTails(digest: string): void {
    const hasTail = (bytes: Bytes, { end, tail }: PackFile) =>
      Buffer.compare(bytes.read(end, bytes.size - end), tail) === 0;
    const outdated = this.#files.filter((file) => withFile(this.#pathOf(file), (bytes) => !hasTail(bytes, file)));
    for (const file of outdated)
      this.#write(file, [{ path: this.#pathOf(file), at: file.head.length, bytes: file.end - file.head.length }]);
    if (outdated.length > 0) this.#writeReceipt(digest);
  }

  /** `sharedPart` names the part in which this run wrote samples at their expected places. */
  write(sources: readonly Source[], journal: Journal, sharedPart?: string): void {
    const { job, output } = this;
    const { workspace, subset } = job;
    const digest = digestOf(sources, journal);
    if (arePacksCurrent(job, output, sources, journal)) {
      if (this.sink.tail) this.#renewTails(digest);
      removeParts(workspace, output, subset);
      return;
    }
    const parts = workspace.partsOf(output);
    const entries = sources.flatMap(({ name }) => journal.entriesOf(name)).filter(({ count }) => count > 0);
    const cut = cutter(entries.map((entry) => extentOf(parts, entry)).values());
    const plans = this.#files.map((file) => {
      const extents = cut(file.end - file.head.length);
      const inPlace = sharedPart && liesInPlace(`${parts}/${sharedPart}`, file.head.length, extents);
      return { file, extents, sharedPart: inPlace ? `${parts}/${sharedPart}` : undefined };
    });

    withdraw(job, output, [subset]);
    const earlier = readPackReceipt(workspace, output, subset)?.files ?? [];
    removeFiles(
      workspace.tensorsOf(output),
      earlier.map(([name]) => name),
    );
    const copied = plans.flatMap(({ extents, sharedPart }) => extents.filter(({ path }) => path !== sharedPart));
    checkFreeSpace(workspace.folder, sum(copied.map(({ bytes }) => bytes)));
    this.#writeReceipt(digest);
    for (const { file, extents, sharedPart } of plans) this.#write(file, extents, sharedPart);
    removeParts(workspace, output, subset);
    for (const part of new Set(entries.map(({ part }) => part))) rmSync(`${parts}/${part}`, { force: true });
  }
}
