import { itemAt } from '../lists.js';
import { runnerResults } from './runner/runner.js';
import { runtimeResults } from './runtime/runtime.js';
import { savedResults } from './saved/saved.js';
import type { NamedSource, ResultKind, ResultRequest } from './source.js';

/** The first that takes a path opens it. */
export const resultKinds: readonly ResultKind[] = [runnerResults, savedResults, runtimeResults];

export const resultKindOf = (path: string): ResultKind =>
  itemAt(
    resultKinds.filter((kind) => kind.takes(path)),
    0,
  );

/** Opens what --against names. */
export async function openEach(paths: readonly string[], request: ResultRequest): Promise<NamedSource[]> {
  const opened: NamedSource[] = [];
  for (const name of paths) opened.push({ name, source: await resultKindOf(name).open(name, request) });
  return opened;
}
