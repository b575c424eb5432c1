// PhysioNet's annotation files, such as 100.atr: 16-bit words with 6 bits of type over 10 bits of elapsed samples.
import { DataError } from '../errors.js';
import { bufferOf } from './bytes.js';
import type { Annotation } from './written-labels.js';

const NOTE = 22;
const RHYTHM = 28;
const SKIP = 59;
const AUXILIARY = 63;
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
  let at = 0;
  let sample = 0;
  const take = (length: number) => {
    if (at + length > bytes.length) throw new DataError('is truncated, or is not a WFDB annotation file');
    at += length;
    return at - length;
  };
  const word = () => bytes.readUInt16LE(take(2));
  for (let next = word(); next !== 0; next = word()) {
    const type = next >> 10;
    const value = next & 1023;
    const last = found.at(-1);
    if (type === SKIP) sample += (word() << 16) | word();
    else if (type === AUXILIARY) {
      const start = take(value + (value & 1));
      if (last) last.note = bytes.toString('latin1', start, start + value).replace(/\0.*/s, '');
    } else if (type < SKIP) {
      sample += value;
      found.push({ type, sample });
    }
  }
  if (bytes.subarray(at).some(Boolean)) throw new DataError('is damaged, or is not a WFDB annotation file');

  // Notes at sample 0 describe the file, and may give it a rate of its own, or symbols for its types.
  const isPreamble = ({ type, sample }: (typeof found)[number]) => type === NOTE && sample === 0;
  const symbols = new Map([...SYMBOLS].map((symbol, type) => [type, symbol.trim()]));
  const clock: { sampleRate?: number } = {};
  for (const { note = '' } of found.filter(isPreamble)) {
    const rate = Number(/^## time resolution: *(\S+)/.exec(note)?.[1]);
    if (rate > 0) clock.sampleRate = rate;
    const [, type, symbol] = /^(\d+) (\S+)/.exec(note) ?? [];
    if (symbol) symbols.set(Number(type), symbol);
  }
  return found
    .filter((annotation) => annotation.type !== 0 && !isPreamble(annotation))
    .map(({ type, sample, note }) => {
      const name = symbols.get(type) || `[${type}]`;
      return { name, sample, ...clock, beat: name.length === 1 && BEATS.includes(name), ...(note ? { note } : {}) };
    });
}

/**
 * The events that a model is to classify: the heartbeats, unless `rhythms` are asked for. A file that marks no beat,
 * such as one of rhythms or sleep stages, gives its other annotations, named by their text where they have one.
 */
export function wfdbEvents(file: Uint8Array, rhythms = false): Annotation[] {
  const all = readWfdbAnnotations(file);
  const isRhythm = ({ name }: Annotation) => name === SYMBOLS[RHYTHM];
  const wanted = all.filter((annotation) => (rhythms ? isRhythm(annotation) : annotation.beat));
  if (rhythms && wanted.length === 0) throw new DataError('marks no rhythm');
  return (wanted.length > 0 ? wanted : all).map(({ beat: _, note, ...event }) => {
    if (note && isRhythm(event)) return { ...event, name: note, untilNext: true };
    return note && event.name === SYMBOLS[NOTE] ? { ...event, name: note } : event;
  });
}
