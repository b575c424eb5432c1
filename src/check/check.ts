import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { DataError, messageOf, suggest, UsageError } from '../errors.js';
import { withFile } from '../formats/bytes.js';
import { compareBytewise, filesBelow, isTensorFile } from '../formats/folder.js';
import { isNpy, readNpyHeader } from '../formats/npy.js';
import { requireFile, statGiven } from '../formats/text.js';
import { mapFileName } from '../formats/val-map.js';
import { type Demand, type ModelOptions, readDemand } from '../models/demand.js';
import { planInputAdapter } from '../pipeline/plan/input-adapter.js';
import { type Manifest, readManifest, requireManifest } from '../store/records.js';
import { companionsOf } from '../store/state/companions.js';
import { STATE_FOLDER, Workspace } from '../store/state/workspace.js';
import { whileUnchanged } from '../store/watch.js';
import { targetNamed } from '../targets/index.js';
import { isPackSink } from '../targets/sink.js';
import type { Target } from '../targets/target.js';
import { byteCount } from '../tensor/tensor.js';
import { describeExpected, type Expectation, expectationOf, expectTensor, type SizeOptions } from './expectation.js';
import { type Finding, Findings } from './findings.js';
import { Inspector } from './inspector.js';
import { checkRecords } from './records.js';

/** Of other people's files, this many bytes are read whole; from the rest, a header and a probe. */
const WHOLE_READ_BYTES = 1e9;

export interface CheckOptions extends ModelOptions, SizeOptions {
  /** Also reports what this target's consumer would refuse. By default, a prepared dataset's own. */
  target?: string;
  /** The map that the harness will be given; by default a val_map.txt in or beside the folder. */
  labels?: string;
  /** Which outputs of a prepared dataset. */
  emit?: readonly string[];
  /** Reads every value of every file, however long that takes. */
  full?: boolean;
}

export interface CheckResult {
  ok: boolean;
  files: number;
  /** How many of them had every value read. */
  filesReadWhole: number;
  /** What each file was held against, in words. */
  expected: string;
  findings: Finding[];
}

type Tally = Omit<CheckResult, 'ok' | 'findings'>;

/** With nothing else to go by, files are held against the commonest kind among the first of them. */
function commonest(folder: string, files: readonly string[]): Expectation {
  const origin = 'a file like most others';
  const kinds = files.slice(0, 200).map((file) =>
    withFile(join(folder, file), (bytes): Expectation => {
      try {
        const header = isNpy(bytes) ? readNpyHeader(bytes) : undefined;
        if (header?.dtype) return { ...expectTensor(origin, header.dtype, header.shape), grid: undefined };
      } catch {
        // The inspector reports the damaged header.
      }
      return { origin, sampleBytes: bytes.size, batch: 1 };
    }),
  );
  const votes = (kind: Expectation) => kinds.filter(({ sampleBytes }) => sampleBytes === kind.sampleBytes).length;
  return kinds.reduce((best, kind) =>
    votes(kind) > votes(best) || (votes(kind) === votes(best) && kind.sampleBytes > best.sampleBytes) ? kind : best,
  );
}

function audit(
  target: Target | undefined,
  folder: string,
  files: string[],
  maps: string[],
  findings: Findings,
  prefix = '',
): void {
  for (const { file, message, outside } of target?.audit?.({ folder, files, maps }) ?? []) {
    findings.add('target', file && (outside ? file : prefix + file), message);
  }
}

function inspectFiles(
  folder: string,
  files: string[],
  expected: Expectation,
  demand: Demand,
  options: CheckOptions,
  findings: Findings,
  prefix = '',
): number {
  const inspector = new Inspector(
    expected,
    findings,
    { ...options, appliesAipp: demand.model?.appliesAipp },
    options.target ? targetNamed(options.target) : undefined,
  );
  const every = options.full ? 1 : Math.max(1, Math.ceil((files.length * expected.sampleBytes) / WHOLE_READ_BYTES));
  for (const [i, file] of files.entries()) {
    try {
      withFile(join(folder, file), (bytes) => inspector.inspect(prefix + file, bytes, i % every === 0));
    } catch (error) {
      findings.add(
        'unreadable',
        prefix + file,
        `cannot be read (${(error as NodeJS.ErrnoException).code ?? messageOf(error)}).`,
      );
    }
  }
  inspector.finish();
  return Math.ceil(files.length / every);
}

function checkLoose(path: string, demand: Demand, options: CheckOptions, findings: Findings): Tally {
  const single = !statSync(path).isDirectory();
  const folder = single ? dirname(path) : path;
  const entries = single ? [basename(path)] : [...filesBelow(folder)].sort(compareBytewise);
  const files = single ? entries : entries.filter(isTensorFile);
  const stated = expectationOf(demand, options);
  if (files.length === 0) throw new DataError(`${path} holds no .bin or .npy file.`);
  const expected = stated ?? commonest(folder, files);
  const filesReadWhole = inspectFiles(folder, files, expected, demand, options, findings);

  const nearby = single
    ? []
    : [folder, join(folder, '..')].map((place) => join(place, mapFileName('val'))).filter(existsSync);
  const siblings = readManifest(join(folder, '..'))?.subsets;
  const own = siblings && Object.values(siblings).filter(({ outputs }) => outputs.includes(basename(folder)));
  const maps = options.labels
    ? [options.labels]
    : (own?.map(({ map }) => join(folder, '..', map)) ?? nearby.slice(0, 1));
  audit(options.target ? targetNamed(options.target) : undefined, folder, entries, maps, findings);
  const words = describeExpected(expected) ?? `${expected.sampleBytes} bytes`;
  return {
    files: files.length,
    filesReadWhole,
    expected: stated
      ? `${words}${expected.batch > 1 ? `, in batches of ${expected.batch}` : ''}`
      : `${words}, like most of them`,
  };
}

function checkDataset(
  folder: string,
  manifest: Manifest,
  demand: Demand,
  options: CheckOptions,
  findings: Findings,
): Tally {
  const names = Object.keys(manifest.outputs);
  const outputs = options.emit ?? names;
  const unknown = outputs.find((name) => !names.includes(name));
  if (unknown) throw new UsageError(`the dataset has no output "${unknown}". ${suggest(unknown, names)}`);
  const stale = options.emit?.find(
    (name) => !Object.values(manifest.subsets).some((subset) => subset.outputs.includes(name)),
  );
  if (stale)
    throw new DataError(`the output "${stale}" is out of date, and in no map. Repeat the run with --emit ${stale}.`);
  const recorded = checkRecords(folder, manifest, outputs, findings);
  const companions = companionsOf(new Workspace(folder));
  const target = targetNamed(options.target ?? manifest.target);

  for (const [output, spec] of Object.entries(manifest.outputs).filter(([name]) => outputs.includes(name))) {
    const path = join(folder, output);
    const isPacked = isPackSink(targetNamed(manifest.target).sink({ name: output, spec, batch: spec.batch }));
    const files = existsSync(path) ? [...filesBelow(path)].sort(compareBytewise) : [];
    for (const file of files) {
      if (!recorded.has(`${output}/${file}`) && !companions.has(`${output}/${file}`))
        findings.add(
          'unlisted',
          `${output}/${file}`,
          'is in no map, but a harness that reads the whole folder will take it.',
          '',
          'warning',
        );
    }
    const subsets = Object.values(manifest.subsets).filter((subset) => subset.outputs.includes(output));
    const maps = options.labels ? [options.labels] : subsets.map(({ map }) => join(folder, map)).filter(existsSync);
    if (files.length > 0) audit(target, path, files, maps, findings, `${output}/`);
    const refusal = target.refuseTensors?.(spec);
    if (refusal) findings.add('target', output, `cannot be used: ${refusal}`);

    let fits = options.bytes === undefined || byteCount(spec) === options.bytes / (options.batch ?? 1);
    try {
      if (demand.shape || demand.dtype || demand.aipp) planInputAdapter(`the output "${output}"`, spec, demand, '');
    } catch (error) {
      if (!(error instanceof DataError)) throw error;
      findings.add('misfit', undefined, error.message);
      fits = false;
    }
    // The files' own explanation has the command that mends it.
    const expected =
      fits || (demand.shape && !demand.dtype && !demand.aipp) ? undefined : expectationOf(demand, options);
    if (expected && isPacked)
      findings.add(
        'misfit',
        output,
        `has samples of another size than the ${expected.sampleBytes} bytes that are wanted.`,
      );
    else if (expected)
      inspectFiles(path, files.filter(isTensorFile), expected, demand, options, findings, `${output}/`);
  }
  return { files: recorded.size, filesReadWhole: recorded.size, expected: 'the recorded sizes and checksums' };
}

/** Holds tensor files, ours or anyone's, against a model, a shape or a byte count, and explains what does not fit. */
export async function check(path: string, options: CheckOptions = {}): Promise<CheckResult> {
  const isFolder = statGiven(path, 'the path').isDirectory();
  if (options.labels) requireFile(options.labels, 'the map');
  const demand = readDemand(options);
  const findings = new Findings();
  const ours = isFolder && (existsSync(join(path, STATE_FOLDER)) || readManifest(path));
  const tally = whileUnchanged([path], () =>
    ours
      ? checkDataset(path, requireManifest(path), demand, options, findings)
      : checkLoose(path, demand, options, findings),
  );
  const { all } = findings;
  return { ok: all.every(({ severity }) => severity !== 'error'), ...tally, findings: all };
}
