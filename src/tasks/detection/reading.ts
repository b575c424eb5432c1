// Which head a detector's outputs are read with. Every task that starts from boxes asks here.
import type { Decision } from '../../decisions.js';
import { attemptSync, DataError, TensorprepError } from '../../errors.js';
import type { Model } from '../../models/model.js';
import { elementCount, longAxes } from '../../tensor/tensor.js';
import { counted } from '../../wording.js';
import { describeOutputs, type Outputs, valueAt } from '../outputs.js';
import { inputSizeOf, type Size } from '../placement.js';
import type { Context, Sample, Start, TaskReading, UsualInput } from '../task.js';
import { categoriesOf } from './categories.js';
import { COCO_IDS } from './coco-names.js';
import { headOf, OWN_ANCHORS, OWN_HEAD, openHeads, unsettledHead, withFound } from './heads/choose.js';
import { classCountOf, headDescription, usesAnchors } from './heads/description.js';
import { areFinished, finished } from './heads/finished.js';
import type { Head, HeadHints } from './heads/head.js';
import { presets } from './heads/presets/index.js';
import { type FittedProposal, proposalsFor, proposalsOf } from './heads/proposals.js';
import type { DetectorSettings } from './settings.js';

/** A device's results may come without the input's size. The grids of strides 8 to 32 on a square then stand in for it. */
export function inputFor(sample: Sample, outputs: Outputs): Size | undefined {
  const side = 32 * Math.sqrt((outputs[0]?.shape.at(-2) ?? 0) / 21);
  return inputSizeOf(sample) ?? (side > 0 && side % 32 === 0 ? { width: side, height: side } : undefined);
}

const hintsOf = (
  sample: Sample,
  outputs: Outputs,
  { model, classes }: Context,
  { anchors }: DetectorSettings,
): HeadHints => ({
  input: inputFor(sample, outputs),
  classes: (model?.classes ?? classes)?.length,
  isStated: model?.classes !== undefined,
  anchors,
});

export function readsBoxes(outputs: Outputs, sample: Sample, context: Context, settings: DetectorSettings): boolean {
  const hints = hintsOf(sample, outputs, context, settings);
  return (
    areFinished(outputs) ||
    settings.head !== undefined ||
    presets.some((preset) => proposalsOf(preset, outputs, hints).length > 0)
  );
}

export const looksLikeBoxes = (outputs: Outputs, sample: Sample, context: Context): boolean =>
  inputSizeOf(sample) !== undefined &&
  (areFinished(outputs) || proposalsFor(outputs, hintsOf(sample, outputs, context, {})).some(({ isUsual }) => isUsual));

function optionsOf({ sample, outputs, settings, ...context }: Start<DetectorSettings>) {
  const hints = hintsOf(sample, outputs, context, settings);
  const open = openHeads(outputs, hints, { asked: settings.head, stated: context.model?.head });
  const [usual, ...rivals] = open.all.filter(({ isUsual }) => isUsual);
  const all = withFound(open, outputs, hints, settings.found);
  return {
    all,
    hints,
    statedBy: open.statedBy,
    alone: rivals.length === 0 ? usual : undefined,
    isFound: all !== open.all,
  };
}

const wordsOf = ({ name, words }: Head) => `${name}, with ${words}`;

/** Most of a detector's candidates find nothing. A head by which they do is wrong, and is the slowest to try. */
function findsObjectsEverywhere(
  { description, rows }: FittedProposal,
  outputs: Outputs,
  { input }: HeadHints,
): boolean {
  if (description.suppressed) return false;
  return 2 * (headOf(description).decode(outputs, input, { score: 0.2 })?.candidates.length ?? 0) > rows;
}

/** The heads for the labels to choose among. */
export function headReadings(start: Start<DetectorSettings>): TaskReading[] {
  const { outputs, settings } = start;
  if (settings.decoder || areFinished(outputs)) return [];
  const { all, alone, statedBy, hints } = optionsOf(start);
  if (alone && all.length === 1 && statedBy) return [];
  const isAlone = ({ description }: FittedProposal) =>
    JSON.stringify(description) === JSON.stringify(alone?.description);
  const faultOf = ({ description }: FittedProposal) =>
    attemptSync(() =>
      categoriesOf({ count: classCountOf(description), idOffset: description.ids, stated: false }, start),
    );
  // A count of classes that the labels contradict is a sign of the wrong head, unless the head is all but certain.
  const left = all.filter((each) => isAlone(each) || !(faultOf(each) instanceof TensorprepError));
  if (left.length === 0 && statedBy && all[0]) throw faultOf(all[0]);
  if (left.length === 0) {
    const classes = counted(hints.classes ?? 0, 'class', 'classes');
    throw new DataError([
      `the model gives ${describeOutputs(outputs)}, which fits no known detection head with the labels' ${classes}.`,
      "If the model has other classes than the labels, list them in the model's order in a file for --classes.",
      `If it has anchors of its own, give them with --set detection.anchors. ${OWN_HEAD}`,
    ]);
  }
  const sparse = left.filter((each) => isAlone(each) || !findsObjectsEverywhere(each, outputs, hints));
  return (sparse.length > 0 ? sparse : left).map((each) => {
    const { description } = each;
    const agrees = (classCountOf(description) ?? hints.classes) === (hints.classes ?? classCountOf(description));
    // The shapes of a cut model leave its coding open, however usual they are.
    const isCut = description.strides !== undefined && outputs.length > 1;
    return {
      subject: 'head',
      words: wordsOf(headOf(description)),
      settings: { found: description },
      isStated: (statedBy !== undefined && each.isUsual) || (isAlone(each) && agrees && !isCut),
    };
  });
}

export interface SettledHead {
  head: Head;
  decision?: Decision;
  /** Only the labels vouch for it, so it stands only if it finds their objects well. */
  isUnconfirmed?: boolean;
  /** Its anchors are a published set, which the model may not have been trained with. */
  hasGuessedAnchors?: boolean;
}

const decisionOf = (head: Head, evidence: Decision['evidence'], source: string): Decision => ({
  subject: 'head',
  choice: wordsOf(head),
  evidence,
  source,
});

export function settleHead(start: Start<DetectorSettings>): SettledHead {
  const { sample, outputs, settings, shown } = start;
  if (areFinished(outputs)) return { head: finished };
  if (settings.decoder) return { head: settings.decoder };
  if (shown) {
    const description = headDescription.parse(shown.reading.settings.found);
    const head = headOf(description);
    return {
      head,
      decision: decisionOf(head, 'shown', 'no other head fits the labels better'),
      isUnconfirmed: !shown.reading.isStated,
      hasGuessedAnchors: usesAnchors(description) && !settings.anchors,
    };
  }
  const { all, alone, statedBy, isFound } = optionsOf(start);
  const taken = isFound ? all[0] : alone;
  if (!taken) throw unsettledHead(outputs, all, sample.truth !== undefined);
  const head = headOf(taken.description);
  if (isFound) return { head, decision: decisionOf(head, 'shown', 'labels, when the recipe was chosen') };
  const source = {
    user: '--set detection.head',
    model: "the model's file",
    shapes: 'the only usual head with these outputs',
  };
  return { head, decision: decisionOf(head, 'stated', source[statedBy ?? 'shapes']) };
}

/** The refusal for a head that only the labels could vouch for, and that they do not. */
export const unknownHead = (outputs: Outputs, { hasGuessedAnchors }: SettledHead): string =>
  [
    `no known detection head finds the labels' objects in ${describeOutputs(outputs)}. The model may also be broken, or want another recipe.`,
    ...(hasGuessedAnchors ? [OWN_ANCHORS] : []),
    OWN_HEAD,
  ].join('\n  ');

/** Stands for an axis of any length. */
const MANY = 1000;
const MOST_VALUES = 1 << 24;

/** Outputs of the model's shapes, filled with these values in turn. */
const standIns = ({ outputs }: Model, pattern: readonly number[]): Outputs =>
  outputs.map(({ name, shape: stated }) => {
    const lengths = stated?.[0] === 1 || stated?.[0] === null ? stated.slice(1) : (stated ?? []);
    const shape = lengths.map((length) => length ?? MANY);
    const values = new Float32Array(Math.min(elementCount(shape), MOST_VALUES));
    for (let i = 0; i < values.length; i++) values[i] = valueAt(pattern, i % pattern.length);
    return { name, shape, kind: 'real', values };
  });

/** What the family that the model's file points to usually takes. Its outputs may turn out to be scores or logits. */
export function usualDetectorInput(model: Model, input: Size | undefined): UsualInput | undefined {
  const stated = presets.find(({ name }) => name === model.head);
  if (stated) return { fit: stated.fit, ...stated.input };
  const isSide = (length: number | null) => length === input?.width || length === input?.height;
  if (model.outputs.some(({ shape }) => longAxes(shape?.slice(1) ?? []).every(isSide))) return undefined;
  const hints = { input, classes: model.classes?.length };
  const all = [[-4, -2, 3], [0]].flatMap((pattern) => proposalsFor(standIns(model, pattern), hints));
  const onGrids = all.filter(({ description: { strides = [] } }) => strides.length > 1);
  const classes = hints.classes ?? COCO_IDS.length;
  const likeliest =
    all.find(({ isUsual }) => isUsual) ??
    onGrids.find(({ description }) => classCountOf(description) === classes) ??
    onGrids[0];
  const preset = presets.find(({ name }) => name === likeliest?.description.like);
  // Stand-ins cannot tell one list of finished detections from another, so they say nothing of its colours.
  return preset && { fit: preset.fit, ...(!likeliest?.description.suppressed && preset.input) };
}
