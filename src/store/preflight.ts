// What can be refused before anything is written.
import { statfsSync } from 'node:fs';
import { DataError, UsageError } from '../errors.js';
import { pathOf, type Source } from '../sources/source.js';
import type { Target } from '../targets/target.js';
import { byteCount, isKnown, type TensorSpec } from '../tensor/tensor.js';
import { byteSize } from '../wording.js';
import type { Job } from './job.js';

const MAX_FILE_NAME_BYTES = 255;

export function fileBytes(target: Target, spec: TensorSpec): number | null {
  return isKnown(spec.shape) ? target.header(spec.dtype, spec.shape).length + byteCount(spec)! : null;
}

export function checkTarget({ plan, target, workspace, warn }: Job): void {
  // Only a warning: the dataset may yet be moved.
  const pathRefusal = target.refusePath?.(workspace.folder);
  if (pathRefusal) warn(pathRefusal);
  for (const { name, spec } of plan.outputs) {
    const refusal = target.refuseTensors?.(spec);
    if (refusal) throw new UsageError(`--target ${target.name} cannot take the output "${name}": ${refusal}`);
  }
}

function refusalOf(name: string, target: Target): string | undefined {
  if (/[\t\r\n]/.test(name)) return 'a map cannot hold a name with a tab or a line break. Rename it.';
  const file = target.stem(name).split('/').at(-1) + target.extension;
  if (Buffer.byteLength(file) > MAX_FILE_NAME_BYTES)
    return `its file name would pass ${MAX_FILE_NAME_BYTES} bytes. Shorten it.`;
  return target.refuseName?.(name);
}

export function checkNames({ sources, target, warn }: Job): void {
  const sortKey = ({ name }: Source) => target.stem(name) + target.extension;
  if (target.readsSorted && sources.some((source, i) => i > 0 && sortKey(sources[i - 1]!) > sortKey(source))) {
    warn(
      `the files do not sort in the order of the map, and the consumer of --target ${target.name} reads them sorted. Pair results by name.`,
    );
  }
  const owners = new Map<string, Source>();
  const shown = (source: Source) =>
    source.member ? `${source.name} in ${source.root}` : pathOf(source.files?.[0] ?? source);
  for (const source of sources) {
    const refusal = refusalOf(source.name, target);
    if (refusal) throw new DataError(`${JSON.stringify(source.name)}: ${refusal}`);
    const stem = target.stem(source.name);
    const rival = owners.get(stem);
    if (rival) {
      throw new DataError([
        `${shown(rival)} and ${shown(source)} would both be written as ${stem}${target.extension}.`,
        rival.name === source.name
          ? 'Give the folder above them as --input, or rename one.'
          : 'Rename one, or use --target npy, which keeps names whole.',
      ]);
    }
    owners.set(stem, source);
  }
}

/** `lacking` gives how many samples of an output are still to be written. */
export function checkFreeSpace(
  { workspace: { folder }, plan, target }: Job,
  lacking: (output: string) => number,
): void {
  const { bavail, bsize, blocks } = statfsSync(folder);
  const onDisk = (bytes: number) => (target.stacks ? bytes : Math.ceil(bytes / 4096) * 4096);
  const needed = plan.outputs.reduce(
    (sum, { name, spec }) => sum + onDisk(fileBytes(target, spec) ?? 0) * lacking(name),
    0,
  );
  // Some network and virtual file systems report no size at all.
  if (blocks > 0 && needed > bavail * bsize) {
    throw new DataError([
      `not enough free space for ${folder}: the run needs ${byteSize(needed)} and ${byteSize(bavail * bsize)} is free.`,
      'Free some space, choose another --output, or take fewer samples with --limit.',
    ]);
  }
}
