// A model's input and an AIPP config decide between them what the source files are.
import { DataError, UsageError } from '../../errors.js';
import type { AippFields } from '../../formats/aipp/fields.js';
import {
  type Aipp,
  aippOf,
  describeSource,
  type Extent,
  isSized,
  outputOf,
  sourceBytes,
  withModelSize,
} from '../../formats/aipp/settings.js';
import type { Demand } from '../../models/demand.js';
import { formatShape, type TensorSpec } from '../../tensor/tensor.js';
import { grouped } from '../../wording.js';
import { matchAxes } from './match-axes.js';

/** The picture size of a model's input that has the channels which AIPP gives. */
function modelExtent(aipp: Aipp, demand: Demand): Extent | undefined {
  const { channels } = outputOf(aipp);
  const picture: TensorSpec = { dtype: 'uint8', shape: [null, null, channels], axes: ['height', 'width', 'channel'] };
  const match = matchAxes(picture, demand, { resizable: ['height', 'width'], keepOrder: false });
  if (!match)
    throw new DataError(
      `AIPP gives pictures of ${channels} channel(s), and ${demand.origin} is ${formatShape(demand.shape!)}.`,
    );
  const [width, height] = ['width', 'height'].map((axis) => match.lengths[match.axes.indexOf(axis)]);
  return width && height ? { width, height } : undefined;
}

/** The config with its sizes filled in from the model, or from `fallback`, and checked against the model. */
export function sizedAipp(given: AippFields, demand: Demand, fallback?: Extent): AippFields {
  const embedded = demand.input?.aipp;
  const model = embedded
    ? embedded.aipp_mode === 'static'
      ? outputOf(aippOf(embedded))
      : undefined
    : modelExtent(aippOf(given), demand);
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
export function checkAgainstOm(what: string, aipp: Aipp, { input, origin }: Demand): void {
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
