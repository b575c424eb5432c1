// One C99 header, from an RGB frame of one size to the tensor.
import { UsageError } from '../../errors.js';
import { cTypeOf, stringLiteral } from '../../formats/c-source.js';
import { IMAGE_AXES, MAX_PIXELS, type Size } from '../../kernels/raster.js';
import { itemAt } from '../../lists.js';
import type { PlannedStep } from '../../pipeline/plan/plan.js';
import { holdsPixels, isPointwise, UnstatedStageError } from '../../pipeline/plan/value-steps.js';
import type { PointMap } from '../../stages/placement.js';
import { sizeOf } from '../../tensor/dtype.js';
import { elementCount, forChannel, formatSpec, lengthOf, type Tensor, type TensorSpec } from '../../tensor/tensor.js';
import type { ExportForm, FormOptions } from '../form.js';
import { throughSteps } from '../pixels.js';
import { geometryIn } from './geometry.js';
import { CSource, type Layer, single } from './source.js';
import { computed, tabulated } from './values.js';

/** The variable that runs along each axis. NV12 has rows, and no height. */
const COUNTERS: Record<string, string> = { height: 'y', row: 'y', width: 'x', channel: 'c' };

function frameSizeOf(given: FormOptions['sourceSize']): Size {
  if (!given) throw new UsageError("--to c needs --source-size: the frames' height and width, such as 480,640.");
  const [height, width] = given;
  if (given.length !== 2 || !given.every((side) => Number.isInteger(side) && side > 0) || height * width > MAX_PIXELS)
    throw new UsageError(`--source-size is a height and a width, with at most ${MAX_PIXELS} pixels, and not ${given}.`);
  return { height, width };
}

function checkSteps(steps: readonly PlannedStep[]): void {
  const reader = itemAt(steps, 0);
  if (!holdsPixels(reader.spec))
    throw new UnstatedStageError(reader.stage, 'the header starts from a frame of 8-bit RGB.');
  const own = steps.find(({ module }) => module);
  if (own) throw new UnstatedStageError(own.stage, 'it is written in JavaScript.');
}

/** A mask is the same for every frame of one size: a rectangle of ones. */
function maskOf(source: CSource, mask: Tensor, input: Layer): Layer {
  const { width } = input;
  const values = mask.data as BigInt64Array;
  const first = values.indexOf(1n);
  const last = values.lastIndexOf(1n);
  const inside = `y >= ${Math.floor(first / width)} && y <= ${Math.floor(last / width)} && x >= ${first % width} && x <= ${last % width}`;
  return source.layer(
    'mask',
    'Is 1 on the picture, and 0 on its padding.',
    { ...input, channels: 1, type: 'int32_t' },
    [`return ${inside};`],
  );
}

async function layersOf(source: CSource, steps: readonly PlannedStep[], frame: Size, made: Tensor): Promise<Layer> {
  const body = [`return rgb[((int32_t)y * ${frame.width} + x) * 3 + c];`];
  let layer = source.layer('frame', 'Reads the frame.', { ...frame, channels: 3, type: 'int32_t' }, body);
  if (itemAt(steps, -1).stage === 'pixel-mask')
    return maskOf(source, made, { ...layer, height: lengthOf(made, 'height'), width: lengthOf(made, 'width') });
  for (let at = 1; at < steps.length; ) {
    const step = itemAt(steps, at);
    const last = itemAt(steps, at - 1);
    const end = steps.findIndex((each, i) => i >= at && !isPointwise(each));
    const run = holdsPixels(last.spec) ? steps.slice(at, end < 0 ? undefined : end) : [];
    if (run.length > 0) layer = await tabulated(source, layer, last, run);
    else layer = (isPointwise(step) ? computed : geometryIn)(source, layer, step, last.spec);
    at += Math.max(run.length, 1);
  }
  return layer;
}

function mainFunction({ axes, shape, dtype }: Tensor, layer: Layer): string {
  const loops = axes.flatMap((axis, i) => (COUNTERS[axis] ? [{ counter: COUNTERS[axis], length: shape[i] }] : []));
  const [y = '0', x = '0', c = '0'] = ['y', 'x', 'c'].map(
    (name) => loops.find(({ counter }) => counter === name)?.counter,
  );
  const lines = [
    ...loops.map(({ counter, length }) => `for (int ${counter} = 0; ${counter} < ${length}; ${counter}++)`),
    `*tensor++ = (${cTypeOf(dtype)})${layer.at(y, x, c)};`,
  ];
  const body = lines.map((line, depth) => '  '.repeat(depth + 1) + line);
  return [`static inline void preprocess(const uint8_t *rgb, ${cTypeOf(dtype)} *tensor) {`, ...body, '}'].join('\n');
}

function constantsOf(name: string, frame: Size, made: Tensor, { quantization }: TensorSpec, map: PointMap): string {
  const define = (constants: Record<string, string | number>) =>
    Object.entries(constants).map(([key, value]) => `#define PREPROCESS_${key} ${value}`);
  const [scaleX, offsetX, scaleY, offsetY] = map.map((term) => `(${single(term)})`) as [string, string, string, string];
  const count = elementCount(made.shape);
  const isUniform = quantization?.scale.length === 1 && quantization.zeroPoint.length === 1;
  const levels = isUniform && {
    SCALE: single(forChannel(quantization.scale, 0)),
    ZERO_POINT: `(${quantization.zeroPoint[0]})`,
  };
  return [
    ...define({ RECIPE: stringLiteral(name), SOURCE_HEIGHT: frame.height, SOURCE_WIDTH: frame.width }),
    ...define({ LENGTH: count, BYTES: count * sizeOf(made.dtype), ...levels }),
    '',
    "/* From a point in the model's input to the frame: frame_x = x * PREPROCESS_SCALE_X + PREPROCESS_OFFSET_X. */",
    ...define({ SCALE_X: scaleX, OFFSET_X: offsetX, SCALE_Y: scaleY, OFFSET_Y: offsetY }),
  ].join('\n');
}

export const c: ExportForm<'c'> = {
  name: 'c',
  summary: 'One C99 header with no dependency and no allocation, from an RGB frame of --source-size to the tensor.',
  options: ['sourceSize'],
  async write({ recipe: { name, steps, spec }, sourceSize }) {
    checkSteps(steps);
    const frame = frameSizeOf(sourceSize);
    const data = new Uint8Array(frame.height * frame.width * 3);
    // Running the recipe refuses a frame that does not suit it, and gives the tensor's shape and place.
    const made = await throughSteps(steps, {
      dtype: 'uint8',
      shape: [frame.height, frame.width, 3],
      axes: IMAGE_AXES,
      data,
    });
    const source = new CSource();
    const layer = await layersOf(source, steps, frame, made);
    const toSource = made.facts.toSource as PointMap;
    const gives = `${formatSpec(made)} as ${made.axes.join(', ')}`;
    const content = `/* Written by tensorprep. It needs no library and no heap. Do not compile it with -ffast-math.
 *
 * rgb     ${frame.height} rows of ${frame.width} pixels, each R, G, B, with no gap between the rows
 * tensor  ${gives}${made.dtype === 'float16' ? ', as its bits' : ''}: PREPROCESS_BYTES bytes
 */
#ifndef PREPROCESS_H
#define PREPROCESS_H

#include <stdint.h>

${constantsOf(name, frame, made, spec, toSource)}

${source}

${mainFunction(made, layer)}

#endif
`;
    const notes = [`preprocess(rgb, tensor) takes a ${frame.width}x${frame.height} RGB frame, and gives ${gives}.`];
    return { content, notes, facts: { toSource } };
  },
};
