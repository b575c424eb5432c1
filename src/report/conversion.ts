// What a conversion cost: the table of models, and what --layers found.
import type { LayerError } from '../diagnose/layers/errors.js';
import type { LayeredResult } from '../diagnose/layers/layers.js';
import { float16Text, layersText, remedyText } from '../diagnose/layers/wording.js';
import { modelsText } from '../evaluate/wording.js';
import { clamp } from '../tensor/rounding.js';
import type { TitledTable } from '../wording.js';
import { withAxes } from './charts.js';
import { type Html, html, tableOf } from './html.js';

const MOST_ROWS = 20;
/** In decibels. The chart's ends are multiples of `step`, and whatever lies beyond `most` is drawn there. */
const SCALE = { step: 10, most: 60 };

const shown = ({ title, heads, rows }: TitledTable) => html`<p>${title}</p>${rows.length > 0 && tableOf(heads, rows)}`;

/** A dot for each tensor's own error, and a line for the error that has built up in the activations. */
function errorChart(layers: readonly LayerError[]): Html {
  const ratios = layers.flatMap(({ own, accumulated }) => [own, accumulated]);
  const top = Math.min(SCALE.step * (Math.floor(Math.max(...ratios, 0) / SCALE.step) + 1), SCALE.most);
  const bottom = Math.max(SCALE.step * (Math.ceil(Math.min(...ratios, 1) / SCALE.step) - 1), -SCALE.most);
  const point = (position: number, ratio: number) =>
    `${position + 0.5},${(top - clamp(ratio, bottom, top)).toFixed(1)}`;
  const inOrder = layers.toSorted((a, b) => a.position - b.position);
  const line = inOrder.flatMap(({ kind, position, accumulated }) =>
    kind === 'weight' ? [] : point(position, accumulated),
  );
  const dots = inOrder.map(
    ({ tensor, kind, position, own }) =>
      html`<path class="${kind}" d="M${point(position, own)}h0"><title>${tensor}: ${own.toFixed(1)} dB</title></path>`,
  );
  const plot = html`<svg class="errors" role="img" aria-label="errors along the network" height="260" viewBox="0 0 ${layers.length} ${top - bottom}" preserveAspectRatio="none"><polyline points="${line.join(' ')}"/>${dots}</svg>`;
  const x = { from: 1, to: layers.length, title: 'quantised tensors, from the input to the output' };
  return html`<p>Signal to noise, so lower is worse. The dots are the own errors of <b class="activation">activations</b> and <b class="weight">weights</b>. The line is the accumulated error.</p>${withAxes(plot, x, [[`${top} dB`, `${(top + bottom) / 2} dB`, `${bottom} dB`]])}`;
}

export function conversionOf(result: LayeredResult): Html {
  const models = modelsText(result);
  const layers = layersText(result, MOST_ROWS);
  const float16 = float16Text(result, MOST_ROWS);
  const { sentences, code } = remedyText(result);
  return html`${models && html`<h2>Models</h2>${shown(models)}`}
${layers && html`<h2>Layers</h2>${errorChart(result.layers ?? [])}${shown(layers)}`}
${sentences.map((sentence) => html`<p>${sentence}</p>`)}${code && html`<p><code>${code}</code></p>`}
${float16 && html`<h2>float16</h2>${shown(float16)}`}`;
}
