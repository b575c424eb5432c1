// What the readers of arrays and of signals share: finding a source's format, and making sources of files.
import { DataError, UsageError } from '../../errors.js';
import type { Bytes } from '../../formats/bytes.js';
import { extensionOf } from '../../formats/file-name.js';
import { gunzipped, isGzip } from '../../formats/gzip.js';
import { TINY_LABELS } from '../../formats/tiny-labels.js';
import type { Source } from '../../sources/source.js';
import type { DataFile, DataFormat } from './formats/format.js';
import { claimedFormat, dataFormats, formatOf, signedFormat } from './formats/index.js';
import type { OwnLabels, Peek, ReadContext } from './reader.js';

/** A file that has no format of its own may be part of a record that has one. */
export function checkIsNoPart(file: Source): void {
  for (const { title, mainFileOf } of dataFormats) {
    const main = mainFileOf?.(file);
    if (main) throw new UsageError(`is one of a ${title} record's files. Give ${main.name} in its place.`);
  }
}

/** A file with no header could start as gzip does. */
const isPacked = (name: string, bytes: Bytes) =>
  isGzip(bytes) && (extensionOf(name) === '.gz' || !claimedFormat(name)?.anyBytes);

export async function openFile(source: Source, context: ReadContext): Promise<{ format: DataFormat; file: DataFile }> {
  const first = source.files?.[0] ?? source;
  const stored = context.files.bytes(first);
  const joined = source.files && dataFormats.find(({ partsNamed }) => partsNamed?.test(first.name));
  if (joined) return { format: joined, file: { source, bytes: stored } };
  const bytes = isPacked(first.name, stored) ? await context.spoolPart('gzip')(() => gunzipped(stored)) : stored;
  if (!claimedFormat(first.name) && !signedFormat(bytes)) checkIsNoPart(first);
  const format = formatOf(first.name, bytes);
  if (bytes !== stored && !format.openArray)
    throw new DataError(`is a ${format.title} recording compressed with gzip. Unpack it first.`);
  return { format, file: { source, bytes } };
}

/** Whether a file in a folder is of the format that its name claims, as far as that decides if it is a source. */
export function takenFormat(name: string, peek: (look: (bytes: Bytes) => boolean) => boolean | undefined) {
  const format = claimedFormat(name);
  return format?.isSource && peek(format.isSource) === false ? undefined : format;
}

/**
 * Files with no header are samples only where most files are such, and a table among them then holds their labels.
 * Parts of a source have tables beside them too.
 */
export function straysAmong(files: readonly Source[]): Source[] {
  const isBare = ({ name }: Source) =>
    claimedFormat(name)?.anyBytes ?? dataFormats.some(({ partsNamed }) => partsNamed?.test(name));
  const bare = files.filter(isBare);
  if (bare.length === 0) return [];
  const others = files.filter((file) => !isBare(file) && !file.name.endsWith(TINY_LABELS));
  if (bare.length <= others.length) return bare;
  return files.filter(({ name }) => claimedFormat(name)?.oftenLabels);
}

export function ownLabelsOf(file: Source, peek: Peek): OwnLabels | undefined {
  const claimed = claimedFormat(file.name) ?? dataFormats.find(({ partsNamed }) => partsNamed?.test(file.name));
  return peek(file, (bytes) => (signedFormat(bytes) ?? claimed)?.ownLabels?.(file, bytes));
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
