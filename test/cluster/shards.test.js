import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { merge, prepare } from '#dist/index.js';
import { dataError, demo, fails, json, needs, succeeds, usageError } from '#test/cli.js';
import { contents, file, folder, newPath, text } from '#test/scratch.js';
import { decode, npyBytes, pipelineFile } from '#test/tensors.js';

const samples = { input: demo.input, labels: demo.labels };
const shard = (index, count = 3) => ({ index, count });

async function inOneProcess(pipeline, options) {
  const output = newPath();
  await prepare(pipeline, { ...options, output });
  return contents(output);
}

test('three shards at once, merged, give what one process does', async () => {
  const arrays = folder(Object.fromEntries([1, 2].map((n) => [`${n}.npy`, npyBytes('float32', [4], [n, 2, 3, 4])])));
  const signals = { input: arrays, shape: [1, 2], target: 'stacked', labels: file('y.txt', '3\n2\n1\n0') };
  for (const [pipeline, options] of [
    [demo.pipeline, samples],
    ['signal', signals],
  ]) {
    const output = newPath();
    await Promise.all(
      [0, 1, 2].map((index) => prepare(pipeline, { ...options, output, shard: shard(index), jobs: 1 })),
    );
    assert.ok(!existsSync(join(output, 'val_map.txt')));
    succeeds('merge', output);
    assert.deepEqual(contents(output), await inOneProcess(pipeline, options));
    assert.equal((await prepare(pipeline, { ...options, output })).written, 0);
  }
});

test('merge refuses missing, mixed and changed shards, and names what to run again', async () => {
  const output = newPath();
  const run = (index, options) => prepare(demo.pipeline, { ...samples, output, shard: shard(index), ...options });
  assert.equal((await run(0)).written, 22);
  fails(1, /2 of 3 shards.*\n.*--shard 1\/3, --shard 2\/3/, 'merge', output);
  await assert.rejects(run(1, { set: ['normalize.mean=0'] }), usageError(/different recipe/));
  await assert.rejects(run(3), usageError(/count from 0/));
  await run(1, { limit: 10 });
  await run(2);
  await assert.rejects(merge(output), dataError(/mixed.*--shard 1\/3,/s));
  await run(1);
  rmSync(join(output, 'int8_linear/circle_2.jpg.npy'));
  await assert.rejects(merge(output), dataError(/changed.*with --shard 2\/3,/s));
  assert.deepEqual([(await run(2)).reused, (await merge(output)).samples], [20, 64]);
});

test('after a change of labels, merge refuses, and then names the shards that lag behind the latest', async () => {
  const options = { input: demo.input, labels: file('map.txt', text(demo.labels)), output: newPath(), limit: 3 };
  for (const index of [0, 1, 2]) await prepare(demo.pipeline, { ...options, shard: shard(index) });
  await sleep(20);
  writeFileSync(options.labels, text(demo.labels).replace('\t0', '\t1'));
  await assert.rejects(merge(options.output), dataError(/map.txt has changed/));
  await prepare(demo.pipeline, { ...options, shard: shard(1) });
  await assert.rejects(merge(options.output), dataError(/with --shard 0\/3, --shard 2\/3,/));
});

test('merge refuses labels of samples that have changed, because it reads those itself', async () => {
  const [labels, output] = [file('y.txt', '1\n0'), newPath()];
  const input = file('a.npy', npyBytes('float32', [4], [1, 2, 3, 4]));
  await prepare('signal', { input, labels, output, shape: [1, 2], shard: shard(0, 1) });
  writeFileSync(labels, '0\n1\n');
  await assert.rejects(merge(output), dataError(/y.txt has changed.*--shard 0\/1/s));
});

const awkward = () => {
  const input = newPath(`it's "a" $(touch x) 100%`);
  cpSync(demo.input, input, { recursive: true });
  return { input, labels: demo.labels, output: newPath(`out 'of' \`it\` %a`) };
};

test('the printed script runs a shard, whatever the paths hold, and lists only unfinished shards', async () => {
  const options = { ...awkward(), shards: 3, print: true, set: ['quantize.scale=0.01'] };
  const script = () => succeeds('slurm', demo.pipeline, options, '--', '--time=5', '--comment=a b').stdout;
  assert.match(script(), /#SBATCH --array=0-2\n#SBATCH --time=5 "--comment=a b"/);
  execFileSync('bash', [file('job.sh', script())], {
    env: { ...process.env, SLURM_ARRAY_TASK_ID: '1', SLURM_CPUS_ON_NODE: '1' },
  });
  assert.equal(Object.keys(contents(options.output)).length, 21);
  assert.match(script(), /--array=0,2\n/);
});

test('--profile gives the time of each stage', () => {
  const { profile } = json('run', 'mlperf-resnet50', { input: demo.input, limit: 4, output: newPath(), profile: true });
  assert.deepEqual(Object.keys(profile).sort(), [
    'center-crop',
    'checksum and write',
    'decode-image',
    'normalize + quantize + layout',
    'resize',
  ]);
});

test(
  'a Slurm array with one task killed and run again gives what one process does',
  needs(process.env.TENSORPREP_TEST_SLURM, 'needs a Slurm of its own: .ci/slurm npm test'),
  async () => {
    const options = awkward();
    const gate = newPath('open');
    const waiting = `import { existsSync } from 'node:fs'; import { setTimeout } from 'node:timers/promises'; let seen = 0;
    export default { async apply(tensor) {
      while (process.env.SLURM_ARRAY_TASK_ID === '1' && seen++ >= 5 && !existsSync(${JSON.stringify(gate)})) await setTimeout(50);
      return tensor; } };`;
    const pipeline = pipelineFile([decode(), { 'center-crop': { size: 8 } }, file('wait.mjs', waiting)]);
    async function until(isSo) {
      for (let tries = 0; !isSo(); tries++) {
        assert.ok(tries < 1200, 'Slurm took too long');
        await sleep(100);
      }
    }
    const drained = () => until(() => execFileSync('squeue', ['--noheader']).length === 0);
    const submitted = () =>
      JSON.parse(succeeds('slurm', pipeline, { ...options, shards: 3, jobs: 1, json: true }, '--', '--time=5').stdout);

    const { arrayJob, logs } = submitted();
    await until(() => existsSync(join(options.output, 'tensors/circle_4.jpg.npy')));
    execFileSync('scancel', ['--signal=KILL', '--full', `${arrayJob}_1`]);
    await drained();
    assert.match(text(logs, 'merge.log'), /--shard 1\/3/);
    const finished = join(options.output, 'tensors/circle_0.jpg.npy');
    const { mtimeMs } = statSync(finished);
    cpSync(pipeline, gate);
    assert.deepEqual(submitted().shards, [1]);
    await drained();
    assert.deepEqual(
      [contents(options.output), statSync(finished).mtimeMs],
      [await inOneProcess(pipeline, options), mtimeMs],
    );
  },
);
