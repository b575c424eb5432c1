import { statSync } from 'node:fs';
import { join } from 'node:path';
import { readSamples } from '../datasets/prepared.js';
import { DataError } from '../errors.js';
import { grouped } from '../wording.js';

/** Holds every file of a subset's outputs against the size that the plan gives it, and returns how many there are. */
export function checkFileSizes(folder: string, subset: string, sizes: ReadonlyMap<string, number | null>): number {
  let checked = 0;
  for (const sample of readSamples(folder)) {
    for (const [output, planned] of sample.subset === subset ? sizes : []) {
      const { file, bytes } = sample.outputs[output]!;
      const path = join(folder, output, file);
      const size = statSync(path, { throwIfNoEntry: false })?.size;
      if (size !== (planned ?? bytes)) {
        throw new DataError(
          `${path} ${size === undefined ? 'is missing' : `holds ${grouped(size)} bytes`}; it should hold ${grouped(planned ?? bytes)}.`,
        );
      }
      checked++;
    }
  }
  return checked;
}
