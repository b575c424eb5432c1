// Slurm's commands, and the options of sbatch that interfere with a job array of ours.
import { spawnSync } from 'node:child_process';
import { DataError, UsageError } from '../errors.js';

const QUERY_TIMEOUT_MS = 20_000;

export interface SlurmJob {
  id: string;
  /** Slurm names the cluster when it chose among several. The id means nothing on the others. */
  cluster?: string;
}

export interface SbatchOptions {
  /** The words to pass on, without --array. */
  words: string[];
  /** The value of --array, such as 0-15%4. */
  array?: string;
  /** The value of --output. */
  log?: string;
  testOnly: boolean;
}

/** sbatch takes any unambiguous start of a long option, and a value with or without a space before it. */
export function readSbatchOptions(given: readonly string[]): SbatchOptions {
  const options: SbatchOptions = { words: [], testOnly: false };
  const words = given.values();
  for (const word of words) {
    const [, flag = '', attached] = /^(--[\w-]+|-\w)(?:=?(.+))?$/s.exec(word) ?? [];
    const is = (long: string, short?: string) => flag === short || (flag.length > 3 && long.startsWith(flag));
    const value = () => attached ?? words.next().value;
    if (is('--array', '-a')) {
      options.array = value();
    } else if (is('--output', '-o')) {
      options.log = value();
    } else if (is('--test-only')) {
      options.testOnly = true;
    } else {
      options.words.push(word);
    }
  }
  return options;
}

function sbatch(script: string, words: readonly string[]) {
  const reply = spawnSync('sbatch', words, { input: script, encoding: 'utf8' });
  // An sbatch that objects to an option ends before it has read the script, and its own message matters more.
  if (reply.error && (reply.error as NodeJS.ErrnoException).code !== 'EPIPE') {
    throw new UsageError(
      `cannot run sbatch (${reply.error.message}). Run this where Slurm is, or get the script with --print.`,
      { cause: reply.error },
    );
  }
  if (reply.status !== 0) throw new DataError(`sbatch refused the job: ${reply.stderr.trim()}`);
  return reply;
}

/** Slurm's estimate of when the job would start. Nothing is submitted. */
export const testJob = (script: string): string => sbatch(script, ['--test-only']).stderr.trim();

export function submitJob(script: string, words: readonly string[]): SlurmJob {
  const { stdout, stderr } = sbatch(script, ['--parsable', ...words]);
  const [, id, cluster] = /^(\d+)(?:;(\S+))?\s*$/m.exec(stdout) ?? [];
  if (!id) throw new DataError(`sbatch gave no job number. It said: ${`${stdout}${stderr}`.trim() || 'nothing'}`);
  return { id, cluster };
}

export const onCluster = (cluster: string | undefined): string[] => (cluster ? [`--clusters=${cluster}`] : []);

const query = (command: string, ...words: string[]) =>
  spawnSync(command, words, { encoding: 'utf8', timeout: QUERY_TIMEOUT_MS });

/** How many tasks an array may have. Undefined if Slurm does not say, and sbatch is then the judge. */
export function maxArraySize(): number | undefined {
  const [, size] = /^MaxArraySize\s*=\s*(\d+)/m.exec(query('scontrol', 'show', 'config').stdout ?? '') ?? [];
  return size === undefined ? undefined : Number(size);
}

/** What is waiting or running of a job: `12` for a plain job, `12_3` for an array's task. Undefined if squeue fails. */
export function queuedParts({ id, cluster }: SlurmJob): string[] | undefined {
  const reply = query('squeue', '--noheader', '--array', '--format=%i', `--jobs=${id}`, ...onCluster(cluster));
  // Slurm forgets a job some minutes after its end.
  if (reply.status !== 0) return /Invalid job id/i.test(reply.stderr ?? '') ? [] : undefined;
  return reply.stdout.split(/\s+/).filter((word) => word === id || word.startsWith(`${id}_`));
}
