// Folders of results: verify's, or those of any target's harness.
import { readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { DataError, UsageError, within } from '../../errors.js';
import { memoryBytes } from '../../formats/bytes.js';
import { flatten } from '../../formats/file-name.js';
import { compareBytewise, filesBelow, isHidden } from '../../formats/folder.js';
import { npyArray } from '../../formats/stored-array.js';
import { targets } from '../../targets/index.js';
import type { Expected, Matched, Saved, SavedOutput } from './format.js';

function readResult(path: string): Saved {
  const bytes = readFileSync(path);
  if (/\.(bin|raw)$/i.test(path)) return bytes;
  if (/\.npy$/i.test(path)) {
    const { dtype, shape, slab } = within(path, () => npyArray(memoryBytes(bytes)));
    return { dtype, shape, data: slab(0, 0, shape[0] ?? 1) };
  }
  const words = new TextDecoder()
    .decode(bytes)
    .split(/[\s,;]+/)
    .filter(Boolean);
  const bad = words.find((word) => Number.isNaN(Number(word)) && !/^-?nan$/i.test(word));
  if (bad !== undefined || words.length === 0)
    throw new DataError(`${path} ${bad ? `holds "${bad.slice(0, 40)}", which is not a number` : 'is empty'}.`);
  return { dtype: 'float64', shape: [words.length], data: Float64Array.from(words, Number) };
}

/** Harnesses cut a name at its first dot, and flatten its folders. A key that two samples share finds neither. */
function shortNames(samples: readonly Expected[]): Map<string, number | undefined> {
  const keys = new Map<string, number | undefined>();
  const cut = (name: string) => posix.basename(name).replace(/\..*/, '');
  for (const [position, { name, file = name }] of samples.entries())
    for (const key of new Set([cut(name), cut(file), flatten(name)]))
      keys.set(key, keys.has(key) ? undefined : position);
  return keys;
}

/**
 * The position of the sample on each line of a harness's list. A dataset or a map has that order itself. A file of
 * annotations has an arbitrary one, so its pictures are taken by name, as `run` lists them.
 */
function listOrder(samples: readonly Expected[]): number[] {
  const [first] = samples;
  const entries = [...samples.entries()];
  if (first?.file === undefined && first?.truth?.kind === 'boxes')
    entries.sort(([, a], [, b]) => compareBytewise(a.name, b.name));
  return entries.map(([position]) => position);
}

export function matchFolder(folder: string, samples: readonly Expected[]): Matched {
  const exact = new Map(
    samples.flatMap(({ name, file = name }, position) => [file, name].map((each) => [each, position])),
  );
  const short = shortNames(samples);
  const files = [...filesBelow(folder)]
    .filter((file) => /\.(bin|raw|npy|txt)$/i.test(file) && !isHidden(file))
    .sort(compareBytewise);
  const refusal = targets.map((target) => target.refuseResults?.(files)).find(Boolean);
  if (refusal) throw new UsageError(`${folder} ${refusal}`);
  const listed = listOrder(samples);
  let isNumbered = false;

  function place(file: string): { position?: number; name: string; index?: number } | undefined {
    const bare = file.replace(/\.\w+$/, '');
    const named = targets.flatMap((target) => target.resultName?.(bare) ?? []);
    const numbered = named.find(({ line }) => line !== undefined);
    isNumbered ||= numbered !== undefined;
    if (numbered) return { position: listed[numbered.line ?? -1], name: numbered.output };
    const [top = '', ...rest] = bare.split('/');
    const readings = [
      // verify: <sample>.npy, or <output>/<sample>.npy
      { position: exact.get(bare), name: '' },
      { position: exact.get(rest.join('/')), name: top },
      ...named.map(({ input = '', output, index }) => ({ position: short.get(input), name: output, index })),
      { position: short.get(posix.basename(bare).replace(/\..*/, '')), name: '' },
    ];
    return readings.find(({ position }) => position !== undefined);
  }

  const outputs = new Map<string, SavedOutput>();
  const unmatched: string[] = [];
  for (const file of files) {
    const { position, name = '', index } = place(file) ?? {};
    if (position === undefined) {
      unmatched.push(file);
      continue;
    }
    const output = outputs.get(name) ?? { name, index, results: new Map() };
    outputs.set(name, output);
    // Without --divide_input, every device runs every sample.
    if (!output.results.has(position)) output.results.set(position, () => readResult(join(folder, file)));
  }
  const first = samples[listed[0] ?? 0];
  const assumption =
    first && first.file === undefined && isNumbered
      ? `QNN's results are numbered, and Result_0 is taken for ${first.name}.`
      : undefined;
  return { outputs: [...outputs.values()], unmatched, assumption };
}
