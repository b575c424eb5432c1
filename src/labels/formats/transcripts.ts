import { join } from 'node:path';
import { DataError, suggest, UsageError } from '../../errors.js';
import { hasExtension, LABEL_HEADING, NAME_HEADING, TRANSCRIPT_HEADING } from '../../formats/tables/cells.js';
import type { NameRow } from '../../formats/tables/name-table.js';
import { readText } from '../../formats/text.js';
import { cheapest } from '../../lists.js';
import type { LabelFormat, LabelRequest } from '../format.js';
import { labelSetOf } from '../rows.js';

const LIBRISPEECH = /\.trans\.txt$/i;
const DELIMITERS = ['\t', '|', ';', ',', ' '];
const SAMPLED_LINES = 200;

/** Speech is full of commas and quotes, so only a cell that is quoted as a whole is taken for a quoted one. */
function cellsOf(line: string, delimiter: string): string[] {
  const cell = new RegExp(`(?:^|[${delimiter}])(?: *"((?:[^"]|"")*)" *(?=[${delimiter}]|$)|([^${delimiter}]*))`, 'g');
  const cells = Array.from(line.matchAll(cell), ([, quoted, plain = '']) => quoted?.replaceAll('""', '"') ?? plain);
  return line.startsWith(delimiter) ? ['', ...line.slice(1).split(delimiter)] : cells;
}

/** A quoted cell may hold a line break. A quote that the same cell does not close is part of the text. */
function linesOf(content: string): { text: string; line: number }[] {
  const record = /(?:(?<=^|[\t|;,\r\n])"(?:[^"\t]|"")*"(?=[\t|;,\r\n]|$)|[^\r\n])*(?:\r\n?|\n|$)/g;
  const lines = [];
  let line = 1;
  for (const [whole] of content.matchAll(record)) {
    const parts = whole.split(/\r\n?|\n/);
    if (/[^\s,;|"]/.test(whole)) lines.push({ text: parts.filter(Boolean).join(' '), line });
    line += parts.length - 1;
  }
  return lines;
}

function textColumn(path: string, headings: readonly string[], stated: string | undefined): number | undefined {
  if (stated === undefined) {
    const named = [TRANSCRIPT_HEADING, LABEL_HEADING].map((pattern) =>
      headings.findIndex((each) => pattern.test(each)),
    );
    return named.find((column) => column >= 0);
  }
  const column = headings.findIndex((heading) => heading.toLowerCase() === stated.toLowerCase());
  if (column >= 0 || /^\d+$/.test(stated)) return column >= 0 ? column : Number(stated);
  throw new UsageError(`--label-column: ${path} has no column "${stated}". ${suggest(stated, headings)}`);
}

function readRows(path: string, { isKnown, labelColumn }: LabelRequest): NameRow[] {
  const lines = linesOf(readText(path, 'the label file'));
  const isName = (cell: string) => isKnown(cell.trim()) || (/^\S+$/.test(cell.trim()) && hasExtension(cell.trim()));
  const namedWith = (delimiter: string) =>
    lines.slice(-SAMPLED_LINES).filter(({ text }) => {
      const cells = cellsOf(text, delimiter);
      return cells.length > 1 && cells.some(isName);
    }).length;
  const likeliest = cheapest(DELIMITERS, (each) => -namedWith(each));
  // Bare ids with no samples to hold them against end at the first delimiter.
  const delimiter = likeliest.cost < 0 ? likeliest.item : (/[\t|;, ]/.exec(lines.at(-1)?.text ?? '')?.[0] ?? '\t');
  const all = lines.map(({ text, line }) => ({ cells: cellsOf(text, delimiter), line }));

  const isHeading = (cell: string) => [NAME_HEADING, TRANSCRIPT_HEADING].some((pattern) => pattern.test(cell.trim()));
  const firstNamed = all.findIndex(({ cells }) => cells.some(isName));
  const header = all
    .slice(0, Math.max(firstNamed, 1))
    .findLast(({ cells }) => cells.some(isHeading) && !cells.some(isName));
  const headings = header?.cells.map((cell) => cell.trim()).filter((_, i, cells) => cells.slice(i).join('')) ?? [];
  const rows = all.filter(({ line }) => line > (header?.line ?? 0));
  const nameAt = Math.max(all[firstNamed]?.cells.findIndex(isName) ?? 0, 0);
  const named = textColumn(path, headings, labelColumn);
  const isNameLast = nameAt === 1 && all[firstNamed]?.cells.length === 2;
  const textAt = named ?? (isNameLast ? 0 : nameAt + 1);
  // Commas and spaces in a last column need no quotes.
  const runsOn =
    textAt > nameAt && ',; '.includes(delimiter) && textAt >= headings.length - 1 && !/^\d+$/.test(labelColumn ?? '');
  const further = ({ cells }: (typeof all)[number]) =>
    cells
      .slice(textAt + 1)
      .join('')
      .trim();
  if (named === undefined && !isNameLast && !runsOn && rows.filter(further).length * 2 > rows.length)
    throw new DataError(`${path} has several columns that could be the transcript. Name one with --label-column.`);
  return rows.map(({ cells, line }) => {
    const last = runsOn ? cells.findLastIndex(Boolean) : textAt;
    return { name: cells[nameAt]?.trim() ?? '', label: cells.slice(textAt, last + 1).join(delimiter), line };
  });
}

/** Without --task, only a heading that cannot mean a class says that a table holds transcripts. */
function isHeaded({ path, contents, wanted, labelColumn }: LabelRequest): boolean {
  if (contents || wanted) return false;
  const [firstLine = ''] = readText(path, 'the label file').split(/[\r\n]/, 1);
  const headings = labelColumn ? [labelColumn] : firstLine.split(/"?\s*[\t|;,]\s*"?|"/);
  const isPlain = (heading: string) => TRANSCRIPT_HEADING.test(heading) && heading.toLowerCase() !== 'text';
  return headings.some(isPlain) && !headings.some((heading) => LABEL_HEADING.test(heading));
}

/** A table with a name and a text on each line, or LibriSpeech's files, of which a folder stands for all. */
export const transcripts: LabelFormat = {
  name: 'a table of transcripts',
  read(request) {
    const { path, contents, wanted } = request;
    const files = contents?.filter((name) => LIBRISPEECH.test(name)).map((name) => join(path, name)) ?? [path];
    const isMeant = files.some((file) => LIBRISPEECH.test(file)) || wanted === 'text' || isHeaded(request);
    if (files.length === 0 || !isMeant) return undefined;
    const rows = files.flatMap((file) => readRows(file, request)).filter(({ name }) => name);
    if (!rows.some(({ label }) => String(label).trim()))
      throw new DataError(`${path} holds no transcripts. It needs a name and a text on each line.`);
    return {
      ...labelSetOf(rows, path, { ...request, wanted: 'text' }),
      advice: `Add a line for each (a name, a tab, a text), or take only those that have one with --select.`,
    };
  },
};
