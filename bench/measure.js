import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { here } from './inputs.js';

const SAMPLING_MS = 50;
/** The peers use a process for each core, so threads of their own would only get in each other's way. */
const ONE_THREAD = { OPENBLAS_NUM_THREADS: '1', OMP_NUM_THREADS: '1' };

/** The peak resident memory of a process and of its descendants, by process id, in bytes. Needs Linux's /proc. */
function recordPeaks(pid, peaks) {
  try {
    const kilobytes = /VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1];
    peaks.set(pid, kilobytes * 1024);
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? [];
    for (const child of children) recordPeaks(child, peaks);
  } catch {
    // It ended between two looks.
  }
}

/** Runs a command to its end: wall time from spawn to exit, and the peak memory of its processes added up. */
export async function measure([command, ...words]) {
  // Dirty pages of the run before would be written back at this one's cost.
  spawnSync('sync');
  // Some machines pin OpenBLAS to old kernels, which slows the peers, or give Node certificates to parse at its start.
  const { OPENBLAS_CORETYPE: _core, OPENBLAS_L2_SIZE: _cache, NODE_EXTRA_CA_CERTS: _certs, ...env } = process.env;
  const started = performance.now();
  const child = spawn(command, words, { env: { ...env, ...ONE_THREAD }, stdio: ['ignore', 'pipe', 'pipe'] });
  let [stdout, complaints] = ['', ''];
  child.stdout.on('data', (text) => {
    stdout += text;
  });
  child.stderr.on('data', (text) => {
    complaints += text;
  });
  const peaks = new Map();
  const sampler = setInterval(() => recordPeaks(child.pid, peaks), SAMPLING_MS);
  const [status] = await once(child, 'close').finally(() => clearInterval(sampler));
  const seconds = (performance.now() - started) / 1000;
  if (status !== 0) throw new Error(`${command} ${words.join(' ')} failed:\n${complaints}`);
  return { seconds, stdout, bytes: [...peaks.values()].reduce((a, b) => a + b, 0) };
}

const median = (values) => {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(values.length - 1) >> 1] + sorted[values.length >> 1]) / 2;
};

export const medianSeconds = (runs) => median(runs.map(({ seconds }) => seconds));

export function remove(...folders) {
  for (const folder of folders) rmSync(folder, { recursive: true, force: true });
}

export const tensorprep = (...words) => [process.execPath, here('../bin/tensorprep.js'), ...words.map(String)];

export const row = (...cells) => console.log(`| ${cells.join(' | ')} |`);

export function heading(...columns) {
  console.log();
  row(...columns);
  row(...columns.map(() => '---'));
}

export const cost = (runs) =>
  `${medianSeconds(runs).toFixed(2)} s, ${Math.round(median(runs.map(({ bytes }) => bytes)) / 1e6)} MB`;
