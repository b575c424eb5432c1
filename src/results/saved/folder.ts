// Folders of results: verify's, or those of any target's harness.
import { readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { DataError, UsageError, within } from '../../errors.js';
import { memoryBytes } from '../../formats/bytes.js';
import { flatten, stemOf } from '../../formats/file-name.js';
import { compareBytewise, filesBelow, isHidden } from '../../formats/folder.js';
import { npyArray } from '../../formats/stored-array.js';
import { targets } from '../../targets/index.js';
import type { Target } from '../../targets/target.js';
import { positionsBy } from '../../tasks/sample-finder.js';
import type { Expected } from '../../tasks/task.js';
import { matchFinishedFiles } from './finished-files.js';
import type { Matched, Saved, SavedOutput } from './format.js';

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

/** Each way in which results may be named, the likeliest first. */
function namingsOf(samples: readonly Expected[]): Naming[] {
  const exact = positionsBy(samples, (name) => name);
  const stems = positionsBy(samples, stemOf);
  const whole = (path: string) => exact.get(path) ?? stems.get(path);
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
    (path) => ({ position: whole(path), name: '' }),
    ...targets.filter(({ resultName }) => resultName).map(ofHarness),
    (path) => ({ position: short(upToFirstDot(path)), name: '' }),
    // verify gives each of several outputs a folder.
    (path) => ({ position: whole(path.replace(/^[^/]*\//, '')), name: path.replace(/\/.*/s, '') }),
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
  const [first, ...others] = outputs.values();
  const whole = [...(first?.results.keys() ?? [])].filter((each) => others.every(({ results }) => results.has(each)));
  return { outputs: [...outputs.values()], unmatched, numbered, used: whole.length * outputs.size };
}

/** One folder has one naming: the one under which the most files are part of a whole result. */
export function matchFolder(folder: string, samples: readonly Expected[]): Matched {
  const all = [...filesBelow(folder)].filter((file) => !isHidden(file)).sort(compareBytewise);
  const files = all.filter((file) => /\.(bin|raw|npy|txt)$/i.test(file));
  const refusal = targets.map((target) => target.refuseResults?.(files)).find(Boolean);
  if (refusal) throw new UsageError(`${folder} ${refusal}`);
  const { outputs, unmatched, numbered } = namingsOf(samples)
    .map((naming) => matchBy(naming, folder, files))
    .reduce((best, next) => (next.used > best.used ? next : best));
  const finished = outputs.length === 0 && matchFinishedFiles(folder, all, samples);
  if (finished) return finished;
  const first = samples[listOrder(samples)[0] ?? 0];
  const assumption =
    first && first.file === undefined && numbered
      ? `QNN's results are numbered, and Result_0 is taken for ${first.name}.`
      : undefined;
  return { outputs, unmatched, assumption };
}
