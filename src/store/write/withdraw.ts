// Takes things out of a dataset: first out of its records, and only then off the disk.
import { rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { mapFileName } from '../../formats/val-map.js';
import type { Job } from '../job.js';
import { earlierSamples, MANIFEST, type Manifest, SAMPLES } from '../records.js';
import { earlierManifest } from '../state/claims.js';
import { removeCompanions } from '../state/companions.js';
import { type Journal, JournalWriter } from '../state/journal.js';
import { removeEmptyFolders, type Workspace } from '../state/workspace.js';

export const writeManifest = (workspace: Workspace, manifest: Manifest): void =>
  workspace.writeWhole(join(workspace.folder, MANIFEST), `${JSON.stringify(manifest, null, 2)}\n`);

/** Takes an output out of these subsets or, if none are given, out of the whole manifest. */
export function withdraw({ workspace, subset: own, warn }: Job, output: string, subsets?: Iterable<string>): void {
  const manifest = earlierManifest(workspace);
  if (!manifest?.outputs[output]) return;
  for (const name of subsets ?? Object.keys(manifest.subsets)) {
    const subset = manifest.subsets[name];
    if (!subset?.outputs.includes(output)) continue;
    if (name !== own)
      warn(`the subset "${name}" has lost its output "${output}", which this run replaces. Repeat that subset's run.`);
    removeCompanions(workspace, name);
    subset.outputs = subset.outputs.filter((other) => other !== output);
    if (subset.outputs.length > 0) continue;
    rmSync(join(workspace.folder, mapFileName(name)), { force: true });
    delete manifest.subsets[name];
  }
  if (!subsets) delete manifest.outputs[output];
  if (Object.keys(manifest.subsets).length > 0) writeManifest(workspace, manifest);
  else for (const file of [MANIFEST, SAMPLES]) rmSync(join(workspace.folder, file), { force: true });
}

/** Takes a subset out of the manifest alone, for as long as its map and its lines are being replaced. */
export function unlist(workspace: Workspace, manifest: Manifest, subset: string): void {
  const { [subset]: _, ...subsets } = manifest.subsets;
  if (Object.keys(subsets).length > 0) writeManifest(workspace, { ...manifest, subsets });
  else rmSync(join(workspace.folder, MANIFEST), { force: true });
}

/** Also removes the folders below `root` that this leaves empty. */
export function removeFiles(root: string, files: readonly string[]): void {
  for (const file of files) rmSync(join(root, file), { force: true });
  const folders = new Set(files.filter((file) => file.includes('/')).map(dirname));
  for (const folder of folders) removeEmptyFolders(join(root, folder), join(root, folder.replace(/\/.*/s, '')));
}

/** `files` are all of the output's files that are ours. */
export function removeOutput(job: Job, output: string, files: readonly string[]): void {
  const { workspace } = job;
  const root = workspace.tensorsOf(output);
  withdraw(job, output);
  removeFiles(root, files);
  removeEmptyFolders(root, root);
  rmSync(workspace.stateOf(output), { recursive: true, force: true });
}

/** Removes what was made of these sources. `time` is the run's place among the journal's entries. */
export function removeSources(
  job: Job,
  output: string,
  sources: readonly string[],
  journal: Journal,
  time: number,
): void {
  const { workspace } = job;
  const made = sources.filter((source) => journal.entriesOf(source).length > 0);
  if (made.length === 0) return;
  const names = new Set(made);
  const subsets = new Set<string>();
  for (const { subset, source } of earlierSamples(workspace.folder)) if (names.has(source)) subsets.add(subset);
  withdraw(job, output, subsets);
  const writer = new JournalWriter(workspace.journalOf(output), time);
  try {
    for (const source of made) {
      workspace.beat();
      removeFiles(workspace.tensorsOf(output), journal.filesOf(source));
      writer.forget(source);
    }
  } finally {
    writer.close();
  }
}
