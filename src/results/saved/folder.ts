// Folders of results: verify's, or those of any target's harness.
import { readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { DataError, UsageError, within } from '../../errors.js';
import { memoryBytes } from '../../formats/bytes.js';
import { flatten, stemOf } from '../../formats/file-name.js';
import { compareBytewise } from '../../formats/folder.js';
import { npyArray } from '../../formats/stored-array.js';
import { targets } from '../../targets/index.js';
import type { Target } from '../../targets/target.js';
import { positionsBy } from '../../tasks/sample-finder.js';
import type { Expected } from '../../tasks/task.js';
import { matchFinishedFiles } from './finished-files.js';
import { type Matched, type Saved, type SavedOutput, wholePositions } from './format.js';

export function readResult(path: string): Saved {
  const bytes = readFileSync(path);
  if (/\.npy$/i.test(path)) {
    const { dtype, shape, slab } = within(path, () => npyArray(memoryBytes(bytes)));
    return { dtype, shape, data: slab(0, 0, shape[0] ?? 1) };
  }
  if (!/\.txt$/i.test(path)) return bytes;
  const words = new TextDecoder()
    .decode(bytes)
    .split(/[\s,;]+/)
    .filter(Boolean);
  const bad = words.find((word) => Number.isNaN(Number(word)) && !/^-?nan$/i.test(word));
  if (bad !== undefined || words.length === 0)
    throw new DataError(`${path} ${bad ? `holds "${bad.slice(0, 40)}", which is not a number` : 'is empty'}.`);
  return { dtype: 'float64', shape: [words.length], data: Float64Array.from(words, Number) };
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

/** Which sample and which output a file is, by its path without the extension. */
type Naming = (path: string) => { position?: number; name: string; index?: number; isNumbered?: boolean } | undefined;

const upToFirstDot = (name: string) => name.replace(/\.[^/]*$/, '');

/** verify names a result as its sample is named, and gives each of several outputs a folder. */
function ownNamings(samples: readonly Expected[]): Naming[] {
  const exact = positionsBy(samples, (name) => name);
  const stems = positionsBy(samples, stemOf);
  const whole = (path: string) => exact.get(path) ?? stems.get(path);
  function inOutputFolder(path: string): ReturnType<Naming> {
    const [name = '', ...rest] = path.split('/');
    const [, index] = /^output\.(\d+)$/.exec(name) ?? [];
    const position = whole(rest.join('/'));
    return index === undefined ? { position, name } : { position, name: `output ${index}`, index: Number(index) };
  }
  return [(path) => ({ position: whole(path), name: '' }), inOutputFolder];
}

function harnessNamings(samples: readonly Expected[]): Naming[] {
  // Harnesses cut a name at its first dot, and drop or flatten its folders.
  const cut = positionsBy(samples, (name) => [upToFirstDot(name), upToFirstDot(posix.basename(name)), flatten(name)]);
  function short(path: string): number | undefined {
    const parts = path.split('/');
    return parts.map((_, from) => cut.get(parts.slice(from).join('/'))).find((position) => position !== undefined);
  }
  const listed = listOrder(samples);
  const ofHarness =
    ({ resultName }: Target): Naming =>
    (path) => {
      const { line, input = '', output, index } = resultName?.(path) ?? {};
      if (output === undefined) return undefined;
      const position = line === undefined ? short(posix.join(posix.dirname(path), input)) : listed[line];
      return { position, name: output, index, isNumbered: line !== undefined };
    };
  return [
    ...targets.filter(({ resultName }) => resultName).map(ofHarness),
    (path) => ({ position: short(upToFirstDot(path)), name: '' }),
  ];
}

function matchBy(naming: Naming, folder: string, files: readonly string[]) {
  const outputs = new Map<string, SavedOutput>();
  const unmatched: string[] = [];
  let numbered = false;
  for (const file of files) {
    const { position, name = '', index, isNumbered = false } = naming(file.replace(/\.\w+$/, '')) ?? {};
    if (position === undefined) {
      unmatched.push(file);
      continue;
    }
    numbered ||= isNumbered;
    const output = outputs.get(name) ?? { name, index, results: new Map() };
    outputs.set(name, output);
    // Without --divide_input, every device runs every sample.
    if (!output.results.has(position)) output.results.set(position, () => readResult(join(folder, file)));
  }
  const all = [...outputs.values()];
  return { outputs: all, unmatched, numbered, used: wholePositions(all).length * all.length };
}

/** One folder has one naming: the first under which the most files are part of a whole result. */
function bestMatch(namings: readonly Naming[], folder: string, files: readonly string[]) {
  const results = files.filter((file) => /\.(bin|raw|npy|txt)$/i.test(file));
  return namings
    .map((naming) => matchBy(naming, folder, results))
    .reduce((best, next) => (next.used > best.used ? next : best));
}

/** Of the files that we have written, those for these samples. */
export const matchOwnFiles = (folder: string, files: readonly string[], samples: readonly Expected[]): Matched => ({
  outputs: bestMatch(ownNamings(samples), folder, files.toSorted(compareBytewise)).outputs,
  unmatched: [],
});

export function matchFolder(folder: string, files: readonly string[], samples: readonly Expected[]): Matched {
  const refusal = targets.map((target) => target.refuseResults?.(files)).find(Boolean);
  if (refusal) throw new UsageError(`${folder} ${refusal}`);
  const { outputs, unmatched, numbered } = bestMatch(
    [...ownNamings(samples), ...harnessNamings(samples)],
    folder,
    files,
  );
  const finished = outputs.length === 0 && matchFinishedFiles(folder, files, samples);
  if (finished) return finished;
  const first = samples[listOrder(samples)[0] ?? 0];
  const assumption =
    first && first.file === undefined && numbered
      ? `QNN's results are numbered, and Result_0 is taken for ${first.name}.`
      : undefined;
  return { outputs, unmatched, assumption };
}
