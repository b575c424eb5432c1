// The lines about what a conversion cost: the table of models, the layers, the remedy and float16.
import type { LayeredResult } from '../diagnose/layers/layers.js';
import { float16Text, layersText, remedyText } from '../diagnose/layers/wording.js';
import type { Assessed } from '../evaluate/assessment.js';
import { modelsText } from '../evaluate/wording.js';
import type { TitledTable } from '../wording.js';
import { table } from './terminal.js';

const MOST_ROWS = 10;

const linesOf = (text: TitledTable | undefined): string[] =>
  text ? [text.title, ...(text.rows.length > 0 ? table([text.heads, ...text.rows]) : [])] : [];

export const modelLines = (result: Assessed): string[] => linesOf(modelsText(result));

export function layerLines(result: LayeredResult): string[] {
  const { sentences, code } = remedyText(result);
  return [
    ...linesOf(layersText(result, MOST_ROWS) ?? float16Text(result, 2 * MOST_ROWS)),
    ...sentences,
    ...(code ? [`  ${code}`] : []),
  ];
}
