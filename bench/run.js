// Whole-process time and peak memory beside the Python peers. docs/performance.md has the method.
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { findPython } from '../scripts/python.js';
import { cases, inputs } from './cases.js';
import { measure, median } from './measure.js';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const { values: options, positionals: only } = parseArgs({
  allowPositionals: true,
  options: {
    pictures: { type: 'string', default: here('../../shared/data/imagenet/images') },
    count: { type: 'string', default: '5100' },
    days: { type: 'string', default: '1' },
    runs: { type: 'string', default: '5' },
    jobs: { type: 'string', default: String(availableParallelism()) },
  },
});

const python = findPython(['cv2', 'PIL', 'numpy', 'obspy']);
if (!python || !existsSync(options.pictures)) {
  console.error(
    python
      ? `No pictures in ${options.pictures}: give --pictures <folder>.`
      : 'The peers need Python: run "npm run setup:python".',
  );
  process.exit(2);
}

/** With a tolerance, the files are float32 after a header of 128 bytes. */
function differing(ours, theirs, tolerance) {
  const values = (file) => new Float32Array(file.buffer, file.byteOffset + 128, (file.length - 128) / 4);
  const near = (a, b) => a.every((value, i) => Math.abs(value - b[i]) <= tolerance);
  return readdirSync(theirs).filter((name) => {
    const [a, b] = [ours, theirs].map((folder) =>
      existsSync(join(folder, name)) ? readFileSync(join(folder, name)) : Buffer.alloc(0),
    );
    return !(a.equals(b) || (tolerance && a.length === b.length && near(values(a), values(b))));
  }).length;
}

async function compare({ name, input: kind, output, peer, flags = [], difference, tolerance }, scratch) {
  const [input, ours, theirs] = [kind, 'ours', 'theirs'].map((folder) => join(scratch, folder));
  if (!existsSync(input)) inputs[kind](input, { ...options, python });
  const contenders = [
    {
      folder: ours,
      runs: [],
      command: [
        process.execPath,
        here('../bin/tensorprep.js'),
        'run',
        name,
        '--input',
        input,
        '--output',
        ours,
        '--jobs',
        options.jobs,
        ...flags,
      ],
    },
    { folder: theirs, runs: [], command: [python, here('peers.py'), name, input, theirs, options.jobs] },
  ];
  for (let run = 0; run < Number(options.runs); run++) {
    for (const { folder, runs, command } of run % 2 ? contenders.toReversed() : contenders) {
      rmSync(folder, { recursive: true, force: true });
      runs.push(await measure(command));
    }
  }
  const [us, them] = contenders.map(({ runs }) => ({
    seconds: median(runs.map(({ seconds }) => seconds)),
    megabytes: Math.round(median(runs.map(({ bytes }) => bytes)) / 1e6),
  }));
  const cost = ({ seconds, megabytes }) => `${seconds.toFixed(2)} s, ${megabytes} MB`;
  const wrong = difference ? 0 : differing(join(ours, output), theirs, tolerance);
  if (wrong > 0) process.exitCode = 1;
  const samples = readdirSync(join(ours, output)).length;
  return [
    name,
    samples,
    cost(us),
    peer,
    cost(them),
    (them.seconds / us.seconds).toFixed(2),
    wrong ? `${wrong} differ` : (difference ?? (tolerance ? `within ${tolerance}` : 'same')),
  ];
}

const row = (cells) => console.log(`| ${cells.join(' | ')} |`);
console.log(
  `${cpus()[0].model}, ${options.jobs} threads or processes, Node ${process.versions.node}, medians of ${options.runs} runs\n`,
);
const columns = ['Pipeline', 'Samples', 'tensorprep', 'Peer', "Peer's cost", 'Speed ratio', 'Files'];
row(columns);
row(columns.map(() => '---'));
const scratch = mkdtempSync(join(tmpdir(), 'tensorprep-bench-'));
try {
  for (const each of cases) if (only.length === 0 || only.includes(each.name)) row(await compare(each, scratch));
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
