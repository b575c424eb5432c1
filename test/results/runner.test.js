// verify --runner. The commands hand their input back, so each sample's values are also its scores.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { setTimeout as delay } from 'node:timers/promises';
import { prepare, score, verify } from '#dist/index.js';
import { filledIn } from '#dist/results/runner/command.js';
import { runInShell } from '#dist/results/runner/shell.js';
import { bin, dataError, succeeds, usageError } from '#test/cli.js';
import { echoModel } from '#test/onnx.js';
import { file, folder, newPath, text } from '#test/scratch.js';
import { npyBytes } from '#test/tensors.js';

const rows = [
  [9, 0, 0],
  [0, 9, 0],
  [0, 0, 9],
  [9, 0, 0],
];
const model = echoModel('float32', [1, 3]);

function optionsFor(names = ['a', 'b', 'c', 'd'], values = rows) {
  const input = folder(
    Object.fromEntries(names.map((name, i) => [`${name}.npy`, npyBytes('float32', [3], values[i])])),
  );
  const labels = file('y.tsv', names.map((name, i) => `${name}.npy\t${[0, 1, 2, 1][i]}\n`).join(''));
  return { input, labels, output: newPath() };
}

async function prepared(more = {}, options = optionsFor()) {
  await prepare('array', { ...options, ...more });
  return more.output ?? options.output;
}

const npy = await prepared();
const raw = await prepared({ target: 'raw' });
const EACH = 'cp {input} {output}';
const ALL = 'cp {inputs}/* {output}';
const linesOf = (path) => text(path).trim().split('\n');

test('a command is called for each file, and no model is needed', async () => {
  const progress = [];
  const { top1, backend } = await verify(npy, { runner: EACH, onProgress: ({ done }) => progress.push(done) });
  assert.deepEqual([top1, backend, progress], [0.75, 'runner', [1, 2, 3, 4]]);
});

test('run --verify takes a runner', async () => {
  const { verification } = await prepare('array', { ...optionsFor(), verify: true, runner: ALL });
  assert.equal(verification.top1, 0.75);
});

test('with --limit, the folder and the list hold only those samples', async () => {
  const seen = newPath();
  const { samples } = await verify(npy, { limit: 2, runner: `ls {inputs} > ${seen}; cp $(cat {list}) {output}` });
  assert.deepEqual([samples, linesOf(seen)], [2, ['a.npy.npy', 'b.npy.npy']]);
});

for (const options of [{ target: 'raw', batch: 3 }, { target: 'stacked' }]) {
  test(`the result of a file of several samples is split among them, for ${options.target}`, async () => {
    assert.equal((await verify(await prepared(options), { runner: EACH, dtype: 'float32' })).top1, 0.75);
  });
}

test("names that the shell would run stay text, also in a second shell and in the user's quotes", async () => {
  const marker = 'tensorprep-was-run';
  const names = [`a $(touch ${marker})`, "b'c", 'c;d `x`', 'd {output}'];
  const dataset = await prepared({ output: newPath("it's $HOME") }, optionsFor(names));
  for (const runner of [EACH, 'cp "{input}" \'{output}\'', "sh -c 'cp {input} {output}'", ALL])
    assert.equal((await verify(dataset, { runner })).top1, 0.75, runner);
  assert.ok(!existsSync(marker));
});

test('a path that is not plain is quoted for the place where it stands', async () => {
  const output = 'a b\'"$HOME`x`\\';
  const log = newPath();
  const command = filledIn(`printf '%s\\n' {output} "{output}" '{output}' "it's {output}"`, { output });
  await runInShell(command, { log, seconds: 60, signal: new AbortController().signal });
  assert.deepEqual(linesOf(log), [output, output, output, `it's ${output}`]);
});

test('a command without the placeholders that it needs is a wrong call', async () => {
  await assert.rejects(verify(npy, { runner: 'cat {input}' }), usageError(/needs \{output\}/));
  await assert.rejects(verify(npy, { runner: 'ls {output}' }), usageError(/either \{input\}/));
  await assert.rejects(verify(npy, { runner: 'ls {input} {list} {output}' }), usageError(/either \{input\}/));
  await assert.rejects(verify(npy, {}), usageError(/--model, or --runner/));
});

test("a failure names the file and shows the end of the command's output", () =>
  assert.rejects(
    verify(npy, { runner: 'seq 100; echo no device >&2; exit 3 # {input} {output}' }),
    dataError(/failed on a.npy.npy: it exited with status 3.*ends with:\s+87\n.*100\s+no device$/s),
  ));

for (const placeholder of ['{input}', '{inputs}']) {
  test(`a command with ${placeholder} that leaves nothing is a failure`, () =>
    assert.rejects(verify(npy, { runner: `true ${placeholder} {output}` }), dataError(/left no result/)));
}

test('a sample that one call for all leaves out counts as wrong, and is a problem', async () => {
  const { top1, problems } = await verify(npy, { runner: `${ALL}; rm {output}/a.*` });
  assert.equal(top1, 0.5);
  assert.match(problems[0], /1 sample has no result/);
});

test('a command that returns one stale result for every file is a problem', async () => {
  const { problems } = await verify(npy, { runner: `cp ${npy}/tensors/a.npy.npy {output} # {input}` });
  assert.match(problems[0], /constant/);
});

/** A process that has ended may wait to be collected. */
function isRunning(pid) {
  const stat = `/proc/${pid}/stat`;
  return existsSync(stat) && !/\) Z /.test(readFileSync(stat, 'utf8'));
}
async function until(condition) {
  while (!condition()) await delay(10);
}
const sleeper = (note) => `sleep 600 & echo $! {output} > ${note}.new; mv ${note}.new ${note}; wait # {input}`;

test('a command that passes the time limit is a failure', async () => {
  await assert.rejects(
    verify(npy, { runner: sleeper(newPath()), timeout: 0.05 }),
    dataError(/took over 0.05 s.*--timeout/),
  );
});

test('Ctrl-C ends all that the command started, and leaves no temporary folder', async () => {
  const note = newPath();
  const child = spawn(process.execPath, [bin, 'verify', npy, '--runner', sleeper(note)], { stdio: 'ignore' });
  await until(() => existsSync(note));
  child.kill('SIGINT');
  const [status] = await once(child, 'exit');
  const [pid, output] = text(note).trim().split(' ');
  await until(() => !isRunning(pid));
  assert.deepEqual([status, existsSync(output)], [130, false]);
});

test('after a failure, a repeated call runs only what is missing', async () => {
  const calls = newPath();
  const broken = file('broken', '');
  const runner = `basename {input} >> ${calls}; case {input} in */c.bin) test ! -e ${broken};; esac && ${EACH}`;
  const options = { runner, model, saveResults: newPath() };
  await assert.rejects(verify(raw, options), dataError(/failed on c.bin/));
  rmSync(broken);
  const { top1, reused } = await verify(raw, options);
  assert.deepEqual([top1, reused, linesOf(calls)], [0.75, 2, ['a.bin', 'b.bin', 'c.bin', 'c.bin', 'd.bin']]);
  assert.equal((await score(options.saveResults, {})).top1, 0.75);
});

test('of one call for all that failed, the last result is not trusted and the others are kept', async () => {
  const seen = newPath();
  const broken = file('broken', '');
  const runner = `ls {inputs} > ${seen}; ${ALL}; if test -e ${broken}; then rm {output}/d.*; exit 1; fi`;
  const options = { runner, saveResults: newPath() };
  await assert.rejects(verify(npy, options), dataError(/status 1/));
  rmSync(broken);
  assert.deepEqual([(await verify(npy, options)).top1, linesOf(seen)], [0.75, ['c.npy.npy', 'd.npy.npy']]);
});

test('kept results are not used for another command, another model file or other tensors', async () => {
  const engine = file('model.engine', 'one');
  const options = { runner: `${EACH} # ${engine}`, saveResults: newPath() };
  const reused = async (dataset, more) => (await verify(dataset, { ...options, ...more })).reused;
  const dataset = await prepared();
  await reused(dataset);
  assert.equal(await reused(dataset), 4);
  writeFileSync(engine, 'another');
  assert.equal(await reused(dataset), 0);
  await prepared({ output: dataset, overwrite: true }, optionsFor(undefined, rows.toReversed()));
  assert.equal(await reused(dataset), 0);
  assert.equal(await reused(dataset, { runner: ALL }), 0);
});

test("--save-results refuses a folder with the user's own files of those names, before any call", async () => {
  const saveResults = folder({ 'a.npy.bin': 'mine' });
  await assert.rejects(verify(raw, { runner: 'exit 9 # {input} {output}', saveResults }), usageError(/no record/));
  assert.deepEqual(readdirSync(saveResults), ['a.npy.bin']);
});

test('a table of predictions that one call leaves is scored', async () => {
  const table = file('found.csv', 'name,prediction\na,0\nb,1\nc,0\nd,0\n');
  assert.equal((await verify(npy, { runner: `cp ${table} {output} # {list}` })).top1, 0.5);
});

test('--against lists the samples on which the device and the host differ', () => {
  const runner = `case {input} in */b.bin) cp ${raw}/tensors/a.bin {output};; *) ${EACH};; esac`;
  const { stdout } = succeeds('verify', raw, { runner, against: model });
  assert.match(stdout, /disagree on 1 sample\.\s+b.npy +device: class 0 +host: class 1/);
});

test("NaN in trtexec's JSON is reported as the model's, and its timings are passed over", async () => {
  const files = folder({
    'times.json': '[{ "startEnqMs": 1 }]',
    'out.json': '[\n  { "name" : "y"\n  , "dimensions" : "1x3"\n  , "values" : [ -nan, inf, 1e-05 ]\n  }\n]\n',
  });
  const { problems } = await verify(raw, { runner: `cp ${files}/* {output} # {input}` });
  assert.match(problems[0], /NaN or infinity for 4 samples/);
});
