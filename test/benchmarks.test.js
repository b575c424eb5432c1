// Runs the commands of docs/benchmarks.md on stand-ins that have the published layouts.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import sharp from 'sharp';
import { bin, inRepository } from '#test/cli.js';
import { cifarBatch, idxBytes, wavBytes } from '#test/downloads.js';
import { onnxFile } from '#test/onnx.js';
import { seeded } from '#test/random.js';
import { folder } from '#test/scratch.js';

const classes = Array.from({ length: 40 }, (_, i) => i % 2);
const random = seeded(5);

/** Class 1 wins where the value at `place` of the flat sample is above `level`. An int8 input has this scale. */
function thresholdModel(dtype, shape, place, level, scale = 1) {
  const count = shape.reduce((a, b) => a * b);
  const weights = new Float32Array(2 * count);
  weights[2 * place + 1] = 1;
  const first = dtype === 'int8' ? ['DequantizeLinear', ['x', 'scale', 'zero'], 'f'] : ['Identity', ['x'], 'f'];
  const model = onnxFile({
    inputs: { x: [dtype, [1, ...shape]] },
    outputs: { y: ['float32', [1, 2]] },
    nodes: [first, ['Flatten', ['f'], 'flat'], ['MatMul', ['flat', 'w'], 'm'], ['Add', ['m', 'b'], 'y']],
    weights: {
      w: ['float32', [count, 2], weights],
      b: ['float32', [2], [level, 0]],
      ...(dtype === 'int8' && { scale: ['float32', [], [scale]], zero: ['int8', [], [shape[2] === 3 ? -128 : 0]] }),
    },
  });
  return readFileSync(model);
}

/** It doubles its input, so quiet clips, which are further from 0 dB, have the greater error. */
const autoencoder = onnxFile({
  inputs: { x: ['float32', [null, 640]] },
  outputs: { y: ['float32', [null, 640]] },
  nodes: [['Add', ['x', 'x'], 'y']],
});

const noise = (length, level) => wavBytes(Array.from({ length }, () => (random.next() - 0.5) * level));
const click = wavBytes(Array.from({ length: 16000 }, (_, i) => Number(i === 8000) / 2));
const picture = (level) =>
  sharp(Buffer.alloc(96 * 96 * 3, level), { raw: { width: 96, height: 96, channels: 3 } })
    .png()
    .toBuffer();
const pictures = [await picture(40), await picture(200)];
const each = (make) => Object.fromEntries(classes.map(make));
const machines = ['normal_0', 'normal_1', 'anomaly_0', 'anomaly_1'].map((name) => [
  `${name}.wav`,
  Number(name[0] === 'a'),
]);
const cifarModel = thresholdModel('int8', [32, 32, 3], 0, 120);

const cwd = folder({
  'mnist.onnx': thresholdModel('float32', [1, 28, 28], 0, 0.5),
  't10k-images-idx3-ubyte.gz': gzipSync(
    idxBytes(
      [40, 28, 28],
      classes.flatMap((label) => Array(784).fill(255 * label)),
    ),
  ),
  't10k-labels-idx1-ubyte.gz': gzipSync(idxBytes([40], classes)),
  'cifar.onnx': cifarModel,
  'pretrainedResnet_quant.onnx': cifarModel,
  'cifar-10-batches-bin/test_batch.bin': cifarBatch(
    classes.map((label) => [label]),
    ([label]) => [40 + 160 * label, 9, 9],
  ),
  'kws_ref_model.onnx': thresholdModel('int8', [49, 10, 1], 0, -50),
  'keywords.txt': 'silence\nunknown\n',
  ...each((label, i) => [`speech_commands/${label ? 'unknown' : 'silence'}/${i}.wav`, label ? noise(16000, 1) : click]),
  'vww_96_int8.onnx': thresholdModel('int8', [96, 96, 3], 0, 0.5, 1 / 255),
  ...each((label, i) => [`vw_coco2014_96/${label ? 'person' : 'non_person'}/${i}.png`, pictures[label]]),
  'ad01_int8.onnx': readFileSync(autoencoder),
  'toy-car.csv': machines.join('\n'),
  ...Object.fromEntries(machines.map(([name, label]) => [`ToyCar/test/${name}`, noise(128000, label ? 0.01 : 0.5)])),
});

const page = readFileSync(inRepository('docs/benchmarks.md'), 'utf8');
const commands = Array.from(page.matchAll(/^tensorprep (.*)$/gm), ([, command]) => command);

test('the page has commands for MNIST, CIFAR-10 and each benchmark of MLPerf Tiny', () => {
  assert.equal(commands.length, 11);
});

for (const command of commands) {
  test(`tensorprep ${command}`, () => {
    // The stand-ins for the models are ONNX.
    const words = [...command.replace('.tflite', '.onnx').split(' '), '--json', '--jobs', '1'];
    const { status, stdout, stderr } = spawnSync(process.execPath, [bin, ...words], { cwd, encoding: 'utf8' });
    assert.equal(status, 0, stderr);
    const { written, verification } = JSON.parse(stdout);
    if (!verification) assert.equal(written, command.includes('ToyCar') ? 4 : 40);
    else assert.equal(verification.metrics[command.includes('ad01') ? 'auc' : 'top1'], 1);
  });
}

test("the anomaly benchmark's pipeline is the likeliest for sound and an autoencoder of 640 values", () => {
  const words = ['run', '--model', 'ad01_int8.onnx', '--input', 'ToyCar/test', '--verify'];
  const { stderr } = spawnSync(process.execPath, [bin, ...words], { cwd, encoding: 'utf8' });
  assert.equal(stderr.match(/^ +tensorprep run (\S+)/m)[1], 'mlperf-anomaly');
});
