// Chooses a recipe for pictures: from the model's file, by search, or by assumption.

import { UnscoredError } from '../../../diagnose/search/race.js';
import { search } from '../../../diagnose/search/search.js';
import {
  geometries,
  geometryVariants,
  isGrey,
  LIKELIHOOD,
  PICTURE_PIPELINE,
  scalings,
  type Variant,
  valuesOf,
  valueVariants,
} from '../../../diagnose/search/variants.js';
import { attempt } from '../../../errors.js';
import { itemAt } from '../../../lists.js';
import { type Demand, readDemand } from '../../../models/demand.js';
import { isKnown, type TensorSpec } from '../../../tensor/tensor.js';
import { counted } from '../../../wording.js';
import { assumed, type Candidate, type ChosenRecipe, standingOf } from './choice.js';
import { evidenceOf, fromScale, usualOrder } from './evidence.js';
import { type Asking, hasFailed, obstacleTo, surveyWith } from './trial.js';

/** The most and the fewest pictures that a search uses. A picture with boxes or a mask tells more than one with a class. */
const SAMPLES = { class: { most: 256, enough: 64 }, other: { most: 48, enough: 24 } };
const YOLO_SIZE = 640;

/** A model with dynamic axes may state its size elsewhere. */
function sized(geometry: Variant, { input, shape }: Demand): Variant {
  const size = input?.preprocessing?.size ?? (geometry.set.includes('fit.mode=letterbox') ? YOLO_SIZE : undefined);
  return size && !isKnown(shape?.slice(1) ?? [null])
    ? { ...geometry, set: [...geometry.set, `fit.size=${size}`] }
    : geometry;
}

const candidateOf = (values: Variant, geometry: Variant): Candidate => ({
  name: PICTURE_PIPELINE,
  description: `${values.description}; ${geometry.description}`,
  set: [...geometry.set, ...values.set],
  ...(values.quantize && { quantize: values.quantize }),
});

/** With nothing to go by: what most models of this kind take. */
function usualValues(demand: Demand, geometry: Variant): Variant {
  const order = isGrey(demand) ? 'grey' : usualOrder(demand);
  if (order === 'bgr') return valuesOf(scalings.pixels, order);
  const isChannelsLast = demand.shape?.at(-1) === 3;
  if (isChannelsLast) return valuesOf(scalings.centred, order);
  return valuesOf(order === 'grey' || geometry === geometries.letterbox ? scalings.unit : scalings.torchvision, order);
}

/** A scale that the user gives with --quantize was meant for some range of values. */
function suitingScale({ dtype, quantization, channels }: TensorSpec): Variant | undefined {
  const { scaling } = fromScale(quantization && { ...quantization, dtype }) ?? {};
  if (!scaling || channels?.length !== 3) return undefined;
  return { ...valuesOf(scaling, scaling.orders[0] ?? 'rgb'), likelihood: LIKELIHOOD.stated };
}

export async function chooseForPictures(asking: Asking): Promise<ChosenRecipe> {
  const { options } = asking;
  const demand = readDemand(options);
  const evidence = evidenceOf(demand);
  const usualGeometry = evidence?.geometry ?? itemAt(geometryVariants(demand), 0);
  const values = evidence?.values ?? usualValues(demand, usualGeometry);
  const surveyed = await surveyWith(candidateOf(values, sized(usualGeometry, demand)), options);

  const { kind } = surveyed.labelling;
  // Metadata that copies another project's form may not share its geometry, so that too can be beaten.
  const shapes = new Set([evidence?.geometry ?? [], geometryVariants(demand, kind)].flat());
  const tried = [...shapes].map((geometry) => sized(geometry, demand));
  const first = candidateOf(values, itemAt(tried, 0));
  const fallback = (reason: string, remedy: string): ChosenRecipe =>
    evidence ? { ...first, evidence: 'metadata', reason: evidence.reason } : assumed(first, reason, remedy);
  const obstacle = obstacleTo(surveyed, asking);
  if (obstacle) return fallback(...obstacle);

  // What the file says enters the race too, and stays unless it is clearly beaten: a range tells no channel order.
  const favourite = evidence?.values ?? suitingScale(itemAt(surveyed.plan.outputs, 0).spec);
  const others = valueVariants(demand).filter(({ description }) => description !== favourite?.description);
  const { set, quantize, seed, task, feed, device, signal } = options;
  const isLight = kind === 'class' || kind === 'values';
  const race = (variants: Variant[]) =>
    attempt(
      search(surveyed, {
        ...SAMPLES[isLight ? 'class' : 'other'],
        values: variants,
        geometries: tried,
        taskSettings: asking.taskSettings,
        onProgress: asking.onProgress,
        labelOffset: asking.labelOffset,
        lenient: surveyed.labelling.unasked,
        ...{ set, quantize, seed, task, feed, device, signal },
      }),
    );
  // Detectors and segmenters are slow to run, so their metadata meets all rivals only if it scores at chance.
  const brief = !isLight && evidence ? await race([evidence.values, evidence.reversed ?? []].flat()) : undefined;
  const isSettled = brief && (hasFailed(brief) || !brief.atChance);
  const found = isSettled ? brief : await race(favourite ? [favourite, ...others] : others);
  // The verification would meet the same fault, but only after a dataset had been written with a guessed recipe.
  if (asking.verify && found instanceof UnscoredError && found.cause) throw found.cause;
  if (hasFailed(found)) return fallback(`the search failed (${found.message})`, 'Put that right, or name a pipeline.');
  const pictures = counted(found.samples, 'labelled picture');
  if (found.atChance && !(evidence === undefined && found.values.some(({ distinct }) => distinct))) {
    const remedy = 'Check that the labels are numbered as the model numbers its classes; --classes gives their order.';
    return fallback(`no recipe did better than chance on ${pictures}`, remedy);
  }
  const [best, geometry] = found.winners;
  const isUsual = geometry.description === tried[0]?.description;
  const confirmed = evidence && best.likelihood === LIKELIHOOD.stated && isUsual;
  // The values were compared under the usual geometry, so only the geometries' scores are those of another winner.
  const [winner, runnerUp] = (isUsual ? found.values : found.geometry).map(standingOf);
  return {
    ...candidateOf(best, geometry),
    evidence: confirmed ? 'metadata' : 'search',
    reason: confirmed ? evidence.reason : `it did best on ${pictures}`,
    winner,
    runnerUp,
  };
}
