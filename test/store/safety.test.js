import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import {
  copyFileSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { check, prepare } from '#dist/index.js';
import { bin, dataError, demo, fails, json, needs, slow, succeeds, usageError, words } from '#test/cli.js';
import { seeded } from '#test/random.js';
import { contents, file, folder, newPath, text } from '#test/scratch.js';
import { decode, npyBytes, pipelineFile } from '#test/tensors.js';

const picture = (name) => readFileSync(join(demo.input, name));
const pictures = () =>
  folder({ 'a.jpg': picture('star_0.jpg'), 'b.jpg': picture('ring_0.jpg'), 'sub/c.jpg': picture('cross_0.jpg') });
const withStage = (code) =>
  pipelineFile([decode(), { 'center-crop': { size: 32 } }, file('stage.mjs', `export default { ${code} };`)]);
const tally = ({ written, reused, failed }) => [written, reused, failed];
const filesIn = (path) => (existsSync(path) ? readdirSync(path).length : 0);

/** Starts a run, and returns once it has written more than `count` files. */
async function started(pipeline, options, count) {
  const child = spawn(process.execPath, [bin, ...words('run', pipeline, options)], { stdio: 'ignore' });
  const exit = once(child, 'exit');
  // Listing thousands of files more often than this takes a core from the run.
  while (child.exitCode === null && filesIn(join(options.output, 'tensors')) <= count) await sleep(10);
  return { child, exit };
}

async function undisturbed(pipeline, options) {
  const output = newPath();
  await prepare(pipeline, { ...options, output });
  return contents(output);
}

const delayed = withStage('apply: (tensor) => new Promise((done) => setTimeout(done, 25, tensor))');
const recording = file('a.npy', npyBytes('uint8', [2_000_000], seeded(1).bytes(2_000_000)));

// Once two threads have written more than two units of files, one unit is whole, and must be reused.
for (const [kind, pipeline, options, step, unit] of [
  ['pictures', delayed, { input: demo.input, labels: demo.labels }, 10, 1],
  [
    'a recording',
    'signal',
    { input: recording, set: ['window.length=100', 'window.stride=400', 'detrend.type=mean'] },
    600,
    1024,
  ],
]) {
  test(`after kills at random moments, resuming ${kind} gives what an undisturbed run does`, slow, async () => {
    const [random, output, expected] = [seeded(2), newPath(), await undisturbed(pipeline, options)];
    for (const signal of ['SIGKILL', 'SIGINT', 'SIGKILL', 'SIGKILL']) {
      const { child, exit } = await started(
        pipeline,
        { ...options, output, jobs: 2 },
        Math.max(filesIn(join(output, 'tensors')), 2 * unit) + random.integer(0, step),
      );
      child.kill(signal);
      await exit;
      const found = contents(output);
      for (const [name, bytes] of Object.entries(found)) assert.deepEqual(bytes, expected[name], name);
      assert.ok(
        !found['val_map.txt'] || filesIn(join(output, 'tensors')) === Object.keys(expected).length - 3,
        'a map came before its tensors',
      );
    }
    assert.ok(json('run', pipeline, { ...options, output }).reused > 0);
    assert.deepEqual(contents(output), expected);
  });
}

test('a write that fails part-way leaves no partial file, and the run then goes on', async () => {
  const [options, output] = [{ input: demo.input, limit: 4 }, newPath()];
  const limited = spawnSync(
    'bash',
    [
      '-c',
      'ulimit -f 100; exec "$@"',
      '-',
      process.execPath,
      bin,
      ...words('run', 'mlperf-resnet50', { ...options, output }),
    ],
    { encoding: 'utf8' },
  );
  assert.deepEqual([limited.status, contents(output)], [1, {}]);
  assert.match(limited.stderr, /cannot write .*\n.*goes on where it stopped/);
  succeeds('run', 'mlperf-resnet50', { ...options, output });
  assert.deepEqual(contents(output), await undisturbed('mlperf-resnet50', options));
});

const disk = folder();
const mounted = spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=2m', 'tmpfs', disk]).status === 0;
// Before the scratch folder is removed, and whether or not the test below has run.
if (mounted) process.prependListener('exit', () => spawnSync('umount', [disk]));

test(
  'a disk that is too small is refused at once, and one that fills is resumed',
  needs(mounted, 'needs the right to mount a small disk'),
  async () => {
    const [options, output, filler] = [
      { input: demo.input, labels: demo.labels },
      join(disk, 'out'),
      join(disk, 'filler'),
    ];
    fails(1, /not enough free space.*needs 9.7 MB/, 'run', 'mlperf-resnet50', {
      ...options,
      output: join(disk, 'large'),
    });
    const { exit } = await started(delayed, { ...options, output, jobs: 1 }, 5);
    assert.throws(() => writeFileSync(filler, Buffer.alloc(3e6)), { code: 'ENOSPC' });
    assert.deepEqual(await exit, [1, null]);
    assert.ok(!existsSync(join(output, 'val_map.txt')));
    rmSync(filler);
    assert.ok(json('run', delayed, { ...options, output }).reused > 5);
    assert.deepEqual(contents(output), await undisturbed(delayed, options));
  },
);

test('a second live run is refused', async () => {
  const options = { input: demo.input, output: newPath() };
  const { child, exit } = await started(delayed, options, 0);
  child.kill('SIGSTOP');
  await assert
    .rejects(prepare(delayed, options), usageError(/another run \(process \d+/))
    .finally(() => child.kill('SIGCONT'));
  assert.deepEqual(await exit, [0, null]);
});

test('a changed source, and a missing or truncated tensor, are redone; the rest is left alone', async () => {
  const options = { input: pictures(), output: newPath() };
  const run = async () => tally(await prepare(demo.pipeline, options));
  const tensor = (name) => join(options.output, 'int8_linear', `${name}.npy`);
  assert.deepEqual(
    [await run(), await run()],
    [
      [3, 0, 0],
      [0, 3, 0],
    ],
  );
  copyFileSync(join(options.input, 'a.jpg'), join(options.input, 'b.jpg'));
  const { mtimeMs } = statSync(tensor('a.jpg'));
  assert.deepEqual(await run(), [1, 2, 0]);
  assert.deepEqual(
    [readFileSync(tensor('b.jpg')), statSync(tensor('a.jpg')).mtimeMs],
    [readFileSync(tensor('a.jpg')), mtimeMs],
  );
  truncateSync(tensor('a.jpg'), 100);
  rmSync(tensor('sub/c.jpg'));
  assert.deepEqual(await run(), [2, 1, 0]);
  assert.deepEqual((await check(options.output)).findings, []);
});

test('a later run adds an output, and one that has gone stale leaves the subset with a warning', async () => {
  const options = { input: pictures(), output: newPath() };
  const held = () => JSON.parse(text(options.output, 'manifest.json')).subsets.val.outputs;
  await prepare('mlperf-resnet50', options);
  await prepare('caffe-imagenet', options);
  assert.deepEqual(held(), ['int8_linear', 'tensors']);
  writeFileSync(join(options.input, 'a.jpg'), picture('circle_0.jpg'));
  assert.match((await prepare('caffe-imagenet', options)).warnings.join(), /"int8_linear" lacks/);
  assert.deepEqual(held(), ['tensors']);
});

test('a run that changes nothing leaves the records alone, and any change has them written again', async () => {
  const labels = file('map.txt', 'a.jpg 0\nb.jpg 1\nsub/c.jpg 2');
  const options = { input: pictures(), labels, output: newPath() };
  const map = join(options.output, 'val_map.txt');
  const first = await prepare('mlperf-resnet50', options);
  const { ino } = statSync(map);
  assert.deepEqual((await prepare('mlperf-resnet50', options)).outputs, first.outputs);
  assert.equal(statSync(map).ino, ino);
  for (const change of [
    () => writeFileSync(labels, 'a.jpg 2\nb.jpg 1\nsub/c.jpg 0'),
    () => writeFileSync(join(options.input, 'a.jpg'), picture('ring_1.jpg')),
    () => writeFileSync(map, 'edited'),
    () => rmSync(join(options.output, 'samples.jsonl')),
    () => rmSync(join(options.input, 'b.jpg')) ?? rmSync(join(options.output, 'int8_linear/b.jpg.npy')),
  ]) {
    change();
    await prepare('mlperf-resnet50', options);
    assert.deepEqual(contents(options.output), await undisturbed('mlperf-resnet50', options));
  }
});

test('another recipe or target is refused, and --overwrite removes only what we wrote', async () => {
  const options = { input: pictures(), output: newPath() };
  await prepare('caffe-imagenet', options);
  const before = contents(options.output);
  await assert.rejects(prepare('torchvision-imagenet', options), usageError(/different recipe.*--overwrite/s));
  await assert.rejects(
    prepare('caffe-imagenet', { ...options, set: ['resize.shortSide=300'] }),
    usageError(/resize.shortSide was 256, and is now 300/),
  );
  await assert.rejects(prepare('caffe-imagenet', { ...options, target: 'raw' }), usageError(/--target npy, not raw/));
  assert.deepEqual(contents(options.output), before);
  for (const name of ['notes.txt', 'tensors/sub/mine.npy']) writeFileSync(join(options.output, name), 'mine');
  await assert.rejects(prepare('caffe-imagenet', options), usageError(/did not write \(tensors\/sub\/mine.npy\)/));
  await prepare('torchvision-imagenet', { ...options, overwrite: true, limit: 1, target: 'raw' });
  assert.deepEqual(Object.keys(contents(options.output)), [
    'manifest.json',
    'notes.txt',
    'samples.jsonl',
    'tensors/a.bin',
    'tensors/sub/mine.npy',
    'val_map.txt',
  ]);
});

test("other people's files are never written over, even with --overwrite", async () => {
  for (const name of ['val_map.txt', 'tensors/a.jpg.npy']) {
    const output = folder({ [name]: 'mine' });
    await assert.rejects(
      prepare('caffe-imagenet', { input: pictures(), output, overwrite: true }),
      usageError(/names that this run needs/),
    );
    assert.deepEqual(readdirSync(output), [name.split('/')[0]]);
  }
  await assert.rejects(
    prepare('caffe-imagenet', { input: pictures(), output: folder({ 'thesis.tex': '' }) }),
    usageError(/did not write \(thesis.tex\)/),
  );
});

test("a file of the same name never replaces another subset's, and a map that shrinks or loses its labels is warned of", async () => {
  const options = { input: pictures(), output: newPath() };
  await prepare(demo.pipeline, { ...options, labels: file('m.txt', 'a.jpg 0\nb.jpg 1\nc.jpg 0') });
  const before = contents(options.output);
  await assert.rejects(
    prepare(demo.pipeline, { ...options, input: pictures(), subset: 'cal' }),
    usageError(/a.jpg is in the subset "val" already/),
  );
  assert.deepEqual(contents(options.output), before);
  assert.match(
    (await prepare(demo.pipeline, { ...options, limit: 1 })).warnings.join('\n'),
    /had 3 lines and now has 1.*\n.*had labels/,
  );
});

test('--max-failed lists what failed and leaves it out of the map', async () => {
  const options = { input: pictures(), output: newPath() };
  for (const name of ['x.jpg', 'y.png']) writeFileSync(join(options.input, name), 'text');
  await assert.rejects(
    prepare(demo.pipeline, { ...options, maxFailed: 1 }),
    dataError(/2 sources failed, and --max-failed allows 1/),
  );
  assert.match(
    succeeds('run', demo.pipeline, { ...options, maxFailed: 2 }).stderr,
    /left out x.jpg: is not a picture.*\n.*left out y.png/,
  );
  assert.equal(text(options.output, 'val_map.txt'), 'a.jpg\nb.jpg\nsub/c.jpg\n');
  assert.equal(JSON.parse(text(options.output, 'manifest.json')).subsets.val.failures.length, 2);
});

test('a crashed worker fails only the sample that it was working on', async () => {
  const { width, height } = JSON.parse((await undisturbed(delayed, { input: demo.input, limit: 1 }))['samples.jsonl']);
  const crashing = withStage(
    `apply: (tensor, _, { facts }) => (facts.width === ${width} && facts.height === ${height} ? process.exit(3) : tensor)`,
  );
  const output = newPath();
  const result = await prepare(crashing, { input: demo.input, output, maxFailed: 1, jobs: 2 });
  assert.deepEqual(
    [tally(result), result.failures],
    [[63, 0, 1], [{ source: 'circle_0.jpg', reason: 'crashed its worker (exit code 3)' }]],
  );
  assert.deepEqual((await check(output)).findings, []);
});
