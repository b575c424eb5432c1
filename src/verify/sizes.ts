import { statSync } from 'node:fs';
import { join } from 'node:path';
import { DataError } from '../errors.js';
import { readSamples } from '../store/records.js';
import { grouped } from '../wording.js';

/** Holds every file of a subset's outputs against the size that the plan gives it, and returns how many there are. */
export function checkFileSizes(
  folder: string,
  subset: string,
  count: number,
  sizes: ReadonlyMap<string, number | null>,
): number {
  let [checked, position] = [0, 0];
  for (const sample of readSamples(folder)) {
    if (sample.subset === subset) position++;
    for (const [output, planned] of sample.subset === subset ? sizes : []) {
      const { file, bytes, offset = 0 } = sample.outputs[output]!;
      // A stacked file ends with its last sample.
      if (offset > 0 && position < count) continue;
      const path = join(folder, output, file);
      const size = statSync(path, { throwIfNoEntry: false })?.size;
      if (size !== offset + (planned ?? bytes)) {
        throw new DataError(
          `${path} ${size === undefined ? 'is missing' : `holds ${grouped(size)} bytes`}; it should hold ${grouped(offset + (planned ?? bytes))}.`,
        );
      }
      checked++;
    }
  }
  return checked;
}
