import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { mapFileName } from '../formats/val-map.js';
import type { Job } from './job.js';
import { MANIFEST, type Manifest, readManifest, readSamples, SAMPLES } from './records.js';
import type { Workspace } from './workspace.js';

export const writeManifest = (workspace: Workspace, manifest: Manifest) =>
  workspace.writeWhole(join(workspace.folder, MANIFEST), `${JSON.stringify(manifest, null, 2)}\n`);

/** Takes an output out of the subsets that hold one of `sources`, or out of all, before its files change. */
export function withdraw({ workspace, subset: own, warn }: Job, output: string, sources?: ReadonlySet<string>): void {
  const manifest = readManifest(workspace.folder);
  if (!manifest?.outputs[output]) return;
  const touched = new Set(sources ? [] : Object.keys(manifest.subsets));
  for (const { subset, source } of sources ? readSamples(workspace.folder) : [])
    if (sources!.has(source)) touched.add(subset);
  for (const name of touched) {
    const subset = manifest.subsets[name];
    if (!subset?.outputs.includes(output)) continue;
    if (name !== own)
      warn(`the subset "${name}" has lost its output "${output}", which this run replaces. Repeat that subset's run.`);
    subset.outputs = subset.outputs.filter((other) => other !== output);
    if (subset.outputs.length > 0) continue;
    rmSync(join(workspace.folder, mapFileName(name)), { force: true });
    delete manifest.subsets[name];
  }
  if (!sources) delete manifest.outputs[output];
  if (Object.keys(manifest.subsets).length > 0) writeManifest(workspace, manifest);
  else for (const file of [MANIFEST, SAMPLES]) rmSync(join(workspace.folder, file), { force: true });
}
