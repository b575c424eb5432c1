// All that reads an earlier version of the working state. It is upgraded as it is read, and never rewritten, because a
// dry run must change nothing and shards read side by side.
//
// Version 1 is that of 74c2725. Version 2 began with b656881, which did not yet write the number into its claims.
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { DataError } from '../../errors.js';
import type { WrittenLabel } from '../../formats/written-labels.js';
import { sum } from '../../lists.js';
import type { Source } from '../../sources/source.js';
import type { FileRecord } from '../records.js';

export const STATE_VERSION = 2;

export function checkStateVersion(folder: string, version = STATE_VERSION): void {
  if (version <= STATE_VERSION) return;
  throw new DataError(
    `${folder} has working state of version ${version}; this tensorprep can continue up to ${STATE_VERSION}. Upgrade it.`,
  );
}

/** Version 1 had no time of the status, after a bar. */
export const isVersion1Stamp = (stamp: string): boolean => stamp !== '' && !stamp.includes('|');

interface Version1Sample extends FileRecord {
  name: string;
  label?: WrittenLabel;
  facts?: object;
}

/** A journal's entry had an object for each sample, with its facts inside, and a part of its own. */
export function upgradeEntry<Heading extends { source: string; part?: string }>(
  heading: Heading,
  readList: () => string,
) {
  const parse = (): Version1Sample[] => JSON.parse(readList());
  return {
    ...heading,
    ...(heading.part && { at: 0, bytes: sum(parse().map(({ bytes }) => bytes)) }),
    samples: () => parse().map((sample) => ({ ...sample, suffix: sample.name.slice(heading.source.length) })),
    facts: () => parse().map(({ facts = {} }) => JSON.stringify(facts)),
  };
}

/** A subset had one array, whose receipt was "digest bytes". */
export const VERSION_1_RECEIPT = '.npy.receipt';

export function readVersion1Receipt(stem: string, subset: string) {
  if (!existsSync(stem + VERSION_1_RECEIPT)) return undefined;
  const [digest = '', bytes] = readFileSync(stem + VERSION_1_RECEIPT, 'utf8').split(' ');
  const file: [string, number] = [`${subset}.npy`, Number(bytes)];
  return { digest, files: [file] };
}

export const removeVersion1Receipt = (stem: string): void => rmSync(stem + VERSION_1_RECEIPT, { force: true });

interface Version1ShardRecord {
  target: string;
  classes?: string[];
  labelOptions?: { labels?: string; classes?: string };
  sources: (Source & { label?: number })[];
}

export function upgradeShardRecord<Current extends object>(record: Current): Current {
  if ('consumer' in record) return record;
  const { target, classes, labelOptions, sources } = record as Version1ShardRecord;
  return {
    ...record,
    consumer: { target },
    selection: { input: [] },
    lists: {},
    labelling: { ...labelOptions, about: { classes, warnings: [] } },
    sources: sources.map(({ label, ...source }) =>
      label === undefined ? source : { ...source, truth: { kind: 'class', label } },
    ),
  };
}
