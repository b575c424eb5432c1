// Tiny datasets of arrays, each filled with one number, so that a tensor shows which source it came from.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { prepare } from '#dist/index.js';
import { openTensors } from '#dist/store/tensors.js';
import { toNumbers } from '#dist/tensor/dtype.js';
import { folder, newPath } from './scratch.js';
import { npyBytes } from './tensors.js';

export const filled = (value) => npyBytes('float32', [4], Array(4).fill(value));

/** A folder with `<name>.npy` for each number. */
export const arrays = (values) =>
  folder(Object.fromEntries(Object.entries(values).map(([name, value]) => [`${name}.npy`, filled(value)])));

/** Prepares such arrays, and returns the options that did it. */
export async function prepared(values, more = {}) {
  const options = { input: arrays(values), output: newPath(), ...more };
  await prepare('array', options);
  return options;
}

/** Each sample's first value, by its name. */
export function valuesIn(output, subset) {
  const dataset = openTensors(output, subset);
  const firstOf = ({ data, dtype }) => toNumbers(data, dtype)[0];
  return Object.fromEntries(
    [...dataset.samples()].map((sample) => [sample.name, firstOf(dataset.read(sample, 'tensors'))]),
  );
}

/** Every file and folder below `path`, the working state included. */
export function everything(path) {
  const contentOf = (name) => (statSync(join(path, name)).isFile() ? readFileSync(join(path, name), 'latin1') : null);
  return Object.fromEntries(readdirSync(path, { recursive: true }).map((name) => [name, contentOf(name)]));
}
