// From outputs to transcripts: by decoding a model's scores, or from a table that has them already.
import type { Decision } from '../../decisions.js';
import { DataError } from '../../errors.js';
import type { Batch } from '../../runtimes/runtime.js';
import { counted } from '../../wording.js';
import { Counts } from '../figures.js';
import { finishedName, textAt } from '../finished.js';
import { describeOutputs, type Outputs } from '../outputs.js';
import { sampleFinder } from '../sample-finder.js';
import type { Context, FinishedTable } from '../task.js';
import { type BlankPlace, bestPath, namedBlank, stepScoresIn, symbolsOf, transcriptOf } from './ctc.js';

export interface TranscriptReader {
  /** Undefined where the outputs are unlike the first. */
  read(outputs: Outputs): string | undefined;
  /** All that the model can write, where that is known. */
  symbols?: string;
  finish(): { decisions?: Decision[]; refusal?: string };
}

export const transcriptTable: FinishedTable = {
  needs: '"name" and "transcript"',
  isHeader: (headings) => headings.includes('name') && headings.includes('transcript'),
  read(rows, samples) {
    const positionOf = sampleFinder(samples);
    const results = new Map<number, () => Batch>();
    const unmatched: string[] = [];
    for (const row of rows) {
      const name = textAt(row, 'name');
      const position = positionOf(name);
      const data = new TextEncoder().encode(textAt(row, 'transcript'));
      if (position === undefined) unmatched.push(name);
      else if (results.has(position)) throw new DataError(`has two rows for ${name}. Remove one.`);
      else results.set(position, () => ({ dtype: 'uint8', shape: [data.length], data }));
    }
    return { outputs: [{ name: finishedName('text'), results }], unmatched };
  },
};

export const isTranscript = ([output]: Outputs): boolean => output?.name === finishedName('text');

const finishedReader: TranscriptReader = {
  read: ([output]) => output && new TextDecoder().decode(Uint8Array.from(output.values)),
  finish: () => ({}),
};

export function readerFor(first: Outputs, stated: BlankPlace | undefined, context: Context): TranscriptReader {
  if (isTranscript(first)) return finishedReader;
  const alphabet = context.classes ?? context.model?.classes;
  if (!alphabet)
    throw new DataError([
      'the model does not say which character each of its classes is.',
      'List them in a file for --classes, one on each line, or put its vocab.json beside it.',
    ]);
  const form = stepScoresIn(first, alphabet);
  if (!form)
    throw new DataError(
      `the alphabet has ${counted(alphabet.length, 'symbol')}, and the model gives ${describeOutputs(first)}. It may have only a blank and a space more. Give its own alphabet with --classes.`,
    );
  const { classes } = form;
  const wins = new Counts();
  const commoner = (): BlankPlace => (wins.of(classes - 1) > wins.of(0) ? 'last' : 'first');
  for (const index of bestPath(form)) wins.add(index);
  const isOpen = !stated && namedBlank(alphabet) < 0 && classes < alphabet.length + 2;
  const blank = isOpen ? commoner() : (stated ?? 'first');
  const symbols = symbolsOf(alphabet, classes, blank);
  return {
    symbols: symbols.join(''),
    read(outputs) {
      const values = stepScoresIn(outputs, alphabet)?.values;
      if (!values || values.length % classes > 0) return undefined;
      // As many steps as classes would leave the axes open, so they are taken as in the first result.
      const path = bestPath({ ...form, values, steps: values.length / classes });
      for (const index of path) wins.add(index);
      return transcriptOf(path, symbols);
    },
    finish() {
      if (!isOpen) return {};
      if (commoner() !== blank)
        return {
          refusal: 'the first result suggests another blank than the rest. Give --set text.blank=first or last.',
        };
      return {
        decisions: [
          { subject: 'blank', choice: `the ${blank} class`, evidence: 'shown', source: 'it wins more steps' },
        ],
      };
    },
  };
}
