import { createRequire } from 'node:module';

const FLAGS = [
  // In every thread, Node 20 spends longer on optimising the code that runs once per sample than that ever saves. These
  // leave it the real loops, and inline only short functions.
  '--interrupt-budget=1500000',
  '--max-inlined-bytecode-size-cumulative=150',
  '--max-inlined-bytecode-size-absolute=300',
  // Writing a large dataset's records would grow the young generation by tens of megabytes, and be no faster for it.
  '--semi-space-growth-factor=1',
];

/** The flags are Node 20's. */
let pending = process.versions.v8.startsWith('11.');

/**
 * Call it when the workers have started, because changed flags make V8 ignore saved bytecode. The flags belong to the
 * whole process, so the library leaves them alone.
 */
export function tuneEngine(): void {
  if (!pending) return;
  pending = false;
  createRequire(import.meta.url)('node:v8').setFlagsFromString(FLAGS.join(' '));
}
