// Greedy decoding of CTC: the best class at each step, with repeats merged and blanks dropped.
// biome-ignore-all lint/style/noNonNullAssertion: hot loops
import type { Output, Outputs } from '../outputs.js';

const BLANK = /^(<pad>|\[pad\]|<blank>|\[blank\]|<blk>|<eps>|<epsilon>|blank)$/i;
/** PaddleOCR's list lacks the blank and the space. transformers' may lack the tokens that were added to it. */
const MOST_UNLISTED = 2;

/** One score for each class at each step. */
export interface StepScores {
  values: Output['values'];
  steps: number;
  classes: number;
  classesFirst: boolean;
}

/** Without an alphabet, the classes are along the last axis. */
export function stepScoresIn(outputs: Outputs, alphabet: readonly string[] | undefined): StepScores | undefined {
  const fits = (classes: number) =>
    !alphabet || (classes >= alphabet.length && classes <= alphabet.length + MOST_UNLISTED);
  for (const { shape, values, kind } of outputs) {
    const lengths = shape.length === 2 ? shape : shape.filter((length) => length > 1);
    const [rows = 0, columns = 0] = lengths;
    if (lengths.length !== 2 || kind === 'index') continue;
    if (fits(columns)) return { values, steps: rows, classes: columns, classesFirst: false };
    if (fits(rows)) return { values, steps: columns, classes: rows, classesFirst: true };
  }
  return undefined;
}

/** The earlier class wins a tie. */
export function bestPath({ values, steps, classes, classesFirst }: StepScores): number[] {
  const stride = classesFirst ? steps : 1;
  return Array.from({ length: steps }, (_, step) => {
    const start = classesFirst ? step : step * classes;
    let best = 0;
    for (let index = 1; index < classes; index++)
      if (values[start + index * stride]! > values[start + best * stride]!) best = index;
    return best;
  });
}

export type BlankPlace = 'first' | 'last';

/** The place of the blank, where the alphabet has a name for it. */
export const namedBlank = (alphabet: readonly string[]): number => alphabet.findIndex((symbol) => BLANK.test(symbol));

/** What each class writes. `blank` matters only where the alphabet names none. */
export function symbolsOf(alphabet: readonly string[], classes: number, blank: BlankPlace): string[] {
  const named = namedBlank(alphabet);
  // wav2vec2 parts words with a bar, and SentencePiece starts them with a block.
  const barIsSpace = named >= 0 && !alphabet.some((symbol) => [' ', '<space>'].includes(symbol));
  const texts = alphabet.map((symbol) =>
    symbol === '<space>' || (symbol === '|' && barIsSpace) ? ' ' : symbol.replaceAll('\u2581', ' '),
  );
  if (named >= 0) return texts.with(named, '');
  if (classes === texts.length) return texts.with(blank === 'first' ? 0 : -1, '');
  const written = classes === texts.length + 2 ? [...texts, ' '] : texts;
  return blank === 'first' ? ['', ...written] : [...written, ''];
}

export const transcriptOf = (path: readonly number[], symbols: readonly string[]): string =>
  path
    .map((index, step) => (index === path[step - 1] ? '' : (symbols[index] ?? '')))
    .join('')
    .trim();
