import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { demo, fails, inRepository, json, succeeds } from '#test/cli.js';
import { echoModel } from '#test/onnx.js';
import { file, folder, newPath } from '#test/scratch.js';
import { npyBytes } from '#test/tensors.js';

const { input, labels, model } = demo;

test('the demo prepares and verifies, and leaves a dataset', () => {
  const output = newPath();
  const { written, top1 } = json('demo', { output });
  assert.ok(written === 64 && top1 > 0.95);
  assert.match(succeeds('verify', output, { model, minTop1: '95%' }).stdout, /top-1 .*of 64/);
  assert.equal(json('inspect', output).subsets.val.samples, 64);
  assert.match(succeeds('demo', { output }).stdout, /0 samples written, 64 reused/);
});

test('run with a model sizes, checks and infers; verify exits with 1 below its threshold', () => {
  const output = newPath();
  const { stdout } = succeeds('run', 'caffe-imagenet', { input, labels, model, output, target: 'mlperf' });
  assert.match(stdout, /float32 \[3,48,48\].*Checked the size of 64 files. Ran 8 samples.*--tensor_path/s);
  const missed = fails(1, /--min-top1 asks for 100.00%/, 'verify', output, {
    model,
    minTop1: 1,
    json: true,
    labels: file('m.txt', 'circle_0.jpg 5'),
    limit: 1,
  });
  assert.equal(JSON.parse(missed.stdout).top1, 0);
});

test('a wrong call exits with 2, and bad data with 1', () => {
  const output = newPath();
  fails(2, /give --output for the tensors, or --verify/, 'run', 'mlperf-resnet50', { input });
  fails(2, /Did you mean --limit/, 'run', 'mlperf-resnet50', { input, output, limt: 1 });
  fails(2, /whole number/, 'run', 'mlperf-resnet50', { input, output, limit: 'x' });
  fails(2, /Did you mean "mlperf"/, 'run', 'mlperf-resnet50', { input, output, target: 'mlprf' });
  fails(2, /Usage/);
  fails(1, /does not fit/, 'run', 'mlperf-resnet50', { input, output, model });
  const { stdout } = fails(1, /a.jpg: is not a picture/, 'run', 'mlperf-resnet50', {
    input: folder({ 'a.jpg': 'text' }),
    output,
    json: true,
  });
  assert.equal(JSON.parse(stdout).failed, 1);
});

test('--dry-run shows each stage, and --help groups the options', () => {
  assert.match(
    succeeds('run', 'mlperf-resnet50', { input, output: newPath(), dryRun: true }).stdout,
    /center-crop +uint8 \[224,224,3\].*64 sources/s,
  );
  assert.match(succeeds('run', '--help').stdout, /Samples:.*Model:.*Recipe:.*Files:.*Running:.*Example:/s);
  assert.match(succeeds('list').stdout, /mlperf-resnet50.*center-crop.*raw/s);
});

test('inspect describes models and arrays', () => {
  assert.deepEqual(json('inspect', model).inputs, [
    { name: 'picture', dtype: 'float32', shape: [null, 3, 48, 48], bytes: null, sampleBytes: 27648 },
  ]);
  assert.match(
    succeeds('inspect', echoModel('float16', [8, 10])).stdout,
    /x +float16 +\[8,10\] +160 bytes, 20 bytes per sample/,
  );
  assert.match(
    succeeds('inspect', file('a.npy', npyBytes('float32', [3], [1, 4, Number.NaN]))).stdout,
    /float32 \[3\].*min 1, max 4, mean 2.5, 1 NaN/,
  );
  fails(1, /not a readable ONNX model/, 'inspect', file('m.onnx', readFileSync(model).subarray(0, 5000)));
  fails(2, /does not exist/, 'inspect', newPath());
});

test('a missing build is explained', () => {
  const checkout = folder();
  cpSync(inRepository('bin'), join(checkout, 'bin'), { recursive: true });
  const { status, stderr } = spawnSync(process.execPath, [join(checkout, 'bin/tensorprep.js')], { encoding: 'utf8' });
  assert.equal(status, 2);
  assert.match(stderr, /^error: tensorprep is not built.\n {2}Run "npm ci"/);
});

test('an option that takes one value warns when it is given two', () => {
  const given = { input, output: newPath(), dryRun: true, set: ['fit.size=8', 'fit.mode=stretch'] };
  const { stderr, stdout } = succeeds('run', 'image', { ...given, limit: [3, 2], target: ['npy', 'npy'] });
  assert.match(stderr, /^warning: --limit takes one value and was given "3" and "2".*\n$/);
  assert.match(stdout, /2 sources/);
});

test("escape codes in a file's name are spelled out, not sent to the terminal", () => {
  const name = '\x1b[2J\x9b0m.jpg';
  const { stdout, stderr } = fails(1, /\\u001b\[2J\\u009b0m.jpg/, 'run', 'image', {
    input: folder({ [name]: 'text' }),
    output: newPath(),
    json: true,
  });
  assert.ok(![...(stdout + stderr)].some((character) => '\x1b\x9b'.includes(character)));
  assert.equal(JSON.parse(stdout).failures[0].source, name);
});
