// A stamp says which state of a source its tensors were made from.

import { type Stats, statSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import { choiceOf, pathOf, type Source } from '../../sources/source.js';
import { isVersion1Stamp } from './upgrade.js';

function statsOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    // A loop of links, or a folder that may not be read. Converting the source reports it.
    return undefined;
  }
}

/**
 * The place, size and modification time of each of a source's files and, after a bar, when its status last changed.
 * That tells a file from another of the same size and time that has taken its place. Undefined where a file is gone.
 */
export function readStamp(source: Source): string | undefined {
  let stamp = '';
  let changed = 0;
  for (const file of source.files ?? [source]) {
    const path = pathOf(file);
    const stats = statsOf(path);
    if (!stats) return undefined;
    stamp += `${stamp && ' '}${crc32(path).toString(16)}:${stats.size}:${stats.mtimeMs}`;
    changed = Math.max(changed, stats.ctimeMs);
  }
  const choice = choiceOf(source);
  return `${stamp}${choice && '#'}${choice}|${changed}`;
}

/** Text that changes when a file does. A file that is absent has one too. */
export function readSizeAndTime(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  return `${stats?.size} ${stats?.mtimeMs}`;
}

/** The stamp without the time of the status. */
export const outlineOf = (stamp: string): string => stamp.replace(/\|[\d.]+$/, '');

export const isCurrent = (recorded: string, now: string | undefined): boolean =>
  recorded === now || (isVersion1Stamp(recorded) && now !== undefined && recorded === outlineOf(now));

/** Equal for two stamps of a source that lies at one path and gives the same choice of samples. */
export const placeOf = (stamp: string): string => outlineOf(stamp).replace(/:\d+:-?[\d.]+/g, '');

/** Whether the source was found by reading into its file, so that what we know of it is wrong once that changes. */
export const isIndexed = (source: Source): boolean =>
  Boolean(source.member ?? source.files ?? source.key ?? source.samples);

/** Whether the source's status changed between `since` and now, in milliseconds since 1970. */
export function changedSince(stamp: string, since: number): boolean {
  const changed = Number(stamp.slice(stamp.lastIndexOf('|') + 1));
  return changed > since + 1 && changed <= Date.now() + 1;
}

export const CHANGED = 'changed during the run. Repeat the command when it is no longer being written.';
