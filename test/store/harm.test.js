// No command deletes or replaces a file that it did not write, and a refused call changes nothing.

import assert from 'node:assert/strict';
import { appendFileSync, cpSync, existsSync, linkSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { prepare } from '#dist/index.js';
import { noteOf, reserveFile, reserveFolder } from '#dist/store/user-files.js';
import { dataError, usageError } from '#test/cli.js';
import { arrays, everything, prepared } from '#test/datasets.js';
import { contents, file, folder, newPath, text } from '#test/scratch.js';
import { pipelineFile } from '#test/tensors.js';

test('a run refuses to replace its own input, by whatever path or link it is reached', async () => {
  const { output } = await prepared({ a: 1, b: 2 });
  const tensors = join(output, 'tensors');
  const [linkedFolder, linkedFiles] = [newPath('link'), folder()];
  symlinkSync(tensors, linkedFolder);
  symlinkSync(join(tensors, 'a.npy.npy'), join(linkedFiles, 'x.npy'));
  const before = everything(output);
  for (const input of [tensors, linkedFolder, linkedFiles, join(tensors, 'b.npy.npy')]) {
    await assert.rejects(
      prepare('array', { input, output, dtype: 'float16', overwrite: true }),
      usageError(/reads .* and would replace or remove it/),
    );
    assert.deepEqual(everything(output), before);
  }
  symlinkSync(output, `${output}-link`);
  await assert.rejects(prepare('array', { input: `${output}-link`, output }), usageError(/another folder/));
});

test('an input that is a hard link to a tensor keeps its content when the tensor is replaced', async () => {
  const { output } = await prepared({ a: 1 });
  const input = folder();
  linkSync(join(output, 'tensors/a.npy.npy'), join(input, 'a.npy'));
  const before = contents(input);
  await prepare('array', { input, output, dtype: 'float16', overwrite: true });
  assert.deepEqual(contents(input), before);
});

test("the dataset's own map may give the labels, unless the run would lose some of it", async () => {
  const options = await prepared({ a: 1, b: 2 }, { labels: file('y.txt', 'a.npy 1\nb.npy 0') });
  const labels = join(options.output, 'val_map.txt');
  for (const more of [{ limit: 1 }, { overwrite: true }])
    await assert.rejects(prepare('array', { ...options, labels, ...more }), usageError(/reads .*val_map.txt/));
  await prepare('array', { ...options, labels });
  assert.equal(text(labels), 'a.npy\t1\nb.npy\t0\n');
});

test('labels that lie among the tensors survive --overwrite', async () => {
  const options = await prepared({ a: 1 });
  const labels = join(options.output, 'tensors/labels.txt');
  writeFileSync(labels, 'a.npy 3');
  await prepare('array', { ...options, labels, overwrite: true });
  assert.equal(text(labels), 'a.npy 3');
});

test("a user's file under a name that a removed tensor once had is not taken for ours", async () => {
  const options = await prepared({ a: 1, b: 2 });
  writeFileSync(join(options.input, 'b.npy'), 'damaged');
  await prepare('array', { ...options, maxFailed: 1 });
  rmSync(join(options.input, 'b.npy'));
  const mine = join(options.output, 'tensors/b.npy.npy');
  writeFileSync(mine, 'mine');
  await prepare('array', { ...options, overwrite: true });
  assert.equal(text(mine), 'mine');
});

test('a call that is refused or aborted leaves no folder, and changes no dataset', async () => {
  const input = arrays({ a: 1 });
  const output = join(newPath(), 'deep/er');
  const refused = [
    { signal: AbortSignal.abort() },
    { savePipeline: join(input, 'a.npy') },
    { savePipeline: join(output, 'manifest.json') },
    { savePipeline: join(output, 'tensors/pipeline.yaml') },
    { batch: 2 },
  ];
  for (const more of refused) {
    await assert.rejects(prepare('array', { input, output, ...more }));
    assert.deepEqual(readdirSync(dirname(dirname(dirname(output)))), []);
  }
  await prepare('array', { input, output });
  const before = everything(output);
  for (const more of refused) await assert.rejects(prepare('array', { input, output, overwrite: true, ...more }));
  const late = new AbortController();
  const running = prepare('array', { input, output, overwrite: true, signal: late.signal });
  late.abort();
  await assert.rejects(running, { name: 'AbortError' });
  assert.deepEqual(everything(output), before);
  await assert.rejects(prepare('array', { input, output: file('out', 'mine') }), usageError(/must be a folder/));
});

test('a dataset that was copied without its hidden folder is named as such, and --overwrite replaces it', async () => {
  const { input, output } = await prepared({ a: 1, b: 2 });
  const copy = newPath();
  cpSync(output, copy, { recursive: true, filter: (path) => !path.includes('.tensorprep') });
  const options = { input, output: copy, target: 'raw' };
  await assert.rejects(prepare('array', options), usageError(/without its hidden .tensorprep/));
  assert.ok(!existsSync(join(copy, '.tensorprep')));
  await prepare('array', { ...options, overwrite: true });
  assert.deepEqual(readdirSync(join(copy, 'tensors')), ['a.bin', 'b.bin']);
});

test('a named file replaces only an earlier one of its kind, and never an input or a record', async () => {
  const rules = { flag: '--out', reads: [] };
  const path = join(newPath(), 'new/file.txt');
  const reserved = reserveFile(path, rules);
  assert.ok(!existsSync(dirname(path)));
  reserved.write('ours 1');
  reserveFile(path, rules).write('ours 2');
  const abandoned = reserveFile(path, rules).open();
  abandoned.write('ours 3');
  abandoned.discard();
  assert.deepEqual([text(path), readdirSync(dirname(path))], ['ours 2', ['.tensorprep-results-file.txt', 'file.txt']]);

  const [link, hard] = [newPath('link'), newPath('hard')];
  symlinkSync(path, link);
  linkSync(path, hard);
  for (const other of [path, link, hard])
    assert.throws(
      () => reserveFile(other, { ...rules, reads: [path], overwrite: true }),
      usageError(/which this command reads/),
    );
  assert.throws(() => reserveFile(file('notes', 'mine'), rules), usageError(/not a file that this command wrote/));
  assert.throws(() => reserveFile(join(path, 'below'), rules), usageError(/is a file/));
  const { output } = await prepared({ a: 1 });
  for (const name of ['val_map.txt', 'manifest.json', 'tensors/new.txt'])
    assert.throws(
      () => reserveFile(join(output, name), { ...rules, overwrite: true }),
      usageError(/or the records of/),
    );
});

test("a results folder loses our earlier results, and keeps everyone else's files", () => {
  const path = folder({ 'mine.npy': 'mine' });
  const reserve = (names, reads = []) =>
    reserveFolder(path, { flag: '--out', reads, extension: '.npy', names, note: { names } });
  const first = reserve(['a', 'b', 'c']);
  for (const name of ['a', 'b', 'c']) first.write(`${name}.npy`, '1');
  assert.match(first.warnings.join(), /mine.npy/);
  writeFileSync(join(path, 'c.npy'), 'edited');
  assert.throws(() => reserve(['c']), usageError(/c.npy.*names that the results need/));
  assert.throws(() => reserve(['a'], [join(path, 'b.npy')]), usageError(/which this command reads/));
  const second = reserve(['a']);
  assert.throws(() => second.write('../a.npy', '2'), dataError(/leads out/));
  second.write('a.npy', '2');
  assert.deepEqual([readdirSync(path), noteOf(path)], [['a.npy', 'c.npy', 'mine.npy'], { names: ['a'] }]);
});

test('a saved pipeline is replaced only until it is edited, however long it is', async () => {
  const savePipeline = newPath('saved.yaml');
  const pipeline = pipelineFile(['read-array'], { description: 'word '.repeat(1200) });
  const save = () => prepare(pipeline, { input: arrays({ a: 1 }), output: newPath(), savePipeline, dryRun: true });
  for (const _ of [1, 2]) await save();
  appendFileSync(savePipeline, '# mine\n');
  await assert.rejects(save(), usageError(/not a file that this command wrote/));
});

test("a user's file that has a batch's name is kept, where the subset's name has a digit too", async () => {
  const options = { input: arrays({ a: 1, b: 2, c: 3 }), target: 'raw', batch: 2, subset: 'val2', overwrite: true };
  const output = folder({ 'tensors/val2_000001.bin': 'mine' });
  await assert.rejects(prepare('array', { ...options, output }), usageError(/names that this run needs/));
  assert.equal(text(output, 'tensors/val2_000001.bin'), 'mine');
});
