import { type ModelContent, type Port, type Preprocessing, withKnown } from '../model.js';

/** What one piece of metadata says about a model. */
export interface Claims extends Pick<ModelContent, 'task' | 'head' | 'classes'> {
  /** For the input that takes pictures. */
  preprocessing?: Preprocessing;
}

/** Fills in what the model does not say yet. If two pieces of metadata state the same fact, the first wins. */
export function withClaims<Content extends ModelContent>(content: Content, ...all: (Claims | undefined)[]): Content {
  let model = content;
  for (const { preprocessing, ...claims } of all.filter((each) => each !== undefined)) {
    const picture = model.inputs.find(({ shape }) => shape?.length === 4) ?? model.inputs[0];
    const inputs = model.inputs.map((input) => (input === picture ? withKnown(input, { preprocessing }) : input));
    model = { ...model, ...withKnown<ModelContent>(model, claims), inputs };
  }
  return model;
}

/** The list is a text model's alphabet if an output has a score for each symbol at each step, and at most two more. */
export function alphabetClaims(symbols: string[] | undefined, outputs: readonly Port[]): Claims | undefined {
  if (!symbols || symbols.length < 2) return undefined;
  const fits = (length: number | null) => length !== null && length >= symbols.length && length <= symbols.length + 2;
  const isText = outputs.some(({ shape }) => shape?.length === 3 && shape.some(fits));
  return isText ? { task: 'text', classes: symbols } : undefined;
}

export type Json = Record<string, unknown>;

export const isJsonObject = (value: unknown): value is Json => value?.constructor === Object;

/** Class names from a list, or from a map by index such as `{ 0: 'person' }`. An index with no name keeps its number. */
export function classNames(names: unknown): string[] | undefined {
  if (Array.isArray(names)) return names.length > 0 ? names.map(String) : undefined;
  const indices = isJsonObject(names) ? Object.keys(names) : [];
  if (!isJsonObject(names) || indices.length === 0 || !indices.every((index) => /^\d{1,6}$/.test(index)))
    return undefined;
  // An object lists its integer keys in ascending order.
  return Array.from({ length: Number(indices.at(-1)) + 1 }, (_, index) => String(names[index] ?? index));
}

/** A list may be headed by an input's name, whose digits are no values: `data2[1.5,0,0]`. */
export const numbersIn = (text = ''): number[] =>
  (text.replace(/[^,[(]*[[(]/g, ',').match(/-?\d+\.?\d*(e[+-]?\d+)?/gi) ?? []).map(Number);
