// Slurm as the distributed engine: a job array of shards, and a merge that depends on it.
import { spawnSync } from 'node:child_process';
import { join, resolve } from 'node:path';
import { DataError, UsageError } from '../errors.js';
import { packagePath } from '../package.js';
import type { PrepareOptions } from '../prepare/call.js';
import { planJob } from '../prepare/prepare.js';
import { makeFolder, STATE_FOLDER } from '../store/workspace.js';
import { shellWord } from '../wording.js';
import { unfinishedShards } from './shards.js';

export interface Submission {
  pipeline: string;
  options: PrepareOptions;
  /** The same options, as the words of a run command. */
  words: readonly string[];
  shards: number;
  sbatchOptions: readonly string[];
  /** Submits nothing. */
  print?: boolean;
}

export interface Submitted {
  /** The shards that are not finished. */
  shards: number[];
  script: string;
  arrayJob?: string;
  mergeJob?: string;
  logs: string;
  warnings: string[];
}

/** 0,1,2,5 as 0-2,5. */
const rangesOf = (indices: readonly number[]) =>
  indices
    .map((index, i) => (indices[i - 1] !== index - 1 ? `,${index}` : indices[i + 1] !== index + 1 ? `-${index}` : ''))
    .join('')
    .slice(1);

const tensorprep = (...words: readonly string[]) =>
  [process.execPath, packagePath('bin/tensorprep.js'), ...words].map(shellWord).join(' ');

/** sbatch reads its own lines with double quotes and backslashes, not as a shell does. */
const directive = (words: readonly string[]) =>
  `#SBATCH ${words.map((word) => (/^[\w=:,./%@+-]+$/.test(word) ? word : JSON.stringify(word))).join(' ')}`;

const scriptOf = (directives: readonly (readonly string[])[], command: string) =>
  [
    '#!/bin/bash',
    ...directives.filter((words) => words.length > 0).map(directive),
    `cd ${shellWord(process.cwd())} || exit`,
    `exec ${command}`,
    '',
  ].join('\n');

function sbatch(script: string, log: string, ...words: string[]): string {
  const { status, stdout, stderr, error } = spawnSync(
    'sbatch',
    ['--parsable', ...(/^#SBATCH .*(--output|-o)\b/m.test(script) ? [] : [`--output=${log}`]), ...words],
    { input: script, encoding: 'utf8' },
  );
  if (error)
    throw new UsageError(
      `cannot run sbatch (${error.message}). Run this where Slurm is, or get the script with --print.`,
      { cause: error },
    );
  if (status !== 0) throw new DataError(`sbatch refused the job: ${stderr.trim()}`);
  return stdout.trim().split(';')[0]!;
}

/** Checks all that a run would, so that a mistake shows now and not in every task. */
export async function submit({
  pipeline,
  options,
  words,
  shards: count,
  sbatchOptions,
  print,
}: Submission): Promise<Submitted> {
  const { job, warnings } = await planJob(pipeline, { ...options, shard: { index: 0, count }, dryRun: true });
  const shards = unfinishedShards(job, count);
  const threads = options.jobs ? [[`--cpus-per-task=${options.jobs}`]] : [];
  const run = `${tensorprep('run', pipeline, ...words)} --shard "$SLURM_ARRAY_TASK_ID/${count}"${options.jobs ? '' : ' --jobs "$SLURM_CPUS_ON_NODE"'}`;
  const merge = tensorprep('merge', resolve(options.output), '--subset', job.subset);
  const array =
    shards.length > 0
      ? scriptOf([['--job-name=tensorprep'], [`--array=${rangesOf(shards)}`], ...threads, sbatchOptions], run)
      : '';
  const logs = resolve(options.output, STATE_FOLDER, 'logs');
  const result = {
    shards,
    logs,
    warnings: [...warnings],
    script: `${array}# When every shard is done:\n# ${merge.replaceAll('\n', '\n# ')}\n`,
  };
  if (print) return result;

  makeFolder(logs);
  // In a log's name, % starts a pattern.
  const logIn = (pattern: string) => join(logs.replaceAll('%', '%%'), pattern);
  const arrayJob = array ? sbatch(array, logIn('shard-%a.log')) : undefined;
  // After any end, so that a merge never waits for ever, and its log names the shards to run again.
  const after = arrayJob ? [`--dependency=afterany:${arrayJob}`] : [];
  const mergeJob = sbatch(
    scriptOf([['--job-name=tensorprep-merge'], sbatchOptions], merge),
    logIn('merge.log'),
    ...after,
  );
  return { ...result, arrayJob, mergeJob };
}
