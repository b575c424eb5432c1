// Outputs brought back from a device, matched to the samples of a map. The files state neither type nor length.
import { readFileSync, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import { DataError, messageOf, UsageError, within } from '../errors.js';
import { memoryBytes } from '../formats/bytes.js';
import { compareBytewise, filesBelow } from '../formats/folder.js';
import { npyArray } from '../formats/stored-array.js';
import { readText } from '../formats/text.js';
import type { Batch } from '../runtimes/onnx.js';
import { aisBench } from '../targets/ais-bench.js';
import { type DType, integerRange, isFloat, sizeOf, toNumbers, viewAs } from '../tensor/dtype.js';
import { elementSize } from '../verify/check/content.js';
import { grouped } from '../wording.js';

/** One sample's result: bare bytes, or values whose type is known. */
export type Result = () => Uint8Array | Batch;

export interface Matched {
  /** By the sample's position in the map. */
  results: Map<number, Result>;
  /** Results that belong to no sample of the map. */
  unmatched: string[];
  assumptions: string[];
}

function readResult(path: string): Uint8Array | Batch {
  const bytes = readFileSync(path);
  if (/\.bin$/i.test(path)) return bytes;
  if (/\.npy$/i.test(path)) {
    const { dtype, shape, slab } = within(path, () => npyArray(memoryBytes(bytes)));
    return { dtype, shape, data: slab(0, 0, shape[0]!) };
  }
  const words = new TextDecoder()
    .decode(bytes)
    .split(/[\s,;]+/)
    .filter(Boolean);
  const bad = words.find((word) => Number.isNaN(Number(word)) && !/^-?nan$/i.test(word));
  if (bad !== undefined || words.length === 0)
    throw new DataError(`${path} ${bad ? `holds "${bad.slice(0, 40)}", which is not a number` : 'is empty'}.`);
  return words.length === 1
    ? { dtype: 'int32', shape: [1], data: Int32Array.from(words, Number) }
    : { dtype: 'float64', shape: [words.length], data: Float64Array.from(words, Number) };
}

/** ais_bench names a result `<input cut at its first dot>_<output>`; verify names it `<sample>.npy`. */
export function matchFolder(folder: string, names: readonly string[]): Matched {
  const exact = new Map(names.map((name, position) => [name, position]));
  const cut = new Map<string, number | undefined>();
  for (const [position, name] of names.entries()) {
    for (const key of new Set([posix.basename(name).split('.')[0]!, aisBench.stem(name)]))
      cut.set(key, cut.has(key) ? undefined : position);
  }
  const files = [...filesBelow(folder)].filter((file) => /\.(bin|npy|txt)$/i.test(file)).sort(compareBytewise);
  const runs = [...new Set(files.flatMap((file) => /(^|\/)\d{4}(_\d\d){2}-(\d\d_?){3}(?=\/)/.exec(file)?.[0] ?? []))];
  if (runs.length > 1)
    throw new UsageError(
      `${folder} holds ${runs.length} runs of ais_bench, such as ${runs.at(-1)}. Give the folder of one.`,
    );

  const byOutput = new Map<string, Map<number, string>>();
  const unmatched: string[] = [];
  for (const file of files) {
    const bare = file.replace(/\.\w+$/, '');
    const [, key = '', index] = /^(.*)_(\d+)$/.exec(posix.basename(bare)) ?? [];
    const [top, ...rest] = bare.split('/');
    const readings: [string, number | undefined][] = [
      ['', exact.get(bare)],
      [`output ${index}`, cut.get(key)],
      [`the output ${top}`, exact.get(rest.join('/'))],
      ['', cut.get(posix.basename(bare).split('.')[0]!)],
    ];
    const [output, position] = readings.find(([, found]) => found !== undefined) ?? [];
    if (position === undefined) unmatched.push(file);
    // Without --divide_input every device runs every sample.
    else if (!byOutput.get(output!)?.has(position))
      byOutput.set(output!, (byOutput.get(output!) ?? new Map()).set(position, join(folder, file)));
  }
  const sizeOfFirst = (paths: Map<number, string>) => statSync([...paths.values()][0]!).size;
  const [output, paths = new Map<number, string>()] =
    [...byOutput].sort(([, a], [, b]) => sizeOfFirst(b) - sizeOfFirst(a))[0] ?? [];
  const assumptions =
    byOutput.size > 1 ? [`Of ${byOutput.size} outputs, ${output} is taken for the scores, being the largest.`] : [];
  return {
    results: new Map([...paths].map(([position, path]) => [position, () => readResult(path)])),
    unmatched,
    assumptions,
  };
}

/** LoadGen's accuracy log. As in MLPerf's own script, the first entry for a sample counts. */
export function matchLog(path: string, count: number): Matched {
  let entries: unknown;
  try {
    entries = JSON.parse(readText(path, 'the accuracy log'));
  } catch (cause) {
    throw cause instanceof SyntaxError
      ? new DataError(`${path} is not whole JSON (${messageOf(cause)}). A submitted log is truncated on purpose.`, {
          cause,
        })
      : cause;
  }
  const matched: Matched = { results: new Map(), unmatched: [], assumptions: [] };
  for (const entry of Array.isArray(entries) ? entries : [undefined]) {
    const { qsl_idx: position, data } = entry ?? {};
    if (!Number.isInteger(position) || !/^([\da-f]{2})+$/i.test(data))
      throw new DataError(
        `${path} is not an mlperf_log_accuracy.json: each entry needs a qsl_idx and hexadecimal data.`,
      );
    if (position < 0 || position >= count) matched.unmatched.push(`qsl_idx ${position}`);
    else if (!matched.results.has(position)) matched.results.set(position, () => Buffer.from(data, 'hex'));
  }
  return matched;
}

/** Works out the type of bare results from some of them, all of one size, and from the highest label. */
export function guessType(examples: readonly Uint8Array[], highestLabel: number): DType {
  const { length } = examples[0]!;
  const valuesAs = (dtype: DType) => examples.map((bytes) => [...toNumbers(viewAs(dtype, bytes), dtype)]);
  const isClass = (value: number) => Number.isInteger(value) && value >= -1 && value < 1e6;
  const choice = (['int32', 'int64', 'float32'] as const).find(
    (dtype) => sizeOf(dtype) === length && valuesAs(dtype).flat().every(isClass),
  );
  if (choice) return choice;

  const classesAs = (dtype: DType) => length / sizeOf(dtype);
  const isScore = (value: number) => value === 0 || (Math.abs(value) < 1e4 && Math.abs(value) > 1e-12);
  const tests: ((dtype: DType) => boolean)[] = [
    (dtype) => valuesAs(dtype).every((values) => Math.abs(values.reduce((a, b) => a + b) - 1) < 0.02),
    (dtype) => valuesAs(dtype).flat().filter(isScore).length >= 0.98 * examples.length * classesAs(dtype),
    (dtype) => examples.length * length >= 512 && elementSize(Buffer.concat(examples)) === sizeOf(dtype),
    (dtype) => [highestLabel + 1, 1000, 1001].includes(classesAs(dtype)),
  ];
  const fitting = (['float32', 'float16', 'float64'] as const).filter(
    (dtype) => Number.isInteger(classesAs(dtype)) && classesAs(dtype) >= Math.max(highestLabel, 2),
  );
  let candidates: DType[] = fitting.filter((dtype) => tests[0]!(dtype) || tests[1]!(dtype));
  for (const test of tests) if (candidates.some(test)) candidates = candidates.filter(test);
  const [only, rival] = candidates;
  if (only && !rival && tests[0]!(only)) return only;
  // Quantised probabilities add up to nearly 255 steps. Being mostly zeros, they would also pass for small floats.
  const steps = (values: number[], zero: number) => values.reduce((sum, value) => sum + value - zero, 0);
  const quantised = (['uint8', 'int8'] as const).find((dtype) =>
    valuesAs(dtype).every((values) => Math.abs(steps(values, integerRange(dtype)[0]) - 215) < 60),
  );
  if (quantised && length > highestLabel) return quantised;
  if (only && !rival && (tests[3]!(only) || !tests[3]!('uint8'))) return only;
  const readings = [...fitting, 'int8', 'uint8'].map((dtype) => `${grouped(classesAs(dtype as DType))} of ${dtype}`);
  throw new UsageError(
    `a result of ${grouped(length)} bytes could be ${readings.join(' or ')}, and the content does not settle it. Give --dtype or --model.`,
  );
}

/** The reference implementation logs a class as one float32. */
export function asOutput(bytes: Uint8Array, dtype: DType): Batch {
  if (bytes.length % sizeOf(dtype) !== 0)
    throw new DataError(`a result of ${grouped(bytes.length)} bytes cannot be ${dtype}.`);
  const data = viewAs(dtype, bytes);
  if (data.length === 1 && isFloat(dtype))
    return { dtype: 'int32', shape: [1], data: Int32Array.from(toNumbers(data, dtype)) };
  return { dtype, shape: [data.length], data };
}
