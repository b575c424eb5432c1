// The stages of a sound and of its features, in numpy and SciPy. Before the window, `x` is the recording and `rate` its rate.
import { UnstatedStageError } from '../../pipeline/plan/value-steps.js';
import { logSettings } from '../../stages/signal/log.js';
import { melSettings } from '../../stages/signal/mel.js';
import { mfccSettings } from '../../stages/signal/mfcc.js';
import { spectrogramSettings } from '../../stages/signal/spectrogram.js';
import { arranged, assigned, keywords, literal, type StageWriter, writer } from './source.js';

type OptionsOf<Settings extends (options: never, input: never) => unknown> = Parameters<Settings>[0];

const channels = writer<{ order?: string[]; mix?: string }>(({ order, mix }) => {
  if (order?.some((name) => !/^\d+$/.test(name)))
    throw new UnstatedStageError('channels', "a sound's channels have numbers, and it asks for names.");
  const chosen = order ? [`x = x[${literal(order.map(Number))}]`] : [];
  return mix ? [...chosen, 'x = x.mean(0, keepdims=True)'] : chosen;
});

type Place = number | string;

function sampleAt(place: Place): string {
  if (typeof place === 'number') return String(place);
  if (!place.endsWith('s')) throw new UnstatedStageError('trim', 'a sound has no clock to find a time on.');
  return `int(${Number.parseFloat(place)} * rate + 0.5)`;
}

const trim = writer<{ start?: Place; end?: Place; length?: Place }>(({ start = 0, end, length }) => {
  if (length !== undefined) return `x = x[:, ${sampleAt(start)} :][:, : ${sampleAt(length)}]`;
  return start === 0 && end === undefined
    ? []
    : `x = x[:, ${sampleAt(start)} : ${end === undefined ? '' : sampleAt(end)}]`;
});

const resample = writer<{ rate?: number; method?: string }>(({ rate, method }) => {
  if (!rate) return [];
  const lines =
    method === 'soxr-hq'
      ? [
          `length = math.ceil(x.shape[1] * ${rate} / rate)`,
          `x = soxr.resample(np.pad(x, [(0, 0), (0, int(rate))]).T, rate, ${rate}, "HQ").T[:, :length]`,
        ]
      : [
          `ratio = Fraction("${rate}") / rate`,
          'x = scipy.signal.resample_poly(x, ratio.numerator, ratio.denominator, axis=1)',
        ];
  return [`if rate != ${rate}:`, ...lines.map((line) => `    ${line}`), `rate = ${rate}`];
});

interface FilterOptions {
  highpass?: number;
  lowpass?: number;
  bandstop?: number[];
  corners: number;
  zeroPhase: boolean;
}

const filter = writer<FilterOptions>(({ highpass, lowpass, bandstop, corners, zeroPhase }) => {
  const passed = highpass && lowpass ? { bandpass: [highpass, lowpass] } : { highpass, lowpass };
  const sections = Object.entries({ bandstop, ...passed })
    .filter(([, edges]) => edges)
    .map(([kind, edges]) => `scipy.signal.butter(${corners}, ${literal(edges)}, "${kind}", fs=rate, output="sos")`);
  if (sections.length === 0) return [];
  const backwards = zeroPhase ? ['x = scipy.signal.sosfilt(sections, x[:, ::-1])[:, ::-1]'] : [];
  return [`sections = np.vstack([${sections.join(', ')}])`, 'x = scipy.signal.sosfilt(sections, x)', ...backwards];
});

const spectrogram = writer<OptionsOf<typeof spectrogramSettings>>((options, { input }) => {
  const { framing, window, periodic, span, power, center } = spectrogramSettings(options, input);
  const { nFft, hopLength, weights, reflect, removeMean, preemphasis } = framing;
  const others = input.axes.filter((axis) => axis !== 'time');
  const margins = `[${'(0, 0), '.repeat(others.length)}(${span >> 1}, ${span >> 1})]`;
  const first = (span - weights.length) >> 1;
  const shape = `scipy.signal.get_window("${window === 'povey' ? 'hann' : window}", ${weights.length}, ${keywords({ fftbins: periodic })})`;
  return [
    `x = ${arranged(input.axes, [...others, 'time'])}.astype(np.float64)`,
    center && `x = np.pad(x, ${margins}, "${reflect ? 'reflect' : 'constant'}")`,
    `x = np.lib.stride_tricks.sliding_window_view(x, ${span}, -1)[..., ::${hopLength}, ${first}:${first + weights.length}]`,
    removeMean && 'x = x - x.mean(-1, keepdims=True)',
    preemphasis > 0 && `x = x - ${preemphasis} * np.concatenate([x[..., :1], x[..., :-1]], -1)`,
    `x = np.fft.rfft(x * ${shape}${window === 'povey' ? ' ** 0.85' : ''}, ${nFft})`,
    `x = (np.abs(x) ** ${power}).swapaxes(-1, -2).astype(np.float32)`,
  ].filter((line) => typeof line === 'string');
});

const MEL_SCALES = {
  htk: `def to_mel(hertz):
    return 1127 * np.log1p(hertz / 700)


def to_hertz(mel):
    return 700 * np.expm1(mel / 1127)`,
  slaney: `def to_mel(hertz):
    return np.where(hertz < 1000, 3 * hertz / 200, 15 + 27 * np.log(np.maximum(hertz, 1000) / 1000) / np.log(6.4))


def to_hertz(mel):
    return np.where(mel < 15, 200 * mel / 3, 1000 * 6.4 ** ((mel - 15) / 27))`,
};

const mel = writer<OptionsOf<typeof melSettings>>((options, { input, define }) => {
  const { count, fmin, fmax, htk, norm, slopes, rate, nFft } = melSettings(options, input);
  const along = (hertz: string) => (slopes === 'mel' ? `to_mel(${hertz})` : hertz);
  define(MEL_SCALES[htk ? 'htk' : 'slaney']);
  define(`def mel_bank():
    corners = to_hertz(np.linspace(to_mel(${fmin}), to_mel(${fmax}), ${count + 2}))[:, None]
    bins = ${along(`np.fft.rfftfreq(${nFft}, 1 / ${rate})`)}
    low, top, high = ${['[:-2]', '[1:-1]', '[2:]'].map((part) => along(`corners${part}`)).join(', ')}
    bank = np.maximum(np.minimum((bins - low) / (top - low), (high - bins) / (high - top)), 0)
    return bank${norm === 'slaney' ? ' * 2 / (corners[2:] - corners[:-2])' : ''}`);
  return 'x = (mel_bank() @ x).astype(np.float32)';
});

const log = writer<OptionsOf<typeof logSettings>>((options, { input }) => {
  const { unit, offset, topDb, ref, multiplier, amin } = logSettings(options, input);
  const logarithm = { db: `${multiplier} * np.log10`, log10: 'np.log10', ln: 'np.log' }[unit];
  const reference = ref === 'max' ? 'x.max()' : Math.max(ref, amin);
  return [
    `x = np.maximum(x.astype(np.float64)${offset ? ` + ${offset}` : ''}, ${amin})`,
    ...(typeof topDb === 'number' ? [`x = np.maximum(x, x.max() / 10 ** (${topDb} / ${multiplier}))`] : []),
    `x = (${logarithm}(x${reference === 1 ? '' : ` / ${reference}`})).astype(np.float32)`,
  ];
});

const mfcc = writer<OptionsOf<typeof mfccSettings>>((options, { input }) => {
  const { norm, lifter, phase, bands, count } = mfccSettings(options, input);
  const scaling = norm === 'htk' ? ` / np.sqrt(${2 * bands})` : '';
  const lift = `x = x * (1 + ${lifter / 2} * np.sin(np.pi * (np.arange(${count}) + ${phase}) / ${lifter}))[:, None]`;
  return [
    `x = scipy.fft.dct(x.astype(np.float64), axis=-2${norm === 'ortho' ? ', norm="ortho"' : ''})[..., :${count}, :]${scaling}`,
    ...(lifter ? [lift] : []),
    'x = x.astype(np.float32)',
  ];
});

export const audioWriters: Record<string, StageWriter> = {
  channels,
  trim,
  resample,
  filter,
  spectrogram,
  mel,
  log,
  mfcc,
  detrend: writer<{ type: string }>(({ type }) =>
    assigned(type === 'none' ? 'x' : `scipy.signal.detrend(x, type="${type === 'mean' ? 'constant' : 'linear'}")`),
  ),
  window: writer<{ length?: number }>(({ length }) =>
    assigned(length ? `np.pad(x, [(0, 0), (0, ${length} - x.shape[1])])` : 'x'),
  ),
  'fix-length': writer<{ size: number }>(({ size }, { input }) => [
    `x = x[..., :${size}].astype(np.float32)`,
    `x = np.pad(x, [${'(0, 0), '.repeat(input.axes.length - 1)}(0, ${size} - x.shape[-1])])`,
  ]),
  'stack-frames': writer<{ frames: number; stride: number }>(({ frames, stride }) => [
    `starts = np.arange(0, x.shape[-1] - ${frames - 1}, ${stride})`,
    `x = np.concatenate([x[..., starts + frame] for frame in range(${frames})], -2).astype(np.float32)`,
  ]),
};
