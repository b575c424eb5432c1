// Matches the names that a table or a list writes with those of the samples.
import { DataError } from '../errors.js';
import { stemOf } from '../formats/file-name.js';
import { namesOf, type Subject } from './format.js';

interface Named {
  name: string;
}

const tidy = (name: string) =>
  name
    .normalize('NFC')
    .replaceAll('\\', '/')
    .replace(/^(\.\/)+/, '');

/** A name that was pasted from a page may have gained spaces, or no-break ones. */
export const loosely = (name: string): string => tidy(name).toLowerCase().replaceAll('\u00a0', ' ').trim();

/** A path without its first folder, without its first two, and so on. */
export function endingsOf(path: string): string[] {
  return Array.from(path.matchAll(/\//g), ({ index }) => path.slice(index + 1));
}

/** The keys under which each of the indexes lists a name. */
const KEYS = {
  exact: (name: string) => [name],
  tidy: (name: string) => [tidy(name)],
  loose: (name: string) => [loosely(name)],
  stem: (name: string) => [stemOf(loosely(name))],
  ending: (name: string) => endingsOf(loosely(name)),
  stemEnding: (name: string) => endingsOf(stemOf(loosely(name))),
};
type Spelling = keyof typeof KEYS;

/** Finds the items whose name another name means: the closest spelling that matches any. */
export class NameIndex<Item extends Named> {
  readonly #indexes = new Map<Spelling, Map<string, Item | Item[]>>();

  constructor(private readonly items: readonly Item[]) {}

  #build(spelling: Spelling) {
    const index = new Map<string, Item | Item[]>();
    for (const item of this.items) {
      for (const key of KEYS[spelling](item.name)) {
        const earlier = index.get(key);
        if (Array.isArray(earlier)) earlier.push(item);
        else index.set(key, earlier ? [earlier, item] : item);
      }
    }
    this.#indexes.set(spelling, index);
    return index;
  }

  #get(spelling: Spelling, key: string): readonly Item[] | undefined {
    const found = (this.#indexes.get(spelling) ?? this.#build(spelling)).get(key);
    return found === undefined || Array.isArray(found) ? found : [found];
  }

  /** Either side may leave out its extension. */
  #getLoosely(whole: Spelling, stem: Spelling, key: string) {
    return this.#get(whole, key) ?? this.#get(whole, stemOf(key)) ?? this.#get(stem, key);
  }

  has(name: string): boolean {
    return this.find(name).length > 0;
  }

  /** Either side may leave out leading folders. What both sides state must agree, and the longest agreement wins. */
  find(name: string): readonly Item[] {
    const same = this.#get('exact', name) ?? this.#get('tidy', tidy(name));
    if (same) return same;
    const key = loosely(name);
    let found = this.#getLoosely('loose', 'stem', key) ?? this.#getLoosely('ending', 'stemEnding', key);
    for (const ending of endingsOf(key)) found ??= this.#getLoosely('loose', 'stem', ending);
    return found ?? [];
  }
}

/**
 * Finds the rows that are about a subject. A row belongs to the one among `all` that its name fits best, so that no
 * sample takes the row of another.
 */
export function rowFinder<Row extends Named>(
  rows: readonly Row[],
  all: readonly Subject[],
  origin: string,
): (subject: Subject) => Row[] {
  const index = new NameIndex(rows);
  let samples: NameIndex<Named> | undefined;

  function isAbout(row: Row, names: readonly string[]): boolean {
    if (names.includes(row.name)) return true;
    samples ??= new NameIndex([...new Set(all.flatMap(namesOf))].map((name) => ({ name })));
    const meant = samples.find(row.name);
    const own = meant.find(({ name }) => names.includes(name));
    const other = meant.find(({ name }) => !names.includes(name));
    if (own && other)
      throw new DataError(`${origin}: "${row.name}" could be ${own.name} or ${other.name}. Write it in full.`);
    return !other;
  }

  /** Rows such as train/1.jpg and test/1.jpg are told apart by the folder that was given as the input. */
  function rowsNamed(name: string, root: string | undefined): readonly Row[] {
    const found = index.find(name);
    if (!root || found.every((row) => row.name === found[0]?.name)) return found;
    const longer = endingsOf(`/${tidy(root)}`).map((folders) => index.find(`${folders}/${name}`));
    return longer.findLast((each) => each.length > 0 && each.every((row) => row.name === each[0]?.name)) ?? found;
  }

  return (subject) => {
    const names = namesOf(subject);
    const found = new Set(names.flatMap((name) => rowsNamed(name, subject.root)));
    return [...found].filter((row) => isAbout(row, names));
  };
}
