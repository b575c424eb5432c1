// Levenshtein's distance between a transcript and its truth, by characters or by words.
// biome-ignore-all lint/style/noNonNullAssertion: hot loops
import type { TextPiece } from '../drawing.js';

/** As jiwer parts them: spaces at the ends do not count, and inner ones count as characters. */
export const charactersOf = (text: string): string[] => [...text.trim()];
export const wordsOf = (text: string): string[] => text.split(/\s+/).filter(Boolean);

/** Row `i` has the distance from the truth's first `i` items to each beginning of what was given. */
function* distanceRows(truth: readonly string[], given: readonly string[]): Generator<Uint32Array> {
  let row = Uint32Array.from({ length: given.length + 1 }, (_, length) => length);
  yield row;
  for (const item of truth) {
    const above = row;
    row = new Uint32Array(above.length);
    row[0] = above[0]! + 1;
    for (let j = 0; j < given.length; j++)
      row[j + 1] = Math.min(above[j]! + Number(item !== given[j]), above[j + 1]! + 1, row[j]! + 1);
    yield row;
  }
}

export function editDistance(truth: readonly string[], given: readonly string[]): number {
  let distance = 0;
  for (const row of distanceRows(truth, given)) distance = row[given.length]!;
  return distance;
}

/** Both texts as one, with what only one of them has marked as its own. */
export function differences(truth: readonly string[], given: readonly string[]): TextPiece[] {
  const rows = [...distanceRows(truth, given)];
  const pieces: TextPiece[] = [];
  for (let i = truth.length, j = given.length; i > 0 || j > 0; ) {
    const here = rows[i]![j]!;
    const isDiagonal = rows[i - 1]?.[j - 1] === here - Number(truth[i - 1] !== given[j - 1]);
    if (isDiagonal && truth[i - 1] === given[j - 1]) {
      pieces.push({ text: truth[--i]! });
      j--;
    } else if (isDiagonal) {
      pieces.push({ text: given[--j]!, side: 'predicted' }, { text: truth[--i]!, side: 'truth' });
    } else if (rows[i - 1]?.[j] === here - 1) pieces.push({ text: truth[--i]!, side: 'truth' });
    else pieces.push({ text: given[--j]!, side: 'predicted' });
  }
  return pieces.reverse();
}
