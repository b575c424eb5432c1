// A run that changed nothing need not write the records again. A receipt says what they were made from.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { mapFileName } from '../formats/val-map.js';
import { version } from '../package.js';
import type { Job } from './job.js';
import { journalsIn } from './journal.js';
import { type About, type Published, publish } from './publish.js';
import { MANIFEST, SAMPLES } from './records.js';

interface Receipt {
  state: string;
  published: Published;
}

/** A digest of all that the records are made from, and of the records' own sizes and times. */
function stateOf({ plan, sources, target, subset, workspace }: Job, about: About): string {
  const hash = createHash('sha256').update(JSON.stringify([version, plan, target.name, about]));
  for (const { name, label } of sources) hash.update(`${name}\t${label}\n`);
  const records = [MANIFEST, SAMPLES, mapFileName(subset)].map((name) => join(workspace.folder, name));
  const journals = [...workspace.claims().keys()].flatMap((output) => journalsIn(workspace.stateOf(output)));
  for (const path of [...records, ...journals]) {
    const stats = statSync(path, { throwIfNoEntry: false });
    hash.update(`${stats?.size} ${stats?.ctimeMs}\n`);
  }
  return hash.digest('hex');
}

export function publishIfChanged(job: Job, about: About): Published {
  // These depend on further files: that of the labels, and the stack.
  if (job.sampleLabels || job.target.stacks) return publish(job, about);
  const path = job.workspace.receiptOf(job.subset);
  const receipt: Receipt | undefined = existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : undefined;
  if (receipt?.state === stateOf(job, about)) return receipt.published;
  let warned = false;
  const warn = (message: string) => {
    warned = true;
    job.warn(message);
  };
  const published = publish({ ...job, warn }, about);
  // What gave a warning is looked at again, to give it again.
  if (!warned) job.workspace.writeWhole(path, JSON.stringify({ state: stateOf(job, about), published }));
  return published;
}
