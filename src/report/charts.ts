// Charts stretch to the page's width. Their axes are ordinary text beside them, which keeps its size.
import { range } from '../lists.js';
import type { Shape } from '../tasks/drawing.js';
import { Statistics } from '../tensor/statistics.js';
import { grouped } from '../wording.js';
import { type Html, html } from './html.js';
import { shapeOver } from './shapes.js';

const COLUMNS = 130;
const SHOWN_CHANNELS = 6;
const LANE = 40;

export interface Axis {
  from: number;
  to: number;
  title: string;
}

export const tick = (value: number): string =>
  Math.abs(value) >= 1000 && Math.abs(value) < 1e7 ? grouped(Math.round(value)) : String(Number(value.toPrecision(3)));

/** `left` has the labels of the vertical axis from the top down, in one group per lane. */
export const withAxes = (plot: Html, x: Axis, left: string[][]): Html =>
  html`<div class="chart"><div class="y">${left.map((labels) => html`<div>${labels.map((label) => html`<span>${label}</span>`)}</div>`)}</div><div class="plot">${plot}</div><div class="x"><span>${tick(x.from)}</span><span>${x.title}</span><span>${tick(x.to)}</span></div></div>`;

/** With `clipping`, the first and last bars are the values at the ends of the type. */
export function bars(heights: readonly number[], x: Axis, counted: string, clipping = false): Html {
  const tallest = Math.max(...heights, 1);
  const paths = heights.map(
    (height, i) => `M${i} 100v-${((100 * height) / tallest).toFixed(1)}h${heights.length > 100 ? 1 : 0.9}V100z`,
  );
  const ends = clipping && html`<path class="clipped" d="${[paths[0], paths.at(-1)]}"/>`;
  const plot = html`<svg role="img" aria-label="${counted} by ${x.title}" height="110" viewBox="0 0 ${heights.length} 100" preserveAspectRatio="none"><path class="bars" d="${paths}"/>${ends}</svg>`;
  return withAxes(plot, x, [[tick(tallest), counted, '0']]);
}

export interface Waveform {
  rows: readonly Float64Array[];
  names?: readonly string[];
  sampleRate?: number;
  marks?: readonly (Shape & { kind: 'moment' })[];
}

/** Each column shows the least and the greatest value of its stretch, so that no spike is lost. */
function lineOf(row: Float64Array, { min, max }: Statistics, lane: number, columns: number): Html {
  const height = (value: number) =>
    Math.round(lane * LANE + (max > min ? 38 - (36 * (value - min)) / (max - min) : 20));
  const points = range(0, columns - 1).map((column) => {
    const stretch = new Statistics().add(
      row.subarray((column * row.length) / columns, ((column + 1) * row.length) / columns),
    );
    return stretch.count > 0 ? `${column},${height(stretch.min)} ${column},${height(stretch.max)}` : '';
  });
  return html`<polyline points="${points.join(' ')}"/>`;
}

export function waveforms({ rows, names, sampleRate, marks }: Waveform, kind: 'source' | 'tensor'): Html {
  const lanes = rows.slice(0, SHOWN_CHANNELS).map((row) => ({ row, extent: new Statistics().add(row) }));
  const length = rows[0]?.length ?? 0;
  const columns = Math.min(marks ? 3 * COLUMNS : COLUMNS, length);
  const lines = lanes.map(({ row, extent }, lane) => lineOf(row, extent, lane, columns));
  const plot = html`<svg class="${kind}" role="img" aria-label="${kind}" height="${lanes.length * 54}" viewBox="0 0 ${Math.max(columns - 1, 1)} ${lanes.length * LANE}" preserveAspectRatio="none">${lines}</svg>${marks?.map((mark) => shapeOver(mark, length))}`;
  const x = sampleRate
    ? { from: 0, to: length / sampleRate, title: `${kind}, in seconds` }
    : { from: 0, to: length, title: `${kind}, by index` };
  const labels = lanes.map(({ extent: { min, max, count } }, lane) =>
    count > 0 ? [tick(max), names?.[lane] ?? '', tick(min)] : [],
  );
  return withAxes(plot, x, labels);
}
