import * as z from 'zod';
import { counted, grouped, percent, some } from '../../wording.js';
import { Counts, columns, csvRow, said } from '../figures.js';
import { unlikeFirstError } from '../outputs.js';
import { type Metric, type Sample, shareMetric, type Task, type TaskOutcome } from '../task.js';
import { stepScoresIn } from './ctc.js';
import { charactersOf, differences, editDistance, wordsOf } from './edits.js';
import { isTranscript, readerFor, transcriptTable } from './reader.js';

/** A model that writes letters at random, or nothing, gets no fewer wrong than this. */
const CHANCE_CER = 0.75;

const settings = z.strictObject({
  normalize: z
    .enum(['none', 'case', 'punctuation', 'all'])
    .default('none')
    .describe('What does not count in either text: letter case, punctuation, or both.'),
  blank: z
    .enum(['first', 'last'])
    .optional()
    .describe('Which class is the blank, where the alphabet names none. By default the commoner of the two.'),
});
type TextSettings = z.output<typeof settings>;

function normalized(text: string, what: TextSettings['normalize']): string {
  const cased = what === 'case' || what === 'all' ? text.toLowerCase() : text;
  const bare = what === 'punctuation' || what === 'all' ? wordsOf(cased.replace(/\p{P}/gu, '')).join(' ') : cased;
  return bare.normalize('NFC');
}

const rate = (name: string): Metric => ({ ...shareMetric(name, name.toUpperCase()), better: 'lower' });

class ErrorRate {
  edits = 0;
  length = 0;

  constructor(private readonly itemsOf: (text: string) => string[]) {}

  /** Returns the rate of this one text. */
  add(truth: string, given: string): number {
    const items = this.itemsOf(truth);
    const edits = editDistance(items, this.itemsOf(given));
    this.edits += edits;
    this.length += items.length;
    return edits / Math.max(items.length, 1);
  }

  get value(): number {
    return this.edits / Math.max(this.length, 1);
  }
}

export const text: Task<TextSettings, string> = {
  name: 'text',
  settings,
  truths: ['text'],
  needs: 'a score for each character at each step (CTC)',
  metrics: [rate('cer'), rate('wer')],
  saves: 'file',
  finished: { table: transcriptTable },
  reads: (outputs) => isTranscript(outputs) || stepScoresIn(outputs, undefined) !== undefined,
  likely: (_, { truth }) => truth !== undefined,
  start({ sample: first, outputs: firstOutputs, settings, sink, ...context }) {
    const reader = readerFor(firstOutputs, settings.blank, context);
    const writable = new Set(normalized(reader.symbols ?? '', settings.normalize));
    const unwritable = new Counts<string>();
    const cer = new ErrorRate(charactersOf);
    const wer = new ErrorRate(wordsOf);
    const examples: string[] = [];
    sink?.write(csvRow('name', 'transcript'));

    function compare({ truth }: Sample, given: string) {
      if (truth?.kind !== 'text') return undefined;
      const wanted = normalized(truth.text, settings.normalize);
      for (const character of wanted)
        if (reader.symbols && !writable.has(character) && character.trim()) unwritable.add(character);
      wer.add(wanted, given);
      return { wanted, share: cer.add(wanted, given) };
    }

    return {
      add(sample, outputs) {
        const transcript = reader.read(outputs);
        if (transcript === undefined) throw unlikeFirstError(sample.name, outputs);
        sink?.write(csvRow(sample.name, transcript));
        if (examples.length < 5) examples.push(`  ${sample.name}  ${transcript}`);
        const given = normalized(transcript, settings.normalize);
        const compared = compare(sample, given);
        return {
          prediction: given,
          quality: compared && Math.max(1 - compared.share, 0),
          describe: () => transcript,
          draw: () => ({
            caption: compared ? `CER ${percent(compared.share, 1)}` : '',
            legend: compared && 'What the model missed is underlined in green, and what it added is struck out in red.',
            text: compared ? differences(charactersOf(compared.wanted), charactersOf(given)) : [{ text: transcript }],
          }),
        };
      },
      miss: (sample) => void compare(sample, ''),
      agreement: (a, b) => ({ same: Number(a === b), all: 1 }),
      finish(): TaskOutcome {
        const common = { ...reader.finish(), details: { settings } };
        if (!first.truth)
          return {
            ...common,
            metrics: {},
            atChance: false,
            summary: ['First transcripts:', ...examples],
            warnings: [],
          };
        const atChance = cer.value > CHANCE_CER;
        const lacking = [...unwritable].sort(([, a], [, b]) => b - a).map(([character]) => character);
        const isOtherCase = (character: string) =>
          writable.has(character.toUpperCase()) || writable.has(character.toLowerCase());
        const isCurable = lacking.some((character) => isOtherCase(character) || /\p{P}/u.test(character));
        return {
          ...common,
          metrics: { cer: cer.value, wer: wer.value },
          atChance,
          summary: columns([
            ['CER', percent(cer.value), `${grouped(cer.edits)} of ${counted(cer.length, 'character')}`],
            ['WER', percent(wer.value), `${grouped(wer.edits)} of ${counted(wer.length, 'word')}`],
          ]),
          warnings: said([
            lacking.length > 0 &&
              `the transcripts have characters that the model cannot write: ${some(lacking, 8)}.${isCurable ? ' --set text.normalize=all leaves case and punctuation aside.' : ''}`,
            atChance && 'the model reads no better than by chance. Check the preprocessing, and the alphabet.',
          ]),
        };
      },
    };
  },
};
