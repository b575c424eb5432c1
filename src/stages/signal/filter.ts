import * as z from 'zod';
import { DataError } from '../../errors.js';
import { applySections, type Band, butterworth } from '../../kernels/butterworth.js';
import { rescale } from '../../kernels/floats.js';
import { scratchFloats, temporarily } from '../../kernels/memory.js';
import { grouped } from '../../wording.js';
import { rateOf, readBridged } from './recording.js';
import { defineRecordingStage } from './recording-stage.js';

const MAX_MEMORY_SAMPLES = 5e6;
const hertz = z.number().positive();

const options = z
  .strictObject({
    highpass: hertz.optional().describe('Passes what is above this corner, in Hz. With lowpass, a band-pass.'),
    lowpass: hertz.optional().describe('Passes what is below this corner.'),
    bandstop: z.tuple([hertz, hertz]).optional().describe('Also removes the band [low, high], such as mains hum.'),
    corners: z.int().min(1).max(12).default(4).describe('The order.'),
    zeroPhase: z.boolean().default(false).describe('Runs forwards and then backwards, without padding, as ObsPy does.'),
  })
  .refine(({ highpass, lowpass }) => !highpass || !lowpass || highpass < lowpass, 'highpass must be below lowpass')
  .refine(({ bandstop }) => !bandstop || bandstop[0] < bandstop[1], 'bandstop is [low, high]');

function bandsOf({ highpass, lowpass, bandstop }: z.output<typeof options>, rate: number): Band[] {
  const highest = Math.max(highpass ?? 0, lowpass ?? 0, bandstop?.[1] ?? 0);
  if (highest >= rate / 2)
    throw new DataError(`a corner of ${highest} Hz is not below ${rate / 2} Hz, the Nyquist frequency at ${rate} Hz`);
  const bands: Band[] = bandstop ? [{ kind: 'bandstop', low: bandstop[0] / rate, high: bandstop[1] / rate }] : [];
  if (highpass && lowpass) bands.push({ kind: 'bandpass', low: highpass / rate, high: lowpass / rate });
  else if (highpass) bands.push({ kind: 'highpass', corner: highpass / rate });
  else if (lowpass) bands.push({ kind: 'lowpass', corner: lowpass / rate });
  return bands;
}

export const filter = defineRecordingStage({
  name: 'filter',
  summary: "A Butterworth filter on each trace, as ObsPy's. With no corner it does nothing.",
  options,
  describe: (input) => input,
  record(input, given) {
    if (!given.highpass && !given.lowpass && !given.bandstop) return input;
    const filters = bandsOf(given, rateOf(input)).map((band) => butterworth(given.corners, band));
    const sections = filters.flatMap((each) => each.sections);
    const memory = filters.reduce((sum, each) => sum + each.memory, 0);
    if (!(Math.min(memory, input.length) <= MAX_MEMORY_SAMPLES)) {
      throw new DataError(
        `the corner is so low that each value depends on ${grouped(memory)} earlier samples; the limit is ${grouped(MAX_MEMORY_SAMPLES)}. Resample before the filter.`,
      );
    }
    // Any stretch can be filtered on its own, given enough of the samples around it.
    const traces = input.traces.map((trace) => ({
      ...trace,
      read: (from: number, into: Float64Array) =>
        temporarily(() => {
          const start = Math.max(from - memory, 0);
          const values = scratchFloats(
            Math.min(from + into.length + (given.zeroPhase ? memory : 0), trace.length) - start,
          );
          const missing = readBridged(trace, start, values, input.finite);
          applySections(sections, values, 1);
          if (given.zeroPhase) applySections(sections, values, -1);
          for (const at of missing) values[at] = Number.NaN;
          rescale(values.subarray(from - start, from - start + into.length), 0, 1, into);
        }),
    }));
    return { ...input, traces };
  },
});
