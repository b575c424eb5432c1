import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { DataError, UsageError } from '../errors.js';
import { npyHeader } from '../formats/npy.js';
import type { Batch } from '../runtimes/onnx.js';
import { bytesOf } from '../tensor/dtype.js';

const isInside = (folder: string, path: string) => relative(folder, path).split(sep)[0] !== '..';

/** Results have the names of the tensors, and would replace them. */
export function checkResultsFolder(results: string, dataset: string, outputs: readonly string[]): void {
  const taken = outputs.find((output) => isInside(resolve(dataset, output), resolve(results)));
  if (taken)
    throw new UsageError(
      `--save-results ${results} lies in the tensor folder ${join(dataset, taken)}. Choose another.`,
    );
}

/** `<name>.npy`, without the batch axis; where the model has several outputs, in a folder for each. */
export function saveResults(folder: string, sample: string, outputs: ReadonlyMap<string, Batch>): void {
  for (const [name, { dtype, shape, data }] of outputs) {
    const path = join(folder, outputs.size > 1 ? name.replace(/[^\w-]/g, '_') : '', `${sample}.npy`);
    if (!isInside(folder, path)) throw new DataError(`the sample name ${sample} leads out of ${folder}.`);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, Buffer.concat([npyHeader(dtype, shape), bytesOf(data)]));
  }
}
