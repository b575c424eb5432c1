// The table of models in words, for the terminal and the report.
import { formatted, metricNamed, metricTitle } from '../tasks/metric-text.js';
import { byteSize, percent, type TitledTable } from '../wording.js';
import type { Assessed } from './assessment.js';
import type { ModelRow } from './models.js';

const MOST_PARTS = 4;

/** A loss of a share is in percentage points. */
const lossFigure = (loss: number, { headline = '', task }: Pick<Assessed, 'headline' | 'task'>): string =>
  metricNamed(headline, task ?? undefined)?.format === 'share'
    ? (100 * loss).toFixed(2)
    : formatted(undefined, loss, 0);

export function modelsText(result: Assessed): TitledTable | undefined {
  const { models, headline = '', task } = result;
  if (!models) return undefined;
  const metric = metricNamed(headline, task ?? undefined);
  const written = <T>(value: T | undefined, write: (value: T) => string) => (value === undefined ? '' : write(value));
  const compared = (cell: (row: ModelRow) => string) => (row: ModelRow) => (row.isReference ? '' : cell(row));
  const lowest = (part: string) => Math.min(...models.map(({ cosines }) => cosines?.[part] ?? 1));
  const parts = [...new Set(models.flatMap(({ cosines = {} }) => Object.keys(cosines)))];
  const shown = parts.length > MOST_PARTS ? parts.sort((a, b) => lowest(a) - lowest(b)).slice(0, MOST_PARTS) : parts;
  const cosine = (value: number | undefined) => written(value, (each) => each.toFixed(6));
  const columns: [string, (row: ModelRow) => string][] = [
    ['model', ({ model }) => model],
    [metricTitle(headline), ({ metrics }) => written(metrics[headline], (value) => formatted(metric, value, 2))],
    [
      metric?.format === 'share' ? 'points lost' : 'loss',
      compared(({ loss }) => written(loss, (value) => lossFigure(value, result))),
    ],
    [
      '95% interval',
      ({ lossInterval }) => written(lossInterval, (ends) => ends.map((end) => lossFigure(end, result)).join(' to ')),
    ],
    ['agreement', compared(({ agreement }) => written(agreement, percent))],
    ['cosine', compared((row) => (row.cosines ? '' : cosine(row.cosine)))],
    ...shown.map((part): (typeof columns)[number] => [`cosine of ${part}`, ({ cosines }) => cosine(cosines?.[part])]),
    ['size', ({ bytes }) => written(bytes, byteSize)],
    ['ms per sample', ({ milliseconds }) => written(milliseconds, (time) => String(Number(time.toPrecision(3))))],
  ];
  const filled = columns.filter(([, cell]) => models.some((row) => cell(row) !== ''));
  const isComparable = models.some((row) => !row.isReference && (row.agreement ?? row.cosine) !== undefined);
  return {
    title: `Beside ${models.find(({ isReference }) => isReference)?.model}${isComparable ? '' : ', the outputs have other shapes, so they cannot be compared'}:`,
    heads: filled.map(([head]) => head),
    rows: models.map((row) => filled.map(([, cell]) => cell(row))),
  };
}
