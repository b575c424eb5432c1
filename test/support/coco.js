// Seeded annotations and results with masks and keypoints, for the tests and the benchmark.
import { range } from '#dist/lists.js';

const rounded = (value) => Number(value.toFixed(2));

/** A star-shaped polygon around a centre. */
export function blob(random, [x, y, radius], corners = random.integer(3, 12)) {
  return range(0, corners - 1).flatMap((corner) => {
    const angle = (2 * Math.PI * corner) / corners;
    const reach = radius * (0.75 + 0.25 * random.next());
    return [rounded(x + reach * Math.cos(angle)), rounded(y + reach * Math.sin(angle))];
  });
}

/** The lengths of a disc's runs, as COCO has them for a crowd. */
export function discCounts([x, y, radius], { width, height }) {
  const edges = range(0, width - 1).flatMap((column) => {
    const half = Math.sqrt(radius ** 2 - (column - x) ** 2);
    const top = Math.max(Math.round(y - half), 0);
    const bottom = Math.min(Math.round(y + half), height);
    return bottom > top ? [column * height + top, column * height + bottom] : [];
  });
  return [...edges, width * height].map((edge, i) => edge - (edges[i - 1] ?? 0));
}

export const boxAround = ([x, y, radius]) => [x - radius, y - radius, 2 * radius, 2 * radius].map(rounded);
