import { createRequire } from 'node:module';

/** Only Node 20 needs these settings. */
let pending = process.versions.v8.startsWith('11.');

/**
 * In every thread, Node 20 spends longer on optimising the code that runs once per sample than that ever saves. This
 * leaves it the real loops, and inlines only short functions.
 * Call it when the workers have started, because changed flags make V8 ignore saved bytecode.
 * The flags belong to the whole process, so the library leaves them alone.
 */
export function optimiseLessEagerly(): void {
  if (!pending) return;
  pending = false;
  createRequire(import.meta.url)('node:v8').setFlagsFromString(
    '--interrupt-budget=1500000 --max-inlined-bytecode-size-cumulative=150 --max-inlined-bytecode-size-absolute=300',
  );
}
