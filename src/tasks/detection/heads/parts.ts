// A head's boxes and scores apart. In one tensor, the boxes' large values would hide scores that have all become zero.
import { sum } from '../../../lists.js';
import type { Outputs } from '../../outputs.js';
import type { Size } from '../../placement.js';
import { type Field, type HeadDescription, widthOf } from './description.js';
import { blocksOf, read } from './layout.js';

const PARTS: Record<string, Field[]> = { boxes: ['box'], scores: ['objectness', 'classes', 'score'] };

/** Candidate by candidate, whatever the layout. Undefined where the outputs do not have the head's shapes. */
export function boxesAndScores(head: HeadDescription, outputs: Outputs, input: Size | undefined) {
  const blocks = blocksOf(head, outputs, input);
  if (!blocks) return undefined;
  function valuesOf(fields: readonly Field[]): Float32Array {
    const stretches = (blocks ?? []).flatMap(({ count, fields: views }) =>
      fields.flatMap((field) => (views[field] ? { view: views[field], count, width: widthOf(head, field) } : [])),
    );
    const values = new Float32Array(sum(stretches.map(({ count, width }) => count * width)));
    let at = 0;
    for (const { view, count, width } of stretches)
      for (let row = 0; row < count; row++) for (let k = 0; k < width; k++) values[at++] = read(view, row, k);
    return values;
  }
  return Object.fromEntries(Object.entries(PARTS).map(([part, fields]) => [part, valuesOf(fields)]));
}
