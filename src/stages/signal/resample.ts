import * as z from 'zod';
import { DataError } from '../../errors.js';
import { isSameRate } from '../../formats/miniseed/runs.js';
import { scratchFloats, temporarily } from '../../kernels/memory.js';
import { applyPolyphase, maxTermOf, type Polyphase, polyphase, ratioOf } from '../../kernels/polyphase.js';
import { grouped } from '../../wording.js';
import { rateOf, readBridged, type Trace } from './recording.js';
import { defineRecordingStage } from './recording-stage.js';

const INPUT_PER_READ = 1 << 19;

/** Output sample j lies at input sample j * down / up of the recording's clock, so traces stay in step. */
function resampled(trace: Trace, filter: Polyphase, finite: boolean): Trace {
  const { up, down, half } = filter;
  const moved = (sample: number) => Math.ceil((sample * up) / down);
  const first = moved(trace.first);
  const readPart = (at: number, into: Float64Array) => {
    const from = Math.max(Math.ceil((at * down - half) / up), trace.first);
    const to = Math.min(Math.floor(((at + into.length - 1) * down + half) / up) + 1, trace.first + trace.length);
    const values = scratchFloats(to - from);
    const missing = readBridged(trace, from - trace.first, values, finite);
    applyPolyphase(filter, values, from, at, into);
    for (const i of missing)
      into.fill(Number.NaN, Math.max(moved(from + i) - at, 0), Math.max(moved(from + i + 1) - at, 0));
  };
  return {
    channel: trace.channel,
    first,
    length: moved(trace.first + trace.length) - first,
    read(from, into) {
      const step = moved(INPUT_PER_READ);
      for (let done = 0; done < into.length; done += step)
        temporarily(() => readPart(first + from + done, into.subarray(done, done + step)));
    },
  };
}

export const resample = defineRecordingStage({
  name: 'resample',
  summary: 'Changes the sample rate, with the anti-aliasing filter of scipy.signal.resample_poly or of soxr.',
  role: 'geometry',
  options: z.strictObject({
    rate: z.number().positive().optional().describe('In Hz. Without it, nothing is done.'),
    method: z
      .enum(['scipy', 'soxr-hq'])
      .optional()
      .describe(
        "scipy, the default, or soxr-hq, which follows soxr's high quality as librosa and Hugging Face's datasets use it.",
      ),
  }),
  neutral: { method: 'scipy' },
  describe: (input, { rate }) => (rate ? { ...input, sampleRate: rate } : input),
  record(input, { rate, method = 'scipy' }) {
    if (!rate || isSameRate(rate, rateOf(input))) return input;
    const ratio = ratioOf(rate / rateOf(input));
    if (!ratio || Math.max(ratio.up, ratio.down) > maxTermOf(method))
      throw new DataError(
        `${rateOf(input)} Hz and ${rate} Hz are in no ratio of whole numbers up to ${grouped(maxTermOf(method))}`,
      );
    const { up, down } = ratio;
    const filter = polyphase(up, down, method);
    return {
      ...input,
      sampleRate: (rateOf(input) * up) / down,
      length: Math.ceil((input.length * up) / down),
      skipped: (input.skipped * up) / down,
      sourceStep: ((input.sourceStep ?? 1) * down) / up,
      traces: input.traces.map((trace) => resampled(trace, filter, input.finite)).filter(({ length }) => length > 0),
    };
  },
});
