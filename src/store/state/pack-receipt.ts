// A receipt lists the files into which a subset's samples were joined. It marks them as ours, and tells a later run
// whether they are current.

import { createHash } from 'node:crypto';
import { join } from 'node:path';
import type { Source } from '../../sources/source.js';
import { sizeAt } from '../files/paths.js';
import type { Journal } from './journal.js';
import { readVersion1Receipt, removeVersion1Receipt, VERSION_1_RECEIPT } from './upgrade.js';
import { namesIn, readState, type Workspace } from './workspace.js';

export interface PackReceipt {
  /** Of the sources' names and stamps, in order. */
  digest: string;
  files: [name: string, bytes: number][];
}

const SUFFIX = '.packs';

export function readPackReceipt(workspace: Workspace, output: string, subset: string): PackReceipt | undefined {
  const stem = join(workspace.stateOf(output), subset);
  return readVersion1Receipt(stem, subset) ?? readState(stem + SUFFIX);
}

export function writePackReceipt(workspace: Workspace, output: string, subset: string, receipt: PackReceipt): void {
  const stem = join(workspace.stateOf(output), subset);
  workspace.writeWhole(stem + SUFFIX, JSON.stringify(receipt));
  removeVersion1Receipt(stem);
}

/** Each joined file of an output, with its subset. */
export function packsOf(workspace: Workspace, output: string): Map<string, string> {
  const subsets = namesIn(workspace.stateOf(output))
    .filter((name) => name.endsWith(SUFFIX) || name.endsWith(VERSION_1_RECEIPT))
    .map((name) => name.slice(0, name.indexOf('.')));
  return new Map(
    subsets.flatMap(
      (subset) => readPackReceipt(workspace, output, subset)?.files.map(([file]) => [file, subset] as const) ?? [],
    ),
  );
}

export function digestOf(sources: readonly Source[], journal: Journal): string {
  const hash = createHash('sha256');
  for (const { name } of sources) hash.update(`${name}\n${journal.entriesOf(name)[0]?.stamp}\n`);
  return hash.digest('hex');
}

/** Whether the subset's files are whole, and hold these sources as the journal has them. */
export function arePacksCurrent(
  { workspace, subset }: { workspace: Workspace; subset: string },
  output: string,
  sources: readonly Source[],
  journal: Journal,
): boolean {
  const receipt = readPackReceipt(workspace, output, subset);
  if (!receipt || receipt.digest !== digestOf(sources, journal)) return false;
  return receipt.files.every(([file, bytes]) => sizeAt(join(workspace.tensorsOf(output), file)) === bytes);
}
