// What changes under a run, or between two, is noticed.
import assert from 'node:assert/strict';
import { cpSync, mkdirSync, readdirSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { create } from 'tar';
import { merge, prepare } from '#dist/index.js';
import { dataError, usageError } from '#test/cli.js';
import { arrays, everything, filled, prepared, valuesIn } from '#test/datasets.js';
import { contents, newPath } from '#test/scratch.js';

/** Options that make a change once the first source is finished. */
function meanwhile(change) {
  let pending = change;
  const onProgress = () => {
    pending?.();
    pending = undefined;
  };
  return { jobs: 1, onProgress };
}

test('a source that is replaced by one of the same size and time is redone', async () => {
  const options = { input: arrays({ a: 1 }), output: newPath() };
  const path = join(options.input, 'a.npy');
  utimesSync(path, 1000, 1000);
  await prepare('array', options);
  const { ctimeMs } = statSync(path);
  while (statSync(path).ctimeMs === ctimeMs) writeFileSync(path, filled(2));
  utimesSync(path, 1000, 1000);
  await prepare('array', options);
  assert.deepEqual(valuesIn(options.output), { 'a.npy': 2 });
});

test('a source that changes after it was converted fails the run, and the same command puts it right', async () => {
  const options = { input: arrays({ a: 1, b: 2 }), output: newPath() };
  const path = join(options.input, 'a.npy');
  utimesSync(path, 1000, 1000);
  const rewrite = meanwhile(() => writeFileSync(path, filled(3)));
  await assert.rejects(prepare('array', { ...options, ...rewrite }), dataError(/a.npy: changed during the run/));
  assert.equal((await prepare('array', options)).written, 1);
  assert.deepEqual(valuesIn(options.output), { 'a.npy': 3, 'b.npy': 2 });
});

test('an archive that is repacked under a run never gives a tensor under a wrong name', async () => {
  const cwd = arrays({ a: 1, b: 2, c: 3 });
  const [input, repacked, output] = [newPath('in.tar'), newPath('in.tar'), newPath()];
  create({ file: input, cwd, sync: true }, ['a.npy', 'b.npy', 'c.npy']);
  create({ file: repacked, cwd, sync: true }, ['c.npy', 'a.npy', 'b.npy']);
  const swap = meanwhile(() => renameSync(repacked, input));
  await assert.rejects(prepare('array', { input, output, ...swap }), dataError(/changed during the run/));
  assert.deepEqual(readdirSync(join(output, 'tensors')), ['a.npy.npy']);
  await prepare('array', { input, output });
  assert.deepEqual(valuesIn(output), { 'a.npy': 1, 'b.npy': 2, 'c.npy': 3 });
});

test("every run names the tensors that no map lists, and not another subset's", async () => {
  const options = await prepared({ a: 1, b: 2 });
  const cal = { ...options, input: arrays({ c: 3 }), subset: 'cal' };
  assert.deepEqual((await prepare('array', cal)).warnings, []);
  renameSync(join(options.input, 'b.npy'), join(options.input, 'd.npy'));
  for (const each of [options, options, cal])
    assert.match((await prepare('array', each)).warnings.join(), /1 file that no map lists \(b.npy.npy\)/);
});

for (const target of ['npy', 'stacked']) {
  test(`any one record or state file of --target ${target} that is left empty is made again`, async () => {
    const options = await prepared({ a: 1, b: 2 }, { target });
    const [whole, expected] = [newPath(), contents(options.output)];
    cpSync(options.output, whole, { recursive: true });
    for (const [name, content] of Object.entries(everything(whole))) {
      if (!content) continue;
      rmSync(options.output, { recursive: true });
      cpSync(whole, options.output, { recursive: true });
      writeFileSync(join(options.output, name), '');
      await prepare('array', options);
      assert.deepEqual(contents(options.output), expected, name);
    }
  });
}

test('tensors whose recipe is on no record any more are not reused', async () => {
  const options = await prepared({ a: 1 });
  for (const name of ['manifest.json', '.tensorprep/outputs/tensors/claim.json'])
    writeFileSync(join(options.output, name), '');
  await assert.rejects(prepare('array', options), usageError(/recipe of .* is not known.*claim.json/));
  assert.equal((await prepare('array', { ...options, overwrite: true })).written, 1);
});

async function inShards(options) {
  for (const index of [0, 1]) await prepare('array', { ...options, shard: { index, count: 2 } });
}

test('merge refuses an input that has gained a source, and a shard whose record is empty', async () => {
  const options = { input: arrays({ a: 1, c: 3 }), output: newPath() };
  await inShards(options);
  writeFileSync(join(options.input, 'notes.md'), 'no source');
  writeFileSync(join(options.input, 'b.npy'), filled(2));
  await assert.rejects(merge(options.output), dataError(/gained 1 source since the shards ran: b.npy/));
  await inShards(options);
  assert.equal((await merge(options.output)).samples, 3);
  writeFileSync(join(options.output, '.tensorprep/shard-1-of-2.val.done'), '');
  await assert.rejects(merge(options.output), dataError(/with --shard 1\/2,/));
});

test('merge refuses shards whose tensors have since been made with another recipe', async () => {
  const options = { input: arrays({ a: 1, b: 2 }), output: newPath() };
  await inShards(options);
  await prepare('array', { ...options, dtype: 'float16', overwrite: true });
  await assert.rejects(merge(options.output), dataError(/another recipe/));
});

test("shards make a joined array again in one round, whichever shard's source has changed", async () => {
  const options = await prepared({ a: 1, b: 2 }, { target: 'stacked' });
  writeFileSync(join(options.input, 'b.npy'), filled(5));
  utimesSync(join(options.input, 'b.npy'), 1000, 1000);
  await inShards(options);
  await merge(options.output);
  assert.deepEqual(valuesIn(options.output), { 'a.npy': 1, 'b.npy': 5 });
});

test('a merge that fails while it joins goes on when it is repeated', async () => {
  const options = { input: arrays({ a: 1, b: 2, c: 3 }), output: newPath(), target: 'stacked' };
  await inShards(options);
  const obstacle = join(options.output, 'tensors/val.npy');
  mkdirSync(obstacle);
  await assert.rejects(merge(options.output));
  rmSync(obstacle, { recursive: true });
  await merge(options.output);
  assert.deepEqual(valuesIn(options.output), { 'a.npy': 1, 'b.npy': 2, 'c.npy': 3 });
  assert.deepEqual(readdirSync(join(options.output, '.tensorprep/outputs/tensors/parts')), []);
});
