// The commands of docs/device.md, with a stand-in for each vendor's program.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { chmodSync, cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import sharp from 'sharp';
import { prepare } from '#dist/index.js';
import { palettePng } from '#dist/tasks/segmentation/palette.js';
import { shellWord } from '#dist/wording.js';
import { bin, inRepository, slow } from '#test/cli.js';
import { onnxFile } from '#test/onnx.js';
import { seeded } from '#test/random.js';
import { folder, newPath } from '#test/scratch.js';
import { needsSshd, startSshd } from '#test/sshd.js';
import { tfliteFile } from '#test/tflite.js';

const page = readFileSync(inRepository('docs/device.md'), 'utf8');
const tools = folder();
const path = `${tools}:${process.env.PATH}`;

function install(place, name, ...words) {
  writeFileSync(join(place, name), `#!/bin/sh\nexec ${words.map(shellWord).join(' ')} "$@"\n`);
  chmodSync(join(place, name), 0o755);
}
install(tools, 'tensorprep', process.execPath, bin);
for (const name of ['python3', 'qnn-net-run', 'snpe-net-run', 'trtexec', 'benchmark_model', 'rknn_benchmark', 'adb'])
  install(tools, name, process.execPath, inRepository('test/support/vendor-program.js'), name);

function shell(command, cwd, env = {}) {
  const { stdout, stderr, status } = spawnSync('sh', ['-c', command], {
    cwd,
    encoding: 'utf8',
    env: { ...process.env, PATH: path, ...env },
  });
  assert.equal(status, 0, stderr);
  return stdout;
}

test('the three steps print what the page shows', slow, () => {
  const cwd = newPath();
  cpSync(inRepository('demo'), cwd, { recursive: true });
  cpSync(join(cwd, 'shapes.onnx'), join(cwd, 'shapes.om'));
  const steps = [...page.matchAll(/^```console\n\$ (.*?)\n```/gms)];
  assert.equal(steps.length, 2);
  for (const [, step] of steps) {
    const [command, ...shown] = step.split('\n');
    const printed = shell(command, cwd).split('\n');
    for (const line of shown.filter((each) => each !== '...'))
      assert.ok(printed.includes(line), `${line}\n${printed.join('\n')}`);
  }
});

// A segmenter with a second output, whose scores are the picture's own channels. A tenth of each mask disagrees with it.
const SHAPE = [1, 3, 6, 8];
const model = onnxFile({
  inputs: { input: ['float32', SHAPE] },
  outputs: { means: ['float32', [1, 3]], logits: ['float32', SHAPE] },
  nodes: [
    ['ReduceMean', ['input'], 'means', { axes: [2, 3], keepdims: 0 }],
    ['Identity', ['input'], 'logits'],
  ],
});
// Only its outputs' names and shapes are read.
const tflite = tfliteFile({
  tensors: { input: ['float32', SHAPE], means: ['float32', [1, 3]], logits: ['float32', SHAPE] },
  inputs: ['input'],
  outputs: ['means', 'logits'],
  operators: [],
});
const random = seeded(3);
const pictures = {};
const masks = {};
for (const name of ['a.png', 'b.png', 'c.png']) {
  const classes = Array.from({ length: 48 }, () => random.integer(0, 2));
  const pixels = Buffer.from(classes.flatMap((each) => [0, 1, 2].map((channel) => 255 * Number(each === channel))));
  pictures[name] = await sharp(pixels, { raw: { width: 8, height: 6, channels: 3 } })
    .png()
    .toBuffer();
  masks[name] = palettePng({ width: 8, height: 6, data: Uint16Array.from(classes, (each, i) => (i < 5 ? 0 : each)) });
}

for (const [, target, block] of page.matchAll(/with `--target ([\w-]+)`[^\n]*\n\n```sh\n(.*?)\n```/gs)) {
  for (const line of block.split('\n')) {
    const title = line
      .match(/ais_bench|ssh|adb(?= push)|\w+-net-run|exportOutput|dumpRaw\w+|\w*benchmark\w*/g)
      .join(', ');
    const overSsh = line.includes('ssh ');
    test(`the line for ${title} gives the host's figures`, overSsh ? needsSshd : slow, async (t) => {
      const cwd = folder();
      const device = folder();
      for (const ending of ['onnx', 'om', 'bin', 'dlc', 'engine', 'rknn', 'tflite.onnx'])
        for (const place of [cwd, device]) cpSync(model, join(place, `model.${ending}`));
      cpSync(tflite, join(cwd, 'model.tflite'));
      cpSync(join(tools, 'snpe-net-run'), join(device, 'snpe-net-run'));
      if (overSsh) {
        const ssh = execFileSync('sh', ['-c', 'command -v ssh'], { encoding: 'utf8' }).trim();
        install(tools, 'ssh', ssh, '-F', await startSshd(t, device, path));
      }
      const options = { input: folder(pictures), labels: folder(masks), model, target, output: join(cwd, 'out') };
      const { verification: host } = await prepare('image', { ...options, verify: true });
      const { metrics, backend } = JSON.parse(shell(`${line} --json`, cwd, { PHONE: device }));
      assert.ok(host.metrics.miou > 0.8 && host.metrics.miou < 1);
      assert.deepEqual([backend, metrics], ['runner', host.metrics]);
    });
  }
}
