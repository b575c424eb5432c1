import { basename } from 'node:path';
import { DataError } from '../errors.js';
import { isTensorFile } from '../formats/folder.js';
import { itemAt } from '../lists.js';
import { type ModelOptions, readDemand } from '../models/demand.js';
import { whileUnchanged } from '../store/watch.js';
import { longAxes } from '../tensor/tensor.js';
import { type Cause, causesOf } from './causes.js';
import { formOf, type Loaded, listTensorFiles, loadTensorFile, pairByName, type TensorFile } from './tensor-files.js';

/** Causes are looked for in this many of the pairs that differ, spread over all of them. */
const ANALYSED = 16;
const NAMED = 5;

export interface DiffOptions extends Pick<ModelOptions, 'shape' | 'dtype'> {
  /** Which output, where a side is a prepared dataset that has several. */
  emit?: string;
}

export interface DiffResult {
  equal: boolean;
  pairs: number;
  differing: number;
  /** Of the pairs of one shape: the share of values that differ, and by how much. */
  differingValues: number;
  maxDifference: number;
  meanDifference: number;
  /** The commonest first. `count` is of the `analysed` pairs. */
  causes: (Cause & { count: number; files: string[] })[];
  analysed: number;
  onlyInA: string[];
  onlyInB: string[];
}

const essential = ({ shape }: Loaded) => longAxes(shape).join();

function gather(found: { name: string; causes: Cause[] }[]): DiffResult['causes'] {
  const byKind = new Map<string, DiffResult['causes'][number]>();
  for (const { name, causes } of found) {
    for (const cause of causes) {
      const entry = byKind.get(cause.kind) ?? { ...cause, count: 0, files: [] };
      byKind.set(cause.kind, entry);
      if (++entry.count <= NAMED) entry.files.push(name);
    }
  }
  // A grey or a plain picture can mislead, so a rare cause counts only if it is rare by nature.
  const all = [...byKind.values()].sort((a, b) => b.count - a.count);
  return all.filter(
    ({ kind, count }) => count * 3 >= itemAt(all, 0).count || kind === 'rotation' || kind === 'not-finite',
  );
}

function compareFiles(pathA: string, pathB: string, options: DiffOptions): DiffResult {
  const stated = formOf(readDemand(options));
  const filesA = listTensorFiles(pathA, options.emit);
  const filesB = listTensorFiles(pathB, options.emit);
  const pairs = pairByName(filesA, filesB);
  if (pairs.length === 0)
    throw new DataError(
      `no file of ${pathA} has a name like one of ${pathB}: ${filesA[0]?.name} against ${filesB[0]?.name}.`,
    );
  const load = ([fileA, fileB]: [TensorFile, TensorFile]): [Loaded, Loaded] => {
    // The side that says more of itself tells what the other is.
    const reversed = !/\.npy$/i.test(fileA.name) && !fileA.dtype;
    const known = loadTensorFile(reversed ? fileB : fileA, stated);
    const other = loadTensorFile(reversed ? fileA : fileB, stated, known);
    return reversed ? [other, known] : [known, other];
  };

  const differing: typeof pairs = [];
  let values = 0;
  let unequal = 0;
  let largest = 0;
  let sum = 0;
  for (const pair of pairs) {
    const [a, b] = load(pair);
    const before = unequal;
    const comparable = essential(a) === essential(b);
    const xs = a.values;
    const ys = b.values;
    for (let i = 0; comparable && i < xs.length; i++) {
      if (xs[i] === ys[i] || Object.is(xs[i], ys[i])) continue;
      const apart = Math.abs(itemAt(xs, i) - itemAt(ys, i));
      unequal++;
      if (!Number.isFinite(apart)) continue;
      sum += apart;
      if (apart > largest) largest = apart;
    }
    if (comparable) values += xs.length;
    if (!comparable || unequal > before || a.dtype !== b.dtype) differing.push(pair);
  }

  const analysed = differing.filter((_, i) => i % Math.ceil(differing.length / ANALYSED) === 0);
  const paired = new Set(pairs.flat());
  // One file held against a folder is a question about that file alone.
  const unpaired = (files: TensorFile[], otherPath: string) =>
    isTensorFile(basename(otherPath)) ? [] : files.filter((file) => !paired.has(file)).map(({ name }) => name);
  const onlyInA = unpaired(filesA, pathB);
  const onlyInB = unpaired(filesB, pathA);
  return {
    equal: differing.length + onlyInA.length + onlyInB.length === 0,
    pairs: pairs.length,
    differing: differing.length,
    differingValues: unequal / (values || 1),
    maxDifference: largest,
    meanDifference: sum / (values || 1),
    causes: gather(analysed.map((pair) => ({ name: pair[0].name, causes: causesOf(...load(pair)) }))),
    analysed: analysed.length,
    onlyInA,
    onlyInB,
  };
}

/** Compares two tensor files or folders, ours or anyone's, and names the likely causes of a difference. */
export async function diff(pathA: string, pathB: string, options: DiffOptions = {}): Promise<DiffResult> {
  return whileUnchanged([pathA, pathB], () => compareFiles(pathA, pathB, options));
}
