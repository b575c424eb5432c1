// YOLO's masks: each object's is a weighted sum of prototypes that all objects share.
// biome-ignore-all lint/style/noNonNullAssertion: hot loops
import type { Size } from '../../kernels/raster.js';
import type { NumberArray } from '../../tensor/dtype.js';
import type { Box } from '../detection/boxes.js';
import type { Outputs } from '../outputs.js';
import { type RunMask, runMask } from './runs.js';

export interface Prototypes extends Size {
  values: NumberArray;
  count: number;
  isPlanar: boolean;
}

/** The largest output with `count` maps. Where either end of its shape could count them, `input` tells. */
export function prototypesIn(outputs: Outputs, count: number, input: Size | undefined): Prototypes | undefined {
  const readings = outputs.flatMap(({ shape, values }) => {
    const [first = 0, second = 0, last = 0] = shape.length === 3 ? shape : [];
    return [
      { values, count: first, height: second, width: last, isPlanar: true },
      { values, count: last, height: first, width: second, isPlanar: false },
    ];
  });
  const hasProportions = ({ width, height }: Size) => !input || width * input.height === height * input.width;
  return readings
    .filter((each) => each.count === count && hasProportions(each))
    .sort((a, b) => b.values.length - a.values.length)[0];
}

/** Where the model's whole input lies along one axis of the picture. `to` is below `from` where it is mirrored. */
export interface InputSpan {
  from: number;
  to: number;
}

/** For the pixels from `start` to `end`: the two cells between which each one's centre lies, and the second one's share. */
function tapsAlong(start: number, end: number, pixels: number, { from, to }: InputSpan, cells: number) {
  const first = Math.max(Math.ceil(Math.max(start, Math.min(from, to))), 0);
  const count = Math.max(Math.min(Math.ceil(Math.min(end, Math.max(from, to))), pixels) - first, 0);
  const places = Float64Array.from({ length: count }, (_, i) =>
    Math.min(Math.max(((first + i + 0.5 - from) / (to - from)) * cells - 0.5, 0), cells - 1),
  );
  const ends = [places[0] ?? 0, places[count - 1] ?? 0];
  const lowest = Math.floor(Math.min(...ends));
  return {
    first,
    places: places.map((place) => place - lowest),
    lowest,
    cells: Math.ceil(Math.max(...ends)) - lowest + 1,
  };
}

/** The sum, enlarged bilinearly to the picture: what is above 0 and inside the box. */
export function maskOf(
  prototypes: Prototypes,
  weights: readonly number[],
  [x, y, boxWidth, boxHeight]: Box,
  placed: { size: Size; across: InputSpan; down: InputSpan },
): RunMask {
  const { values, width, height, count, isPlanar } = prototypes;
  const { size } = placed;
  const columns = tapsAlong(x, x + boxWidth, size.width, placed.across, width);
  const rows = tapsAlong(y, y + boxHeight, size.height, placed.down, height);
  // Column by column, with a spare cell after the last for a place that falls exactly on it.
  const stride = rows.cells + 1;
  const sums = new Float32Array((columns.cells + 1) * stride);
  const cellStep = isPlanar ? 1 : count;
  const mapStep = isPlanar ? width * height : 1;
  for (let row = 0; row < rows.cells; row++) {
    const start = ((rows.lowest + row) * width + columns.lowest) * cellStep;
    for (let map = 0; map < count; map++) {
      const weight = weights[map]!;
      for (let column = 0, at = start + map * mapStep; column < columns.cells; column++, at += cellStep)
        sums[column * stride + row]! += weight * values[at]!;
    }
  }

  const edges: number[] = [];
  const line = new Float32Array(stride);
  function toggle(at: number): void {
    if (edges.at(-1) === at) edges.pop();
    else edges.push(at);
  }
  for (const [column, place] of columns.places.entries()) {
    const left = Math.floor(place) * stride;
    const share = place - Math.floor(place);
    for (let row = 0; row < stride; row++)
      line[row] = sums[left + row]! * (1 - share) + sums[left + stride + row]! * share;
    const top = (columns.first + column) * size.height + rows.first;
    let wasInside = false;
    for (let row = 0; row < rows.places.length; row++) {
      const down = rows.places[row]!;
      const above = down | 0;
      const isInside = line[above]! + (line[above + 1]! - line[above]!) * (down - above) > 0;
      if (isInside !== wasInside) toggle(top + row);
      wasInside = isInside;
    }
    if (wasInside) toggle(top + rows.places.length);
  }
  return runMask(edges, size);
}
