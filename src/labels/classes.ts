// From labels as they are written to the numbers of a map.

import { DataError, suggest } from '../errors.js';
import { compareBytewise } from '../formats/folder.js';
import { isInteger, isWordNetId, type NameRow } from '../formats/name-table.js';
import { readText } from '../formats/text.js';
import { some } from '../wording.js';
import { imagenetIds, imagenetNames } from './imagenet.js';

export interface Numbering {
  /** The name of each label, where the order of the classes is known. */
  classes?: string[];
  numberOf(row: NameRow): number;
  /** How the order was settled, for the summary. */
  how?: string;
}

const folded = (text: string) => text.normalize('NFC').toLowerCase();
const TITLE =
  /^(class|label|categor|name|synset)[a-z]*([ _,;\t-]*(names?|list|ids?))?$|\b(classes|labels|categories)\b|:$|^#/i;

/** A class a line: its name, perhaps after its index or its WordNet id. */
export function readClasses(path: string, used: ReadonlySet<string> = new Set()): { id?: string; name: string }[] {
  const unquoted = (text: string) => text.replace(/^[\s,;]+|[\s,;]+$/g, '').replace(/^"(.*)"$|^'(.*)'$/, '$1$2');
  const all = readText(path, 'the --classes file')
    .split(/\r\n?|\n/)
    .map(unquoted);
  const filled = all.flatMap((text, index) => (text ? [{ text, line: index + 1 }] : []));
  const prefix = /^"?(\d+|n\d{8})"?[\s,;:|]+(.+)$/i;
  const prefixed =
    filled.length > 0 &&
    prefix.test(filled.at(-1)!.text) &&
    filled.filter(({ text }) => prefix.test(text)).length * 2 > filled.length;
  const isTitle = (text: string) => !used.has(folded(text)) && (prefixed ? !prefix.test(text) : TITLE.test(text));
  const lines = filled.slice(filled.findIndex(({ text }) => !isTitle(text)));
  const listed =
    lines.length === 1 && !prefixed
      ? lines[0]!.text.split(/[,;\t]/).map((text) => ({ text: unquoted(text), line: lines[0]!.line }))
      : lines;
  const [first, ...rest] = listed;
  if (!first) throw new DataError(`the --classes file ${path} is empty.`);
  // Taken for a class, a title would shift every label by one.
  const wordy = first.text.split(/\s+/).length > 2 && rest.every(({ text }) => !/\s/.test(text));
  if (!prefixed && rest.length > 0 && wordy && !used.has(folded(first.text))) {
    throw new DataError(
      `${path}: line ${first.line}, "${first.text}", could be a title or class 0. Remove it, or number the classes.`,
    );
  }
  return listed.map(({ text, line }, index) => {
    const [, key, name] = (prefixed && prefix.exec(text)) || [];
    if (key && !isWordNetId(key) && Number(key) !== index)
      throw new DataError(
        `${path}: line ${line} is numbered ${key}, and is class ${index}. Classes count from 0, in order.`,
      );
    return name ? { id: isWordNetId(key!) ? key : undefined, name: unquoted(name) } : { name: text };
  });
}

function integerOf({ label, line }: NameRow, origin: string): number {
  const value = Number(label!.replace(',', '.'));
  if (!isInteger(label!) || value < 0 || value >= 2 ** 31)
    throw new DataError(
      `${origin}: line ${line}: the label "${label}" is not a whole number from 0, as the others are.`,
    );
  return value;
}

function byClassFile(path: string, words: string[], origin: string): Numbering {
  const listed = readClasses(path, new Set(words.map(folded)));
  const classes = listed.map(({ name }) => name);
  const indices = new Map<string, number[]>();
  for (const [index, { id, name }] of listed.entries()) {
    for (const key of id ? [id, name] : [name]) indices.set(folded(key), [...(indices.get(folded(key)) ?? []), index]);
  }
  const numberOf = (row: NameRow) => {
    const [index = isInteger(row.label!) ? integerOf(row, origin) : undefined, other] =
      indices.get(folded(row.label!)) ?? [];
    if (other !== undefined)
      throw new DataError(`${path} lists "${row.label}" twice, as class ${index} and class ${other}.`);
    if (index !== undefined && index < classes.length) return index;
    const advice = index === undefined && classes.length <= 30 ? ` ${suggest(row.label!, classes)}` : '';
    throw new DataError(
      `${origin} gives ${row.name} the label "${row.label}", which is not among the ${classes.length} classes of ${path}.${advice}`,
    );
  };
  return { classes, numberOf, how: `in the order of ${path}` };
}

/** Folders sort by their bytes, as in torchvision; a table's words whatever their case, which people type loosely. */
export function numbering(
  rows: readonly NameRow[],
  origin: string,
  options: { classes?: string; caseMatters?: boolean },
): Numbering {
  const words = [...new Set(rows.flatMap(({ label }) => label ?? []))];
  if (options.classes) return byClassFile(options.classes, words, origin);
  const numeric = rows.filter(({ label }) => label !== undefined && /^[+-]?[\d.,]+(e[+-]?\d+)?$/i.test(label)).length;
  if (options.caseMatters ? words.every(isInteger) : numeric * 2 >= rows.filter(({ label }) => label).length)
    return { numberOf: (row) => integerOf(row, origin) };

  const ranks = new Map(words.some(isWordNetId) ? imagenetIds().map((id, rank) => [id, rank]) : []);
  const strangers = words.filter((word) => !ranks.has(folded(word)));
  if (strangers.length === 0)
    return {
      classes: imagenetNames(),
      numberOf: ({ label }) => ranks.get(folded(label!))!,
      how: "with ImageNet's own indices",
    };
  if (strangers.length * 2 <= words.length && !strangers.every(isWordNetId)) {
    throw new DataError(
      `${origin} has ImageNet's WordNet ids as classes, and also "${strangers[0]}". Remove it, or fix the order with --classes.`,
    );
  }
  const key = options.caseMatters ? (word: string) => word : folded;
  const spellings = new Map(words.toReversed().map((word) => [key(word), word]));
  const keys = [...spellings.keys()].sort(compareBytewise);
  const indices = new Map(keys.map((word, index) => [word, index]));
  return {
    classes: keys.map((word) => spellings.get(word)!),
    numberOf: ({ label }) => indices.get(key(label!))!,
    how: `in sorted order: ${some(
      keys.map((word) => spellings.get(word)!),
      5,
    )} (--classes gives another)`,
  };
}
