// Finds the sizes of a recipe. For each guess, it asks which source pixels lie under a grid of the tensor's pixels.
import type { Size } from '../../kernels/raster.js';
import { cheapest, itemAt, range, sum } from '../../lists.js';
import { clamp, roundHalfEven } from '../../tensor/rounding.js';
import { fitLine } from '../regression.js';
import type { Planes } from '../tensor-files.js';

const GRID = 22;
/** How much larger than the crop the resized picture may be. */
const MAX_ZOOM = 2.5;
/** How many guesses of each family go on to the exact kernels. */
const KEPT = 4;

/** A picture and its tensor. */
export interface Pair {
  picture: Planes;
  tensor: Planes;
}

/** `square` and `fraction` crop the picture before they resize it, as the options of center-crop do. */
export type Geometry =
  | { kind: 'shortSide'; length: number }
  | { kind: 'size'; size: Size }
  | { kind: 'letterbox' | 'cover' }
  | { kind: 'square' | 'fraction'; share: number };

/** Along one axis: where the tensor starts in the picture, and how many of the picture's pixels one of its own spans. */
interface Span {
  start: number;
  step: number;
}

function spanOf(
  geometry: Geometry,
  axis: keyof Size,
  { picture, tensor }: Pair,
  round: (margin: number) => number,
): Span {
  const whole = picture[axis];
  const wanted = tensor[axis];
  const shortSide = Math.min(picture.width, picture.height);
  const ratios = [tensor.width / picture.width, tensor.height / picture.height];
  const cropped = (length: number) => ({ start: round((whole - length) / 2), step: length / wanted });
  const resized = (length: number) => ({
    start: (round((length - wanted) / 2) * whole) / length,
    step: whole / length,
  });
  switch (geometry.kind) {
    case 'size':
      return resized(geometry.size[axis]);
    case 'shortSide':
      return resized(Math.floor((whole * geometry.length) / shortSide));
    case 'cover':
      return resized(Math.floor(whole * Math.max(...ratios) + 1e-9));
    case 'letterbox':
      return resized(Math.round(whole * Math.min(...ratios)));
    case 'square':
      return cropped(Math.trunc(shortSide * geometry.share));
    case 'fraction':
      return cropped(whole - 2 * Math.trunc((whole - whole * geometry.share) / 2));
  }
}

/** The middle channel is green in either order. */
const greenOf = ({ planes }: Planes) => itemAt(planes, planes.length > 2 ? 1 : 0);

function bilinear(values: Float64Array, width: number, x: number, y: number): number {
  const left = Math.floor(x);
  const right = Math.ceil(x);
  const upper = Math.floor(y) * width;
  const lower = Math.ceil(y) * width;
  // biome-ignore-start lint/style/noNonNullAssertion: this runs millions of times
  const above = values[upper + left]! + (values[upper + right]! - values[upper + left]!) * (x - left);
  const below = values[lower + left]! + (values[lower + right]! - values[lower + left]!) * (x - left);
  // biome-ignore-end lint/style/noNonNullAssertion: this runs millions of times
  return above + (below - above) * (y - Math.floor(y));
}

/** OpenCV's nearest is `truncating`: it reads half a pixel before where every other resampler does. */
function mismatchFor(
  pair: Pair,
  round: (margin: number) => number,
  truncating: boolean,
): (geometry: Geometry) => number {
  const { picture, tensor } = pair;
  const { width, height } = picture;
  const places = (length: number) => range(0, GRID - 1).map((i) => Math.round((i * (length - 1)) / (GRID - 1)));
  const columns = places(tensor.width);
  const rows = places(tensor.height);
  const source = greenOf(picture);
  const wanted = Float64Array.from(
    rows.flatMap((y) => columns.map((x) => itemAt(greenOf(tensor), y * tensor.width + x))),
  );
  const xs = new Float64Array(GRID * GRID);
  const ys = new Float64Array(GRID * GRID);
  return (geometry) => {
    const horizontal = spanOf(geometry, 'width', pair, round);
    const vertical = spanOf(geometry, 'height', pair, round);
    if (geometry.kind !== 'letterbox' && Math.min(horizontal.start, vertical.start) < 0) return 1;
    const under =
      ({ start, step }: Span) =>
      (at: number) =>
        truncating ? Math.floor(start + at * step + 1e-9) : start + (at + 0.5) * step - 0.5;
    const across = columns.map(under(horizontal));
    let count = 0;
    let cell = 0;
    for (const y of rows.map(under(vertical))) {
      for (const x of across) {
        ys[count] = itemAt(wanted, cell++);
        if (x < -0.5 || x > width - 0.5 || y < -0.5 || y > height - 0.5) continue;
        xs[count++] = bilinear(source, width, clamp(x, 0, width - 1), clamp(y, 0, height - 1));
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
  const costBy = (measures: ((geometry: Geometry) => number)[], geometry: Geometry) =>
    sum(measures.map((measure) => measure(geometry)));
  const costOf = (geometry: Geometry) => Math.min(...byRounding.map((measures) => costBy(measures, geometry)));
  const best = (geometries: Geometry[]) =>
    geometries
      .map((geometry) => ({ geometry, cost: costOf(geometry) }))
      .sort((a, b) => a.cost - b.cost)
      .slice(0, KEPT);
  const { width, height } = itemAt(pairs, 0).tensor;
  const short = Math.min(width, height);
  const long = Math.max(width, height);
  const sized = (h: number, w: number): Geometry & { size: Size } => ({ kind: 'size', size: { height: h, width: w } });

  const step = Math.ceil(long / 64);
  const coarse = range(height, MAX_ZOOM * height, step).flatMap((h) =>
    range(width, MAX_ZOOM * width, step).map((w) => sized(h, w)),
  );
  // Rounding moves a picture by less than a coarse step does, so one way of rounding is enough here.
  const { size } = cheapest(coarse, (geometry) => costBy(itemAt(byRounding, 0), geometry)).item;
  const near = (length: number, least: number) => range(Math.max(length - step - 2, least), length + step + 2);
  // A share is a round number, or as in EfficientNet's script the size over the size plus 32.
  const shares = [...new Set([...range(500, 1000, 5).map((mille) => mille / 1000), short / (short + 32)])];
  const families = [
    best(range(short, MAX_ZOOM * long).map((length) => ({ kind: 'shortSide', length }))),
    best([sized(height, width)]),
    best(range(long, MAX_ZOOM * long).map((length) => sized(length, length))),
    best(near(size.height, height).flatMap((h) => near(size.width, width).map((w) => sized(h, w)))),
    best([{ kind: 'letterbox' }, { kind: 'cover' }]),
    best(shares.map((share) => ({ kind: 'square', share }))),
    best(shares.filter((share) => share < 1).map((share) => ({ kind: 'fraction', share }))),
  ].flat();
  const least = Math.min(...families.map(({ cost }) => cost));
  const distinct = new Map(
    families
      .filter(({ cost }) => cost < 3 * least + 0.02 * pairs.length)
      .map((each) => [JSON.stringify(each.geometry), each]),
  );
  return [...distinct.values()].sort((a, b) => a.cost - b.cost).map(({ geometry }) => geometry);
}
