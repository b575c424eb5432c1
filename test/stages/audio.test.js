import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { createTransform } from '#dist/index.js';
import { dataError, needsSharedData, shared, usageError } from '#test/cli.js';
import { ask, needsPython, recorded } from '#test/oracle.js';
import { seeded } from '#test/random.js';
import { file } from '#test/scratch.js';
import { assertNear, mono, unpacked } from '#test/signals.js';
import { pipelineFile } from '#test/tensors.js';

const RATE = 16000;
const noise = seeded(1).bytes(3000);
/** A rising tone over faint noise, off centre, and then silence. */
const sound = Float64Array.from({ length: 4000 }, (_, i) =>
  i < 3000 ? Math.round(9000 * Math.sin((i * i) / 5000) + noise[i]) / 32768 : 0,
);
const atRate = `read-signal.sampleRate=${RATE}`;

async function features(stages, values = sound) {
  const start = [{ 'read-signal': { sampleRate: RATE } }, { window: { mode: 'clip' } }];
  return (await createTransform(pipelineFile([...start, ...stages])))(mono(values));
}

function assertMatches({ shape, data }, expected, tolerance, what) {
  assert.deepEqual(shape.slice(-expected.shape.length), expected.shape, what);
  assertNear(data, new Float32Array(new Uint8Array(unpacked(expected.values)).buffer), tolerance, what);
}

const processed = async (config, options) =>
  createTransform('huggingface', { processor: file('preprocessor_config.json', JSON.stringify(config)), ...options });

test('the FFT equals the plain sum at every small size, and at larger ones with each kind of factor', async () => {
  for (const nFft of [...Array.from({ length: 19 }, (_, i) => i + 2), 49, 100, 211, 400, 512]) {
    const frames = 1 + (nFft % 6);
    const stage = { spectrogram: { nFft, hopLength: 3, window: 'boxcar', center: false, power: 1 } };
    const { data } = await features([stage], sound.subarray(0, nFft + 3 * (frames - 1)));
    const expected = Array.from({ length: ((nFft >> 1) + 1) * frames }, (_, i) => {
      const frame = sound.subarray(3 * (i % frames)).subarray(0, nFft);
      const turn = (2 * Math.PI * Math.floor(i / frames)) / nFft;
      const along = (wave) => frame.reduce((sum, value, n) => sum + value * wave(turn * n), 0);
      return Math.hypot(along(Math.cos), along(Math.sin));
    });
    assertNear(data, expected, 2e-6, `size ${nFft}`);
  }
});

test("by default the stages are librosa's, within 0.01 dB", async () => {
  const [decibels, mfcc, short, htk] = recorded('audio-librosa', 'audio.librosa_features', sound, RATE);
  const logMel = async (...set) => (await createTransform('log-mel', { set: [atRate, ...set] }))(mono(sound));
  const plain = await logMel();
  assert.deepEqual([plain.axes, plain.dtype], [['band', 'time'], 'float32']);
  assertMatches(plain, decibels, 1e-3, 'log-mel');
  assertMatches(await logMel('mfcc.lifter=22'), mfcc, 5e-3, 'mfcc');
  const framing = { nFft: 63, winLength: 40, hopLength: 300, window: 'hamming', center: false, power: 1 };
  assertMatches(await features([{ spectrogram: framing }, { log: { ref: 'max' } }]), short, 1e-3, 'stft');
  const stages = [
    { spectrogram: { nFft: 400, hopLength: 160, padMode: 'reflect' } },
    { mel: { nMels: 12, fmin: 50, fmax: 7000, htk: true, norm: null } },
    { log: { topDb: null } },
  ];
  assertMatches(await features(stages), htk, 1e-3, 'htk');
});

test("like: torchaudio and like: kaldi give torchaudio's transforms and its Kaldi functions", async () => {
  const [decibels, mfcc, fbank, cepstra] = recorded('audio-torchaudio', 'audio.torchaudio_features', sound, RATE);
  const [torch, kaldi] = ['torchaudio', 'kaldi'].map((like) => ({ spectrogram: { like } }));
  assertMatches(await features([torch, { mel: { nMels: 32 } }, 'log']), decibels, 0.01, 'MelSpectrogram');
  assertMatches(await features([torch, 'mel', { log: { topDb: 80 } }, 'mfcc']), mfcc, 0.01, 'MFCC');
  assertMatches(await features([kaldi, 'mel', 'log']), fbank, 1e-3, 'fbank');
  assertMatches(await features([kaldi, 'mel', 'log', 'mfcc']), cepstra, 5e-3, 'mfcc');
});

test("huggingface gives the features of Whisper's, wav2vec2's and AST's configs within 1e-4", async () => {
  const padded = { padding: 'max_length', max_length: 4400 };
  const wav2vec2 = { do_normalize: true, feature_size: 1, sampling_rate: RATE };
  const cases = [
    [{ feature_extractor_type: 'WhisperFeatureExtractor', chunk_length: 1, feature_size: 20 }, {}],
    [wav2vec2, {}],
    [wav2vec2, padded],
    [{ ...wav2vec2, return_attention_mask: true }, padded],
    [{ feature_extractor_type: 'ASTFeatureExtractor', max_length: 30, num_mel_bins: 32 }, {}],
  ];
  const answers = recorded('audio-transformers', 'audio.transformers_features', sound, cases);
  for (const [i, [config, call]] of cases.entries()) {
    const transform = await processed(config, { set: [atRate], shape: call.max_length && [1, call.max_length] });
    assertMatches(await transform(mono(sound)), answers[i], 1e-4, JSON.stringify([config, call]));
  }
});

test('an audio config with something that is not implemented is refused by name', async () => {
  const whisper = { feature_extractor_type: 'WhisperFeatureExtractor', dither: 0.1 };
  await assert.rejects(processed(whisper), usageError(/dither/));
  const other = { feature_extractor_type: 'ClapFeatureExtractor', sampling_rate: 48000 };
  await assert.rejects(processed(other), usageError(/ClapFeatureExtractor, which is not implemented/));
});

test("a model's input sets log-mel's bands, frames and order of axes", async () => {
  const made = async (options) => (await createTransform('log-mel', { set: [atRate], ...options }))(mono(sound));
  const whole = await made();
  assert.deepEqual((await made({ shape: [1, 1, 128, 8] })).data, whole.data);
  assert.deepEqual((await made({ shape: [1, 1, 40, 20] })).axes.slice(1), ['band', 'time']);
  const turned = await made({ shape: [1, 8, 128] });
  assert.deepEqual([turned.axes, turned.data[1]], [['time', 'band'], whole.data[8]]);
  assert.deepEqual((await made({ shape: [1, 5, 40], layout: 'tf' })).shape, [5, 40]);
});

test('stages in the wrong order, or with sizes that cannot work, say so', async () => {
  await assert.rejects(features(['mel']), usageError(/must come after spectrogram/));
  await assert.rejects(features(['spectrogram', 'mfcc']), usageError(/must come after mel/));
  await assert.rejects(features(['spectrogram', { mel: { fmax: 9000 } }]), usageError(/holds 0 to 8000 Hz/));
  await assert.rejects(features([{ spectrogram: { nFft: 64, winLength: 65 } }]), usageError(/more than nFft/));
  await assert.rejects(features([{ spectrogram: { like: 'kaldi' } }], [1, 2]), dataError(/one frame takes 400/));
});

test("real speech gives librosa's decibels and Whisper's features", {
  skip: needsSharedData.skip || needsPython('librosa', 'transformers').skip,
}, async () => {
  const path = shared('signals/2412-153948-0000.flac');
  const [decibels, whisper] = ask('audio.speech', path);
  assertMatches(await (await createTransform('log-mel'))(readFileSync(path)), decibels, 0.01, 'log-mel');
  const transform = await processed({ feature_extractor_type: 'WhisperFeatureExtractor' });
  assertMatches(await transform(readFileSync(path)), whisper, 1e-4, 'Whisper');
});

test("mlperf-kws gives TensorFlow's first coefficients", needsSharedData, async () => {
  const { shape, data } = await (await createTransform('mlperf-kws'))(readFileSync(shared('signals/yes_1000ms.wav')));
  assert.deepEqual(shape, [49, 10, 1]);
  assertNear(data.subarray(0, 3), [-34.80266, 8.15961, 4.22504], 1e-4);
});
