// For a model that takes a spectrogram: the hops and bands that fit its input, and the usual conventions.
import { cheapest } from '../../lists.js';
import type { Choice, Question } from '../candidate.js';

/** So many hops are tried at the clips' own rate, and at each other one, since clips are often stored at a higher rate. */
const MOST_HOPS = { own: 5, other: 3 };
const MOST_BANDS = 256;
const RATES = [16000, 22050, 8000, 32000, 44100];
const HOPS = [64, 128, 256, 512, 1024, 160, 200, 320];
const HOP_SECONDS = [0.01, 0.02];
const ROUND_SECONDS = [0.5, 1, 1.5, 2, 3, 4, 5, 10, 30];
const BANDS = [10, 12, 13, 20, 23, 26, 32, 40, 48, 60, 64, 80, 96, 128];
const MOST_COEFFICIENTS = 40;

export interface Clips {
  /** That of the first clip. */
  rate: number;
  hasOneRate: boolean;
  /** How long the longer ones are. */
  seconds: number;
}

interface Framing {
  bands: number;
  frames?: number;
  rate: number;
  hop: number;
}

const apart = (a: number, b: number) => Math.abs(Math.log(a / b));

/** Lower is likelier. The frames should span the clips, or a round time, at the clips' own rate. */
function oddness({ bands, frames, rate, hop }: Framing, clips: Clips): number {
  const span = frames ? (frames * hop) / rate : clips.seconds;
  const isRound = cheapest(ROUND_SECONDS, (seconds) => apart(span, seconds)).cost < 0.04;
  const isLonger = span >= 0.9 * clips.seconds;
  return (
    apart(span, clips.seconds) * (isLonger ? 1 : 0.6) +
    (isRound ? 0 : 0.5) +
    (rate === clips.rate ? 0 : 0.4 + RATES.indexOf(rate) / 10) +
    (BANDS.includes(bands) ? 0 : 1) +
    (frames || hop === rate / 100 || hop === 512 ? 0 : 0.3)
  );
}

function framingsOf(lengths: readonly number[], clips: Clips): Framing[] {
  const [first = 128, second] = lengths;
  const shapes = [
    { bands: first, frames: second },
    ...(second && second !== first ? [{ bands: second, frames: first }] : []),
  ];
  const hopsAt = (rate: number) => new Set([...HOP_SECONDS.map((seconds) => Math.floor(seconds * rate)), ...HOPS]);
  const byOddness = (a: Framing, b: Framing) => oddness(a, clips) - oddness(b, clips);
  const likeliestAt = (rate: number) =>
    shapes
      .filter(({ bands }) => bands <= MOST_BANDS)
      .flatMap((shape) => [...hopsAt(rate)].map((hop) => ({ ...shape, rate, hop })))
      .sort(byOddness)
      .slice(0, MOST_HOPS[rate === clips.rate ? 'own' : 'other']);
  // A model for a higher rate than the clips' is tried only at the two commonest.
  const rates = RATES.filter((rate, i) => rate < clips.rate || i < 2);
  return [...new Set([clips.rate, ...rates])].flatMap(likeliestAt).sort(byOddness);
}

function choiceOf({ bands, rate, hop }: Framing, hopsPerFrame: number, clips: Clips): Choice {
  const nFft = 2 ** Math.ceil(Math.log2(hopsPerFrame * hop));
  return {
    pipeline: 'log-mel',
    description: `${bands} bands at ${rate} Hz, FFT ${nFft}, hop ${hop}`,
    set: {
      ...((rate !== clips.rate || !clips.hasOneRate) && { resample: { rate } }),
      spectrogram: { nFft, hopLength: hop },
      mel: { nMels: bands },
    },
  };
}

const CONVENTIONS: Choice[] = [
  { description: "librosa's decibels" },
  { description: "librosa's decibels below the peak", set: { log: { ref: 'max' } } },
  { description: "librosa's bands, natural logarithm", set: { log: { unit: 'ln', offset: 1e-6, topDb: null } } },
  { description: "torchaudio's decibels", set: { spectrogram: { like: 'torchaudio' } } },
  { description: "Kaldi's filter bank", set: { spectrogram: { like: 'kaldi' } } },
  { description: "TensorFlow's log-mel", set: { spectrogram: { like: 'tensorflow' } } },
];

/** `lengths` are those of the model's input: its bands and, unless they are free, its frames. */
export function spectrogramQuestions(
  lengths: readonly number[],
  clips: Clips,
  published: readonly Choice[],
): Question[] {
  const framings = framingsOf(lengths, clips);
  const hops = [2, 4].flatMap((hopsPerFrame) => framings.map((framing) => choiceOf(framing, hopsPerFrame, clips)));
  const bands = framings[0]?.bands ?? Infinity;
  const mfcc: Choice = { description: "librosa's MFCCs", set: { mel: { nMels: 128 }, mfcc: { nMfcc: bands } } };
  const conventions = [...CONVENTIONS, ...(bands <= MOST_COEFFICIENTS ? [mfcc] : [])];
  if (published.length > 0) {
    // A built-in pipeline has conventions of its own.
    const own = hops.map((hop) => ({ ...hop, description: `${hop.description}, librosa's decibels` }));
    return [{ subject: 'spectrogram', choices: [...published, ...own] }];
  }
  return [
    { subject: 'hop', option: 'spectrogram.hopLength and spectrogram.nFft', choices: hops },
    { subject: 'convention', choices: conventions },
  ];
}
