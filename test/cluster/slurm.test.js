import assert from 'node:assert/strict';
import { chmodSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { submit } from '#dist/cluster/slurm.js';
import { usageError } from '#test/cli.js';
import { folder, newPath } from '#test/scratch.js';

const PATH = process.env.PATH;

/** Puts stand-ins for Slurm's commands on the PATH. They number jobs from 101, and the queue is what `setQueue` says. */
function mockSlurm({ replySuffix = '' } = {}) {
  const scripts = {
    sbatch: `[ "$1" = --test-only ] && { echo 'sbatch: Job 9 to start at noon' >&2; exit; }
      { echo "$*"; cat; printf '\\0'; } >> "$home/calls"; echo "$((100 + $(tr -cd '\\0' < "$home/calls" | wc -c)))${replySuffix}"`,
    squeue: 'cat "$home/queue"',
    scontrol: 'echo "MaxArraySize            = 10"',
  };
  const home = folder({ calls: '', queue: '' });
  for (const [name, script] of Object.entries(scripts)) {
    writeFileSync(join(home, name), `#!/bin/sh\nhome='${home}'\n${script}\n`);
    chmodSync(join(home, name), 0o755);
  }
  process.env.PATH = `${home}:${PATH}`;
  const output = newPath();
  return {
    output,
    calls: () => readFileSync(join(home, 'calls'), 'utf8').split('\0').slice(0, -1),
    setQueue: (text) => writeFileSync(join(home, 'queue'), text),
    breakQueue: () => rmSync(join(home, 'queue')),
    submit: (sbatchOptions = [], count = 3) =>
      submit({ folder: output, subset: 'val', words: ['array'], count, unfinished: [0, 1, 2], sbatchOptions }),
  };
}

test('--test-only gives the estimate, and submits and writes nothing', () => {
  const slurm = mockSlurm();
  const { estimate, arrayJob, mergeJob } = slurm.submit(['--test-only']);
  assert.match(estimate, /to start at noon/);
  assert.deepEqual([arrayJob, mergeJob, slurm.calls(), existsSync(slurm.output)], [undefined, undefined, [], false]);
});

test('an sbatch that ends without reading the script is still heard', () => {
  // The script is longer than a pipe holds.
  assert.match(mockSlurm().submit(['--test-only', `--comment=${'x'.repeat(1e6)}`]).estimate, /to start at noon/);
});

test("the user's --array may limit the tasks that run at once, but not choose them", () => {
  const slurm = mockSlurm();
  for (const words of [['--array=0-9'], ['-a', '1'], ['-a1-2%1'], ['--arr', '4']])
    assert.throws(() => slurm.submit(words), usageError(/contradicts --shards 3/));
  slurm.submit(['--array=0-2%2', '--account', 'lab']);
  const [array, merge] = slurm.calls();
  assert.match(array, /#SBATCH --array=0-2%2\n#SBATCH --account lab\n/);
  assert.doesNotMatch(merge, /--array/);
});

test('more shards than MaxArraySize are refused before anything is submitted', () => {
  const slurm = mockSlurm();
  assert.throws(() => slurm.submit([], 11), usageError(/MaxArraySize is 10/));
  assert.deepEqual(slurm.calls(), []);
});

test("the user's log replaces ours, however it is spelled", () => {
  for (const words of [['-o', 'my.log'], ['-omy.log'], ['--output', 'my.log'], ['--out=my.log']]) {
    const slurm = mockSlurm();
    assert.equal(slurm.submit(words).logs, 'my.log');
    for (const call of slurm.calls()) assert.deepEqual(call.match(/--output=.*/g), ['--output=my.log']);
  }
  const slurm = mockSlurm();
  slurm.submit(['--comment=no-o', '--open-mode=append']);
  assert.match(slurm.calls()[0], /--output=.*shard-%a.log/);
});

test('a repeated command submits only the shards that are not in the queue', () => {
  const slurm = mockSlurm();
  slurm.submit();
  slurm.setQueue('101_0\n101_1\n101_2\n102\n');
  const again = slurm.submit();
  assert.deepEqual([again.shards, again.queued, again.mergeJob, slurm.calls().length], [[], [0, 1, 2], '102', 2]);
  assert.throws(() => slurm.submit([], 4), usageError(/job 101 is still preparing/));
  slurm.setQueue('101_1\n102\n');
  assert.deepEqual(slurm.submit().shards, [0, 2]);
  assert.match(slurm.calls()[3], /--dependency=afterany:101:102:103\n/);
});

test('the merge follows the array to the cluster that Slurm chose', () => {
  const slurm = mockSlurm({ replySuffix: ';north' });
  const { arrayJob, mergeJob } = slurm.submit(['--clusters=north,south']);
  assert.deepEqual([arrayJob, mergeJob], ['101', '102']);
  assert.match(slurm.calls()[1], /--clusters=north --dependency=afterany:101\n/);
});

test('nothing is submitted again while squeue cannot say what is queued', () => {
  const slurm = mockSlurm();
  slurm.submit();
  slurm.breakQueue();
  assert.throws(slurm.submit, /squeue did not say whether job 101/);
  assert.equal(slurm.calls().length, 2);
});
