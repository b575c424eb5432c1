import { execFileSync } from 'node:child_process';
import { findLiteRt } from '#dist/runtimes/litert/native.js';
import { findPython } from '../../scripts/python.js';
import { inRepository, isFull, needs } from './cli.js';

/** Makes the tests' Python the active one, if it has this module, so that its native libraries are found. */
export function activatePython(module) {
  const python = isFull && findPython([module]);
  if (!python) return;
  process.env.VIRTUAL_ENV = process.env.TENSORPREP_PYTHON
    ? execFileSync(python, ['-c', 'import sys; print(sys.prefix, end="")'], { encoding: 'utf8' })
    : inRepository('.venv');
}

export function needsNativeLiteRt() {
  if (!findLiteRt()) activatePython('ai_edge_litert');
  return needs(findLiteRt(), 'needs LiteRT: npm run setup:python');
}
