// What the readers of arrays and of signals share.
import * as z from 'zod';
import { DataError } from '../../errors.js';
import type { Bytes } from '../../formats/bytes.js';
import { extensionOf } from '../../formats/file-name.js';
import { isMiniseed } from '../../formats/miniseed/runs.js';
import { isNpy } from '../../formats/npy.js';
import { isZip } from '../../formats/npz.js';
import { isWav } from '../../formats/wav.js';

export const containers = ['npy', 'npz', 'wav', 'csv', 'miniseed'] as const;
export type Container = (typeof containers)[number];

const byExtension: Record<string, Container> = {
  ...{ '.npy': 'npy', '.npz': 'npz', '.wav': 'wav', '.csv': 'csv', '.tsv': 'csv' },
  ...Object.fromEntries(
    ['.mseed', '.miniseed', '.mseed2', '.mseed3', '.msd', '.ms', '.ms3', '.seed'].map((extension) => [
      extension,
      'miniseed',
    ]),
  ),
};

export const claimedContainer = (name: string): Container | undefined => byExtension[extensionOf(name)];

/** The content decides. Whatever has no signature is a table, unless its name claims more. */
export function containerOf(name: string, bytes: Bytes): Container {
  if (bytes.size === 0) throw new DataError('is an empty file');
  if (isNpy(bytes)) return 'npy';
  const claimed = claimedContainer(name) ?? 'csv';
  // A table may well start with the letters of a signature.
  if (claimed === 'csv' && !bytes.read(0, Math.min(bytes.size, 64)).some((byte) => byte < 9)) return 'csv';
  if (isZip(bytes)) return 'npz';
  if (isWav(bytes)) return 'wav';
  if (isMiniseed(bytes)) return 'miniseed';
  if (claimed === 'csv') return 'csv';
  throw new DataError(
    `is not the ${claimed === 'miniseed' ? 'miniSEED' : claimed} file that its name says, nor in any other format that is read`,
  );
}

export const nameList = z
  .union([z.string(), z.int(), z.array(z.union([z.string(), z.int()])).min(1)], {
    error: 'expected a name, or a list of names',
  })
  .transform((names) => [names].flat().map(String));

export const containerOptions = {
  key: z.coerce.string().optional().describe('Which array of an npz (`--key`). By default `data`, or the only one.'),
  columns: nameList
    .optional()
    .describe('Which columns of a CSV, by name or index. By default all but a clock or row counter.'),
  decimal: z.enum(['point', 'comma']).optional().describe("A CSV's decimal mark, where its numbers leave that open."),
};
