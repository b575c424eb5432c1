// The one decoder, which runs any description.
import { sigmoid } from '../../figures.js';
import type { Outputs } from '../../outputs.js';
import type { Size } from '../../placement.js';
import { type Box, byScore, MOST_CANDIDATES, type RowDetails, type ScoredBox } from '../boxes.js';
import { boxAt } from './codings.js';
import { classCountOf, type HeadDescription } from './description.js';
import { type Decoded, type DetectionRules, passes } from './head.js';
import { blocksOf, type FieldView, type RowBlock, read } from './layout.js';

/** Marks the rows with a value of `floor` or more. Nearly all have none, so this pass follows the order of the memory. */
function rowsReaching({ values, start, rowStep, step }: FieldView, count: number, width: number, floor: number) {
  const marks = new Uint8Array(count);
  if (step === 1) {
    for (let row = 0; row < count; row++)
      for (let at = start + row * rowStep, end = at + width; at < end; at++)
        if ((values[at] as number) >= floor) marks[row] = 1;
    return marks;
  }
  for (let k = 0; k < width; k++)
    for (let row = 0, at = start + k * step; row < count; row++, at += rowStep)
      if ((values[at] as number) >= floor) marks[row] = 1;
  return marks;
}

/** A little under the value that gives `score`, so that rounding cannot lose a candidate. */
const floorFor = (score: number, isLogit: boolean) =>
  isLogit ? Math.min(Math.log(score / (1 - score)), 15) - 1e-3 : score * 0.95;

function softmaxAt(view: FieldView, row: number, width: number): (value: number) => number {
  let highest = Number.NEGATIVE_INFINITY;
  for (let k = 0; k < width; k++) highest = Math.max(highest, read(view, row, k));
  let total = 0;
  for (let k = 0; k < width; k++) total += Math.exp(read(view, row, k) - highest);
  return (value) => Math.exp(value - highest) / total;
}

const unchanged = (value: number) => value;

/** Keeps the best candidates, so that outputs in which everything passes cost no more memory than others. */
class Candidates {
  readonly all: ScoredBox[] = [];
  #toBeat = Number.NEGATIVE_INFINITY;

  wants(score: number): boolean {
    return score > this.#toBeat;
  }

  add(candidate: ScoredBox): void {
    if (this.all.push(candidate) < 2 * MOST_CANDIDATES) return;
    this.all.sort(byScore).length = MOST_CANDIDATES;
    this.#toBeat = this.all.at(-1)?.score ?? this.#toBeat;
  }
}

function collect(
  head: HeadDescription,
  block: RowBlock,
  input: Size | undefined,
  rules: DetectionRules,
  found: Candidates,
) {
  const { box: boxes, objectness, classes, score: listed, class: chosen } = block.fields;
  const scores = classes ?? listed;
  if (!boxes || !scores) return;
  const isLogit = Boolean(head.sigmoid?.includes(classes ? 'classes' : 'score'));
  const isLogitObjectness = Boolean(head.sigmoid?.includes('objectness'));
  const first = classes && head.background === 'first' ? 1 : 0;
  const count = classes ? (classCountOf(head) ?? 0) : 1;
  const floor = head.softmax ? Number.NEGATIVE_INFINITY : floorFor(rules.score, isLogit);
  const marks = objectness
    ? rowsReaching(objectness, block.count, 1, floorFor(rules.score, isLogitObjectness))
    : rowsReaching({ ...scores, start: scores.start + first * scores.step }, block.count, count, floor);

  for (let i = marks.indexOf(1); i >= 0; i = marks.indexOf(1, i + 1)) {
    const given = objectness ? read(objectness, i) : 1;
    const weight = isLogitObjectness && objectness ? sigmoid(given) : given;
    if (!passes(weight, rules)) continue;
    const activate = head.softmax ? softmaxAt(scores, i, head.classes ?? 1) : isLogit ? sigmoid : unchanged;
    const row = block.firstRow + i * block.rowStep;
    const stated = chosen ? read(chosen, i) : block.index;
    let box: Box | undefined;
    let best: ScoredBox | undefined;
    for (let k = 0; k < count; k++) {
      const value = read(scores, i, first + k);
      if (value < floor) continue;
      const score = Math.fround(weight * activate(value));
      if (!passes(score, rules) || !found.wants(score) || score <= (best?.score ?? 0)) continue;
      box ??= boxAt(head, block, boxes, i, input);
      const candidate = { box, score, index: stated ?? k, row };
      if (rules.everyClass) found.add(candidate);
      else best = candidate;
    }
    if (best) found.add(best);
  }
}

/** Hardly a box in pixels ends within 2 of the origin, and hardly one in fractions ends beyond. */
function areFractions(boxes: readonly { box: Box }[]): boolean {
  const small = boxes.filter(({ box: [x, y, width, height] }) => x + width < 2 && y + height < 2);
  return 2 * small.length >= boxes.length;
}

function unitsOf({ box, units }: HeadDescription, candidates: readonly ScoredBox[]): Decoded['units'] {
  if ((box !== 'corners' && box !== 'centre') || units === 'pixels') return 'input';
  return units ?? (areFractions(candidates) ? 'fractions' : 'input');
}

function detailsOf(head: HeadDescription, blocks: readonly RowBlock[], row: number): RowDetails {
  for (const { firstRow, rowStep, count, fields, grid, anchor } of blocks) {
    const i = (row - firstRow) / rowStep;
    if (!Number.isInteger(i) || i < 0 || i >= count) continue;
    const view = fields.extras;
    return {
      extras: view ? Array.from({ length: head.extras ?? 0 }, (_, k) => read(view, i, k)) : [],
      cell: grid && { column: i % grid.across, line: Math.floor(i / grid.across), stride: grid.stride, anchor },
    };
  }
  throw new RangeError(`the head has no row ${row}`);
}

/** Undefined where the outputs do not have the head's shapes. */
export function decode(
  head: HeadDescription,
  outputs: Outputs,
  input: Size | undefined,
  rules: DetectionRules,
): Decoded | undefined {
  const blocks = blocksOf(head, outputs, input);
  if (!blocks) return undefined;
  const found = new Candidates();
  for (const block of blocks) collect(head, block, input, rules, found);
  return { candidates: found.all, units: unitsOf(head, found.all), detailsOf: (row) => detailsOf(head, blocks, row) };
}
