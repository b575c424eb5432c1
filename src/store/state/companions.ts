// Further files that a target wants beside a subset's tensors, such as a list of inputs or a model's answers.
// Each subset has a list of its own, which names a file before the file is written.
import { appendFileSync, constants, copyFileSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { UsageError } from '../../errors.js';
import type { Companion } from '../../targets/target.js';
import type { Draft } from '../files/draft.js';
import { makeFolder } from '../files/paths.js';
import { namesIn, type Workspace } from './workspace.js';

const SUFFIX = '.companions';

const listOf = ({ state }: Workspace, subset: string) => join(state, subset + SUFFIX);

/** Their paths from the dataset's folder: those of one subset, or of all. */
export function companionsOf(workspace: Workspace, subset?: string): Set<string> {
  const lists = namesIn(workspace.state).filter((name) => (subset ? name === subset + SUFFIX : name.endsWith(SUFFIX)));
  return new Set(
    lists.flatMap((name) => readFileSync(join(workspace.state, name), 'utf8').split('\n').filter(Boolean)),
  );
}

/** `ours` are the companions that exist already. Any other file at `path` is refused. */
export function draftCompanion(workspace: Workspace, subset: string, path: string, ours: ReadonlySet<string>): Draft {
  const place = join(workspace.folder, path);
  if (existsSync(place) && !ours.has(path))
    throw new UsageError(`${place} exists, and tensorprep did not write it. Move it away, and repeat the command.`);
  appendFileSync(listOf(workspace, subset), `\n${path}`);
  makeFolder(dirname(place));
  return workspace.draft(place);
}

/** One that another subset lists too is kept. */
export function removeCompanions(workspace: Workspace, subset: string): void {
  const others = namesIn(workspace.state)
    .filter((name) => name.endsWith(SUFFIX) && name !== subset + SUFFIX)
    .map((name) => companionsOf(workspace, name.slice(0, -SUFFIX.length)));
  for (const path of companionsOf(workspace, subset)) {
    if (!others.some((listed) => listed.has(path))) rmSync(join(workspace.folder, path), { force: true });
  }
  rmSync(listOf(workspace, subset), { force: true });
}

/** Replaces all of a subset's companions. */
export function writeCompanions(workspace: Workspace, subset: string, companions: Iterable<Companion>): void {
  removeCompanions(workspace, subset);
  const ours = companionsOf(workspace);
  for (const companion of companions) {
    workspace.beat();
    const draft = draftCompanion(workspace, subset, companion.path, ours);
    if ('copyOf' in companion) copyFileSync(companion.copyOf, draft.temporary, constants.COPYFILE_FICLONE);
    else for (const line of companion.lines) draft.write(`${line}\n`);
    draft.commit();
  }
}
