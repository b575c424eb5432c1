// Every description that a model's outputs could have.
import { isDeepStrictEqual } from 'node:util';
import { sum } from '../../../lists.js';
import { isProbability, type Outputs } from '../../outputs.js';
import { classCountOf, type HeadDescription, holds } from './description.js';
import type { HeadHints, Preset, Proposal } from './head.js';
import { blocksOf, everyValue } from './layout.js';
import { presets } from './presets/index.js';

export interface FittedProposal extends Proposal {
  /** How many boxes there are to choose from. */
  rows: number;
  /** Its scores lie from 0 to 1, and its classes are whole. */
  isPlausible: boolean;
}

const isDecoded = ({ box }: HeadDescription) => box === 'corners' || box === 'centre';

/** Undefined where the outputs do not have its shapes. */
export function fitting(proposal: Proposal, outputs: Outputs, { input }: HeadHints): FittedProposal | undefined {
  const head = proposal.description;
  const blocks = blocksOf(head, outputs, input);
  if (!blocks) return undefined;
  const scores = (['objectness', 'classes', 'score'] as const).filter(
    (name) => !head.sigmoid?.includes(name) && !(name === 'classes' && head.softmax),
  );
  return {
    ...proposal,
    rows: sum(blocks.map(({ count }) => count)),
    isPlausible:
      scores.every((name) => everyValue(head, blocks, name, isProbability)) &&
      everyValue(head, blocks, 'class', Number.isInteger),
  };
}

export const proposalsOf = (preset: Preset, outputs: Outputs, hints: HeadHints): FittedProposal[] =>
  preset
    .propose(outputs, hints)
    .flatMap(
      (each) => fitting({ ...each, description: { like: preset.name, ...each.description } }, outputs, hints) ?? [],
    );

/** Exporters differ in where a cell's point lies, how they write a decoded box and how they number a class. No shape shows that. */
function variantsOf(head: HeadDescription): HeadDescription[] {
  if (['bins', 'distances', 'cell'].includes(head.box)) return [{ ...head, offset: head.offset ? 0 : 0.5 }];
  if (!isDecoded(head)) return [];
  const { yFirst: _, ids, ...plain } = head;
  const boxes = [{ box: 'corners' }, { box: 'corners', yFirst: true }, { box: 'centre' }] as const;
  const numberings = holds(head, 'class') ? new Set([ids, undefined, 0, 1]) : [ids];
  return [...numberings].flatMap((offset) =>
    boxes.map((box) => ({ ...plain, ...box, ...(offset !== undefined && { ids: offset }) })),
  );
}

/** What is left of a description without the choices that give the same boxes either way. */
function essenceOf(head: HeadDescription) {
  const { like: _, units, offset = 0, ...rest } = head;
  return isDecoded(head) ? rest : { ...rest, units, offset };
}

export const withoutRepeats = <Each extends Proposal>(all: readonly Each[]): Each[] =>
  all.filter(
    ({ description }, i) =>
      all.findIndex((other) => isDeepStrictEqual(essenceOf(other.description), essenceOf(description))) === i,
  );

/** A table of fractions can be read either way round. The right way has the known classes, or more boxes than classes. */
function narrowed(usual: readonly FittedProposal[], { classes: known }: HeadHints): readonly FittedProposal[] {
  const classesOf = ({ description }: FittedProposal) => classCountOf(description);
  const agrees = (each: FittedProposal) => (classesOf(each) ?? known) === known;
  if (usual.some(agrees)) return usual.filter(agrees);
  return usual.filter((each) => each.description.suppressed || each.rows > (classesOf(each) ?? 0));
}

/** The descriptions that agree with the shapes and the values, the likeliest first. */
export function proposalsFor(outputs: Outputs, hints: HeadHints): FittedProposal[] {
  const own = presets.flatMap((preset) => proposalsOf(preset, outputs, hints)).filter(({ isPlausible }) => isPlausible);
  const usual = narrowed(
    own.filter(({ isUsual }) => isUsual),
    hints,
  );
  const ordered = [...usual, ...own.map((each) => ({ ...each, isUsual: false }))];
  const variants = ordered.flatMap((each) =>
    variantsOf(each.description).map((description) => ({ ...each, description, isUsual: false })),
  );
  return withoutRepeats([...ordered, ...variants]);
}
