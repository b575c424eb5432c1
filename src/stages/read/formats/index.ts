import { DataError } from '../../../errors.js';
import type { Bytes } from '../../../formats/bytes.js';
import { INSTEAD_OF_PICKLE, kindOfFile, PICKLE } from '../../../formats/file-kind.js';
import { extensionOf } from '../../../formats/file-name.js';
import { channelFiles } from './channel-files.js';
import { cifar } from './cifar.js';
import { csv } from './csv.js';
import { edf } from './edf.js';
import { flac } from './flac.js';
import type { DataFormat } from './format.js';
import { hdf5 } from './hdf5.js';
import { headerless } from './headerless.js';
import { idx } from './idx.js';
import { mp3, ogg } from './lossy-audio.js';
import { mat } from './mat.js';
import { miniseed } from './miniseed.js';
import { npy } from './npy.js';
import { npz } from './npz.js';
import { parquet } from './parquet.js';
import { wav } from './wav.js';
import { wfdb } from './wfdb.js';

const members = [
  npy,
  npz,
  mat,
  hdf5,
  csv,
  parquet,
  idx,
  cifar,
  headerless,
  channelFiles,
  wav,
  flac,
  mp3,
  ogg,
  miniseed,
  wfdb,
  edf,
] as const;

export const dataFormats: readonly DataFormat[] = members;
export type DataDescription = Awaited<ReturnType<(typeof members)[number]['describe']>>;

/** The format that a file's name claims. An array's may end in .gz. */
export function claimedFormat(name: string): DataFormat | undefined {
  const extension = extensionOf(name);
  if (extension !== '.gz')
    return dataFormats.find(({ extensions, named }) => extensions.includes(extension) || named?.test(name));
  const inner = claimedFormat(name.slice(0, -extension.length));
  return inner?.openArray && inner;
}

export const signedFormat = (bytes: Bytes): DataFormat | undefined =>
  dataFormats.find((format) => format.recognises?.(bytes));

/** The content decides. Text is a table, unless its name claims more. */
export function formatOf(name: string, bytes: Bytes): DataFormat {
  if (bytes.size === 0) throw new DataError('is an empty file');
  const signed = signedFormat(bytes);
  if (signed) return signed;
  const claimed = claimedFormat(name);
  if (claimed?.anyBytes || claimed?.mayHold?.(bytes)) return claimed;
  const kind = kindOfFile(bytes);
  if (kind === PICKLE)
    throw new DataError([`is ${kind}, which is never loaded, as that can run code.`, INSTEAD_OF_PICKLE]);
  const known = `These are read: ${dataFormats.map(({ title, extensions: [usual] }) => (usual ? `${title} (${usual})` : title)).join(', ')}. Save a table as CSV in UTF-8.`;
  if (kind) throw new DataError([`is ${kind}, which is not read as an array or a recording.`, known]);
  if (claimed?.recognises)
    throw new DataError(`is not the ${claimed.title} file that its name says, nor in any other format that is read`);
  if (!claimed && bytes.read(0, Math.min(bytes.size, 1024)).includes(0))
    throw new DataError(['is a binary file of an unknown kind.', known]);
  return claimed ?? csv;
}
