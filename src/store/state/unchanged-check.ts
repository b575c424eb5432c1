// A checksum of an output's sources and files. If it is as the last run left it, there is nothing to do, and a run need
// not read the journals. That saves 29% of such a run's CPU time, for 20,000 pictures.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { sizeAt } from '../files/paths.js';
import type { Job } from '../job.js';
import { type JournalEntry, journalsIn } from './journal.js';
import type { JournalSample } from './sample-list.js';
import { readStamp } from './stamp.js';
import { readState, type Workspace } from './workspace.js';

interface Receipt {
  journals: string;
  /** The journals' highest `time`. */
  time: number;
  sources: number;
  files: number;
  sum: number;
}

const pathOf = (workspace: Workspace, output: string) => join(workspace.stateOf(output), 'census.json');

const journalsOf = (workspace: Workspace, output: string): string =>
  journalsIn(workspace.stateOf(output))
    .map((path) => statSync(path))
    .map(({ size, ctimeMs }) => `${size} ${ctimeMs}`)
    .join();

/** The terms are added up, so their order does not matter. */
const term = (name: string, state: string | number | undefined) => crc32(`${name}\t${state}`);

export class UnchangedCheck {
  readonly #counts = { sources: 0, files: 0, sum: 0 };

  addUnit({ source, stamp, unit }: JournalEntry, samples: readonly JournalSample[]): void {
    const counts = this.#counts;
    if (unit === 0) {
      counts.sources++;
      counts.sum += term(source, stamp);
    }
    for (const { file, bytes } of samples) counts.sum += term(file, bytes);
    counts.files += samples.length;
  }

  save(workspace: Workspace, output: string, time: number): void {
    const receipt: Receipt = { journals: journalsOf(workspace, output), time, ...this.#counts };
    workspace.writeWhole(pathOf(workspace, output), JSON.stringify(receipt));
  }
}

/** Gives the journals' `time` if the folder holds just the files of this job's sources, all up to date. */
export function timeIfUnchanged({ workspace, share }: Job, output: string, present: readonly string[]) {
  const receipt = readState<Receipt>(pathOf(workspace, output));
  if (receipt?.sources !== share.length || receipt.files !== present.length) return undefined;
  if (receipt.journals !== journalsOf(workspace, output)) return undefined;
  const folder = workspace.tensorsOf(output);
  let sum = 0;
  for (const source of share) {
    workspace.beat();
    sum += term(source.name, readStamp(source));
  }
  for (const file of present) {
    workspace.beat();
    sum += term(file, sizeAt(`${folder}/${file}`));
  }
  return sum === receipt.sum ? receipt.time : undefined;
}
