// The configs of transformers' audio feature extractors, as stages.
import * as z from 'zod';
import { UsageError } from '../../errors.js';
import type { Json } from '../../models/metadata/claims.js';
import { length, parsed, type StageEntry } from './processor-options.js';

const unused = z.unknown().optional();
const only = (value: number | string | boolean) =>
  z.literal(value, { error: `only ${value} is implemented` }).optional();

const common = {
  sampling_rate: length.default(16000),
  padding_side: only('right'),
  padding_value: only(0),
  return_attention_mask: z.boolean().default(false),
  feature_extractor_type: unused,
  processor_class: unused,
  _processor_class: unused,
  transformers_version: unused,
};

/** transformers refuses any other rate and takes one channel, so the audio is first brought to that form. */
const monoAt = (rate: number): StageEntry[] => [
  'read-signal',
  { channels: { mix: 'mono' } },
  'trim',
  { resample: { rate } },
];
const written = (axes: string): StageEntry[] => [{ cast: { dtype: 'float32' } }, { layout: { axes } }];

const whisperOptions = z.strictObject({
  ...common,
  feature_size: length.default(80),
  hop_length: length.default(160),
  chunk_length: length.default(30),
  n_fft: length.default(400),
  dither: only(0),
  // transformers computes these again from the others.
  n_samples: unused,
  nb_max_frames: unused,
  mel_filters: unused,
});

function whisper(config: Json, path: string): StageEntry[] {
  const given = parsed(whisperOptions, config, path);
  const samples = given.chunk_length * given.sampling_rate;
  return [
    ...monoAt(given.sampling_rate),
    { window: { mode: 'clip', length: samples, tail: 'pad' } },
    { spectrogram: { nFft: given.n_fft, hopLength: given.hop_length, padMode: 'reflect' } },
    { mel: { nMels: given.feature_size, fmax: 8000 } },
    // Whisper drops the last frame.
    { 'fix-length': { size: Math.floor((samples - (given.n_fft % 2)) / given.hop_length) } },
    { log: { unit: 'log10', topDb: 80 } },
    { normalize: { mean: -4, std: 4 } },
    ...written('ft'),
  ];
}

const wav2vec2Options = z.strictObject({ ...common, feature_size: only(1), do_normalize: z.boolean().default(true) });

function wav2vec2(config: Json, path: string): StageEntry[] {
  const given = parsed(wav2vec2Options, config, path);
  const padding = given.return_attention_mask ? 'skip' : 'count';
  return [
    ...monoAt(given.sampling_rate),
    { window: { mode: 'clip', tail: 'pad' } },
    ...(given.do_normalize ? [{ standardize: { varianceEpsilon: 1e-7, padding } }] : []),
    ...written('t'),
  ];
}

const astOptions = z.strictObject({
  ...common,
  feature_size: unused,
  num_mel_bins: length.default(128),
  max_length: length.default(1024),
  do_normalize: z.boolean().default(true),
  mean: z.number().default(-4.2677393),
  std: z.number().positive().default(4.5689974),
});

function ast(config: Json, path: string): StageEntry[] {
  const given = parsed(astOptions, config, path);
  return [
    ...monoAt(given.sampling_rate),
    { window: { mode: 'clip' } },
    { spectrogram: { like: 'kaldi', window: 'hann' } },
    { mel: { nMels: given.num_mel_bins } },
    'log',
    { 'fix-length': { size: given.max_length } },
    ...(given.do_normalize ? [{ normalize: { mean: given.mean, std: 2 * given.std } }] : []),
    ...written('tf'),
  ];
}

const extractors = new Map([
  ['WhisperFeatureExtractor', whisper],
  ['Wav2Vec2FeatureExtractor', wav2vec2],
  ['ASTFeatureExtractor', ast],
]);

/** The whole chain, reader included. Undefined where the config is not for audio. */
export function audioStages(config: Json, path: string): StageEntry[] | undefined {
  // wav2vec2's first configs name no class.
  const looksLikeWav2vec2 = config.feature_size === 1 && 'do_normalize' in config && !('num_mel_bins' in config);
  const type = config.feature_extractor_type ?? (looksLikeWav2vec2 ? 'Wav2Vec2FeatureExtractor' : undefined);
  const stages = extractors.get(String(type))?.(config, path);
  if (stages || !('sampling_rate' in config)) return stages;
  throw new UsageError([
    `${path} ${type ? `is for ${type}, which is not implemented` : 'names no feature_extractor_type'}. For audio there are Whisper, wav2vec2 and AST.`,
    'For another, start from the pipeline log-mel.',
  ]);
}
