import type { Comparison } from '../evaluate/agreement.js';
import type { VerifyResult } from '../index.js';
import { counted, percent } from '../wording.js';
import { layerLines, modelLines } from './conversion.js';
import { table } from './terminal.js';

const MOST_COMPARED = 6;
const DISAGREEMENTS_SHOWN = 20;

/** Two sets of metrics side by side. */
function sideBySide(titles: [string, string], ours: Record<string, number>, theirs: Record<string, number>): string[] {
  const rows = Object.entries(ours).flatMap(([name, value]) => {
    const other = theirs[name];
    if (other === undefined) return [];
    return [[name, value.toFixed(4), other.toFixed(4), `${value >= other ? '+' : ''}${(value - other).toFixed(4)}`]];
  });
  return rows.length > 0 ? table([['', ...titles, 'difference'], ...rows.slice(0, MOST_COMPARED)]) : [];
}

function comparisonLines(comparison: Comparison): string[] {
  const { float, quantized, agreement, floatTop1, quantizedTop1 } = comparison;
  if (floatTop1 === undefined || quantizedTop1 === undefined) {
    const metrics = sideBySide([quantized, float], comparison.quantizedMetrics, comparison.floatMetrics);
    return [`${quantized} agrees with ${float} on ${percent(agreement)} of the decisions.`, ...metrics];
  }
  const kept = floatTop1 ? `, so ${percent(quantizedTop1 / floatTop1)} is kept` : '';
  return [
    `${quantized} agrees with ${float} on ${percent(agreement)} of the samples.`,
    `Top-1 is ${percent(floatTop1)} from ${float} and ${percent(quantizedTop1)} from ${quantized}: ${((floatTop1 - quantizedTop1) * 100).toFixed(2)} points lost${kept}.`,
  ];
}

export function disagreementLines({ disagreements }: Pick<VerifyResult, 'disagreements'>): string[] {
  if (!disagreements) return [];
  const rest = disagreements.length > DISAGREEMENTS_SHOWN ? '; --json lists all' : '';
  const shown = disagreements.slice(0, DISAGREEMENTS_SHOWN);
  return [
    `Device and host disagree on ${counted(disagreements.length, 'sample')}${rest}.`,
    ...table(shown.map(({ name, device, host }) => [name, `device: ${device}`, `host: ${host}`])),
  ];
}

export function verifyLines(result: VerifyResult): (string | false)[] {
  const { samples, output, backend, device = 'cpu', deviceWork, summary, comparison } = result;
  const place = device === 'cpu' ? '' : ` on ${device}`;
  const prepared = deviceWork.length > 0 ? `, after ${deviceWork.join(' and ')} on the host` : '';
  return [
    `Ran ${counted(samples, 'sample')} of ${output} with ${backend}${place}${prepared}.`,
    ...summary,
    ...(comparison ? comparisonLines(comparison) : []),
    ...modelLines(result),
    ...disagreementLines(result),
    ...layerLines(result),
  ];
}
