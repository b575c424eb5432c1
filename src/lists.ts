/** An item that must be there. A negative index counts from the end. */
export function itemAt<Item>(items: ArrayLike<Item>, index: number): Item {
  const item = items[index < 0 ? items.length + index : index];
  if (item === undefined) throw new RangeError(`there is no item ${index} among ${items.length}`);
  return item;
}

/** Pairs two lists of one length. */
export const zip = <A, B>(as: readonly A[], bs: ArrayLike<B>): [A, B][] => as.map((a, i) => [a, itemAt(bs, i)]);

export const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);

export const mean = (values: readonly number[]): number => sum(values) / values.length;

/** The numbers from `from` to `to`, both included. */
export const range = (from: number, to: number, step = 1): number[] =>
  Array.from({ length: Math.max(Math.floor((to - from) / step) + 1, 0) }, (_, i) => from + i * step);

/** The item with the least cost, and that cost. The first wins a tie. */
export const cheapest = <Item>(items: readonly Item[], costOf: (item: Item) => number): { item: Item; cost: number } =>
  items.map((item) => ({ item, cost: costOf(item) })).reduce((best, each) => (each.cost < best.cost ? each : best));

/** The items under each key, in their order. Node 20 lacks `Map.groupBy`. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** Whether a position is among `most` that are spread evenly over `count`. */
export const isSpread = (position: number, count: number, most: number): boolean => (position * most) % count < most;
