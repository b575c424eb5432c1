// Predictions in a table. The header says which task's form it has.
import { DataError, within } from '../../errors.js';
import { withFile } from '../../formats/bytes.js';
import { delimiterAmong, headLines, rowsOf, type TableRow } from '../../formats/tables/rows.js';
import { parseFinishedName } from '../../tasks/finished.js';
import { tasks } from '../../tasks/index.js';
import type { Expected, HeadedRow } from '../../tasks/task.js';
import type { Matched } from './format.js';

function* headed(rows: Iterable<TableRow>, headings: readonly string[]): Generator<HeadedRow> {
  for (const { cells, line } of rows)
    yield { line, cells: Object.fromEntries(headings.map((heading, column) => [heading, cells[column] ?? ''])) };
}

function matchRows(rows: Generator<TableRow>, samples: readonly Expected[]): Matched {
  const forms = [...new Set(tasks.flatMap(({ finished }) => finished?.table ?? []))];
  // A title may stand above the header.
  for (const { cells } of rows) {
    const headings = cells.map((cell) => cell.toLowerCase());
    const form = forms.find(({ isHeader }) => isHeader(headings));
    if (!form) continue;
    const { outputs, unmatched } = form.read(headed(rows, headings), samples);
    const decoded = outputs.some(({ name }) => parseFinishedName(name));
    return { outputs: outputs.map((output) => ({ ...output, decoded })), unmatched, areLabels: true };
  }
  throw new DataError(`has no header with the columns ${forms.map(({ needs }) => needs).join(', or ')}.`);
}

export const matchTable = (path: string, samples: readonly Expected[]): Matched =>
  within(path, () =>
    withFile(path, (bytes) => matchRows(rowsOf(bytes, delimiterAmong(headLines(bytes), ['\t', ';', ','])), samples)),
  );
