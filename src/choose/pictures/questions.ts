// What must be settled for pictures: their values, and how they are brought to the model's size.

import { UsageError } from '../../errors.js';
import { readPictureSizes } from '../../inputs/draw.js';
import type { PlannedInputs } from '../../inputs/inputs.js';
import { kindWantedBy } from '../../labels/wanted.js';
import { itemAt } from '../../lists.js';
import { type Demand, demandOf } from '../../models/demand.js';
import { formatShape, isKnown, lengthOf } from '../../tensor/tensor.js';
import { type Choice, combine, isSetByUser, type Question, requestFor } from '../candidate.js';
import type { ChooseRequest } from '../request.js';
import type { Questions } from '../settle.js';
import { evidenceOf, evidenceOfScale } from './evidence.js';
import { geometries, geometriesFor, statedGeometry, takesCrops } from './geometries.js';
import { uncroppedGeometry } from './uncropped.js';
import { valuesFor, valuesQuestion } from './values.js';

export const PICTURE_PIPELINE = 'image';
/** A classifier's figure is to be compared with its publisher's, so its geometry changes only where it is plainly wrong. */
export const CROP_MARGIN = 0.1;
const ASSUMED_SIZE = { letterboxed: 640, other: 224 };

/** The size for a model whose height and width are free. Undefined where they are fixed. */
function freeSize(demand: Demand, { changes, assume }: ChooseRequest, isLetterboxed: boolean) {
  const { input, shape, origin } = demand;
  if (isKnown(shape?.slice(1) ?? [null]) || isSetByUser(changes, 'fit.size')) return undefined;
  if (input?.preprocessing?.size) return { size: input.preprocessing.size, isAssumed: false };
  if (shape?.slice(1).filter((length) => length !== null && length > 4).length === 2) return undefined;
  if (assume) return { size: ASSUMED_SIZE[isLetterboxed ? 'letterboxed' : 'other'], isAssumed: true };
  const example = shape?.map((length, i) => length ?? (i === 0 ? 1 : '<size>')) ?? '1,3,<height>,<width>';
  throw new UsageError([
    `${origin} is ${shape ? formatShape(shape) : 'of any shape'}, and nothing states the size of its pictures.`,
    `Give the size that the model was trained at: --shape ${example}`,
    'With --task restoration, each picture keeps its own size. With --task text, only the height is needed.',
  ]);
}

/** Pictures that were made for the model, as CIFAR's were, have its proportions and are no larger. */
async function fitWhole(planned: PlannedInputs): Promise<boolean> {
  const { spec } = itemAt(planned.plan.outputs, 0);
  const height = Number(lengthOf(spec, 'height'));
  const width = Number(lengthOf(spec, 'width'));
  let count = 0;
  for await (const size of readPictureSizes(planned)) {
    if (size.height > height || size.height * width !== size.width * height) return false;
    count++;
  }
  return count > 0;
}

async function geometryQuestion(demand: Demand, planned: PlannedInputs, { changes }: ChooseRequest): Promise<Question> {
  const subject = 'geometry';
  const { kind } = planned.labelling;
  const preprocessing = demand.input?.preprocessing;
  const choices = geometriesFor(demand, kind);
  const stated = preprocessing && statedGeometry(preprocessing);
  if (stated) return { subject, choices: [stated], lastResorts: choices, statedBy: preprocessing.origin };
  if (isSetByUser(changes, 'fit.mode', 'fit.cropRatio')) return { subject, choices: choices.slice(0, 1) };
  if (await fitWhole(planned)) {
    const whole = { ...geometries.stretch, description: 'the whole picture' };
    return { subject, choices: [whole], statedBy: "the pictures have the model's proportions, and are no larger" };
  }
  return { subject, choices, margin: takesCrops(demand, kind) ? CROP_MARGIN : undefined };
}

export async function pictureQuestions(request: ChooseRequest): Promise<Questions> {
  const { model, inputs, changes } = request;
  const demand = demandOf(model);
  const preprocessing = demand.input?.preprocessing;
  const usualGeometry = (preprocessing && statedGeometry(preprocessing)) ?? geometriesFor(demand, undefined)[0];
  const isLetterboxed = usualGeometry?.set?.fit?.mode === 'letterbox';
  const isFitSetByUser = isSetByUser(changes, 'fit.mode', 'fit.size');
  const uncropped = isFitSetByUser
    ? undefined
    : uncroppedGeometry(demand, kindWantedBy(inputs.options.task ?? model.model?.task));
  const free = uncropped ? undefined : freeSize(demand, request, isLetterboxed);
  const base: Choice = { pipeline: PICTURE_PIPELINE, description: '', set: free && { fit: { size: free.size } } };
  const all = valuesFor(demand, isLetterboxed);
  const stated = evidenceOf(demand);
  const planned = await inputs.planAll(
    requestFor(combine([base, stated?.values ?? itemAt(all, 0), ...(uncropped?.choices.slice(0, 1) ?? [])]), changes),
    model,
  );

  const evidence = stated ?? evidenceOfScale(itemAt(planned.plan.outputs, 0).spec);
  const values = valuesQuestion(all, evidence, takesCrops(demand, planned.labelling.kind));
  const byLabels = isFitSetByUser ? undefined : uncroppedGeometry(demand, planned.labelling.kind);
  const geometry = uncropped ?? byLabels ?? (await geometryQuestion(demand, planned, request));
  const isUsualResampler = !geometry.statedBy && !isSetByUser(changes, 'fit.method');
  return {
    base,
    questions: [values, geometry],
    assumed: free?.isAssumed ? [{ subject: 'size', choice: `${free.size} by ${free.size}` }] : [],
    notes: isUsualResampler
      ? ["Nothing states the resampler, a crop's share or a letterbox's fill, so they are the usual ones."]
      : [],
  };
}
