// Looks in the results for another way to match the classes, which would make the model clearly better.
import { sum } from '../../lists.js';
import { percent, some } from '../../wording.js';
import type { Confusion } from './confusion.js';
import type { ClassMatching } from './matching.js';

/** A sign test: the lead is at least two standard errors. */
const isClearLead = (gained: number, lost: number): boolean =>
  gained > lost && gained - lost >= 2 * Math.sqrt(gained + lost);

/** A shift that only turns one answer for all into the commonest label explains nothing. */
function betterShift(confusion: Confusion): { shift: number; share: number } | undefined {
  const correct = confusion.correct();
  const commonest = confusion.classes.reduce((most, { count }) => Math.max(most, count), 0);
  const shifts = [-1, 1].map((shift) => ({ shift, right: confusion.correct((label) => label + shift) }));
  const [best] = shifts.sort((a, b) => b.right - a.right);
  if (!best || best.right <= Math.max(commonest, 2 * correct + 0.05 * confusion.samples)) return undefined;
  return isClearLead(best.right, correct) ? { shift: best.shift, share: best.right / confusion.samples } : undefined;
}

/** Classes that are mostly taken for each other in a ring, as two swapped ones are. Each maps to what it is taken for. */
function swappedClasses(confusion: Confusion): Map<number, number> {
  const usual = confusion.usualChoices();
  const swapped = new Map<number, number>();
  const visited = new Set<number>();
  for (const start of usual.keys()) {
    const path: number[] = [];
    let label: number | undefined = start;
    for (; label !== undefined && !visited.has(label); label = usual.get(label)) {
      visited.add(label);
      path.push(label);
    }
    const ring = label !== undefined && path.includes(label) ? path.slice(path.indexOf(label)) : [];
    const moves = ring.map((each) => [each, usual.get(each) ?? each] as const);
    const gained = sum(moves.map(([each, choice]) => confusion.cell(each, choice)));
    const lost = sum(ring.map((each) => confusion.cell(each, each)));
    if (isClearLead(gained, lost)) for (const [each, choice] of moves) swapped.set(each, choice);
  }
  return swapped;
}

export interface OrderCheck {
  /** Where nothing vouched for the match. */
  refusal?: string;
  /** The share of right answers with the match that the refusal names. */
  shareIfRematched?: number;
  /** Where the match was stated, so that the figures are right for it. */
  warning?: string;
}

/** `what` names the share of right answers, such as "top-1". `hasStrays` says that a label is beyond the classes. */
export function checkOrder(
  confusion: Confusion,
  { offset, unconfirmed }: ClassMatching,
  what: string,
  nameOf: (label: number) => string,
  hasStrays = false,
): OrderCheck {
  const shifted = offset === undefined ? undefined : betterShift(confusion);
  const swapped = swappedClasses(confusion);
  const unswapped = confusion.correct((label) => swapped.get(label) ?? label) / confusion.samples;
  let finding: string | undefined;
  if (swapped.size > 0 && unswapped >= (shifted?.share ?? 0)) {
    const moves = [...swapped].map(([label, choice]) => `${nameOf(label)} for ${nameOf(choice)}`);
    finding = `the classes look swapped: the model takes ${some(moves, 4)}, and in that order ${what} would be ${percent(unswapped)}.`;
    if (unconfirmed) finding += " List the classes in the model's order in a file for --classes.";
  } else if (shifted) {
    finding = `the labels look off by one: ${what} would be ${percent(shifted.share)} with --label-offset ${(offset ?? 0) + shifted.shift}.`;
  }
  if (!finding || !unconfirmed) return { warning: finding };
  const asTheyAre =
    offset === undefined || hasStrays ? '' : ` If the order is right, --label-offset ${offset} says so.`;
  return { refusal: finding + asTheyAre, shareIfRematched: Math.max(unswapped, shifted?.share ?? 0) };
}
