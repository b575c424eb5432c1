// What the readers of arrays and of signals share: finding a source's format, and making sources of files.
import { UsageError } from '../../errors.js';
import type { Source } from '../../sources/source.js';
import type { DataFile, DataFormat } from './formats/format.js';
import { claimedFormat, dataFormats, formatOf, signedFormat } from './formats/index.js';
import type { Peek, ReadContext } from './reader.js';

/** A file that has no format of its own may be part of a record that has one. */
export function checkIsNoPart(file: Source): void {
  for (const { title, mainFileOf } of dataFormats) {
    const main = mainFileOf?.(file);
    if (main) throw new UsageError(`is one of a ${title} record's files. Give ${main.name} in its place.`);
  }
}

export function openFile(source: Source, { files }: ReadContext): { format: DataFormat; file: DataFile } {
  const first = source.files?.[0] ?? source;
  const bytes = files.bytes(first);
  if (!claimedFormat(first.name) && !signedFormat(bytes)) checkIsNoPart(first);
  return { format: formatOf(first.name, bytes), file: { source, bytes } };
}

/** Each format sees the files that claim it by their name, and those that claim none. */
export async function groupFiles(
  formats: readonly DataFormat[],
  files: readonly Source[],
  choice: Parameters<Required<DataFormat>['group']>[1],
  peek: Peek,
): Promise<Source[]> {
  const claims = files.map(({ name }) => claimedFormat(name));
  const replaced = new Map<Source, Source[]>();
  for (const format of formats) {
    const own = format.group ? files.filter((_, i) => (claims[i] ?? format) === format) : [];
    if (own.length === 0) continue;
    for (const [file, sources] of (await format.group?.(own, choice, peek)) ?? []) replaced.set(file, sources);
  }
  // A file that is part of another source, such as a header's data, is no source itself.
  const parts = new Set([...replaced.values()].flat().flatMap(({ files = [] }) => files.map(({ name }) => name)));
  return files.flatMap((file) => replaced.get(file) ?? (parts.has(file.name) ? [] : file));
}
