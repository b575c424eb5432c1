// What becomes of the files that a user names, and what a command leaves behind.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  appendFileSync,
  cpSync,
  existsSync,
  readdirSync,
  readlinkSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { create as createTar } from 'tar';
import { prepare, report, verify } from '#dist/index.js';
import { openTensors } from '#dist/store/tensors.js';
import { reserveFile, reserveFolder } from '#dist/store/user-files.js';
import { whileUnchanged } from '#dist/store/watch.js';
import { dataError, inRepository, usageError } from '#test/cli.js';
import { arrays, filled, prepared } from '#test/datasets.js';
import { echoModel } from '#test/onnx.js';
import { file, folder, newPath, text } from '#test/scratch.js';
import { npyBytes } from '#test/tensors.js';

const rules = { flag: '--out', reads: [] };
const notOurs = usageError(/not a file that this command wrote/);
const model = echoModel('float32', [1, 4]);

test("a user's table is kept although it has the heading of saved predictions", async () => {
  const { output } = await prepared({ a: 1 });
  const mine = 'name,prediction,class,probability,label\nsite A,1,,,0\n';
  const savePredictions = file('found.csv', mine);
  await assert.rejects(verify(output, { model, task: 'classification', savePredictions }), notOurs);
  assert.equal(text(savePredictions), mine);
});

test("a user's pipeline is kept although it starts with our schema's comment", async () => {
  const savePipeline = file('mine.yaml', '# yaml-language-server: $schema=/schema.json\n\nstages: []\n');
  await assert.rejects(prepare('array', { input: arrays({ a: 1 }), output: newPath(), savePipeline }), notOurs);
});

test('a report is replaced only until the user edits it', async () => {
  const { output: dataset } = await prepared({ a: 1 });
  const output = newPath('report.html');
  for (const _ of [1, 2]) await report(dataset, { output });
  appendFileSync(output, '<p>My notes</p>');
  await assert.rejects(report(dataset, { output }), notOurs);
});

test('a file of ours is kept once it is edited, even at the same size and time', () => {
  const path = newPath('found.csv');
  reserveFile(path, rules).write('P,255');
  const { atime, mtime } = statSync(path);
  writeFileSync(path, 'P,256');
  utimesSync(path, atime, mtime);
  assert.throws(() => reserveFile(path, rules), notOurs);
});

test('a result in a folder is kept once it is edited, even at the same size', () => {
  const path = newPath();
  const reserve = () => reserveFolder(path, { ...rules, extension: '.png', names: ['a'] });
  reserve().write('a.png', 'one');
  writeFileSync(join(path, 'a.png'), 'two');
  assert.throws(reserve, usageError(/no record of writing/));
});

test('a file stays ours when its folder is copied', () => {
  const path = newPath('found.csv');
  reserveFile(path, rules).write('first');
  const copy = folder();
  cpSync(dirname(path), copy, { recursive: true });
  reserveFile(join(copy, 'found.csv'), rules).write('second');
  assert.equal(text(copy, 'found.csv'), 'second');
});

test('a file that the user saves while the command runs is kept', () => {
  const path = newPath('found.csv');
  const reserved = reserveFile(path, rules);
  writeFileSync(path, 'mine');
  assert.throws(() => reserved.write('ours'), notOurs);
  assert.deepEqual(readdirSync(dirname(path)), ['found.csv']);
  assert.equal(text(path), 'mine');
});

test('of two commands that write one file, the earlier stops', () => {
  const path = newPath('found.csv');
  const earlier = reserveFile(path, rules).open();
  earlier.write(Buffer.from('earlier'));
  reserveFile(path, rules).write('later');
  earlier.write('rest');
  assert.throws(() => earlier.commit(), dataError(/another command/));
  assert.equal(text(path), 'later');
});

/** Sends the signal to a process that is writing `path`, and gives the signal by which it ended. */
async function interrupted(path, signal) {
  const program = `import { reserveFile } from '#dist/store/user-files.js';
    reserveFile(process.argv[1], { flag: '--out', reads: [] }).open().write(Buffer.from('half'));
    console.log('writing');
    setInterval(() => {}, 1000);`;
  const child = spawn(process.execPath, ['--input-type=module', '-e', program, path], { cwd: inRepository('') });
  await once(child.stdout, 'data');
  assert.equal(readdirSync(dirname(path)).length, 1);
  child.kill(signal);
  return (await once(child, 'exit'))[1];
}

test('Ctrl-C ends the process, and leaves no unfinished file', async () => {
  const path = newPath('found.csv');
  assert.equal(await interrupted(path, 'SIGINT'), 'SIGINT');
  assert.deepEqual(readdirSync(dirname(path)), []);
});

test('the next command in a folder clears what a killed one left', async () => {
  const path = newPath('found.csv');
  await interrupted(path, 'SIGKILL');
  reserveFile(join(dirname(path), 'map.txt'), { ...rules, sameAs: 'a 1' }).write('a 1');
  assert.deepEqual(readdirSync(dirname(path)), ['map.txt']);
});

const changed = dataError(/changed while it was read/);

test('a reader stops when a run replaces the tensors', async () => {
  const options = await prepared({ a: 1, b: 2 });
  const dataset = openTensors(options.output);
  const [, second] = dataset.samples();
  writeFileSync(join(options.input, 'b.npy'), filled(3));
  await prepare('array', options);
  assert.throws(() => dataset.read(second, 'tensors'), changed);
  assert.throws(() => [...dataset.samples(1)], changed);
});

test('a reader goes on after a run that had nothing to do', async () => {
  const options = await prepared({ a: 1 });
  const dataset = openTensors(options.output);
  await prepare('array', options);
  assert.equal([...dataset.samples()].length, 1);
});

test("reading one output's folder notices a change of its dataset", async () => {
  const { output } = await prepared({ a: 1 });
  const change = () => appendFileSync(join(output, 'manifest.json'), '\n');
  assert.throws(() => whileUnchanged([join(output, 'tensors')], change), changed);
});

const onLinux = { skip: !existsSync('/proc/self/fd') && 'needs /proc' };

function openFiles() {
  const links = readdirSync('/proc/self/fd').map((name) => `/proc/self/fd/${name}`);
  return links.filter((link) => existsSync(link)).map((link) => readlinkSync(link));
}

test('calls that overlap give back the expanded copies of their archives', onLinux, async () => {
  const before = openFiles();
  const cwd = folder({ 'a.npy': npyBytes('float32', [64, 2], Array(128).fill(1)) });
  const calls = ['one.tar.gz', 'two.tar.gz'].map((name) => {
    createTar({ gzip: true, sync: true, cwd, file: join(cwd, name) }, ['a.npy']);
    return prepare('signal', { input: join(cwd, name), shape: [1, 2, 16], output: newPath() });
  });
  for (const { written } of await Promise.all(calls)) assert.equal(written, 4);
  assert.deepEqual(
    openFiles().filter((path) => path.includes('tensorprep-') && !before.includes(path)),
    [],
  );
});
