import { itemAt } from '../lists.js';
import { runnerResults } from './runner/runner.js';
import { runtimeResults } from './runtime/runtime.js';
import { savedResults } from './saved/saved.js';
import type { ResultKind } from './source.js';

/** The first that takes a path opens it. */
export const resultKinds: readonly ResultKind[] = [runnerResults, savedResults, runtimeResults];

export const resultKindOf = (path: string): ResultKind =>
  itemAt(
    resultKinds.filter((kind) => kind.takes(path)),
    0,
  );
