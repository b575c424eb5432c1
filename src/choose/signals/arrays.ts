// What must be settled for arrays that fit the model's input: how they are read, and their scaling.
import { attempt, DataError, TensorprepError, unlessFailed } from '../../errors.js';
import { readValueRange } from '../../inputs/draw.js';
import type { PlannedInputs } from '../../inputs/inputs.js';
import { cheapest, itemAt, zip } from '../../lists.js';
import { type Demand, demandOf, inputsToPrepare } from '../../models/demand.js';
import { type DType, isFloat } from '../../tensor/dtype.js';
import type { TensorSpec } from '../../tensor/tensor.js';
import { type Choice, combine, requestFor } from '../candidate.js';
import { evidenceOf, evidenceOfProcessor } from '../pictures/evidence.js';
import { takesCounts, valuesFor, valuesQuestion } from '../pictures/values.js';
import type { ChooseRequest } from '../request.js';
import type { Questions } from '../settle.js';
import { ARRAY, arrayReadings } from './readings.js';
import { publishedFor, selfScaled, statesScaling, UNSCALED } from './scalings.js';

const AS_IT_IS: Choice = { ...UNSCALED, description: 'the values as they are' };
/** An axis that is shorter is no side of a picture. */
const LEAST_SIDE = 8;

/** The array's axes with those of a sample renamed. */
const renamed = (axes: readonly string[], names: ReadonlyMap<string, string>): Choice['set'] => ({
  'read-array': { axes: axes.map((axis) => names.get(axis) ?? axis) },
});

const longAxesOf = ({ axes, shape }: TensorSpec) => zip(axes, shape).filter(([, length]) => length !== 1);

/** Names the axes of a sample that has two sides and three colours, before them or after. */
function colourAxes(spec: TensorSpec): Map<string, string> | undefined {
  const long = longAxesOf(spec);
  const sides = long.filter(([, length]) => (length ?? 0) >= LEAST_SIDE).map(([axis]) => axis);
  const colours = [long[0], long[2]].find((each) => each?.[1] === 3);
  if (long.length !== 3 || sides.length !== 2 || !colours) return undefined;
  return new Map([[colours[0], 'channel'], ...zip(sides, ['height', 'width'])]);
}

/** Where a sample has two axes, the shorter may hold channels, which are scaled one by one. */
function selfScalings(spec: TensorSpec, axes: readonly string[], isNamed: boolean): Choice[] {
  if (isNamed) return selfScaled('each channel');
  const long = longAxesOf(spec);
  if (long.length !== 2) return selfScaled('each sample');
  const [channel] = cheapest(long, ([, length]) => length ?? Number.POSITIVE_INFINITY).item;
  return [...selfScaled('each channel', renamed(axes, new Map([[channel, 'channel']]))), ...selfScaled('each sample')];
}

/** A scaling of pixels as it applies to an array, which may have no colours, and whose white may be 1. */
function forArray({ set = {}, ...choice }: Choice, hasColours: boolean, white: number): Choice {
  const { color, normalize } = set;
  const divisor = (Number(normalize?.divisor) * white) / 255;
  return {
    ...choice,
    description: hasColours ? choice.description : choice.description.replace(/^\w+, /, ''),
    set: { normalize: { ...normalize, divisor }, ...(hasColours && color?.order === 'bgr' && { color }) },
  };
}

/** The level of white, where the values could be pixels. Pictures that were resized as floats have fractions. */
async function levelsOf(planned: PlannedInputs, dtype: DType): Promise<{ white?: number; isWhole: boolean }> {
  if (dtype === 'uint8') return { white: 255, isWhole: true };
  const { least, greatest, isWhole } = await readValueRange(planned);
  if (least < 0 || greatest > 255 || (greatest <= 1 && !isFloat(dtype))) return { isWhole };
  return { white: greatest <= 1 ? 1 : 255, isWhole };
}

/** Why the values need no scaling, as far as their type tells. */
function statedByType({ dtype: wanted = 'float32', input }: Demand, stored: DType): string | undefined {
  if (isFloat(stored)) return "the arrays are floats that fit the model's input";
  if (isFloat(wanted)) return undefined;
  return stored === wanted || !input?.quantization ? `the arrays and the model's input are both integers` : undefined;
}

async function statedValues(demand: Demand, areBytes: boolean) {
  const { processor } = demand.model ?? {};
  return (processor && (await unlessFailed(evidenceOfProcessor(processor, demand)))) || evidenceOf(demand, areBytes);
}

/** A stack of pictures of another size fits in no order of its axes, and would be taken for one large sample. */
function checkPictureSize(spec: TensorSpec, { shape, origin }: Demand): void {
  const picture = { ...spec, axes: spec.axes.slice(1), shape: spec.shape.slice(1) };
  const sidesOf = (lengths: readonly (number | null)[]) => lengths.filter((length) => (length ?? 0) >= LEAST_SIDE);
  const found = sidesOf(picture.shape);
  const wanted = sidesOf(shape?.slice(1) ?? []);
  if (shape?.length !== 4 || wanted.length !== 2 || !colourAxes(picture) || found.join() === wanted.join()) return;
  throw new DataError([
    `the array holds pictures of ${found.join(' by ')}, and ${origin} takes ${wanted.join(' by ')}.`,
    'Only picture files are resized. Give those, or resize the array first.',
  ]);
}

/** Signed bytes are nearly always features that were quantised. A wrong scale beats chance, and loses most accuracy. */
const unknownScale = ({ origin }: Demand) => [
  `the arrays hold int8 values, ${origin} takes floats, and nothing states the scale between them.`,
  'If they were made for a quantised model, "tensorprep inspect" shows its scale and zero point. Give them:',
  '  --set normalize.mean=<zero point> --set normalize.scale=<scale>',
  'If they are plain counts, give --set normalize.scale=1, or --set standardize.method=deviation.',
];

async function scalingQuestions({ inputs, model, changes }: ChooseRequest, reading: Choice): Promise<Questions> {
  const demand = demandOf(model);
  const read = await inputs.probe(requestFor(combine([reading]), changes), model);
  const { spec } = read;
  const axes = read.options.axes as string[];
  const colours = changes.inputAxes ? undefined : colourAxes(spec);
  const base = combine([reading, { description: '', set: colours && renamed(axes, colours) }]);

  if (!reading.set?.reshape) checkPictureSize(spec, demand);
  const planned = await inputs.planAll(requestFor(combine([base]), changes), model);
  const subject = 'scaling';
  const hasColours = Boolean(colours) || (spec.axes.includes('height') && spec.shape.includes(3));
  // Overlapping windows are cut as a device cuts them, which takes the values as they are.
  if (statesScaling(changes) || read.options.step || (takesCounts(demand) && !hasColours))
    return { base, questions: [{ subject, choices: [AS_IT_IS] }] };

  const isNamed = Boolean(colours) || spec.axes.includes('channel');
  const scalings = selfScalings(spec, axes, isNamed);
  const sides = longAxesOf(spec).filter(([, length]) => (length ?? 0) >= LEAST_SIDE);
  const { white, isWhole } = await levelsOf(planned, spec.dtype);
  const areBytes = spec.dtype === 'uint8';
  const couldBePixels = white !== undefined && (sides.length === 2 || (white === 255 && isWhole));
  // Whatever has no colours is scaled as a grey picture would be.
  const pictureDemand = hasColours ? demand : { ...demand, shape: [1, 1, ...sides.map(([, length]) => length)] };
  const adapt = (choice: Choice) => forArray(choice, hasColours, white ?? 255);
  // Other values than bytes reach a quantised input through its scale.
  const applies = ({ quantize }: Choice) => !quantize || areBytes || !demand.input?.quantization;
  const pixels = couldBePixels ? valuesFor(pictureDemand).filter(applies).map(adapt) : [];

  // Fractions may have been scaled already, unless they are colours that span a pixel's levels.
  const areLevels = white === 255 && (isWhole || hasColours);
  const evidence = areLevels ? await statedValues(pictureDemand, areBytes) : undefined;
  if (evidence) {
    const adapted = { values: adapt(evidence.values), reversed: evidence.reversed && adapt(evidence.reversed) };
    return { base, questions: [valuesQuestion([...pixels, ...scalings], { ...evidence, ...adapted }, true)] };
  }
  if (white === 255 && !isFloat(spec.dtype) && sides.length === 2)
    return { base, questions: [{ subject: 'values', choices: [...pixels, ...scalings] }] };

  // Headerless files are no recordings, which is what those pipelines read.
  const published = read.options.rowLength ? [] : publishedFor(demand.shape);
  const statedBy = published.length > 0 ? undefined : statedByType(demand, spec.dtype);
  // Only a recording has the times against which arrivals are scored.
  if (published.length > 0 && planned.labelling.kind === 'events')
    return { questions: [{ subject, choices: published }] };
  // A built-in pipeline reads the arrays as recordings, and has a scaling of its own.
  const lacks = spec.dtype === 'int8' && isFloat(demand.dtype ?? 'float32') ? unknownScale(demand) : undefined;
  const own = [AS_IT_IS, ...pixels, ...scalings].map((choice) => combine([base, { ...choice, lacks }]));
  return { questions: [{ subject, choices: [...published, ...own], statedBy }], isProvisional: true };
}

/** Arrays that each feed the input of their name are that input's values. */
async function partQuestions({ inputs, model, changes }: ChooseRequest): Promise<Questions | undefined> {
  if (!model.model || inputsToPrepare(model.model, model).length < 2) return undefined;
  const read = await attempt(inputs.probe(requestFor(combine([ARRAY]), changes), model), DataError);
  if (read instanceof TensorprepError || !read.spec.parts) return undefined;
  const choices = [AS_IT_IS, ...(statesScaling(changes) ? [] : selfScaled('each sample'))];
  const statedBy = "the arrays have the names of the model's inputs";
  return { base: ARRAY, questions: [{ subject: 'scaling', choices, statedBy }], isProvisional: true };
}

export async function arrayQuestions(request: ChooseRequest): Promise<Questions> {
  const parts = await partQuestions(request);
  if (parts) return parts;
  const { types, order } = await arrayReadings(request);
  const each = await Promise.all(types.map((type) => attempt(scalingQuestions(request, type))));
  const [first, ...others] = each.filter((found): found is Questions => !(found instanceof TensorprepError));
  if (!first) throw each[0];
  const orders = order ? [order] : [];
  if (others.length === 0) return { ...first, questions: [...first.questions, ...orders] };
  // Each type has scalings of its own, so the two are one question.
  const choices = [first, ...others].flatMap(({ base, questions }) =>
    itemAt(questions, 0).choices.map((choice) => combine(base ? [base, choice] : [choice])),
  );
  return { questions: [{ subject: 'type and scaling', option: 'read-array.stored', choices }, ...orders] };
}
