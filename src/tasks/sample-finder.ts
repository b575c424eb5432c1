// Finds the sample that a result names.
import { posix } from 'node:path';
import { stemOf } from '../formats/file-name.js';
import type { Expected } from './task.js';

/** From a key to the position of the one sample that has it. A key that two samples share finds neither. */
export function positionsBy(
  samples: readonly Expected[],
  keysOf: (name: string) => string | string[],
): Map<string, number | undefined> {
  const positions = new Map<string, number | undefined>();
  for (const [position, { name, file = name }] of samples.entries())
    for (const key of new Set([name, file].flatMap((each) => keysOf(each))))
      positions.set(key, positions.has(key) ? undefined : position);
  return positions;
}

const baseStem = (name: string) => stemOf(posix.basename(name));

/** By its whole name or its tensor's, or else by a stem that only it has. A name without folders may leave them out. */
export function sampleFinder(samples: readonly Expected[]): (name: string) => number | undefined {
  const exact = positionsBy(samples, (name) => name);
  const stems = positionsBy(samples, stemOf);
  const bases = positionsBy(samples, baseStem);
  return (name) => exact.get(name) ?? stems.get(stemOf(name)) ?? bases.get(stemOf(name));
}
