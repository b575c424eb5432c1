// Two runs never write into one output under different recipes, and two samples never share a file.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync, mkdirSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { Worker } from 'node:worker_threads';
import { merge, prepare } from '#dist/index.js';
import { identityOf } from '#dist/stages/identity.js';
import { keptChoice } from '#dist/store/state/claims.js';
import { timing } from '#dist/store/state/lock.js';
import { Workspace } from '#dist/store/state/workspace.js';
import { dataError, usageError } from '#test/cli.js';
import { arrays, filled, prepared, valuesIn } from '#test/datasets.js';
import { file, folder, newPath, text } from '#test/scratch.js';

const busy = usageError(/another run \(process \d+/);
const shard = (index) => ({ index, count: 2 });

test('a live shard keeps out plain runs, merges and its own double, and lets other shards in', async () => {
  const options = { input: arrays({ a: 1, b: 2 }), output: newPath() };
  for (const index of [0, 1]) await prepare('array', { ...options, shard: shard(index) });
  await new Workspace(options.output, shard(0)).exclusively(async () => {
    await assert.rejects(prepare('array', { ...options, overwrite: true }), busy);
    await assert.rejects(prepare('array', { ...options, shard: shard(0) }), busy);
    await assert.rejects(merge(options.output), busy);
    await prepare('array', { ...options, shard: shard(1) });
  });
  await new Workspace(options.output).exclusively(() =>
    assert.rejects(prepare('array', { ...options, shard: shard(1) }), busy),
  );
});

test('of two shards that start together with different recipes, one is refused', async () => {
  const options = { input: arrays({ a: 1, b: 2 }), output: newPath() };
  const outcomes = await Promise.allSettled(
    ['float16', 'float64'].map((dtype, index) => prepare('array', { ...options, dtype, shard: shard(index) })),
  );
  const refusals = outcomes.flatMap(({ reason }) => reason?.message ?? []);
  assert.equal(refusals.length, 1);
  assert.match(refusals[0], /different recipe/);
});

test('a lock of another thread of this process holds, until that thread ends', async () => {
  const options = { input: arrays({ a: 1 }), output: newPath() };
  const code = `import { parentPort } from 'node:worker_threads';
    import { Workspace } from '${new URL('../../dist/store/state/workspace.js', import.meta.url)}';
    new Workspace(${JSON.stringify(options.output)}).exclusively(() => new Promise((done) => {
      parentPort.on('message', done).postMessage('locked');
    }));`;
  const worker = new Worker(file('hold.mjs', code));
  await once(worker, 'message');
  await assert.rejects(prepare('array', options), busy).finally(() => worker.terminate());
  assert.equal((await prepare('array', options)).written, 1);
});

test('a lock from another host holds while it changes and falls when it does not, whatever its time says', async (context) => {
  const { silence } = timing;
  context.after(() => Object.assign(timing, { silence }));
  const options = await prepared({ a: 1 });
  const lock = join(options.output, '.tensorprep/shard-1-of-4.lock');
  for (const skew of [-86_400, 86_400]) {
    const touch = () => utimesSync(lock, 0, Date.now() / 1000 + skew);
    writeFileSync(lock, `41 not-${hostname()}`);
    touch();
    Object.assign(timing, { silence });
    const heartbeat = setInterval(touch, 10);
    await assert.rejects(prepare('array', options), busy).finally(() => clearInterval(heartbeat));
    timing.silence = 100;
    await prepare('array', options);
    assert.ok(!existsSync(lock));
  }
});

test("a source never takes the file of another subset's source of the same stem", async () => {
  const { output } = await prepared({ a: 1 }, { target: 'raw' });
  await assert.rejects(
    prepare('array', { input: folder({ 'a.NPY': filled(2) }), output, target: 'raw', subset: 'cal' }),
    usageError(/a.npy is in the subset "val" already.*same file/),
  );
  assert.deepEqual(valuesIn(output), { 'a.npy': 1 });
});

test('a source that lost its file to another of the same stem is made again when it comes back', async () => {
  const options = await prepared({ a: 1 }, { target: 'raw' });
  await prepare('array', { ...options, input: folder({ 'a.NPY': filled(2) }) });
  assert.deepEqual(valuesIn(options.output), { 'a.NPY': 2 });
  await prepare('array', options);
  assert.deepEqual(valuesIn(options.output), { 'a.npy': 1 });
});

test('where the file system ignores letter case, names that differ only in it are refused', async (context) => {
  const output = folder();
  mkdirSync(join(output, '.tensorprep'));
  if (existsSync(join(output, '.TENSORPREP'))) return context.skip('the sources cannot be made on this file system');
  symlinkSync('.tensorprep', join(output, '.TENSORPREP'));
  await assert.rejects(
    prepare('array', { input: arrays({ a: 1, A: 2 }), output, overwrite: true }),
    dataError(/would both be written as/),
  );
});

test("a stage's identity changes with its defaults and its arithmetic, and not with an option that does nothing new", () => {
  const before = identityOf({ name: 'quantize' }, { scale: [2], rounding: 'half-even' });
  const grown = { name: 'quantize', neutral: { dither: false } };
  assert.deepEqual(identityOf(grown, { dither: false, rounding: 'half-even', scale: [2] }), before);
  assert.notDeepEqual(identityOf(grown, { dither: true, rounding: 'half-even', scale: [2] }), before);
  assert.notDeepEqual(identityOf({ name: 'quantize' }, { scale: [2], rounding: 'floor' }), before);
  assert.notDeepEqual(identityOf({ name: 'quantize', revision: 1 }, { scale: [2], rounding: 'half-even' }), before);
});

test('a dataset keeps how its pipeline was chosen, for shards and later runs, until it is overwritten', async () => {
  const options = { input: arrays({ a: 1, b: 2 }), output: newPath() };
  const choice = { name: 'array', evidence: 'assumed' };
  const shown = () => JSON.parse(text(options.output, 'manifest.json')).recipe;
  assert.equal(keptChoice(options.output), undefined);
  await prepare('array', { ...options, shard: shard(0), chosen: choice });
  assert.deepEqual(keptChoice(options.output), choice);
  await prepare('array', { ...options, shard: shard(1) });
  await merge(options.output);
  assert.deepEqual(shown(), choice);
  await prepare('array', { ...options, overwrite: true });
  assert.equal(shown(), undefined);
});
