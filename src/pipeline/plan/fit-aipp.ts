// All that the planner knows of Ascend's AIPP. A model's input and a config decide between them what the source files are.
import { DataError, UsageError } from '../../errors.js';
import { hostStagesOf } from '../../formats/aipp/comments.js';
import type { AippFields } from '../../formats/aipp/fields.js';
import {
  type Aipp,
  type AippSize,
  aippOf,
  describeSource,
  isSized,
  outputOf,
  sourceBytes,
  withModelSize,
} from '../../formats/aipp/settings.js';
import type { Demand } from '../../models/demand.js';
import { type DeviceType, deviceSpec, runAipp } from '../../stages/picture/aipp/device.js';
import { converted, formatShape, lengthOf, type Tensor, type TensorSpec } from '../../tensor/tensor.js';
import { transpose } from '../../tensor/transpose.js';
import { grouped } from '../../wording.js';
import { type Chain, specOf, withOptions } from '../recipe/pipeline.js';
import { type Fitting, resized, withUnpinned } from './fit.js';
import { matchAxes } from './match-axes.js';
import { shapeMismatchError } from './shape-mismatch.js';

/** The picture size of a model's input that has the channels which AIPP gives. */
function modelExtent(aipp: Aipp, demand: Demand): AippSize | undefined {
  const { channels } = outputOf(aipp);
  const picture: TensorSpec = { dtype: 'uint8', shape: [null, null, channels], axes: ['height', 'width', 'channel'] };
  const match = matchAxes(picture, demand, { resizable: ['height', 'width'], keepOrder: false });
  if (!match)
    throw new DataError(
      `AIPP gives pictures of ${channels} channel(s), and ${demand.origin} is ${formatShape(demand.shape ?? [])}.`,
    );
  const [width, height] = ['width', 'height'].map((axis) => match.lengths[match.axes.indexOf(axis)]);
  return width && height ? { width, height } : undefined;
}

/** The config with its sizes filled in from the model, or from `fallback`, and checked against the model. */
export function sizedAipp(given: AippFields, demand: Demand, fallback?: AippSize): AippFields {
  const embedded = demand.input?.aipp;
  const compiled = embedded?.aipp_mode === 'static' ? outputOf(aippOf(embedded)) : undefined;
  const model = embedded ? compiled : modelExtent(aippOf(given), demand);
  const extent = model ?? fallback;
  const fields = extent ? withModelSize(given, extent) : given;
  const aipp = aippOf(fields);
  if (!isSized(aipp)) {
    throw new UsageError(
      "the AIPP config leaves the picture's size to the model. Give --model, or --shape such as 1,224,224,3.",
    );
  }
  const { width, height } = outputOf(aipp);
  if (model && (model.width !== width || model.height !== height)) {
    throw new DataError([
      `the AIPP config gives ${width}x${height}, and ${demand.origin} is ${model.width}x${model.height}.`,
      'They must agree. --shape is that of the original model, after any crop and padding.',
    ]);
  }
  return fields;
}

/** Holds source files against an .om, which takes them as they are or not at all. */
function checkAgainstOm(what: string, aipp: Aipp, { input, origin }: Demand): void {
  const files = `${what} is ${describeSource(aipp)}, ${grouped(sourceBytes(aipp))} bytes`;
  if (!input?.aipp) {
    throw new DataError([
      `${files}, and ${origin} was compiled without AIPP.`,
      "Do AIPP's work on the host: run ascend-aipp with --emit host.",
    ]);
  }
  if (input.aipp.aipp_mode === 'dynamic') {
    const limit = Number(input.aipp.max_src_image_size ?? input.bytes);
    if (sourceBytes(aipp) > limit) throw new DataError(`${files}, and ${origin} takes at most ${grouped(limit)}.`);
    return;
  }
  const wanted = aippOf(input.aipp);
  if (describeSource(wanted) !== describeSource(aipp)) {
    throw new DataError([
      `${files}, and ${origin} takes ${describeSource(wanted)}.`,
      'Leave out --aipp: the model holds its own settings.',
    ]);
  }
}

/** Gives the stage that takes an AIPP config its config, and sizes the stages before it to the config's source. */
export function fitAipp(chain: Chain, { what, demand, adjustable }: Fitting): Chain {
  const at = chain.findIndex(({ stage }) => stage.provide?.({ aipp: {} }));
  const step = chain[at];
  if (!step) {
    if (!demand.aipp) return chain;
    const advice = 'AIPP normalises on the device, so it wants raw pixels: use the pipeline ascend-aipp.';
    throw demand.input?.aipp
      ? new DataError([`${what} is not made for AIPP, and ${demand.origin} was compiled with it.`, advice])
      : new UsageError([`${what} is not made for AIPP, so --aipp does not apply.`, advice]);
  }
  const config = demand.aipp ?? (step.options.config as AippFields | undefined);
  if (!config) return chain;
  // Where a model may size the pictures, an exported config may also say how they are fitted.
  const stated = adjustable.includes('size') ? hostStagesOf(config) : {};
  const before = chain.slice(0, at).map((each) => (each.module ? each : withUnpinned(each, stated[each.stage.name])));
  const picture = specOf(before);
  const height = lengthOf(picture, 'height');
  const width = lengthOf(picture, 'width');
  const aipp = sizedAipp(config, demand, height && width ? { height, width } : undefined);
  const { source, crop } = aippOf(aipp);
  const resizing = {
    height: { from: height, to: source.height, seen: crop?.height },
    width: { from: width, to: source.width, seen: crop?.width },
  };
  const dtype = adjustable.includes('dtype') && !step.pinned.includes('dtype') ? demand.dtype : undefined;
  return [
    ...(adjustable.includes('size') ? resized(before, resizing) : before),
    withOptions(step, step.stage.provide?.({ aipp, dtype }) ?? {}),
    ...chain.slice(at + 1),
  ];
}

/** Whether the files are AIPP's source. The device converts those, so there is nothing more to fit or to quantise. */
export function isForDevice({ aipp }: TensorSpec, what: string, quantize: string | undefined): boolean {
  if (aipp && quantize && quantize !== 'raw')
    throw new UsageError(`--quantize does not apply to ${what}, which AIPP converts on the device. Add --emit host.`);
  return Boolean(aipp);
}

/** How AIPP's source files reach a model; undefined where neither the files nor the model are for AIPP. */
export function adapterThroughAipp(what: string, spec: TensorSpec, demand: Demand, advice: string) {
  if (!spec.aipp) {
    if (!demand.input?.aipp) return undefined;
    throw shapeMismatchError(
      what,
      spec,
      demand,
      'The model was compiled with AIPP, so it wants raw pixels: run ascend-aipp.',
    );
  }
  const written = aippOf(spec.aipp);
  const onDevice = demand.model?.appliesAipp;
  if (onDevice) checkAgainstOm(what, written, demand);
  const aipp = demand.aipp && !onDevice ? aippOf(sizedAipp(demand.aipp, demand, written.source)) : written;
  if (describeSource(aipp) !== describeSource(written)) {
    throw new DataError([
      `${what} is ${describeSource(written)}, and the AIPP config takes ${describeSource(aipp)}.`,
      advice,
    ]);
  }
  const dtype = demand.dtype ?? 'float16';
  const deviceType: DeviceType = dtype === 'int8' || dtype === 'uint8' ? dtype : 'float16';
  const device = deviceSpec(aipp, deviceType);
  // An .om takes the files themselves. For any other model, the compiler puts AIPP's result in the model's layout.
  const match = matchAxes(device, onDevice ? { origin: demand.origin } : demand, { resizable: [], keepOrder: false });
  if (!match) throw shapeMismatchError(`${what}, after AIPP,`, device, demand, advice);
  return {
    ...match,
    dtype,
    deviceWork: ['AIPP'],
    toModel: ({ data }: Tensor) =>
      transpose(converted(runAipp(data as Uint8Array, aipp, { dtype: deviceType }), dtype), match.axes),
  };
}
