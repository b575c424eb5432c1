// What --layers found, in words, for the terminal and the report.
import { metricFigure, metricTitle } from '../../tasks/metric-text.js';
import { counted, figure, percent, some, type TitledTable } from '../../wording.js';
import type { LayeredResult, Remedy } from './layers.js';
import type { ErrorCause } from './noise.js';

const CAUSES: Record<ErrorCause, string> = {
  clipping: 'clipping',
  'coarse step': 'a coarse step',
  'uneven channels': 'one scale for uneven channels',
  rounding: 'ordinary rounding',
};

/** A tensor whose median channel is this many decibels worse than the whole is listed although the whole looks sound. */
const HIDDEN = { gap: 20, most: 3 };

/** A cheaper remedy is shown where it leaves at most this share of the loss of the one before. */
const WORTH_SHOWING = 0.7;

export function layersText({ layers, examined }: LayeredResult, most: number): TitledTable | undefined {
  if (!layers || !examined) return undefined;
  const hidden = layers
    .slice(most)
    .filter(({ own, channel, cause }) => cause !== 'rounding' && own - channel > HIDDEN.gap)
    .sort((a, b) => a.channel - b.channel);
  const shown = [...layers.slice(0, most), ...hidden.slice(0, HIDDEN.most)];
  const which = shown.length < layers.length ? `The noisiest ${shown.length} of` : 'The';
  return {
    title: `${which} ${counted(layers.length, 'quantised tensor')}, as signal to noise in dB on ${counted(examined.samples, 'sample')}:`,
    heads: ['own', 'median channel', 'accumulated', 'likely cause', 'tensor'],
    rows: shown.map(({ own, channel, accumulated, tensor, node, operator, kind, cause }) => [
      ...[own, channel, accumulated].map((ratio) => ratio.toFixed(1)),
      CAUSES[cause],
      kind === 'weight' ? `${tensor}, weights of ${node || operator}` : tensor,
    ]),
  };
}

export function float16Text({ float16, examined }: LayeredResult, most: number): TitledTable | undefined {
  if (!float16 || !examined) return undefined;
  const on = `on ${counted(examined.samples, 'sample')}`;
  const first = float16.length > most ? `. The first ${most}` : '';
  return {
    title:
      float16.length > 0
        ? `float16 cannot hold ${counted(float16.length, 'tensor')} of ${examined.float}, ${on}${first}:`
        : `No tensor or constant of ${examined.float} overflows or vanishes in float16, ${on}.`,
    heads: ['tensor', 'of', 'fault', 'largest', 'values lost'],
    rows: float16
      .slice(0, most)
      .map(({ tensor, node, operator, kind, fault, largest, share }) => [
        tensor,
        kind === 'constant' ? `a constant of ${node || operator}` : node || operator,
        fault,
        largest.toExponential(2),
        percent(share),
      ]),
  };
}

/** The cheaper remedies that the search met, which won back at least half of the loss. */
function fewerNodes({ tried, nodes }: Remedy, result: LayeredResult): string[] {
  let least = (tried[0]?.loss ?? 0) / 2;
  const steps: string[] = [];
  for (const trial of tried) {
    if (trial.nodes >= nodes || trial.loss > least) continue;
    steps.push(`${figure(Number(trial.loss.toPrecision(2)))} with ${counted(trial.nodes, 'node')}`);
    least = trial.loss * WORTH_SHOWING;
  }
  const title = metricTitle(result.headline ?? '');
  return steps.length > 0
    ? [`With fewer, the loss in ${title} is ${steps.join(', ')}. --max loss sets how much may be lost.`]
    : [];
}

/** `code` is the argument for ONNX Runtime's quantiser. */
export function remedyText(result: LayeredResult): { sentences: string[]; code?: string } {
  const { remedy, noRemedy, headline = '' } = result;
  if (!remedy) return { sentences: noRemedy ? [noRemedy] : [] };
  const { nodes, nodesToExclude, tensors, metrics } = remedy;
  const score = `${metricTitle(headline)} ${metricFigure(headline, metrics[headline] ?? 0)}`;
  return {
    sentences: [
      `With ${counted(nodes, 'node')} returned to float, a copy of the model scores ${score}. The harm comes from ${some(tensors)}.`,
      ...fewerNodes(remedy, result),
      nodesToExclude
        ? "Quantise again with the same calibration, and add these to any that ONNX Runtime's quantiser already excludes:"
        : 'To exclude nodes from quantising, first give each node of the float model a name of its own.',
    ],
    code: nodesToExclude && `nodes_to_exclude=[${nodesToExclude.map((name) => JSON.stringify(name)).join(', ')}]`,
  };
}
