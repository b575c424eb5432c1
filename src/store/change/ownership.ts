// Refuses a run that would harm a file which is not ours to change: a user's, an input, or another subset's.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { UsageError } from '../../errors.js';
import { mapFileName } from '../../formats/val-map.js';
import { pathOf } from '../../sources/source.js';
import { isPackSink } from '../../targets/sink.js';
import { counted, some } from '../../wording.js';
import { isInside, nearestExisting, RealPlaces, realPathOf } from '../files/paths.js';
import { datasetOf, type Job, type JobOutput } from '../job.js';
import { earlierSamples, MANIFEST, SAMPLES } from '../records.js';
import { earlierManifest } from '../state/claims.js';
import { companionsOf } from '../state/companions.js';
import { packsOf } from '../state/pack-receipt.js';
import { STATE_FOLDER } from '../state/workspace.js';
import { type Inventory, isLitter } from './inventory.js';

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

/** Checks the top level of the dataset's folder. */
export function checkFolder(job: Job, overwrite: boolean): void {
  const { workspace, subset, outputs, target } = job;
  const { folder } = workspace;
  const existing = nearestExisting(folder);
  if (!statSync(existing).isDirectory())
    throw new UsageError(`--output ${folder} must be a folder, and ${existing} is a file.`);
  if (!existsSync(folder)) return;
  const entries = readdirSync(folder).filter((name) => !isLitter(name) && !name.startsWith(STATE_FOLDER));
  const manifest = earlierManifest(workspace);
  if (manifest && !workspace.isStarted && !overwrite) {
    throw new UsageError([
      `${folder} is a prepared dataset without its hidden ${STATE_FOLDER} folder, which says what its tensors were made from.`,
      'Copy that folder too, choose another --output, or give --overwrite to make the tensors again.',
    ]);
  }
  const map = mapFileName(subset);
  const isFile = (name: string) => !statSync(join(folder, name), { throwIfNoEntry: false })?.isDirectory();
  const ours = companionsOf(workspace);
  const companions = [...(target.companions?.(datasetOf(job), []) ?? [])].map(({ path }) => path);
  const inTheWay = [
    ...entries.filter((name) => name === map && !workspace.hasMarked(map) && !manifest?.subsets[subset]),
    ...entries.filter((name) => [MANIFEST, SAMPLES].includes(name) && !workspace.hasPublished && !manifest),
    ...entries.filter((name) => outputs.some((output) => output.name === name) && isFile(name)),
    ...companions.filter((path) => !ours.has(path) && existsSync(join(folder, path))),
  ];
  const isNew = !workspace.isStarted && !manifest;
  const foreign = entries.filter((name) => isNew && !outputs.some((output) => output.name === name));
  checkForeign(job, foreign, inTheWay, overwrite);
}

/** Tells whether the run might write a file of this name. */
function needsName({ sources, subset }: Job, { sink }: JobOutput): (file: string) => boolean {
  if (isPackSink(sink)) {
    const outline = (file: string) => (Number.isFinite(sink.size) ? file.replace(/\d+/g, '0') : file);
    const first = outline(sink.file({ subset, index: 0 }));
    return (file) => outline(file) === first;
  }
  const stems = new Set(sources.map(({ name }) => sink.stem(name)));
  return (file) => {
    const stem = file.endsWith(sink.extension) ? file.slice(0, -sink.extension.length) : '';
    return stems.has(stem) || stems.has(stem.replace(/_\d{6,}$/, ''));
  };
}

export function checkForeignTensors(job: Job, output: JobOutput, foreign: string[], overwrite: boolean): void {
  if (foreign.length === 0) return;
  const named = (files: string[]) => files.map((file) => `${output.name}/${file}`);
  checkForeign(job, named(foreign), named(foreign.filter(needsName(job, output))), overwrite);
}

/**
 * Refuses to replace another subset's tensors with those of a different source. Returns the sources that no subset
 * holds any more, and whose file names this run needs.
 */
export function checkNamesakes(job: Job, { name: output, sink }: JobOutput, inventory: Inventory): string[] {
  const { workspace, subset: own } = job;
  const { moved, others, lacking } = inventory;
  const namesakes = new Map<string, string>();
  if (isPackSink(sink)) {
    const file = sink.file({ subset: own, index: 0 });
    const owner = packsOf(workspace, output).get(file) ?? own;
    if (owner !== own)
      throw new UsageError(
        `${file} in ${workspace.tensorsOf(output)} belongs to the subset "${owner}". Choose another --output.`,
      );
  } else if (others.size > 0) {
    const wanted = new Map(lacking.map(({ name }) => [sink.stem(name), name]));
    for (const other of others.keys()) {
      const name = wanted.get(sink.stem(other));
      if (name) namesakes.set(other, name);
    }
  }
  const subsets = moved.size + namesakes.size > 0 ? earlierManifest(workspace)?.subsets : undefined;
  for (const { subset, source } of subsets ? earlierSamples(workspace.folder) : []) {
    const inputs = subset === own ? undefined : subsets?.[subset]?.inputs.join(', ');
    if (inputs === undefined) continue;
    const already = `${source} is in the subset "${subset}" already, from ${inputs}`;
    if (namesakes.has(source))
      throw new UsageError([
        `${already}, and ${namesakes.get(source)} would be written to the same file.`,
        'Rename one, choose another --output, or use --target npy, which keeps names whole.',
      ]);
    if (moved.has(source))
      throw new UsageError([
        `${already}, and this is another file of that name, or another choice of its samples.`,
        'Give the folder above both as --input and choose with --select, rename one, or choose another --output.',
      ]);
  }
  return [...namesakes.keys()];
}

/** Refuses a user-named file in a place that the run is about to take. */
export function checkOutsideJob(job: Job, path: string, flag: string): void {
  const { workspace, subset, outputs, target } = job;
  const companions = [...(target.companions?.(datasetOf(job), []) ?? [])].map((companion) => companion.path);
  const taken = [
    STATE_FOLDER,
    MANIFEST,
    SAMPLES,
    mapFileName(subset),
    ...outputs.map(({ name }) => name),
    ...companions,
  ];
  const folder = realPathOf(workspace.folder);
  const real = realPathOf(path);
  if (isInside(real, folder) || taken.some((name) => isInside(join(folder, name), real)))
    throw new UsageError(`${flag} ${path} is a place that the dataset ${workspace.folder} needs. Choose another.`);
}

/** Every file that the run reads. */
export function* inputsOf({ sources }: Job, reads: readonly string[]): Generator<string> {
  yield* reads;
  let last: string | undefined;
  for (const source of sources) {
    for (const path of (source.files ?? [source]).map(pathOf)) {
      if (path !== last) yield path;
      last = path;
    }
  }
}

/** Refuses to change `atRisk`, which are files of ours, if the run reads one of them by any path or link. */
export function checkInputs(job: Job, reads: readonly string[], atRisk: readonly string[]): void {
  const { workspace, sources } = job;
  const refuse = (input: string) =>
    new UsageError([
      `this run reads ${input}, and would replace or remove it, because it is part of the dataset ${workspace.folder}.`,
      'Choose another --output, or work from a copy.',
    ]);
  const state = realPathOf(workspace.state);
  const paths = new Set(reads);
  for (const { root } of sources) paths.add(root);
  for (const path of paths) if (isInside(state, realPathOf(path))) throw refuse(path);
  if (atRisk.length === 0) return;
  const places = new RealPlaces();
  const realPaths = new Set(atRisk.map((path) => places.ofName(resolve(path))));
  for (const input of inputsOf(job, reads)) {
    workspace.beat();
    if (realPaths.has(places.ofContent(resolve(input)))) throw refuse(input);
  }
}

/** The run may take its labels from the dataset's own map, as long as the map keeps its lines. */
export function checkOwnMap(job: Job, reads: readonly string[], removes: boolean): void {
  const { workspace, subset, sources } = job;
  const map = join(workspace.folder, mapFileName(subset));
  // As labels, a dataset's folder stands for its val_map.
  const meanings = (path: string) => [path, join(path, mapFileName('val'))].map(realPathOf);
  if (!existsSync(map) || !reads.some((path) => meanings(path).includes(realPathOf(map)))) return;
  const names = new Set(sources.map(({ name }) => name));
  let loses = removes;
  for (const sample of earlierSamples(workspace.folder))
    loses ||= sample.subset === subset && !names.has(sample.source);
  if (loses) throw new UsageError([`this run reads ${map}, and would replace it.`, 'Work from a copy of it.']);
}
