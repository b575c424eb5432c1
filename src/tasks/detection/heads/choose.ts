// Settles a detector's head: it is stated, or the labels show it, or it alone fits, or it is refused.
import { DataError, UsageError } from '../../../errors.js';
import { shellWord } from '../../../wording.js';
import { describeOutputs, type Outputs } from '../../outputs.js';
import { decode } from './decode.js';
import { classCountOf, type HeadDescription, inWords, usesAnchors } from './description.js';
import { type Head, type HeadHints, ULTRALYTICS_RULES } from './head.js';
import { presets } from './presets/index.js';
import { type FittedProposal, fitting, proposalsFor, proposalsOf, withoutRepeats } from './proposals.js';

export const OWN_HEAD =
  'Describe the head with --set detection.head, or give your own decoder as --set detection.head=./decoder.mjs. See docs/detectors.md.';
export const OWN_ANCHORS =
  "Give the model's anchors with --set detection.anchors=w,h,w,h,..., in the input's pixels and the finest grid first.";

/** What the user, the pipeline and the model's file say of the head. */
export interface HeadClaims {
  /** A preset's name, or a description. */
  asked?: string | HeadDescription;
  stated?: string;
  /** What labels have shown earlier, perhaps for another model. */
  found?: HeadDescription;
}

export function headOf(description: HeadDescription): Head {
  const preset = presets.find(({ name }) => name === description.like);
  const { iou = 0.6, ...rules } = preset?.rules ?? { ...ULTRALYTICS_RULES, iou: undefined };
  return {
    name: preset?.name ?? 'described',
    words: inWords(description),
    rules: description.suppressed ? rules : { ...rules, iou },
    fit: preset?.fit ?? 'stretched',
    classes: classCountOf(description),
    idOffset: description.ids,
    description,
    decode: (outputs, input, given) => decode(description, outputs, input, given),
  };
}

/** A preset that is named needs only its shapes. Its values and the labels choose among its descriptions. */
function withinPreset(name: string | undefined, outputs: Outputs, hints: HeadHints): FittedProposal[] {
  const preset = presets.find((each) => each.name === name);
  const all = preset ? proposalsOf(preset, outputs, hints) : [];
  const usual = all.filter(({ isUsual }) => isUsual);
  if (usual.length > 0) return usual;
  const plausible = all.filter(({ isPlausible }) => isPlausible);
  const left = plausible.length > 0 ? plausible : all.slice(0, 1);
  return left.map((each) => ({ ...each, isUsual: !usesAnchors(each.description) }));
}

export interface OpenHeads {
  /** The likeliest first. */
  all: FittedProposal[];
  /** Who has narrowed them. */
  statedBy?: 'user' | 'model';
}

/** The descriptions that what is stated leaves open. */
export function openHeads(outputs: Outputs, hints: HeadHints, { asked, stated }: HeadClaims): OpenHeads {
  const gives = `the model gives ${describeOutputs(outputs)}`;
  if (typeof asked === 'object') {
    const description = hints.anchors && usesAnchors(asked) ? { ...asked, anchors: hints.anchors } : asked;
    const own = fitting({ description, isUsual: true }, outputs, hints);
    if (!own) throw new DataError(`${gives}, which does not fit the described head: ${inWords(asked)}.`);
    return { all: [own], statedBy: 'user' };
  }
  const name = asked ?? stated;
  const all = withinPreset(name, outputs, { ...hints, isStated: hints.isStated && name === stated });
  if (all.length > 0) return { all, statedBy: asked ? 'user' : 'model' };
  const preset = presets.find((each) => each.name === asked);
  if (!preset) return { all: proposalsFor(outputs, { ...hints, isStated: false }) };
  throw new DataError([`the head ${asked} has ${preset.form}, and ${gives}.`, preset.hasAnchors ? OWN_ANCHORS : '']);
}

/** Puts what was found earlier first, where it fits these outputs and nothing is stated against it. */
export function withFound(
  { all, statedBy }: OpenHeads,
  outputs: Outputs,
  hints: HeadHints,
  found?: HeadDescription,
): FittedProposal[] {
  const isAllowed =
    found && !hints.anchors && (!statedBy || (all.length > 1 && all[0]?.description.like === found.like));
  // A decoded table and an undecoded one have the same shape, and only their values show that this is another model.
  const usual = all.filter(({ isUsual }) => isUsual);
  const isOther = usual.length > 0 && usual.every(({ description }) => !description.strides !== !found?.strides);
  const earlier = isAllowed && !isOther ? fitting({ description: found, isUsual: false }, outputs, hints) : undefined;
  return earlier?.isPlausible ? withoutRepeats([earlier, ...all]) : all;
}

/** For outputs whose head nothing settles. `all` are the descriptions that fit. */
export function unsettledHead(outputs: Outputs, all: readonly FittedProposal[], isLabelled: boolean): UsageError {
  const gives = `the model gives ${describeOutputs(outputs)}`;
  const usual = all.filter(({ isUsual }) => isUsual);
  const listed = (usual.length > 0 ? usual : all).map(({ description }) => description);
  if (listed.length === 0) return new UsageError([`${gives}, which fits no known detection head.`, OWN_HEAD]);
  const names = [...new Set(listed.map(({ like }) => like ?? ''))];
  const options =
    names.length > 1 || listed.length === 1 || usual.length === 0 ? names : listed.map((each) => JSON.stringify(each));
  return new UsageError([
    `${gives}, which ${listed.length > 1 ? 'fits more than one detection head' : 'does not show its detection head'}.`,
    isLabelled ? '' : 'Give --labels for a dozen pictures, and they will show it.',
    `Say which it is: ${options.map((option) => `--set ${shellWord(`detection.head=${option}`)}`).join(' or ')}`,
    usual.length === 0 && listed.some(usesAnchors) ? OWN_ANCHORS : '',
  ]);
}
