// Runs shards as a Slurm job array, with a merge that depends on it.
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { DataError, UsageError } from '../errors.js';
import { packagePath } from '../package.js';
import { makeFolder } from '../store/files/paths.js';
import { STATE_FOLDER } from '../store/state/workspace.js';
import { grouped, shellWord } from '../wording.js';
import {
  maxArraySize,
  onCluster,
  queuedParts,
  readSbatchOptions,
  type SlurmJob,
  submitJob,
  testJob,
} from './sbatch.js';

export interface Submission {
  folder: string;
  subset: string;
  /** What follows `tensorprep run`, without --shard. */
  words: readonly string[];
  count: number;
  unfinished: readonly number[];
  /** CPUs per task. */
  jobs?: number;
  sbatchOptions: readonly string[];
  /** Submits nothing. */
  print?: boolean;
}

export interface Submitted {
  /** The shards that are neither finished nor in the queue already. */
  shards: number[];
  /** The shards that an earlier command submitted, and that are still waiting or running. */
  queued: number[];
  script: string;
  arrayJob?: string;
  mergeJob?: string;
  /** With sbatch's --test-only: when the array would start. */
  estimate?: string;
  logs: string;
  warnings: string[];
}

/** A line of the list of jobs, which lets a repeated command see what is still in the queue. */
interface ListedJob extends SlurmJob {
  /** For an array: its shards, and into how many the run was split. */
  array?: { shards: number[]; count: number };
}

/** Writes 0,1,2,5 as 0-2,5. */
const rangesOf = (indices: readonly number[]) =>
  indices
    .map((index, i) => {
      if (indices[i - 1] !== index - 1) return `,${index}`;
      return indices[i + 1] === index + 1 ? '' : `-${index}`;
    })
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

/** We choose the array's indices. Of the user's --array, only the limit on simultaneous tasks can be kept. */
function throttleOf(array: string | undefined, count: number): string {
  const [indices, limit] = (array ?? '').split('%');
  if (indices && indices !== `0-${count - 1}`) {
    throw new UsageError([
      `sbatch's --array=${array} contradicts --shards ${count}, which makes the array 0-${count - 1}.`,
      'Leave it out. To run at most 4 shards at a time, give --array=%4.',
    ]);
  }
  return limit ? `%${limit}` : '';
}

/** The jobs of earlier commands that are still waiting or running, each with only the shards that are. */
function stillQueued(list: string): ListedJob[] {
  const lines = existsSync(list) ? (readFileSync(list, 'utf8').match(/^\{.*\}$/gm) ?? []) : [];
  return lines.flatMap((line) => {
    const job: ListedJob = JSON.parse(line);
    const parts = queuedParts(job);
    if (!parts) {
      throw new DataError([
        `squeue did not say whether job ${job.id} is still queued, and submitting again could run its shards twice.`,
        `Repeat the command when squeue answers. If you know that the job has ended, delete ${list}.`,
      ]);
    }
    if (parts.length === 0) return [];
    const tasks = new Set(parts);
    if (job.array && !tasks.has(job.id))
      job.array.shards = job.array.shards.filter((index) => tasks.has(`${job.id}_${index}`));
    return [job];
  });
}

function checkCount(count: number, earlier: readonly ListedJob[]): void {
  const rival = earlier.find(({ array }) => array && array.count !== count);
  if (rival) {
    throw new UsageError(
      `job ${rival.id} is still preparing this dataset in ${rival.array?.count} shards. Wait for it, or run "scancel ${rival.id}".`,
    );
  }
  const most = maxArraySize();
  if (most !== undefined && count > most) {
    throw new UsageError([
      `--shards ${count} is more than this cluster allows in an array: its MaxArraySize is ${grouped(most)}.`,
      `Give --shards ${most} or fewer, and more CPUs to each with --jobs.`,
    ]);
  }
}

export function submit(submission: Submission): Submitted {
  const { folder, subset, count, jobs, print } = submission;
  const user = readSbatchOptions(submission.sbatchOptions);
  const throttle = throttleOf(user.array, count);
  const ourLogs = resolve(folder, STATE_FOLDER, 'logs');
  const list = join(ourLogs, `${subset}.jobs`);
  const earlier = print ? [] : stillQueued(list);
  const queued = new Set(earlier.flatMap(({ array }) => array?.shards ?? []));
  const shards = submission.unfinished.filter((index) => !queued.has(index));

  const passedOn = [user.words, user.log ? [`--output=${user.log}`] : []];
  const run = `${tensorprep('run', ...submission.words)} --shard "$SLURM_ARRAY_TASK_ID/${count}"`;
  const directives = [
    ['--job-name=tensorprep'],
    [`--array=${rangesOf(shards)}${throttle}`],
    jobs ? [`--cpus-per-task=${jobs}`] : [],
    ...passedOn,
  ];
  const arrayScript = shards.length > 0 ? scriptOf(directives, jobs ? run : `${run} --jobs "$SLURM_CPUS_ON_NODE"`) : '';
  const merge = tensorprep('merge', resolve(folder), '--subset', subset);
  const mergeScript = scriptOf([['--job-name=tensorprep-merge'], ...passedOn], merge);
  const result = {
    shards,
    queued: [...queued],
    logs: user.log ?? ourLogs,
    warnings: [],
    script: `${arrayScript}# When every shard is done:\n# ${merge.replaceAll('\n', '\n# ')}\n`,
  };
  if (print) return result;
  checkCount(count, earlier);
  if (user.testOnly) return { ...result, estimate: testJob(arrayScript || mergeScript) };

  const arrays = earlier.filter(({ array }) => array);
  function enqueue(script: string, log: string, words: string[], array?: ListedJob['array']): ListedJob {
    // In a log's name, % starts a pattern.
    const output = user.log ? [] : [`--output=${join(ourLogs.replaceAll('%', '%%'), log)}`];
    // A job can depend only on jobs of its own cluster.
    const job = { ...submitJob(script, [...output, ...onCluster(arrays[0]?.cluster), ...words]), array };
    appendFileSync(list, `\n${JSON.stringify(job)}\n`);
    return job;
  }
  const waitingMerge = earlier.findLast(({ array }) => !array);
  if (!arrayScript && waitingMerge) return { ...result, mergeJob: waitingMerge.id };
  makeFolder(ourLogs);
  const arrayJob = arrayScript ? enqueue(arrayScript, 'shard-%a.log', [], { shards, count }) : undefined;
  if (arrayJob) arrays.push(arrayJob);
  // The merge starts however the shards end, so that it never waits for ever, and its log names those to run again.
  const before = [...earlier, ...(arrayJob ? [arrayJob] : [])].map(({ id }) => id);
  const mergeJob = enqueue(
    mergeScript,
    'merge.log',
    before.length > 0 ? [`--dependency=afterany:${before.join(':')}`] : [],
  );
  return { ...result, arrayJob: arrayJob?.id, mergeJob: mergeJob.id };
}
