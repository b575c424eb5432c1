// What the stored values look like, channel by channel.
import { itemAt } from '../lists.js';
import { integerRange } from '../tensor/dtype.js';
import { Statistics } from '../tensor/statistics.js';
import type { Tensor, TensorSpec } from '../tensor/tensor.js';
import { grouped, percent } from '../wording.js';
import { bars, tick } from './charts.js';
import { type Html, html } from './html.js';
import { channelRows } from './views.js';

const MOST_CHANNELS = 6;
/** Black and white may lie at the ends of the type without being clipped, so only a large share there is a fault. */
const HIGH_CLIPPING = 0.1;

/** `tensors` is walked twice, for the range and then for the counts, so that only one tensor is in memory. */
export function valueCharts(tensors: () => Iterable<Tensor>, spec: TensorSpec): { figures: Html[]; faults: string[] } {
  function* rows() {
    for (const tensor of tensors()) yield* channelRows(tensor).slice(0, MOST_CHANNELS).entries();
  }
  const statistics: Statistics[] = [];
  for (const [channel, row] of rows()) statistics[channel] = (statistics[channel] ?? new Statistics()).add(row);
  const isByte = spec.dtype.endsWith('int8');
  const channels = statistics.map((figures, channel) => {
    const [from, to] = isByte ? integerRange(spec.dtype) : [figures.min, figures.max];
    return {
      name: spec.channels?.[channel] ?? `channel ${channel}`,
      figures,
      from,
      to,
      bins: new Array<number>(isByte ? 256 : 64).fill(0),
    };
  });
  for (const [channel, row] of rows()) {
    const { from, to, bins } = itemAt(channels, channel);
    for (const value of row.filter(Number.isFinite)) {
      const bin = Math.round(((value - from) / (to - from || 1)) * (bins.length - 1));
      bins[bin] = itemAt(bins, bin) + 1;
    }
  }

  const faults: string[] = [];
  const figures = channels.map(({ name, figures: { min, max, sum, count, notFinite }, from, to, bins }) => {
    if (notFinite > 0) faults.push(`${name} holds ${grouped(notFinite)} values that are NaN or infinite.`);
    const clipped = (itemAt(bins, 0) + itemAt(bins, -1)) / count;
    if (spec.quantization && clipped > HIGH_CLIPPING)
      faults.push(`${percent(clipped)} of ${name} lies at the ends of ${spec.dtype}. The scale may be too small.`);
    const clipping = spec.quantization && `; ${percent(clipped)} clipped, or at the ends of ${spec.dtype}`;
    return html`<figure>${bars(bins, { from, to, title: 'stored value' }, 'values', Boolean(clipping))}<figcaption><b>${name}</b>: ${tick(min)} to ${tick(max)}, mean ${tick(sum / count)}${clipping}</figcaption></figure>`;
  });
  return { figures, faults };
}
