// A folder with one finished prediction for each sample, such as a mask. Only its task can decode such a file.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { extensionOf, stemOf } from '../../formats/file-name.js';
import { finishedName } from '../../tasks/finished.js';
import { tasks } from '../../tasks/index.js';
import { sampleFinder } from '../../tasks/sample-finder.js';
import type { Expected } from '../../tasks/task.js';
import type { Matched, Saved } from './format.js';

/** Undefined where no task that suits the labels saves such files. */
export function matchFinishedFiles(
  folder: string,
  files: readonly string[],
  samples: readonly Expected[],
): Matched | undefined {
  const kind = samples[0]?.truth?.kind;
  for (const { name: task, truths, saves } of tasks) {
    if (saves === 'file' || (kind && !truths.includes(kind))) continue;
    const own = files.filter((file) => extensionOf(file) === saves.folderOf);
    if (own.length === 0) continue;
    const free = new Map(own.map((file) => [stemOf(file), file]));
    const results = new Map<number, () => Saved>();
    function take(key: string, position: number | undefined): void {
      const file = free.get(key);
      if (file === undefined || position === undefined || results.has(position)) return;
      free.delete(key);
      results.set(position, () => {
        const data = readFileSync(join(folder, file));
        return { dtype: 'uint8', shape: [data.length], data };
      });
    }
    // Of samples that share a stem, the first was saved under it, and the others under their whole names.
    for (const [position, { name }] of samples.entries()) take(name, position);
    for (const [position, { name }] of samples.entries()) take(stemOf(name), position);
    const positionOf = sampleFinder(samples);
    for (const [key, file] of free) take(key, positionOf(file));
    const outputs = results.size > 0 ? [{ name: finishedName(task), results, decoded: true }] : [];
    return { outputs, unmatched: [...free.values()], areLabels: true };
  }
  return undefined;
}
