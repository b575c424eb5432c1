// What can be refused from the plan and the sources' names alone.
import { statfsSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import { DataError, UsageError } from '../../errors.js';
import { itemAt, sum } from '../../lists.js';
import { pathOf, type Source } from '../../sources/source.js';
import { targets } from '../../targets/index.js';
import { type FileSink, isPackSink } from '../../targets/sink.js';
import { allocate } from '../../tensor/dtype.js';
import { byteCount, elementCount, isKnown } from '../../tensor/tensor.js';
import { byteSize } from '../../wording.js';
import { nearestExisting } from '../files/paths.js';
import { datasetOf, type Job, type JobOutput } from '../job.js';

const MAX_FILE_NAME_BYTES = 255;
const BLOCK_BYTES = 4096;

/** The size of a sample's own file or, in a pack, of its values. It is null where samples differ in size. */
export function fileBytes({ sink, spec }: JobOutput): number | null {
  const { dtype, shape } = spec;
  if (isPackSink(sink) || !isKnown(shape)) return byteCount(spec);
  return sum(sink.encode({ dtype, shape, data: allocate(dtype, elementCount(shape)) }).map(({ length }) => length));
}

/** The space that one sample takes on the disk, as far as that is known. */
export function diskBytes(output: JobOutput): number {
  const bytes = fileBytes(output) ?? 0;
  return isPackSink(output.sink) ? bytes : Math.ceil(bytes / BLOCK_BYTES) * BLOCK_BYTES;
}

/** `freed` gives the bytes that will be removed first. */
export function checkFreeSpace(folder: string, needed: number, freed = () => 0): void {
  const { bavail, bsize, blocks } = statfsSync(nearestExisting(folder));
  const free = bavail * bsize;
  // Some network and virtual file systems report no size at all.
  if (blocks === 0 || needed <= free || needed <= free + freed()) return;
  throw new DataError([
    `not enough free space for ${folder}: the run needs ${byteSize(needed)} and ${byteSize(free)} is free.`,
    'Free some space, choose another --output, or take fewer samples with --limit.',
  ]);
}

export function checkTarget(job: Job): void {
  const { target, consumer, outputs, warn } = job;
  if (consumer.batch !== undefined && !target.batches) {
    const able = targets.filter(({ batches }) => batches).map(({ name }) => name);
    throw new UsageError(`--target ${target.name} does not write batches. --batch is for ${able.join(' and ')}.`);
  }
  for (const { name, spec } of outputs) {
    const refusal = target.refuseTensors?.(spec);
    if (refusal) throw new UsageError(`--target ${target.name} cannot take the output "${name}": ${refusal}`);
  }
  const dataset = datasetOf(job);
  const refusal = target.refuseDataset?.(dataset);
  if (refusal) throw new UsageError(`--target ${target.name}: ${refusal}`);
  for (const warning of target.warnings?.(dataset) ?? []) warn(warning);
}

const shown = (source: Source) =>
  source.member ? `${source.name} in ${source.root}` : pathOf(source.files?.[0] ?? source);

/** Refuses two sources whose samples would take one name. `fold` is what the file system does to a name. */
export function checkStems({ sources, outputs: [{ sink }] }: Job, fold = (name: string) => name): void {
  const fileOf = ({ name }: Source) => (isPackSink(sink) ? name : sink.stem(name) + sink.extension);
  const keyOf = (source: Source) => (isPackSink(sink) ? source.name : fold(fileOf(source)));
  // Only the names that share a checksum are held, since there may be millions.
  const checksums = new Uint32Array(sources.length).map((_, i) => crc32(keyOf(itemAt(sources, i))));
  const shared = new Set(checksums.toSorted().filter((checksum, i, sorted) => checksum === sorted[i + 1]));
  const owners = new Map<string, Source>();
  for (const source of sources.filter((_, i) => shared.has(itemAt(checksums, i)))) {
    const file = fileOf(source);
    const key = keyOf(source);
    const namesake = owners.get(key);
    if (namesake) {
      const remedy =
        namesake.name === source.name ? 'Give the folder above them as --input, or rename one.' : 'Rename one';
      const isStem = fold(namesake.name) !== fold(source.name);
      throw new DataError([
        `${shown(namesake)} and ${shown(source)} would both be written as ${file}.`,
        isStem ? `${remedy}, or use --target npy, which keeps names whole.` : remedy,
      ]);
    }
    owners.set(key, source);
  }
}

function checkFileNames({ sources, target, warn }: Job, { stem, extension, readsSorted }: FileSink): void {
  let previous = '';
  let sorted = true;
  for (const { name } of sources) {
    const file = stem(name) + extension;
    // A character of UTF-16 takes at most three bytes.
    if (
      file.length * 3 > MAX_FILE_NAME_BYTES &&
      Buffer.byteLength(file.slice(file.lastIndexOf('/') + 1)) > MAX_FILE_NAME_BYTES
    )
      throw new DataError(
        `${JSON.stringify(name)}: its file name would pass ${MAX_FILE_NAME_BYTES} bytes. Shorten it.`,
      );
    if (readsSorted && previous > file) sorted = false;
    previous = file;
  }
  if (!sorted)
    warn(
      `the files do not sort in the order of the map, and the consumer of --target ${target.name} reads them sorted. Pair results by name.`,
    );
}

export function checkNames(job: Job): void {
  const { sources, target, outputs } = job;
  for (const { name } of sources) {
    const refusal = /[\t\r\n]/.test(name)
      ? 'a map cannot hold a name with a tab or a line break. Rename it.'
      : target.refuseName?.(name);
    if (refusal) throw new DataError(`${JSON.stringify(name)}: ${refusal}`);
  }
  const { sink } = outputs[0];
  if (!isPackSink(sink)) checkFileNames(job, sink);
  checkStems(job);
}
