// Draws a task's shapes over a picture or a chart.
import type { Shape } from '../tasks/drawing.js';
import { type Html, html } from './html.js';

/** `width` and `height` are those of what the shape lies on, in the shape's own units. */
export function shapeOver(shape: Exclude<Shape, { kind: 'pixels' }>, width: number, height = 1): Html {
  const across = (length: number) => `${((100 * length) / width).toFixed(2)}%`;
  const down = (length: number) => `${((100 * length) / height).toFixed(2)}%`;
  const style = `${shape.side}${shape.wrong ? ' wrong' : ''}`;
  if (shape.kind === 'moment')
    return html`<i class="mark ${style}" style="left:${across(shape.sample)}">${shape.label}</i>`;
  if (shape.kind === 'box') {
    const [x, y, boxWidth, boxHeight] = shape.box;
    return html`<i class="box ${style}" style="left:${across(x)};top:${down(y)};width:${across(boxWidth)};height:${down(boxHeight)}">${shape.label}</i>`;
  }
  // A line of no length with round ends is a dot.
  const dots = shape.points.map(([x, y]) => `M${x} ${y}h0`).join('');
  return html`<svg class="path ${style}" role="img" aria-label="${shape.label ?? shape.side}" viewBox="0 0 ${width} ${height}" preserveAspectRatio="none"><path d="M${shape.points.join(' ')}"/><path class="dots" d="${dots}"/></svg>`;
}
