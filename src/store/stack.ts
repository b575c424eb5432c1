// Joins the parts of a stacked output into one array. A receipt lets a later run know that array for ours, and current.
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { withFile } from '../formats/bytes.js';
import { npyHeader } from '../formats/npy.js';
import type { PlannedOutput } from '../pipeline/plan/plan.js';
import type { Source } from '../sources/source.js';
import { byteCount } from '../tensor/tensor.js';
import type { Job } from './job.js';
import { type JournalIndex, stampOf } from './journal.js';
import type { Workspace } from './workspace.js';

const RECEIPT = '.receipt';

export const stackName = (subset: string): string => `${subset}.npy`;

const receiptPath = ({ workspace, subset }: Job, output: string) =>
  join(workspace.stateOf(output), stackName(subset) + RECEIPT);

function receiptFor(
  sources: readonly Source[],
  stamp: (source: Source) => string | undefined,
  bytes: number | undefined,
): string {
  const hash = createHash('sha256');
  for (const source of sources) hash.update(`${source.name}\n${stamp(source)}\n`);
  return `${hash.digest('hex')} ${bytes}`;
}

/** The arrays that we have written for an output. */
export function stacksOf(workspace: Workspace, output: string): string[] {
  const names = existsSync(workspace.stateOf(output)) ? readdirSync(workspace.stateOf(output)) : [];
  return names.filter((name) => name.endsWith(RECEIPT)).map((name) => name.slice(0, -RECEIPT.length));
}

export function isStackCurrent(job: Job, output: string, sources: readonly Source[]): boolean {
  const path = receiptPath(job, output);
  const size = statSync(join(job.workspace.tensorsOf(output), stackName(job.subset)), { throwIfNoEntry: false })?.size;
  return existsSync(path) && readFileSync(path, 'utf8') === receiptFor(sources, stampOf, size);
}

/** Each part is removed once it is copied, so that the disk never holds the data twice. */
export function writeStack(
  job: Job,
  { name, spec }: PlannedOutput,
  sources: readonly Source[],
  journal: JournalIndex,
): void {
  const { workspace, subset } = job;
  const count = sources.reduce(
    (sum, source) => journal.entriesOf(source.name).reduce((more, entry) => more + entry.count, sum),
    0,
  );
  const header = npyHeader(spec.dtype, [count, ...(spec.shape as number[])]);
  const draft = workspace.draft(join(workspace.tensorsOf(name), stackName(subset)));
  const room = new Uint8Array(1 << 20);
  draft.writeBytes(header);
  for (const source of sources) {
    for (const { part } of journal.entriesOf(source.name).filter((entry) => entry.count > 0)) {
      const path = join(workspace.partsOf(name), part!);
      withFile(path, (bytes) => {
        for (let at = 0; at < bytes.size; at += room.length) {
          const length = Math.min(room.length, bytes.size - at);
          draft.writeBytes(bytes.read(at, length, room.subarray(0, length)));
        }
      });
      rmSync(path);
    }
  }
  // An empty receipt claims the name, and vouches for nothing until the array is in place.
  workspace.writeWhole(receiptPath(job, name), '');
  draft.commit();
  const stamp = (source: Source) => journal.entriesOf(source.name)[0]!.stamp;
  workspace.writeWhole(receiptPath(job, name), receiptFor(sources, stamp, header.length + count * byteCount(spec)!));
}
