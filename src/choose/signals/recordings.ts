// What must be settled for recordings: where the windows lie, which channel, the rate, and the scaling.
import { attempt, TensorprepError } from '../../errors.js';
import { readRecordingOutlines } from '../../inputs/draw.js';
import type { Probed } from '../../inputs/inputs.js';
import { itemAt } from '../../lists.js';
import { demandOf } from '../../models/demand.js';
import { lengthOf } from '../../tensor/tensor.js';
import { type Choice, combine, isSetByUser, type Question, requestFor } from '../candidate.js';
import { takesCounts } from '../pictures/values.js';
import type { ChooseRequest } from '../request.js';
import type { Questions } from '../settle.js';
import { longLengths, publishedFor, selfScaled, statesScaling, UNSCALED } from './scalings.js';
import { spectrogramQuestions } from './spectrograms.js';

const SIGNAL: Choice = { pipeline: 'signal', description: '' };
const MONO: Choice = { description: 'mixed to mono', set: { channels: { mix: 'mono' } } };
const ANOMALY: Choice = { pipeline: 'mlperf-anomaly', description: "MLPerf Tiny's five frames of 128 mel bands" };
const LEAST_AUDIO_RATE = 4000;
const SPEECH_RATE = 16000;
const RATES = { audio: [16000, 8000, 22050], other: [100, 125, 250, 360, 500, 50] };
const MOST_CHANNELS_TRIED = 12;

const windows = (description: string, window: Record<string, unknown>): Choice => ({
  ...SIGNAL,
  description,
  set: { window },
});
const CLIP = windows("each whole clip, cut or padded to the model's length", { mode: 'clip' });
const SLIDE = windows("windows of the model's length", {});
const SLIDE_OR_PAD = windows("windows of the model's length, a short clip padded", { tail: 'pad-short' });
const EVENTS = windows('a window centred on each event', { mode: 'events' });

/** `lengths` are those of some recordings, shortest first, and `length` is that of the model's input. */
function windowChoices(
  { sources, labelling, spec }: Probed,
  lengths: readonly number[],
  length: number | undefined,
): Choice[] {
  const truth = sources[0]?.truth;
  if (truth?.kind === 'events') {
    const areMoments = truth.annotations && truth.events.some(({ duration }) => !duration);
    return areMoments ? [EVENTS, SLIDE] : [SLIDE];
  }
  const isOneLabelEach = truth !== undefined || !labelling.origin;
  if (!isOneLabelEach) return [SLIDE];
  if (!length) return [CLIP];
  if ((lengths.at(-1) ?? 0) <= length) return [CLIP];
  // A model seldom takes sound at more than this rate, so faster clips are shorter to it than they look.
  const usual = itemAt(lengths, lengths.length >> 1) * Math.min(SPEECH_RATE / (spec.sampleRate ?? 1), 1);
  return usual <= 4 * length ? [CLIP, SLIDE_OR_PAD] : [SLIDE_OR_PAD, CLIP];
}

const channelNames = ({ spec }: Probed) =>
  spec.channels ?? Array.from({ length: Number(lengthOf(spec, 'channel')) }, (_, index) => index);

/** Where the model takes one channel and the recordings have several. */
function channelChoices(probed: Probed, isAudio: boolean): Choice[] {
  const single = channelNames(probed)
    .slice(0, MOST_CHANNELS_TRIED)
    .map((name) => ({ description: `only channel ${name}`, set: { channels: { order: [name] } } }));
  return isAudio ? [MONO, ...single] : [...single, MONO];
}

function rateChoices(own: number | undefined, isAudio: boolean, hasOneRate: boolean): Choice[] {
  if (!own) return [UNSCALED];
  const at = (rate: number) => ({ description: `at ${rate} Hz`, set: { resample: { rate } } });
  const others = RATES[isAudio ? 'audio' : 'other'].filter((rate) => rate !== own);
  return [hasOneRate ? UNSCALED : at(own), ...others.map(at)];
}

export async function recordingQuestions({ inputs, model, changes }: ChooseRequest): Promise<Questions> {
  const { shape } = demandOf(model);
  const fits = (...choices: Choice[]) => attempt(inputs.planAll(requestFor(combine(choices), changes), model));
  const probed = await inputs.probe(requestFor(combine([SIGNAL]), changes), model);
  const { sampleRate: rate } = probed.spec;
  const isAudio = rate !== undefined && rate >= LEAST_AUDIO_RATE;
  const lengths = longLengths(shape);
  const isAutoencoder = [lengths, longLengths(model.model?.outputs[0]?.shape ?? [])].every(
    (each) => each.join() === '640',
  );
  const published = isAudio && isAutoencoder ? [ANOMALY] : publishedFor(shape);
  const outlines = await readRecordingOutlines(probed);
  const hasOneRate = outlines.every(({ sampleRate }) => sampleRate === rate);
  const mixesMonoAndStereo = isAudio && new Set(outlines.map(({ channels }) => channels.length)).size > 1;
  // All lengths are counted at the first recording's rate.
  const recorded = outlines
    .map(({ length, sampleRate }) => (rate && sampleRate ? (length * rate) / sampleRate : length))
    .sort((a, b) => a - b);
  const longest = recorded.at(-1) ?? 0;
  const unlessSet = (choices: Choice[], ...names: string[]) => (isSetByUser(changes, ...names) ? [UNSCALED] : choices);

  const scaled = (choices: Choice[]): Question => ({
    subject: 'scaling',
    choices: takesCounts(demandOf(model)) || statesScaling(changes) ? [UNSCALED] : [UNSCALED, ...choices],
  });

  const channelOf = (choices: Choice[]): Question => ({
    subject: 'channel',
    option: 'channels.order',
    choices: unlessSet(choices, 'channels'),
  });

  const isFree = shape?.slice(1).includes(null);
  const placements = windowChoices(probed, recorded, isFree ? undefined : Math.max(...lengths));
  const placed = combine(placements.slice(0, 1));
  const asTheyAre = await fits(placed);
  const fitting = asTheyAre instanceof TensorprepError ? channelChoices(probed, isAudio) : [UNSCALED];
  const channels = mixesMonoAndStereo && lengths.length <= 1 ? [MONO] : fitting;
  const waveform = await fits(placed, ...channels.slice(0, 1));
  if (waveform instanceof TensorprepError) {
    if (published.length > 0 && !isAudio) return { questions: [{ subject: 'windows', choices: published }] };
    const isSpectrogram = rate && (isAudio || isSetByUser(changes, 'spectrogram', 'mel')) && lengths.length > 0;
    if (!isSpectrogram || lengths.length > 2) throw asTheyAre;
    const questions = spectrogramQuestions(lengths, { rate, hasOneRate, seconds: longest / rate }, published);
    const heard = channelNames(probed).length > 1 && !mixesMonoAndStereo ? channelChoices(probed, isAudio) : [UNSCALED];
    return { questions: [...questions, scaled(selfScaled('each spectrogram').slice(0, 1)), channelOf(heard)] };
  }

  const integers = { description: 'as 16-bit integers', set: { normalize: { scale: 32768 } } };
  const scaling = scaled([...selfScaled('each channel'), ...(isAudio ? [integers] : [])]);
  if (published.length > 0) {
    // A built-in pipeline has its own scaling, channels and rate. Without a rate, no other can be scored on arrivals.
    const isTimeless = !rate && probed.labelling.kind === 'events';
    const own = placements.flatMap((placement) => scaling.choices.map((choice) => combine([placement, choice])));
    return {
      questions: [{ subject: 'windows and their scaling', choices: [...published, ...(isTimeless ? [] : own)] }],
    };
  }
  const where = { subject: 'windows', option: 'window.mode', choices: placements };
  const rates = unlessSet(rateChoices(rate, isAudio, hasOneRate), 'resample');
  return {
    questions: [where, scaling, channelOf(channels), { subject: 'rate', option: 'resample.rate', choices: rates }],
  };
}
