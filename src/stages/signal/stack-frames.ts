import * as z from 'zod';
import { DataError, UsageError } from '../../errors.js';
import { itemAt } from '../../lists.js';
import { toNumbers } from '../../tensor/dtype.js';
import { defineBuiltIn } from '../stage.js';

const options = z.strictObject({
  frames: z
    .int()
    .min(1)
    .max(4096)
    .describe("How many neighbouring frames are joined. The earliest frame's values come first."),
  stride: z.int().min(1).default(1).describe('How many frames lie between one start and the next.'),
});
type Options = z.output<typeof options>;

const stacksIn = (length: number, { frames, stride }: Options) => Math.floor((length - frames) / stride) + 1;
const tooShort = (length: number, { frames }: Options) => `gets ${length} frames, and joins ${frames}.`;

export const stackFrames = defineBuiltIn({
  name: 'stack-frames',
  summary: 'Joins each few neighbouring frames of a spectrogram into one longer frame, which gives a model context.',
  role: 'geometry',
  options,
  example: { options: { frames: 3, stride: 2 }, after: ['read-signal', { window: { length: 40 } }] },
  describe(input, given) {
    if (input.axes.at(-1) !== 'time' || input.axes.length < 2 || input.quantization)
      throw new UsageError('takes values whose last axis is time, so it must come before layout and quantize.');
    const [width = null, length = null] = input.shape.slice(-2);
    if (length !== null && length < given.frames) throw new UsageError(tooShort(length, given));
    const shape = [...input.shape.slice(0, -2), width && width * given.frames, length && stacksIn(length, given)];
    const channels = input.axes.at(-2) === 'channel' ? undefined : input.channels;
    return { ...input, dtype: 'float32', shape, channels };
  },
  needs({ frames, stride }, resizing, { axes, shape }) {
    const feature = itemAt(axes, -2);
    const { time, [feature]: width, ...others } = resizing;
    const [present = null, length = null] = shape.slice(-2);
    return {
      ...others,
      ...(width && { [feature]: { from: present, to: Math.ceil(width.to / frames) } }),
      ...(time && { time: { from: length, to: (time.to - 1) * stride + frames } }),
    };
  },
  apply(input, given) {
    const { frames, stride } = given;
    const values = toNumbers(input.data, input.dtype);
    const [width = 1, length = 1] = input.shape.slice(-2);
    if (length < frames) throw new DataError(tooShort(length, given));
    const count = stacksIn(length, given);
    const data = new Float32Array((values.length / length) * frames * count);
    let next = 0;
    for (let block = 0; block < values.length; block += width * length)
      for (let frame = 0; frame < frames; frame++)
        for (let row = 0; row < width; row++)
          for (let stack = 0; stack < count; stack++)
            data[next++] = Number(values[block + row * length + stack * stride + frame]);
    return { dtype: 'float32', shape: [...input.shape.slice(0, -2), width * frames, count], axes: input.axes, data };
  },
});
