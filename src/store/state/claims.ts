// A claim says what an output's files are made with. It is written before the first of them, and holds every later
// run and shard to the same recipe.

import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { targetNamed } from '../../targets/index.js';
import type { SinkSpec } from '../../targets/sink.js';
import { makeFolder } from '../files/paths.js';
import type { Job, JobOutput } from '../job.js';
import { MANIFEST, type Manifest, readManifest } from '../records.js';
import { checkStateVersion, STATE_VERSION } from './upgrade.js';
import { namesIn, readState, Workspace } from './workspace.js';

export interface Claim {
  /** Of the output's working state. */
  version?: number;
  fingerprint: string;
  pipeline: string;
  target: string;
  /** What else decides the files, according to the sink. */
  variant?: string;
  destination?: SinkSpec;
  /** How the pipeline was chosen, where the user named none. */
  choice?: object;
}

const pathOf = (workspace: Workspace, output: string) => join(workspace.stateOf(output), 'claim.json');

/** The manifest as an earlier run left it. One that is damaged counts as missing, and is written again. */
export function earlierManifest({ folder }: Workspace): Manifest | undefined {
  return readState(join(folder, MANIFEST)) === undefined ? undefined : readManifest(folder);
}

/** A claim that was lost is taken from the manifest. It is undefined if that does not have the output either. */
export function claimsIn(workspace: Workspace): Map<string, Claim | undefined> {
  const claims = new Map<string, Claim | undefined>();
  for (const output of namesIn(workspace.stateOf(''))) {
    // A shard makes the folder a moment before it writes the claim.
    if (namesIn(workspace.stateOf(output)).length > 0) claims.set(output, readState(pathOf(workspace, output)));
  }
  for (const claim of claims.values()) checkStateVersion(workspace.folder, claim?.version);
  const manifest = earlierManifest(workspace);
  if (!manifest) return claims;
  const { target, recipe: choice } = manifest;
  for (const [name, { fingerprint, pipeline, batch, ...spec }] of Object.entries(manifest.outputs)) {
    if (claims.get(name)) continue;
    const destination = { name, spec, batch };
    const { variant } = targetNamed(target).sink(destination);
    claims.set(name, { fingerprint, pipeline: pipeline.name, target, variant, destination, choice });
  }
  return claims;
}

/** The choice of pipeline that a run in this folder has kept. */
export const keptChoice = (folder: string): object | undefined =>
  [...claimsIn(new Workspace(folder)).values()].find((claim) => claim?.choice)?.choice;

/** Does nothing if the claim is there already. A run that names its pipeline keeps an earlier run's choice. */
export function writeClaim({ workspace, plan, target }: Job, output: JobOutput, choice: object | undefined): void {
  const { name, fingerprint, sink, destination } = output;
  const path = pathOf(workspace, name);
  const claim: Claim = {
    version: STATE_VERSION,
    fingerprint,
    pipeline: plan.name,
    target: target.name,
    variant: sink.variant,
    destination,
    choice: choice ?? readState<Claim>(path)?.choice,
  };
  const text = JSON.stringify(claim);
  makeFolder(workspace.stateOf(name));
  if (!existsSync(path) || readFileSync(path, 'utf8') !== text) workspace.writeWhole(path, text);
  makeFolder(workspace.tensorsOf(name));
}

/** The first difference between an output as the manifest has it and as it is planned now. */
function firstDifference(workspace: Workspace, { name, steps }: JobOutput): string | undefined {
  const before = earlierManifest(workspace)?.outputs[name]?.pipeline.stages;
  if (!before) return undefined;
  const [then, now] = [before, steps].map((all) => all.map(({ stage }) => stage).join(', '));
  if (then !== now) return `its stages were ${then}, and are now ${now}`;
  for (const [i, { stage, options }] of steps.entries()) {
    const earlier: Record<string, unknown> = { ...before[i]?.options };
    for (const option of Object.keys({ ...earlier, ...options })) {
      const [was, is] = [earlier, options].map((all) => JSON.stringify(all[option]) ?? 'not set');
      if (was !== is) return `${stage}.${option} was ${was}, and is now ${is}`;
    }
  }
  return undefined;
}

export interface Conflict {
  difference: string;
  remedy: string;
}

/** Why the files of a claimed output cannot stay in a dataset that this job writes to. */
export function conflictOf(job: Job, output: string, claim: Claim | undefined): Conflict | undefined {
  const { workspace, target } = job;
  const folder = workspace.tensorsOf(output);
  if (claim && targetNamed(claim.target).convention !== target.convention)
    return {
      difference: `${workspace.folder} was written for --target ${claim.target}, not ${target.name}.`,
      remedy: 'give that target',
    };
  const planned = job.outputs.find(({ name }) => name === output);
  if (!planned) return undefined;
  if (!claim)
    return {
      difference: `the recipe of ${folder} is not known, because ${pathOf(workspace, output)} is empty or missing.`,
      remedy: 'restore that file',
    };
  if (claim.fingerprint !== planned.fingerprint) {
    const how = firstDifference(workspace, planned) ?? `${MANIFEST} has its stages`;
    return {
      difference: `${folder} was made with a different recipe (${claim.pipeline}; ${how}).`,
      remedy: 'repeat that recipe',
    };
  }
  if (claim.variant === planned.sink.variant) return undefined;
  const [then, now] = [claim.variant, planned.sink.variant].map((variant) => variant ?? "the target's defaults");
  return { difference: `${folder} was written for ${then}, not for ${now}.`, remedy: 'repeat those options' };
}
