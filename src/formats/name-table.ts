// A list of names, perhaps with labels: a val_map, Kaggle's CSV, or a table from a spreadsheet.
import { DataError, within } from '../errors.js';
import { memoryBytes } from './bytes.js';
import { commonest, findDelimiter, type Row, rowsOf } from './table.js';
import { readText } from './text.js';

const MAX_NAME_CHARACTERS = 4096;
const HEADER_WITHIN_ROWS = 20;
const NAME_HEADING =
  /^(((image|img|file|picture|photo|sample|record)s?[ _-]?(names?|ids?|paths?|files?)?)|f?names?|(file)?paths?|id)$/i;
const LABEL_HEADING =
  /^((labels?|class(es)?|targets?|category|synset|wnid|species|y)([ _-]?(id|index|idx|name))?|predictionstring)$/i;

export interface NameRow {
  name: string;
  /** As written: a number, a WordNet id or a class's name. */
  label?: string;
  line: number;
}

export const isWordNetId = (text: string): boolean => /^n\d{8}$/i.test(text);
/** A spreadsheet may write 3 as 3.0 or 3,00, and numpy.savetxt as 3.000000000000000000e+00. */
export const isInteger = (text: string): boolean =>
  /^[+-]?\d+([.,]0{1,2}|\.0{4,})?$/.test(text) ||
  (/^[+-]?[\d.]+e[+-]?\d+$/i.test(text) && Number.isInteger(Number(text)));
const hasExtension = (text: string) => /\S\.[a-z]\w{1,7}(_\d{6,})?$/i.test(text);

/** Without a delimiter a name may hold spaces, so it ends at its extension, or before a last word that is a label. */
function splitAtSpace(text: string, isKnown: (name: string) => boolean): string[] {
  const [, name, label] =
    /^(.*?\S\.[a-z]\w{1,7})\s+(.+)$/i.exec(text) ??
    /^(.*\S)\s+(\d+|n\d{8})$/i.exec(text) ??
    /^(\S+)\s+(\S+)$/.exec(text) ??
    [];
  return name && !hasExtension(text) && !isKnown(text) ? [name, label!] : [text];
}

function readRows(path: string, what: string, isKnown: (name: string) => boolean): Row[] {
  const bytes = memoryBytes(Buffer.from(readText(path, what)));
  return within(path, () => {
    const { delimiter: found, head } = findDelimiter(bytes, ['\t', ';', ',', '|']);
    // Names may hold a comma themselves.
    const delimiter =
      found !== '\t' &&
      isKnown(
        head
          .at(-1)
          ?.trim()
          .replace(/ +\d+$/, '') ?? '',
      )
        ? undefined
        : found;
    const rows = [...rowsOf(bytes, delimiter)].filter(({ comment, cells }) => !comment || isKnown(`#${cells[0]}`));
    return rows.map(({ cells, line, comment }) => {
      if (cells.some((cell) => cell.length > MAX_NAME_CHARACTERS))
        throw new DataError(`line ${line} has a cell of over ${MAX_NAME_CHARACTERS} characters, which is the limit`);
      if (comment) cells[0] = `#${cells[0]}`;
      return { line, cells: cells.length > 1 ? cells : splitAtSpace(cells[0]!.replace('\t', ' '), isKnown) };
    });
  });
}

function labelColumn(
  path: string,
  candidates: number[],
  header: string[] | undefined,
  rows: Row[],
): number | undefined {
  const headed = candidates.filter((column) => LABEL_HEADING.test(header?.[column] ?? ''));
  const likely = headed.length > 0 ? headed : candidates.filter((column) => header?.[column] !== '');
  const numeric = likely.filter((column) => rows.every(({ cells }) => !cells[column] || isInteger(cells[column])));
  if (likely.length <= 1) return likely[0];
  if (numeric.length === 1 && (headed.length > 0 || !header)) return numeric[0];
  const names = likely.map((column) => (header ? `"${header[column]}"` : `column ${column + 1}`));
  throw new DataError(
    `${path}: the labels could be in ${names.join(' or ')}. Head the right column "label", or remove the others.`,
  );
}

/** `isKnown` tells the name of a source, which helps to tell the rows from titles and headers. */
export function readNameTable(
  path: string,
  what: string,
  isKnown: (name: string) => boolean,
  wantLabels: boolean,
): NameRow[] {
  const all = readRows(path, what, isKnown);
  if (all.length === 0) throw new DataError(`${what} ${path} is empty.`);
  const isName = (cell: string) => hasExtension(cell) || (cell !== '' && isKnown(cell));
  if (all.length === 1 && all[0]!.cells.every(isName))
    return all[0]!.cells.map((name) => ({ name, line: all[0]!.line }));

  const top = all.slice(0, HEADER_WITHIN_ROWS);
  const firstNamed = top.findIndex(({ cells }) => cells.some(isName) && !cells.some((cell) => NAME_HEADING.test(cell)));
  const headerAt = top
    .slice(0, firstNamed < 0 ? undefined : firstNamed)
    .findLastIndex(
      ({ cells }) =>
        cells.some((cell) => NAME_HEADING.test(cell) || LABEL_HEADING.test(cell)) &&
        (cells.length > 1 || all.at(-1)!.cells.length === 1),
    );
  const width = commonest(all.slice(-200).map(({ cells }) => cells.length))!;
  const shape = (text: string) => text.replace(/\d+/g, '0').toLowerCase();
  const isData = ({ cells }: Row) =>
    cells.length >= width &&
    (cells.some(isName) ||
      shape(cells[0]!) === shape(all.at(-1)!.cells[0]!) ||
      (width > 1 && cells.some((cell) => isInteger(cell) || isWordNetId(cell))));
  const start = Math.max(
    top.findIndex((row, i) => i > headerAt && isData(row)),
    headerAt + 1,
  );
  const rows = all.slice(headerAt >= 0 && width > 1 ? headerAt + 1 : start);
  const above = all[headerAt >= 0 ? headerAt : start - 1]?.cells;
  // A spreadsheet pads a title with empty cells.
  const isTitle = headerAt < 0 && width > 1 && !above?.slice(1).some(Boolean);
  const header = above && above.length >= width && !isTitle ? above : undefined;
  if (rows.length === 0) throw new DataError(`${what} ${path} has a header and no rows.`);

  const columns = Array.from({ length: width }, (_, column) => column).filter((column) =>
    rows.some(({ cells }) => cells[column]),
  );
  const sampled = rows.slice(0, 200);
  const nameAt =
    columns.find((column) => sampled.some(({ cells }) => hasExtension(cells[column] ?? ''))) ??
    columns.find((column) => NAME_HEADING.test(header?.[column] ?? '')) ??
    columns.find((column) => sampled.some(({ cells }) => isName(cells[column] ?? ''))) ??
    columns[0]!;
  const others = columns.filter((column) => column !== nameAt);
  const labelAt = wantLabels || others.length === 1 ? labelColumn(path, others, header, rows) : undefined;
  // Kaggle's label is the first word, before the boxes.
  const labelIn = (cell: string | undefined) => cell?.replace(/^(n\d{8})\s.*/is, '$1') || undefined;
  return rows
    .filter(({ cells }) => cells[nameAt])
    .map(({ cells, line }) => ({
      name: cells[nameAt]!,
      label: labelAt === undefined ? undefined : labelIn(cells[labelAt]),
      line,
    }));
}
