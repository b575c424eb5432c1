import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { createTransform, openDataset, prepare } from '#dist/index.js';
import { bytesOf, toNumbers, viewAs } from '#dist/tensor/dtype.js';
import { usageError } from '#test/cli.js';
import { builtInPictureRecipes, exported, FRAME_SIZES, pictureStageRecipes, recipeOf } from '#test/exports.js';
import { ask, needsPython } from '#test/oracle.js';
import { seeded } from '#test/random.js';
import { file, folder, newPath } from '#test/scratch.js';
import { noise, npyBytes } from '#test/tensors.js';

const pictures = await Promise.all([
  ...FRAME_SIZES.map((size) =>
    noise(...size)
      .png()
      .toBuffer(),
  ),
  noise(70, 110).withMetadata({ orientation: 6 }).jpeg().toBuffer(),
]);
const paths = pictures.map((bytes) => file('picture', bytes));

/** torch's own answers are recorded elsewhere, and CI does not install it. */
const needsLibraries = (title) =>
  /torch-|antialias/.test(title)
    ? { skip: !process.env.TENSORPREP_PYTHON && 'needs TENSORPREP_PYTHON with torchvision' }
    : needsPython('cv2', 'PIL');

for (const [title, pipeline, options] of [...(await builtInPictureRecipes()), ...pictureStageRecipes])
  test(`the module gives the recipe's bytes: ${title}`, needsLibraries(title), async () => {
    const { output } = await exported(pipeline, 'python', options);
    const transform = await createTransform(pipeline, options);
    for (const [i, made] of ask('exported.preprocess', output, paths).entries()) {
      const { dtype, shape, data } = await transform(pictures[i]);
      assert.deepEqual([made.dtype, made.shape], [dtype, shape]);
      assert.ok(Buffer.from(made.values, 'base64').equals(bytesOf(data)), `picture ${i} differs`);
    }
  });

test('the module gives the bytes of 16-bit pictures', needsPython('cv2', 'PIL'), async () => {
  const bytes = await noise(50, 70).toColourspace('rgb16').png().toBuffer();
  for (const method of ['opencv-linear', 'opencv-cubic', 'pillow-bicubic']) {
    const stages = [
      { 'decode-image': { like: 'pillow', depth: 16 } },
      { resize: { shortSide: 20, method } },
      'grayscale',
    ];
    const [made] = ask('exported.preprocess', (await exported({ stages }, 'python')).output, [file('deep.png', bytes)]);
    const { data } = await (await createTransform({ stages }))(bytes);
    assert.ok(Buffer.from(made.values, 'base64').equals(bytesOf(data)), method);
  }
});

/** The largest difference between a dataset and its module, as a share of the dataset's largest value. */
async function differenceOn(pipeline, input, options) {
  const dataset = newPath();
  await prepare(pipeline, { input, output: dataset, jobs: 1, ...options });
  const { output } = await exported(dataset, 'python');
  const made = ask(
    'exported.preprocess',
    output,
    readdirSync(input)
      .sort()
      .map((name) => join(input, name)),
  );
  const found = made.flatMap(({ dtype, values }) => [
    ...toNumbers(viewAs(dtype, Buffer.from(values, 'base64')), dtype),
  ]);
  const wanted = [];
  for await (const { tensor } of await openDataset(dataset)) {
    assert.deepEqual([made[0].dtype, made[0].shape.slice(-tensor.shape.length)], [tensor.dtype, tensor.shape]);
    wanted.push([...toNumbers(tensor.data, tensor.dtype)]);
  }
  const all = wanted.flat();
  assert.equal(found.length, all.length);
  const largest = (values) => values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  return largest(all.map((value, i) => value - found[i])) / largest(all);
}

const levels = (count, seed = 1) => Array.from(seeded(seed).bytes(count));
const stack = folder({ 'a.npy': npyBytes('uint8', [4, 6, 5, 3], levels(360)) });
const table = folder({
  'a.npy': npyBytes(
    'float64',
    [4, 13],
    levels(52).map((level, i) => (i % 13 === 12 ? level % 2 : level / 7)),
  ),
});

for (const [title, input, options] of [
  [
    'a stack of pictures',
    stack,
    {
      inputAxes: ['sample', 'height', 'width', 'channel'],
      shape: [1, 3, 6, 5],
      set: ['color.order=bgr', 'normalize.mean=1,2,3', 'normalize.divisor=255'],
    },
  ],
  ['one array a file', stack, { dtype: 'float32' }],
  ['rows with a column of labels', table, { labels: 'column:-1', inputShape: [3, 4], dtype: 'float32' }],
  [
    'standardised rows',
    table,
    { inputAxes: ['sample', 'time'], dtype: 'float32', set: ['standardize.method=deviation', 'standardize.ddof=1'] },
  ],
])
  test(`the module gives an array recipe's values: ${title}`, needsPython('numpy'), async () =>
    assert.ok((await differenceOn('array', input, options)) < 1e-7),
  );

test('the module takes the array of an npz that is not the labels', needsPython('numpy'), async () => {
  const input = folder();
  ask('exported.save_stack', join(input, 'a.npz'));
  const options = { labels: 'key:y', inputAxes: ['sample', 'time', 'channel'], shape: [1, 3, 20], dtype: 'float32' };
  assert.equal(await differenceOn('array', input, options), 0);
});

/** Two channels of 16-bit noise under a tone. */
function wav(rate, frames) {
  const values = Int16Array.from(levels(frames * 2, frames), (level, i) => level * 8 + 9000 * Math.sin(i / 23));
  const head = Buffer.from('RIFF....WAVEfmt ....................data....', 'latin1');
  for (const [at, value] of [
    [4, 36 + values.byteLength],
    [16, 16],
    [20, 0x20001],
    [24, rate],
    [28, rate * 4],
    [32, 0x100004],
    [40, values.byteLength],
  ])
    head.writeUInt32LE(value, at);
  return Buffer.concat([head, bytesOf(values)]);
}

const sounds = folder({ 'a.wav': wav(22050, 30000), 'b.wav': wav(22050, 9000) });
const clip = 'window.length=12000';
const sound = (...stages) => ({ stages: ['read-signal', ...stages, { cast: { dtype: 'float32' } }] });

for (const [title, pipeline, set, tolerance = 1e-5] of [
  ['log-mel', 'log-mel', [clip]],
  ['mlperf-kws', 'mlperf-kws'],
  ['silero-vad', 'silero-vad'],
  ['mlperf-anomaly', 'mlperf-anomaly', ['trim.start=100', 'trim.end=8000']],
  ["librosa's MFCC", 'log-mel', [clip, 'mfcc.lifter=22', 'log.ref=max', 'standardize.method=deviation']],
  ["torchaudio's mel", 'log-mel', [clip, 'spectrogram.like=torchaudio', 'mel.nMels=32', 'spectrogram.winLength=301']],
  ["Kaldi's MFCC", 'log-mel', [clip, 'spectrogram.like=kaldi', 'mfcc.nMfcc=13', 'read-signal.pcm=raw']],
  ["soxr's resampling", 'signal', ['resample.rate=16000', 'resample.method=soxr-hq', 'window.length=4000'], 1e-2],
  ...['drop', 'pad', 'pad-short', 'end'].map((tail) => [
    `windows whose tail is ${tail}`,
    'signal',
    ['window.length=10000', 'window.stride=7000', `window.tail=${tail}`],
  ]),
  [
    'a filtered channel',
    'signal',
    [
      'channels.order=1',
      'trim.start=0.01s',
      'detrend.type=linear',
      'filter.highpass=300',
      'filter.zeroPhase=true',
      'window.length=2000',
    ],
  ],
  [
    'stacked frames',
    sound(
      { window: { mode: 'clip' } },
      { spectrogram: { nFft: 256 } },
      { 'fix-length': { size: 200 } },
      { 'stack-frames': { frames: 3, stride: 2 } },
    ),
  ],
])
  test(`the module follows an audio recipe: ${title}`, needsPython('scipy', 'soundfile', 'soxr'), async () => {
    const difference = await differenceOn(pipeline, sounds, { set });
    assert.ok(difference < tolerance, String(difference));
  });

const name = 'a"""\\\n\u{1F600}import os';

test("a pipeline's name stays a string to Python", needsPython('cv2'), async () => {
  const { output } = await exported({ name, ...recipeOf() }, 'python');
  assert.equal(ask('exported.constant', output, 'RECIPE'), name);
});

test('the module imports only the libraries that its recipe matches', async () => {
  const importsOf = async (from) => (await exported(from, 'python')).text.match(/^(import|from) .*/gm);
  assert.deepEqual(await importsOf('torchvision-imagenet'), ['import numpy as np', 'from PIL import Image']);
  assert.deepEqual(await importsOf({ name, ...recipeOf() }), ['import cv2', 'import numpy as np']);
});

test('a recipe for sound at its own rate takes the rate from --input', async () => {
  await assert.rejects(exported('log-mel', 'python'), usageError(/Give --input/));
  assert.match((await exported('log-mel', 'python', { input: sounds })).text, /if rate != 22050:/);
});

test('an option that the module would not follow is refused', () =>
  assert.rejects(
    exported('mlperf-kws', 'python', { set: ['read-signal.units=mV'] }),
    usageError(/read-signal: its option units/),
  ));

test('a recipe for arrays asks for one', () => assert.rejects(exported('array', 'python'), usageError(/Give --input/)));

test('recordings that are not sound are refused, by the reader', () =>
  assert.rejects(exported('phasenet', 'python'), usageError(/cannot state the stage read-signal/)));
