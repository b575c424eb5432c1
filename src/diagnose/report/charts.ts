import { range } from '../../lists.js';
import { Statistics } from '../../tensor/statistics.js';
import { type Html, html } from './html.js';

const COLUMNS = 130;
const SHOWN_CHANNELS = 6;

/** With `clipping`, the first and last bars are the values at the ends of the type. */
export function bars(heights: readonly number[], label: string, clipping = false): Html {
  const tallest = heights.reduce((a, b) => Math.max(a, b), 1);
  const bar = (i: number) =>
    `M${i} 100v-${((100 * heights[i]!) / tallest).toFixed(1)}h${heights.length > 100 ? 1 : 0.9}V100z`;
  const ends = clipping && html`<path class="clipped" d="${bar(0) + bar(heights.length - 1)}"/>`;
  return html`<svg role="img" aria-label="${label}" height="90" viewBox="0 0 ${heights.length} 100" preserveAspectRatio="none"><path class="bars" d="${heights.map((_, i) => bar(i))}"/>${ends}</svg>`;
}

/** Each column shows the least and the greatest value of its stretch, so that no spike is lost. */
export function waveforms(rows: readonly Float64Array[], kind: 'source' | 'tensor'): Html {
  const lines = rows.slice(0, SHOWN_CHANNELS).map((row, lane) => {
    const { min, max } = new Statistics().add(row);
    const height = (value: number) =>
      Math.round(lane * 40 + (max > min ? 38 - (36 * (value - min)) / (max - min) : 20));
    const columns = Math.min(COLUMNS, row.length);
    const points = range(0, columns - 1).map((column) => {
      const stretch = new Statistics().add(
        row.subarray((column * row.length) / columns, ((column + 1) * row.length) / columns),
      );
      return stretch.count > 0 ? `${column},${height(stretch.min)} ${column},${height(stretch.max)}` : '';
    });
    return html`<polyline points="${points.join(' ')}"/>`;
  });
  const box = `0 0 ${Math.max(Math.min(COLUMNS, rows[0]!.length) - 1, 1)} ${lines.length * 40}`;
  return html`<svg class="${kind}" role="img" aria-label="${kind}" height="${lines.length * 30}" viewBox="${box}" preserveAspectRatio="none">${lines}</svg>`;
}
