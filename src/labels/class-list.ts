// The file that --classes names: one class per line, or JSON.
import { DataError, within } from '../errors.js';
import { isWordNetId } from '../formats/tables/cells.js';
import { readText } from '../formats/text.js';

export interface ListedClass {
  name: string;
  /** What labels may call the class instead: a WordNet id, or a number that is not its index. */
  id?: string;
}

/** A class as the file has it: perhaps after a number or a WordNet id. */
interface ClassEntry extends ListedClass {
  number?: number;
  place: string;
}

export const folded = (text: string): string => text.normalize('NFC').toLowerCase();

const TITLE =
  /^(class|label|categor|name|synset)[a-z]*([ _,;\t-]*(names?|list|ids?))?$|\b(classes|labels|categories)\b|:$|^#/i;
const PREFIXED = /^\{?\s*"?([+-]?\d+|n\d{8})"?[\s,;:|]+(.+)$/i;

const unquoted = (text: string) => text.replace(/^[\s,;]+|[\s,;]+$/g, '').replace(/^"(.*)"$|^'(.*)'$/, '$1$2');
const isWhole = (text: string) => /^[+-]?\d+$/.test(text);

function entryOf(key: string, name: string, place: string): ClassEntry {
  return isWordNetId(key) ? { id: key, name, place } : { number: Number(key), name, place };
}

/** An alphabet has one character on most lines, and there a comma, a quote or a space is a class like any other. */
function alphabetIn(content: string): ClassEntry[] | undefined {
  const lines = content.split(/\r\n?|\n/).filter(Boolean);
  const isNumbered = lines.every((text, index) => text.endsWith(` ${index}`));
  const symbols = isNumbered ? lines.map((text) => text.replace(/ \d+$/, '')) : lines;
  const single = symbols.filter((symbol) => [...symbol].length === 1);
  const isAlphabet = isNumbered
    ? /^<\w+>$/.test(symbols[0] ?? '')
    : single.length > Math.max(0.8 * lines.length, 9) && single.some((symbol) => /[^\p{L}\p{N}]/u.test(symbol));
  return isAlphabet ? symbols.map((name, index) => ({ name, place: `symbol ${index + 1}` })) : undefined;
}

function textEntries(path: string, content: string, used: ReadonlySet<string>): ClassEntry[] {
  const alphabet = alphabetIn(content);
  if (alphabet) return alphabet;
  const filled = content
    .split(/\r\n?|\n/)
    .map((text, index) => ({ name: unquoted(text), place: `line ${index + 1}` }))
    .filter(({ name }) => name && !/^sep=.?$/i.test(name));
  const last = filled.at(-1);
  if (!last) return [];
  // One line of numbers, such as "-1,1", lists classes rather than numbering one.
  const numbersAlone = filled.length === 1 && /^[-+\d\s,;.]+$/.test(last.name);
  const prefixed =
    !numbersAlone &&
    PREFIXED.test(last.name) &&
    filled.filter(({ name }) => PREFIXED.test(name)).length * 2 > filled.length;
  const isTitle = (text: string) => !used.has(folded(text)) && (prefixed ? !PREFIXED.test(text) : TITLE.test(text));
  const lines = filled.slice(filled.findIndex(({ name }) => !isTitle(name)));
  if (prefixed) {
    return lines.map((line) => {
      const [, key, name] = PREFIXED.exec(line.name) ?? [];
      return key && name ? entryOf(key, unquoted(name.replace(/(?<=['"])\s*\}$/, '')), line.place) : line;
    });
  }
  if (lines.length === 1)
    return last.name.split(numbersAlone ? /[,;\s]+/ : /[,;\t]/).map((name) => ({ ...last, name: unquoted(name) }));

  // Taken for a class, a title would shift every label by one.
  const [first = last, ...rest] = lines;
  const wordy = first.name.split(/\s+/).length > 2 && rest.every(({ name }) => !/\s/.test(name));
  const aboveNumbers = !isWhole(first.name) && rest.length > 1 && rest.every(({ name }) => isWhole(name));
  if ((wordy || aboveNumbers) && !used.has(folded(first.name))) {
    throw new DataError(
      `${path}: ${first.place}, "${first.name}", could be a title or class 0. Remove it, or number the classes.`,
    );
  }
  return lines;
}

/** A name, Keras' pair of a WordNet id and a name, or an object such as one of COCO's categories. */
function jsonEntry(value: unknown, place: string): ClassEntry {
  if (['string', 'number', 'boolean'].includes(typeof value)) return { name: String(value), place };
  if (Array.isArray(value) && value.length === 2) return { id: String(value[0]), name: String(value[1]), place };
  if (typeof value === 'object' && value && 'name' in value)
    return { name: String(value.name), id: 'id' in value ? String(value.id) : undefined, place };
  throw new DataError(`${place} is ${JSON.stringify(value).slice(0, 60)}, which is not a class's name`);
}

function jsonEntries(json: object): ClassEntry[] {
  if (Array.isArray(json)) return json.map((value, index) => jsonEntry(value, `entry ${index + 1}`));
  const members = new Map<string, unknown>(Object.entries(json));
  const inner = ['id2label', 'label2id', 'names', 'classes', 'labels', 'label_names', 'categories']
    .map((key) => members.get(key))
    .find((value) => typeof value === 'object' && value);
  if (inner) return jsonEntries(inner);
  const pairs = [...members];
  if (pairs.every(([, value]) => Number.isInteger(value)) && !pairs.every(([key]) => isWhole(key)))
    return pairs.map(([name, number]) => ({ name, number: Number(number), place: `"${name}"` }));
  if (pairs.every(([key]) => isWhole(key)))
    return pairs.map(([key, value]) => ({ ...jsonEntry(value, `"${key}"`), number: Number(key) }));
  if (pairs.every(([key]) => isWordNetId(key)))
    return pairs.map(([id, value]) => ({ ...jsonEntry(value, `"${id}"`), id }));
  throw new DataError('is JSON, but neither a list of classes, a map between names and indices, nor one with id2label');
}

/** Numbers from 0 are indices. Other numbers are what the labels call the classes, as in a list that counts from 1. */
function ordered(path: string, entries: ClassEntry[]): ListedClass[] {
  const numbered = entries.flatMap(({ number, ...entry }) => (number === undefined ? [] : { ...entry, number }));
  const sorted = numbered.length === entries.length ? numbered.sort((a, b) => a.number - b.number) : entries;
  const fromZero = sorted !== numbered || sorted[0]?.number === 0;
  return sorted.map(({ number, id, name, place }, index) => {
    const repeated = number !== undefined && number === sorted[index - 1]?.number;
    if (repeated || (fromZero && number !== undefined && number !== index))
      throw new DataError(
        `${path}: ${place} is numbered ${number}, and is class ${index}. Classes count from 0, with none left out.`,
      );
    return { name, id: fromZero ? id : String(number) };
  });
}

/** `used` holds the labels that occur, folded, which helps to tell a class from a title. */
export function readClassList(path: string, used: ReadonlySet<string> = new Set()): ListedClass[] {
  const content = readText(path, 'the --classes file');
  const isJson = /^\s*(\{\s*["}]|\[\s*["[{\]\d-])/.test(content);
  const entries = isJson ? within(path, () => jsonEntries(JSON.parse(content))) : textEntries(path, content, used);
  if (entries.length === 0) throw new DataError(`the --classes file ${path} is empty.`);
  return ordered(path, entries);
}

export const readClassNames = (path: string): string[] => readClassList(path).map(({ name }) => name);
