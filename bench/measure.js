import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { here } from './inputs.js';

const SAMPLING_MS = 50;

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
  // Some machines pin OpenBLAS to old kernels, which would slow the peers.
  const { OPENBLAS_CORETYPE: _core, OPENBLAS_L2_SIZE: _cache, ...env } = process.env;
  const started = performance.now();
  const child = spawn(command, words, { env, stdio: ['ignore', 'ignore', 'pipe'] });
  let complaints = '';
  child.stderr.on('data', (text) => {
    complaints += text;
  });
  const peaks = new Map();
  const sampler = setInterval(() => recordPeaks(child.pid, peaks), SAMPLING_MS);
  const [status] = await once(child, 'close').finally(() => clearInterval(sampler));
  const seconds = (performance.now() - started) / 1000;
  if (status !== 0) throw new Error(`${command} ${words.join(' ')} failed:\n${complaints}`);
  return { seconds, bytes: [...peaks.values()].reduce((a, b) => a + b, 0) };
}

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export const tensorprep = (...words) => [process.execPath, here('../bin/tensorprep.js'), ...words.map(String)];

export const row = (...cells) => console.log(`| ${cells.join(' | ')} |`);

export function heading(...columns) {
  console.log();
  row(...columns);
  row(...columns.map(() => '---'));
}

export const cost = (runs) =>
  `${median(runs.map(({ seconds }) => seconds)).toFixed(2)} s, ${Math.round(median(runs.map(({ bytes }) => bytes)) / 1e6)} MB`;
