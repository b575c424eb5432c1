import { DataError } from '../../../errors.js';
import type { Bytes } from '../../../formats/bytes.js';
import { kindOfFile } from '../../../formats/file-kind.js';
import { extensionOf } from '../../../formats/file-name.js';
import { csv } from './csv.js';
import { edf } from './edf.js';
import { flac } from './flac.js';
import type { DataFormat } from './format.js';
import { hdf5 } from './hdf5.js';
import { mat } from './mat.js';
import { miniseed } from './miniseed.js';
import { npy } from './npy.js';
import { npz } from './npz.js';
import { wav } from './wav.js';
import { wfdb } from './wfdb.js';

const members = [npy, npz, mat, hdf5, csv, wav, flac, miniseed, wfdb, edf] as const;

export const dataFormats: readonly DataFormat[] = members;
export type DataDescription = Awaited<ReturnType<(typeof members)[number]['describe']>>;

/** The format that a file's name claims. */
export function claimedFormat(name: string): DataFormat | undefined {
  const extension = extensionOf(name);
  return dataFormats.find(({ extensions }) => extensions.includes(extension));
}

export const signedFormat = (bytes: Bytes): DataFormat | undefined =>
  dataFormats.find((format) => format.recognises?.(bytes));

/** The content decides. Text is a table, unless its name claims more. */
export function formatOf(name: string, bytes: Bytes): DataFormat {
  if (bytes.size === 0) throw new DataError('is an empty file');
  const signed = signedFormat(bytes);
  if (signed) return signed;
  const claimed = claimedFormat(name);
  const kind = kindOfFile(bytes);
  const known = `These are read: ${dataFormats.map(({ title, extensions }) => `${title} (${extensions[0]})`).join(', ')}. Save a table as CSV in UTF-8.`;
  if (kind) throw new DataError([`is ${kind}, which is not read as an array or a recording.`, known]);
  if (claimed?.recognises)
    throw new DataError(`is not the ${claimed.title} file that its name says, nor in any other format that is read`);
  if (!claimed && bytes.read(0, Math.min(bytes.size, 1024)).includes(0))
    throw new DataError(['is a binary file of an unknown kind.', known]);
  return claimed ?? csv;
}
