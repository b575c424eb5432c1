// A receipt lists the files into which a subset's samples were joined. It marks them as ours, and tells a later run
// whether they are current.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Source } from '../../sources/source.js';
import { sizeAt } from '../files/paths.js';
import type { Journal } from './journal.js';
import { namesIn, readState, type Workspace } from './workspace.js';

export interface PackReceipt {
  /** Of the sources' names and stamps, in order. */
  digest: string;
  files: [name: string, bytes: number][];
}

const SUFFIX = '.packs';
/** Version 0.1 wrote "digest bytes" for its one array. */
const EARLIER_SUFFIX = '.npy.receipt';

export function readPackReceipt(workspace: Workspace, output: string, subset: string): PackReceipt | undefined {
  const stem = join(workspace.stateOf(output), subset);
  if (!existsSync(stem + EARLIER_SUFFIX)) return readState(stem + SUFFIX);
  const [digest = '', bytes] = readFileSync(stem + EARLIER_SUFFIX, 'utf8').split(' ');
  return { digest, files: [[`${subset}.npy`, Number(bytes)]] };
}

export function writePackReceipt(workspace: Workspace, output: string, subset: string, receipt: PackReceipt): void {
  const stem = join(workspace.stateOf(output), subset);
  workspace.writeWhole(stem + SUFFIX, JSON.stringify(receipt));
  rmSync(stem + EARLIER_SUFFIX, { force: true });
}

/** Each joined file of an output, with its subset. */
export function packsOf(workspace: Workspace, output: string): Map<string, string> {
  const subsets = namesIn(workspace.stateOf(output))
    .filter((name) => name.endsWith(SUFFIX) || name.endsWith(EARLIER_SUFFIX))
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
