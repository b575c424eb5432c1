// Finds the sizes of a recipe, by asking for each which source pixel lies under each of a grid of the tensor's.
import type { Size } from '../../kernels/raster.js';
import { cheapest, range } from '../../lists.js';
import { clamp, roundHalfEven } from '../../tensor/rounding.js';
import { fitLine } from '../regression.js';
import type { Planes } from '../tensor-files.js';

const GRID = 22;
/** How much larger than the crop the resized picture may be. */
const MAX_ZOOM = 2.5;
const KEPT = 4;

/** A picture and its tensor. */
export interface Pair {
  picture: Planes;
  tensor: Planes;
}

export type Geometry =
  { kind: 'shortSide'; length: number } | { kind: 'size'; size: Size } | { kind: 'letterbox' | 'cover' };

function resizedSize(geometry: Geometry, { width, height }: Size, tensor: Size): Size {
  if (geometry.kind === 'size') return geometry.size;
  const ratios = [tensor.width / width, tensor.height / height];
  const scale =
    geometry.kind === 'shortSide'
      ? geometry.length / Math.min(width, height)
      : geometry.kind === 'cover'
        ? Math.max(...ratios)
        : Math.min(...ratios);
  const whole = geometry.kind === 'letterbox' ? Math.round : (length: number) => Math.floor(length + 1e-9);
  return { width: whole(width * scale), height: whole(height * scale) };
}

/** The middle channel is green in either order. */
const greenOf = ({ planes }: Planes) => planes[planes.length > 2 ? 1 : 0]!;

/** OpenCV's nearest is `truncating`: it reads half a pixel before where every other resampler does. */
function mismatchFor(
  { picture, tensor }: Pair,
  round: (margin: number) => number,
  truncating: boolean,
): (geometry: Geometry) => number {
  const places = (length: number) => range(0, GRID - 1).map((i) => Math.round((i * (length - 1)) / (GRID - 1)));
  const [columns, rows] = [places(tensor.width), places(tensor.height)];
  const [source, wanted] = [
    greenOf(picture),
    rows.flatMap((y) => columns.map((x) => greenOf(tensor)[y * tensor.width + x]!)),
  ];
  const [xs, ys] = [new Float64Array(GRID * GRID), new Float64Array(GRID * GRID)];
  return (geometry) => {
    const resized = resizedSize(geometry, picture, tensor);
    if (geometry.kind !== 'letterbox' && (resized.width < tensor.width || resized.height < tensor.height)) return 1;
    const under = (axis: keyof Size) => (at: number) => {
      const [place, scale] = [at + round((resized[axis] - tensor[axis]) / 2), picture[axis] / resized[axis]];
      return truncating ? Math.floor(place * scale) : (place + 0.5) * scale - 0.5;
    };
    const [across, down] = [columns.map(under('width')), rows.map(under('height'))];
    const { width, height } = picture;
    let count = 0;
    for (let j = 0; j < GRID; j++) {
      if (down[j]! < -0.5 || down[j]! > height - 0.5) continue;
      const y = clamp(down[j]!, 0, height - 1);
      const upper = Math.floor(y) * width;
      const lower = Math.ceil(y) * width;
      for (let i = 0; i < GRID; i++) {
        if (across[i]! < -0.5 || across[i]! > width - 0.5) continue;
        const x = clamp(across[i]!, 0, width - 1);
        const left = Math.floor(x);
        const right = Math.ceil(x);
        const above = source[upper + left]! + (source[upper + right]! - source[upper + left]!) * (x - left);
        const below = source[lower + left]! + (source[lower + right]! - source[lower + left]!) * (x - left);
        xs[count] = above + (below - above) * (y % 1);
        ys[count++] = wanted[j * GRID + i]!;
      }
    }
    return count < GRID ? 1 : fitLine(xs.subarray(0, count), ys.subarray(0, count)).unexplained;
  };
}

/** The likeliest geometries of each family, likeliest first. The exact kernels then decide among them. */
export function likelyGeometries(pairs: readonly Pair[]): Geometry[] {
  const byRounding = [Math.trunc, roundHalfEven].flatMap((round) =>
    [false, true].map((truncating) => pairs.map((pair) => mismatchFor(pair, round, truncating))),
  );
  const costOf = (geometry: Geometry) =>
    Math.min(...byRounding.map((measures) => measures.reduce((sum, measure) => sum + measure(geometry), 0)));
  const best = (geometries: Geometry[]) =>
    geometries
      .map((geometry) => ({ geometry, cost: costOf(geometry) }))
      .sort((a, b) => a.cost - b.cost)
      .slice(0, KEPT);
  const { width, height } = pairs[0]!.tensor;
  const [short, long] = [Math.min(width, height), Math.max(width, height)];
  const sized = (h: number, w: number): Geometry & { size: Size } => ({ kind: 'size', size: { height: h, width: w } });

  const step = Math.ceil(long / 64);
  const coarse = range(height, MAX_ZOOM * height, step).flatMap((h) =>
    range(width, MAX_ZOOM * width, step).map((w) => sized(h, w)),
  );
  const { size } = cheapest(coarse, costOf).item;
  const near = (length: number, least: number) => range(Math.max(length - step - 2, least), length + step + 2);
  const families = [
    best(range(short, MAX_ZOOM * long).map((length) => ({ kind: 'shortSide', length }))),
    best([sized(height, width)]),
    best(range(long, MAX_ZOOM * long).map((length) => sized(length, length))),
    best(near(size.height, height).flatMap((h) => near(size.width, width).map((w) => sized(h, w)))),
    best([{ kind: 'letterbox' }, { kind: 'cover' }]),
  ].flat();
  const least = Math.min(...families.map(({ cost }) => cost));
  const distinct = new Map(
    families
      .filter(({ cost }) => cost < 3 * least + 0.02 * pairs.length)
      .map((each) => [JSON.stringify(each.geometry), each]),
  );
  return [...distinct.values()].sort((a, b) => a.cost - b.cost).map(({ geometry }) => geometry);
}
