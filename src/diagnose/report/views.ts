// Tensors turned back into what the model will see, and the sources that they came from.
import { existsSync } from 'node:fs';
import { TensorprepError } from '../../errors.js';
import { aippOf } from '../../formats/aipp/settings.js';
import { spoolInMemory } from '../../formats/spool.js';
import { loadSharp } from '../../kernels/picture.js';
import { IMAGE_AXES } from '../../kernels/raster.js';
import { Executor } from '../../pipeline/execute/executor.js';
import { withCuts } from '../../pipeline/execute/stream.js';
import { dequantized } from '../../pipeline/plan/feed.js';
import type { Plan, PlannedStep } from '../../pipeline/plan/plan.js';
import { findSources } from '../../sources/find.js';
import { peek, type Source } from '../../sources/source.js';
import { builtInStages } from '../../stages/index.js';
import { Notes } from '../../stages/notes.js';
import { runAipp } from '../../stages/picture/aipp/device.js';
import { colourOrder } from '../../stages/picture/aipp/encoding.js';
import type { Reader } from '../../stages/stage.js';
import type { OutputRecord, SampleRecord } from '../../store/records.js';
import { toNumbers } from '../../tensor/dtype.js';
import { Statistics } from '../../tensor/statistics.js';
import { forChannel, lengthOf, mapByChannel, pickChannels, type Tensor } from '../../tensor/tensor.js';
import { transpose } from '../../tensor/transpose.js';
import { gridFor, planesOf } from '../tensor-files.js';
import { waveforms } from './charts.js';
import { type Html, html } from './html.js';

const THUMBNAIL = 160;
/** JPEG's, for YUV that no matrix of the config turns into colours. */
const FULL_RANGE = {
  matrix: [256, 0, 359, 256, -88, -183, 256, 454, 0],
  inputBias: [0, 128, 128],
  outputBias: [0, 0, 0],
};

export const isPicture = ({ axes, aipp }: OutputRecord): boolean =>
  Boolean(aipp) || (axes.includes('height') && axes.includes('width'));

export function channelRows(tensor: Tensor): Float64Array[] {
  const named = tensor.axes.includes('channel');
  const { data, dtype, shape } = named
    ? transpose(tensor, ['channel', ...tensor.axes.filter((axis) => axis !== 'channel')])
    : tensor;
  const channels = lengthOf(tensor, 'channel');
  return planesOf(
    toNumbers(data, dtype),
    named ? { channels, height: 1, width: data.length / channels, planar: true } : gridFor(shape),
  ).planes;
}

function throughAipp(tensor: Tensor, output: OutputRecord): Tensor {
  const aipp = aippOf(output.aipp!);
  const yuv = aipp.format === 'YUV420SP_U8';
  const shown = { ...aipp, csc: yuv ? (aipp.csc ?? FULL_RANGE) : undefined };
  const pixels = runAipp(tensor.data as Uint8Array, shown, { dtype: 'uint8' });
  const order =
    (output.pipeline.stages.at(-1)!.options as { order?: string }).order ?? colourOrder(yuv ? shown : aipp).order;
  return order === 'bgr' && pixels.shape[2] === 3 ? pickChannels(pixels, [2, 1, 0]) : pixels;
}

/** Undoes what the manifest says was done. Where that is not all known, the values are stretched to 0..255. */
function asPixels(stored: Tensor, output: OutputRecord): Tensor {
  if (output.aipp) return throughAipp(stored, output);
  const tensor = transpose(output.quantization ? dequantized(stored, output.quantization) : stored, IMAGE_AXES);
  const { stages } = output.pipeline;
  const values = toNumbers(tensor.data, tensor.dtype);
  const known =
    stages[0]!.stage === 'decode-image' &&
    !stages.some(({ stage, module }) => module || ['standardize', 'aipp'].includes(stage));
  const steps = stages
    .filter(({ stage }) => stage === 'normalize')
    .map(({ options }) => options as Record<string, number[]>);
  const { min, max } = new Statistics().add(values);
  const levels = mapByChannel(tensor, values, new Uint8ClampedArray(values.length), (channel) => (value) => {
    if (!known) return (255 * (value - min)) / (max - min);
    return steps.reduceRight(
      (x, step) =>
        ((x / forChannel(step.scale!, channel)) * forChannel(step.std!, channel) + forChannel(step.mean!, channel)) *
        forChannel(step.divisor!, channel),
      value,
    );
  });
  const pixels: Tensor = { ...tensor, dtype: 'uint8', data: new Uint8Array(levels.buffer) };
  return pickChannels(
    pixels,
    tensor.shape[2]! < 3
      ? [0]
      : [...'RGB'].map((name, i) => (output.channels?.includes(name) ? output.channels.indexOf(name) : i)),
  );
}

async function thumbnail({ data, shape }: Tensor, alt: string): Promise<Html> {
  const [height, width, channels] = shape as [number, number, 1 | 3];
  const image = (await loadSharp())(Buffer.from(data as Uint8Array), { raw: { height, width, channels } });
  const jpeg = await image
    .resize(THUMBNAIL, THUMBNAIL, { fit: 'inside', withoutEnlargement: true })
    .jpeg({ quality: 80 })
    .toBuffer();
  return html`<img alt="${alt}" src="data:image/jpeg;base64,${jpeg.toString('base64')}">`;
}

export async function viewOfTensor(tensor: Tensor, output: OutputRecord): Promise<Html> {
  return isPicture(output)
    ? thumbnail(asPixels(tensor, output), 'what the model sees')
    : waveforms(channelRows(tensor), 'tensor');
}

/** Shows a sample's picture, or its window before any filtering or scaling; nothing where the source is gone. */
export async function sourceViewer(
  inputs: readonly string[],
  output: OutputRecord,
): Promise<(sample: SampleRecord) => Promise<Html | undefined>> {
  const steps = output.pipeline.stages.filter(
    ({ stage, module }, i) => i === 0 || (!module && ['channels', 'trim', 'resample', 'window'].includes(stage)),
  ) as PlannedStep[];
  const [reader, { options }] = [builtInStages.get(steps[0]!.stage) as Reader, steps[0]!];
  const plan: Plan = {
    name: 'source',
    assumptions: [],
    outputs: [{ name: 'source', steps, spec: steps.at(-1)!.spec, fingerprint: '', deviceWork: [] }],
  };
  const executor = await Executor.create(plan);
  const unlessGone = (error: unknown) => (error instanceof TensorprepError ? undefined : Promise.reject(error));
  const find = async () => {
    const { sources } = await findSources(inputs.filter(existsSync), {
      accepts: (file) => reader.accepts(file.name, options, (look) => peek(file, look)),
      avoid: [],
    });
    return reader.group?.(sources, options, peek) ?? sources;
  };
  const byName = new Map<string, Source>(
    (reader.reads === 'array' ? undefined : await find().catch(unlessGone))?.map((source) => [source.name, source]),
  );

  return async ({ name, source: sourceName }) => {
    const source = byName.get(sourceName);
    const index = name === sourceName ? 0 : Number(name.slice(sourceName.length + 1));
    let tensor: Tensor | undefined;
    if (!source) return undefined;
    await withCuts(
      plan,
      source,
      () => spoolInMemory,
      (cuts) =>
        executor.run({ ...cuts, perUnit: 1 }, index, ['source'], new Notes(), (_, made) => {
          tensor = { ...made, data: made.data.slice() };
        }),
    ).catch(unlessGone);
    return (
      tensor && (reader.reads === 'picture' ? thumbnail(tensor, 'source') : waveforms(channelRows(tensor), 'source'))
    );
  };
}
