// PhysioNet's annotation files, such as 100.atr: 16-bit words with 6 bits of type over 10 bits of elapsed samples.
import { DataError } from '../errors.js';
import { bufferOf } from './bytes.js';
import type { Annotation } from './written-labels.js';

const [NOTE, RHYTHM, SKIP, AUXILIARY] = [22, 28, 59, 63];
/** The symbol of each type. A blank marks a type that has none. */
const SYMBOLS = ' NLRaVFJASEj/Q~ | sT*D"=pB^t+u?![]en@xf()r';
/** The types that WFDB's `isqrs` counts as heartbeats. */
const BEATS = 'NLRBAaJSVrFejnE/fQ?';

export interface WfdbAnnotation extends Annotation {
  /** False for rhythm changes, noise marks and comments. */
  beat: boolean;
  /** The attached text, such as the rhythm "(AFIB". */
  note?: string;
}

/** Every annotation, named by its symbol, as Python's `wfdb.rdann` gives them. */
export function readWfdbAnnotations(file: Uint8Array): WfdbAnnotation[] {
  const bytes = bufferOf(file);
  const found: { type: number; sample: number; note?: string }[] = [];
  let [at, sample] = [0, 0];
  const take = (length: number) => {
    if (at + length > bytes.length) throw new DataError('is truncated, or is not a WFDB annotation file');
    at += length;
    return at - length;
  };
  const word = () => bytes.readUInt16LE(take(2));
  for (let next = word(); next !== 0; next = word()) {
    const [type, value] = [next >> 10, next & 1023];
    const last = found.at(-1);
    if (type === SKIP) sample += (word() << 16) | word();
    else if (type === AUXILIARY) {
      const start = take(value + (value & 1));
      if (last) last.note = bytes.toString('latin1', start, start + value).replace(/\0+$/, '');
    } else if (type < SKIP) {
      sample += value;
      found.push({ type, sample });
    }
  }
  if (bytes.subarray(at).some(Boolean)) throw new DataError('is damaged, or is not a WFDB annotation file');

  // Notes at sample 0 describe the file, and may give symbols to types of its own.
  const isPreamble = ({ type, sample }: (typeof found)[number]) => type === NOTE && sample === 0;
  const symbols = new Map([...SYMBOLS].map((symbol, type) => [type, symbol.trim()]));
  for (const { note = '' } of found.filter(isPreamble)) {
    const [, type, symbol] = /^(\d+) (\S+)/.exec(note) ?? [];
    if (symbol) symbols.set(Number(type), symbol);
  }
  return found
    .filter((annotation) => annotation.type !== 0 && !isPreamble(annotation))
    .map(({ type, sample, note }) => {
      const name = symbols.get(type) || `[${type}]`;
      return { name, sample, beat: name.length === 1 && BEATS.includes(name), ...(note ? { note } : {}) };
    });
}

/**
 * The events that a model is to classify: the heartbeats. A file that marks no beat, such as one of rhythms or sleep
 * stages, gives its other annotations, named by their text where they have one.
 */
export function wfdbEvents(file: Uint8Array): Annotation[] {
  const all = readWfdbAnnotations(file);
  const beats = all.filter(({ beat }) => beat);
  if (beats.length > 0) return beats.map(({ name, sample }) => ({ name, sample }));
  const isText = (name: string) => name === SYMBOLS[RHYTHM] || name === SYMBOLS[NOTE];
  return all.map(({ name, sample, note }) => ({ name: note && isText(name) ? note : name, sample }));
}
