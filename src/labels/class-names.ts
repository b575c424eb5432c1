// When two names mean one class. Labels, --classes and a model's own list all meet by this rule.

/** Pascal VOC and Darknet have other words for some of COCO's classes. */
const SYNONYMS = new Map([
  ['aeroplane', 'airplane'],
  ['motorbike', 'motorcycle'],
  ['sofa', 'couch'],
  ['tvmonitor', 'tv'],
]);

/** A class name without what people vary: case, spaces, leading zeros and synonyms. */
export function nameKey(name: string): string {
  if (/^[+-]?\d{1,15}$/.test(name)) return String(Number(name));
  const key = name
    .normalize('NFC')
    .toLowerCase()
    .replace(/[\s_]+|(?<=.)-/g, '');
  return SYNONYMS.get(key) ?? key;
}

/** The spellings under which a name is looked up. */
type Spellings = (name: string) => string[];

// ImageNet gives a class several names, as in "tench, Tinca tinca".
const exact: Spellings = (name) => [name];
const exactFirst: Spellings = (name) => name.split(',', 1);
const loose: Spellings = (name) => [nameKey(name)];
const looseFirst: Spellings = (name) => exactFirst(name).map(nameKey);
const looseAny: Spellings = (name) => name.split(',').map(nameKey);

/** The closest first, so that K and k stay apart where both sides have both. One side is always a whole name. */
const ROUNDS: [Spellings, Spellings][] = [
  [exact, exact],
  [exact, exactFirst],
  [exactFirst, exact],
  [loose, loose],
  [loose, looseFirst],
  [looseFirst, loose],
  [loose, looseAny],
  [looseAny, loose],
];

function indicesBySpelling(names: readonly string[], spellings: Spellings): Map<string, number[]> {
  const groups = new Map<string, number[]>();
  for (const [index, name] of names.entries()) {
    for (const spelling of new Set(spellings(name))) {
      const group = groups.get(spelling) ?? [];
      group.push(index);
      if (spelling) groups.set(spelling, group);
    }
  }
  return groups;
}

const isOneName = (names: readonly string[], indices: readonly number[]) =>
  new Set(indices.map((index) => names[index])).size === 1;

/** For each of `names`, its index in `list`. It is undefined where the list lacks it, or has several that it could be. */
export function placesIn(list: readonly string[], names: readonly string[]): (number | undefined)[] {
  const places = names.map((): number | undefined => undefined);
  const taken = new Set<number>();
  for (const [ofName, ofListed] of ROUNDS) {
    const listed = indicesBySpelling(list, ofListed);
    for (const [spelling, indices] of indicesBySpelling(names, ofName)) {
      const open = indices.filter((index) => places[index] === undefined);
      const free = listed.get(spelling)?.filter((place) => !taken.has(place)) ?? [];
      // A name that repeats, as "crane" does in ImageNet, pairs up in order, or else shares the one place.
      const shares = free.length === 1 && isOneName(names, open);
      const pairsUp = free.length === open.length && (isOneName(names, open) || isOneName(list, free));
      if (!shares && !pairsUp) continue;
      for (const [nth, index] of open.entries()) places[index] = free[nth] ?? free[0];
      for (const place of free) taken.add(place);
    }
  }
  return places;
}
