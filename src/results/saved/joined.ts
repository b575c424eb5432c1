// TFLite's benchmark_model writes all of a model's outputs into one file, in the model's order and their own types.
import { sum } from '../../lists.js';
import type { Model } from '../../models/model.js';
import type { Saved, SavedOutput } from './format.js';

/** Undefined unless the bytes are exactly those of all outputs, for `rows` samples. */
export function joinedParts(saved: Saved, model: Model | undefined, rows = 1) {
  const ports = model?.outputs ?? [];
  const sizes = ports.map(({ sampleBytes }) => (sampleBytes ?? Number.NaN) * rows);
  if (!(saved instanceof Uint8Array) || ports.length < 2 || sum(sizes) !== saved.length) return undefined;
  return ports.map((_, index) => ({
    name: `output ${index}`,
    index,
    saved: saved.subarray(sum(sizes.slice(0, index)), sum(sizes.slice(0, index + 1))),
  }));
}

/** Gives each of the outputs that were joined its own results. */
export function unjoined(outputs: SavedOutput[], model: Model | undefined): SavedOutput[] {
  const [only, second] = outputs;
  const [readFirst] = only?.results.values() ?? [];
  const parts = readFirst && !second && joinedParts(readFirst(), model);
  if (!only || !parts) return outputs;
  // A result of another size stays whole, so that it is reported as truncated.
  const partOf = (saved: Saved, index: number) => joinedParts(saved, model)?.[index]?.saved ?? saved;
  return parts.map(({ name, index }) => ({
    name,
    index,
    results: new Map([...only.results].map(([position, read]) => [position, () => partOf(read(), index)])),
  }));
}
