import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { prepare } from '#dist/index.js';
import { slow, usageError } from '#test/cli.js';
import { echoModel, onnxFile } from '#test/onnx.js';
import { seeded } from '#test/random.js';
import { file, folder, newPath } from '#test/scratch.js';
import { npyBytes } from '#test/tensors.js';

const random = seeded(5);
const times = (length, valueAt) => Array.from({ length }, (_, i) => valueAt(i));
const hiss = (level) => level * (random.next() - 0.5);
const run = (options) => prepare({ labels: 'folders', output: newPath(), verify: true, ...options });

/** A 16-bit WAV of values from -1 to 1, with one list for each channel. */
function wav(rate, ...channels) {
  const data = Buffer.from(
    Int16Array.from(channels[0].flatMap((_, i) => channels.map((channel) => 32767 * channel[i]))).buffer,
  );
  const header = Buffer.from('RIFF....WAVEfmt \x10\0\0\0\x01\0............\x10\0data....', 'latin1');
  header.writeUInt32LE(36 + data.length, 4);
  header.writeUInt16LE(channels.length, 22);
  header.writeUInt32LE(rate, 24);
  header.writeUInt32LE(2 * rate * channels.length, 28);
  header.writeUInt16LE(2 * channels.length, 32);
  header.writeUInt32LE(data.length, 40);
  return Buffer.concat([header, data]);
}

const CLIPS = 48;
const clips = (bytesOf) => folder(Object.fromEntries(times(CLIPS, (i) => [`${i % 4}/${i}.wav`, bytesOf(i % 4, i)])));

/** A classifier of four classes, each of which scores the sum of the input's values for which `classAt` gives it. */
function sumModel(shape, classAt) {
  const length = shape.reduce((a, b) => a * b);
  const weights = times(4 * length, (i) => Number(classAt(i >> 2) === i % 4));
  return onnxFile({
    inputs: { x: ['float32', shape] },
    outputs: { y: ['float32', [1, 4]] },
    nodes: [
      ['Flatten', ['x'], 'f'],
      ['MatMul', ['f', 'w'], 'y'],
    ],
    weights: { w: ['float32', [length, 4], weights] },
  });
}

/** At 8 kHz, a pulse of class n fills the samples from 100 n to 100 (n + 1). */
const pulseModel = sumModel([1, 500], (sample) => Math.floor(sample / 100));
const pulse = (label, length, speed = 1) =>
  times(length, (i) => 0.05 * (Math.floor(i / speed / 100) === label) + hiss(0.002));

test('clips that are shorter than the input are padded, and all are scored', async () => {
  const input = clips((label, i) => wav(8000, pulse(label, 400 + i)));
  const { recipe, verification } = await run({ model: pulseModel, input });
  assert.deepEqual([recipe.set, verification.samples, verification.top1], [['window.mode=clip'], CLIPS, 1]);
});

test('the channel that holds the signal is found', async () => {
  const input = clips((label) =>
    wav(
      8000,
      times(500, () => hiss(1.9)),
      pulse(label, 500),
    ),
  );
  const { recipe, verification } = await run({ model: pulseModel, input });
  assert.deepEqual([recipe.set, verification.top1], [['window.mode=clip', 'channels.order=1'], 1]);
});

test("clips at another rate than the model's are resampled, and stay one sample each", async () => {
  const input = clips((label) => wav(48000, pulse(label, 3000, 6)));
  const { recipe, verification } = await run({ model: pulseModel, input });
  assert.deepEqual([recipe.set, verification.top1], [['window.mode=clip', 'resample.rate=8000'], 1]);
});

test('mono and stereo clips at several rates are brought to one form', async () => {
  const input = clips((label, i) =>
    i % 3 === 2 ? wav(16000, pulse(label, 1000, 2), pulse(label, 1000, 2)) : wav(8000, pulse(label, 500)),
  );
  const { recipe, verification } = await run({ model: pulseModel, input });
  assert.match(recipe.description, /mixed to mono; at 8000 Hz/);
  assert.deepEqual([verification.samples, verification.top1], [CLIPS, 1]);
});

test('a label on every row shows the scaling of sliding windows', async () => {
  // The model compares four sums, of which the last has one value more, so an offset hides the class.
  const rows = times(CLIPS * 20, (i) => {
    const label = Math.floor(i / 20) % 4;
    return `${100 + Number(i % 20 === label) + hiss(0.01)},${label}\n`;
  });
  const model = sumModel([1, 20], (sample) => (sample === 4 ? 3 : sample));
  const input = file('a.csv', `level,activity\n${rows.join('')}`);
  const { recipe, verification } = await run({ model, input, labels: 'column:activity' });
  assert.deepEqual([recipe.set, verification.samples, verification.top1], [['standardize.method=deviation'], CLIPS, 1]);
});

/** At 8 kHz and a hop of 128, a tone of class n is in frames 8 n to 8 (n + 1), and in the 6th of 20 bands. */
const toneModel = sumModel([1, 20, 32], (i) => (i >> 5 === 5 ? (i % 32) >> 3 : -1));
const tone = (label, rate) =>
  times(rate / 2, (i) => {
    const seconds = i / rate;
    return 0.1 * Math.sin(2 * Math.PI * 670 * seconds) * (Math.floor(seconds / 0.128) === label) + hiss(0.002);
  });

for (const rate of [8000, 44100]) {
  test(`a spectrogram's hop and rate are found for clips at ${rate} Hz`, rate > 8000 ? slow : {}, async () => {
    const { recipe, verification } = await run({
      model: toneModel,
      input: clips((label) => wav(rate, tone(label, rate))),
    });
    assert.deepEqual([recipe.name, verification.top1], ['log-mel', 1]);
  });
}

test('a spectrogram is made of the channel that holds the signal', async () => {
  const input = clips((label, i) =>
    wav(
      8000,
      tone((i >> 2) % 4, 8000).map((value) => 9 * value),
      tone(label, 8000),
    ),
  );
  const { recipe, verification } = await run({ model: toneModel, input });
  assert.match(recipe.description, /only channel 1/);
  assert.equal(verification.top1, 1);
});

test('without labels, a spectrogram is refused with the settings that state it', async () => {
  const input = file('a.wav', wav(8000, tone(0, 8000)));
  const refusal = usageError(
    /Nothing settles the hop \(--set spectrogram.hopLength.* or the scaling\..*FFT 256, hop 128/s,
  );
  await assert.rejects(run({ model: toneModel, input, labels: undefined }), refusal);
});

test('annotated beats each get a window that is centred on them', async () => {
  const beats = times(CLIPS, (i) => ({ label: i % 4, sample: 53 * (i + 1) }));
  const values = new Int16Array(53 * (CLIPS + 1));
  for (const { label, sample } of beats) values[sample - 2 + label] = 200;
  // WFDB's codes for the beats A, F, N and V, each with its distance from the one before.
  const annotations = Uint16Array.from([...beats.map(({ label }) => ([8, 6, 1, 5][label] << 10) | 53), 0]);
  const root = folder({
    'a.hea': `a 1 100 ${values.length}\na.dat 16 200 16 0\n`,
    'a.dat': Buffer.from(values.buffer),
    'a.atr': Buffer.from(annotations.buffer),
  });
  const model = sumModel([1, 20], (sample) => sample - 8);
  const { recipe, verification } = await run({ model, input: join(root, 'a.hea'), labels: join(root, 'a.atr') });
  assert.deepEqual([recipe.set, verification.samples, verification.top1], [['window.mode=events'], CLIPS, 1]);
});

const phaseNetShaped = echoModel('float32', [1, 3, 3000, 1]);

test("an array of PhaseNet's shape is refused without labels, and its pipeline is the first command", async () => {
  const input = file(
    'a.npy',
    npyBytes(
      'float32',
      [1, 3, 3000, 1],
      times(9000, () => hiss(100)),
    ),
  );
  const error = await run({ model: phaseNetShaped, input, labels: undefined }).catch((thrown) => thrown);
  assert.deepEqual(error.recipes[0].words, ['phasenet']);
});

test("arrivals in arrays with no rate are scored by PhaseNet's pipeline, whichever their shape", async () => {
  const labels = file('picks.csv', 'fname,itp,its\na.npy,1000,2000\n');
  for (const length of [3000, 4000]) {
    const values = times(3 * length, (i) => 100 * (i === 3 * 1000 + 1 || i === 3 * 2000 + 2));
    const input = file('a.npy', npyBytes('float32', [length, 3], values));
    const { recipe, verification } = await run({ model: phaseNetShaped, input, labels });
    assert.deepEqual([recipe.name, verification.task], ['phasenet', 'picks']);
  }
});
