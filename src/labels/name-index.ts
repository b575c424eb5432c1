import { posix } from 'node:path';
import { stemOf } from '../formats/file-name.js';

const tidy = (name: string) =>
  name
    .normalize('NFC')
    .replaceAll('\\', '/')
    .replace(/^(\.\/)+/, '');
/** A name that was pasted from a page may have gained spaces, or no-break ones. */
const lower = (name: string) => tidy(name).toLowerCase().replaceAll('\u00a0', ' ').trim();

/** Ever looser spellings of a name. Lists are typed in another case, without extensions, or without folders. */
const spellings: ((name: string) => string)[] = [(name) => name, tidy, lower];

/** Finds the items whose name another name means: the closest spelling that matches any. */
export class NameIndex<Item extends { name: string }> {
  readonly #indexes: Map<string, Item | Item[]>[] = [];

  constructor(private readonly items: readonly Item[]) {}

  #lookUp(slot: number, spell: (name: string) => string, key: string): Item[] {
    if (!this.#indexes[slot]) {
      const index = new Map<string, Item | Item[]>();
      for (const item of this.items) {
        const spelled = spell(item.name);
        const earlier = index.get(spelled);
        if (Array.isArray(earlier)) earlier.push(item);
        else index.set(spelled, earlier ? [earlier, item] : item);
      }
      this.#indexes[slot] = index;
    }
    const found = this.#indexes[slot].get(key) ?? [];
    return Array.isArray(found) ? found : [found];
  }

  has(name: string): boolean {
    return this.find(name).length > 0;
  }

  find(name: string): Item[] {
    for (const [slot, spell] of spellings.entries()) {
      const found = this.#lookUp(slot, spell, spell(name));
      if (found.length > 0) return found;
    }
    const [key, base] = [lower(name), posix.basename(lower(name))];
    const baseOf = (other: string) => posix.basename(lower(other));
    // One side may leave out its extension, or leading folders. What both sides state must agree.
    const foldersOf = (path: string) => `/${posix.dirname(path)}`.replace(/^\/\.$/, '');
    const sameFolders = ({ name: other }: Item) => {
      const [a, b] = [foldersOf(key), foldersOf(lower(other))];
      return a.endsWith(b) || b.endsWith(a);
    };
    const found = [
      ...this.#lookUp(3, baseOf, base),
      ...(stemOf(base) === base ? [] : this.#lookUp(3, baseOf, stemOf(base))),
      ...this.#lookUp(4, (other) => stemOf(baseOf(other)), base),
    ];
    const candidates = [...new Set(found)].filter(sameFolders);
    const inSameFolder = candidates.filter((item) => posix.dirname(lower(item.name)) === posix.dirname(key));
    return inSameFolder.length > 0 ? inSameFolder : candidates;
  }
}
