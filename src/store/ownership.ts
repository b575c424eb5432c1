// Decides whose the files in the output folder are, and removes none but ours.

import { existsSync, readdirSync, rmdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { UsageError } from '../errors.js';
import { stemOf } from '../formats/file-name.js';
import { filesBelow } from '../formats/folder.js';
import { mapFileName } from '../formats/val-map.js';
import type { PlannedOutput } from '../pipeline/plan/plan.js';
import { targetNamed } from '../targets/index.js';
import { counted, some } from '../wording.js';
import type { Job } from './job.js';
import { JournalIndex } from './journal.js';
import { MANIFEST, readManifest, SAMPLES } from './records.js';
import { stackName, stacksOf } from './stack.js';
import { withdraw } from './withdraw.js';
import { STATE_FOLDER, type Workspace } from './workspace.js';

/** What file managers leave behind. */
const isLitter = (path: string) => /^(\.DS_Store|\._.*|Thumbs\.db|desktop\.ini|lost\+found)$/.test(basename(path));

interface Contents {
  ours: string[];
  foreign: string[];
}

function contentsOf(workspace: Workspace, output: string): Contents {
  const folder = workspace.tensorsOf(output);
  const foreign = new Set(existsSync(folder) ? filesBelow(folder) : []);
  const ours = stacksOf(workspace, output).filter((file) => foreign.delete(file));
  new JournalIndex(workspace.stateOf(output), ({ part, samples }) => {
    for (const { file } of part ? [] : samples()) if (foreign.delete(file)) ours.push(file);
  }).close();
  return { ours, foreign: [...foreign].filter((file) => !isLitter(file)) };
}

function checkForeign({ workspace, warn }: Job, foreign: string[], inTheWay: string[], overwrite: boolean): void {
  const holds = (files: string[]) =>
    `${workspace.folder} holds ${counted(files.length, 'file')} that tensorprep did not write (${some(files)})`;
  if (inTheWay.length > 0) {
    throw new UsageError([
      `${holds(inTheWay)}, under names that this run needs.`,
      'Move them away, or choose another --output: even --overwrite removes only what tensorprep wrote.',
    ]);
  }
  if (foreign.length === 0) return;
  if (!overwrite) {
    throw new UsageError([
      `${holds(foreign)}.`,
      'Choose an empty --output, move them away, or give --overwrite, which goes on and leaves them alone.',
    ]);
  }
  warn(`${holds(foreign)}; they are left alone.`);
}

/** Refuses a folder that is not ours to write in. Run before anything is created there. */
export function checkFolder(job: Job, overwrite: boolean): void {
  const { workspace, subset, plan } = job;
  if (!existsSync(workspace.folder)) return;
  const map = mapFileName(subset);
  const entries = readdirSync(workspace.folder).filter((name) => !isLitter(name) && name !== STATE_FOLDER);
  if (workspace.isStarted) {
    checkForeign(
      job,
      [],
      entries.filter((name) => name === map && !workspace.hasMarked(map)),
      overwrite,
    );
    return;
  }
  const outputs = plan.outputs.map(({ name }) => name);
  const foreign = entries.filter((name) => !outputs.includes(name));
  checkForeign(
    job,
    foreign,
    foreign.filter((name) => [map, MANIFEST, SAMPLES].includes(name)),
    overwrite,
  );
}

function removeOutput(job: Job, output: string, files: readonly string[]): void {
  const { workspace } = job;
  withdraw(job, output);
  const root = workspace.tensorsOf(output);
  for (const file of files) rmSync(join(root, file), { force: true });
  const folders = new Set([
    '',
    ...files.flatMap((file) => [...file.matchAll(/\//g)].map(({ index }) => file.slice(0, index))),
  ]);
  for (const folder of [...folders].sort((a, b) => b.length - a.length).map((name) => join(root, name))) {
    if (existsSync(folder) && readdirSync(folder).length === 0) rmdirSync(folder);
  }
  rmSync(workspace.stateOf(output), { recursive: true, force: true });
}

/** Between an output as the manifest has it and as it is planned now. */
function firstDifference(workspace: Workspace, { name, steps }: PlannedOutput): string | undefined {
  const before = readManifest(workspace.folder)?.outputs[name]?.pipeline.stages;
  if (!before) return undefined;
  const [then, now] = [before, steps].map((all) => all.map(({ stage }) => stage).join(', '));
  if (then !== now) return `its stages were ${then}, and are now ${now}`;
  for (const [i, { stage, options }] of steps.entries()) {
    for (const option of Object.keys({ ...before[i]!.options, ...options })) {
      const [was, is] = [before[i]!.options, options].map(
        (all) => JSON.stringify((all as Record<string, unknown>)[option]) ?? 'not set',
      );
      if (was !== is) return `${stage}.${option} was ${was}, and is now ${is}`;
    }
  }
  return undefined;
}

/** Checks the run's outputs against what is there, and returns the step that clears the way and claims them. */
export function planClaims(job: Job, overwrite: boolean): () => void {
  const { workspace, plan, target, sources } = job;
  const claims = workspace.claims();
  const doomed = new Map<string, string[]>();
  const refuse = (difference: string, remedy: string) => {
    if (!overwrite)
      throw new UsageError([
        difference,
        `Choose another --output, ${remedy}, or give --overwrite to replace it, in every subset.`,
      ]);
  };

  for (const output of new Set([...plan.outputs.map(({ name }) => name), ...claims.keys()])) {
    const planned = plan.outputs.find(({ name }) => name === output);
    const claim = claims.get(output);
    const otherTarget = claim && targetNamed(claim.target).convention !== target.convention;
    if (!planned && !otherTarget) continue;
    const { ours, foreign } = contentsOf(workspace, output);
    const otherRecipe = claim && planned && claim.fingerprint !== planned.fingerprint;
    // Another shard may be about to write its first file.
    const inUse = ours.length > 0 || workspace.shard.count > 1;
    if (otherTarget && inUse) {
      refuse(`${workspace.folder} was written for --target ${claim.target}, not ${target.name}.`, 'give that target');
    } else if (otherRecipe && inUse) {
      refuse(
        `${workspace.tensorsOf(output)} was made with a different recipe (${claim.pipeline}; ${firstDifference(workspace, planned) ?? `${MANIFEST} has its stages`}).`,
        'repeat that recipe',
      );
    }
    if (claim && (overwrite || otherTarget || otherRecipe)) doomed.set(output, ours);
    if (planned && foreign.length > 0) {
      const stems = new Set(
        target.stacks ? [stemOf(stackName(job.subset))] : sources.map(({ name }) => target.stem(name)),
      );
      const stemOfFile = (file: string) =>
        file.endsWith(target.extension) ? file.slice(0, -target.extension.length) : '';
      const inTheWay = foreign.filter((file) =>
        [stemOfFile(file), stemOfFile(file).replace(/_\d{6,}$/, '')].some((stem) => stems.has(stem)),
      );
      const named = (files: string[]) => files.map((file) => `${output}/${file}`);
      checkForeign(job, named(foreign), named(inTheWay), overwrite);
    }
  }

  return () => {
    for (const [output, files] of doomed) removeOutput(job, output, files);
    for (const { name, fingerprint } of plan.outputs)
      workspace.claim(name, { fingerprint, pipeline: plan.name, target: target.name });
  };
}
