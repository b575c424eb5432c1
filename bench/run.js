// Whole-process time and peak memory beside the peers and the floor. docs/performance.md has the method.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { findPython } from '../scripts/python.js';
import { agreement } from './agreement.js';
import { cases } from './cases.js';
import { decodeAlone, fileSizes, writeAlone } from './floor.js';
import { here, inputs } from './inputs.js';
import { cost, heading, measure, median, row, tensorprep } from './measure.js';

const { values: options, positionals: only } = parseArgs({
  allowPositionals: true,
  options: {
    pictures: { type: 'string', default: here('../../shared/data/imagenet/images') },
    count: { type: 'string', default: '5100' },
    days: { type: 'string', default: '1' },
    runs: { type: 'string', default: '3' },
    jobs: { type: 'string', default: String(availableParallelism()) },
  },
});
const jobs = Number(options.jobs);
const python = findPython(['cv2', 'PIL', 'numpy', 'obspy']);
const unknown = only.find((name) => !cases.some((each) => each.name === name));
const refusal =
  (!python && 'The peers need Python: run "npm run setup:python".') ||
  (!existsSync(options.pictures) && `No pictures in ${options.pictures}: give --pictures <folder>.`) ||
  (unknown && `There is no case ${unknown}. The cases: ${cases.map(({ name }) => name).join(', ')}.`);
if (refusal) {
  console.error(refusal);
  process.exit(2);
}

const remove = (folder) => rmSync(folder, { recursive: true, force: true });

function isPresent({ label, needs }) {
  const present = !needs || spawnSync(python, ['-c', `import ${needs}`]).status === 0;
  if (!present) console.error(`${label} is not installed, and is left out.`);
  return present;
}

function verdict({ same, furthest }, { approximate }, tolerance) {
  if (same) return 'same';
  if (!approximate && !(furthest <= tolerance)) process.exitCode = 1;
  return `${furthest <= tolerance ? 'within' : 'differ by up to'} ${Number(furthest.toPrecision(2))}`;
}

async function compare(benchCase, scratch) {
  const { name, pipeline, flags, tolerance } = benchCase;
  const [input, output] = [join(scratch, benchCase.input), join(scratch, 'output')];
  if (!existsSync(input)) inputs[benchCase.input](input, { ...options, python });
  const words = Object.entries({ input, output, jobs, ...flags }).flatMap(([flag, value]) => [`--${flag}`, value]);
  const us = { runs: [], command: tensorprep('run', pipeline, ...words) };
  const peers = benchCase.peers.filter(isPresent).map((peer) => {
    const program = peer.script.endsWith('.py') ? python : process.execPath;
    return { ...peer, runs: [], command: [program, here(peer.script), pipeline, input, output, options.jobs] };
  });

  // An untimed run warms the file cache, and gives the files that the peers' are held against.
  const reference = join(scratch, 'reference');
  await measure(us.command.with(us.command.indexOf(output), reference));
  const { samples, outputs } = JSON.parse(readFileSync(join(reference, 'manifest.json'))).subsets.val;
  const tensors = join(reference, outputs[0]);
  const floors = { decode: [], write: [] };
  for (let run = 0; run < Number(options.runs); run++) {
    for (const contender of run % 2 ? [us, ...peers].reverse() : [us, ...peers]) {
      contender.runs.push(await measure(contender.command));
      if (contender !== us) contender.files ??= verdict(agreement(tensors, output), contender, tolerance);
      remove(output);
    }
    floors.decode.push(await decodeAlone(benchCase, input, jobs));
    spawnSync('sync');
    floors.write.push(await writeAlone(fileSizes(tensors), output, jobs));
    remove(output);
  }
  remove(reference);

  const seconds = ({ runs }) => median(runs.map((each) => each.seconds));
  const floor = `${median(floors.decode).toFixed(1)} + ${median(floors.write).toFixed(1)} s`;
  for (const [i, peer] of peers.entries()) {
    const ours = i === 0 ? [name, samples.toLocaleString('en'), cost(us.runs), floor] : ['', '', '', ''];
    row(...ours, peer.label, cost(peer.runs), (seconds(peer) / seconds(us)).toFixed(2), peer.files);
  }
}

console.log(
  `${cpus()[0].model}, ${jobs} threads or processes, Node ${process.versions.node}, medians of ${options.runs}`,
);
heading('Case', 'Samples', 'tensorprep', 'Floor', 'Peer', "Peer's cost", 'Ratio', "Peer's files");
const scratch = mkdtempSync(join(tmpdir(), 'tensorprep-bench-'));
try {
  for (const each of cases) if (only.length === 0 || only.includes(each.name)) await compare(each, scratch);
} finally {
  remove(scratch);
}
