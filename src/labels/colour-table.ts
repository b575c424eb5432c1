// The table that says which class each colour of a mask is.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { DataError, within } from '../errors.js';
import { type Bytes, memoryBytes } from '../formats/bytes.js';
import { numberIn } from '../formats/tables/cells.js';
import { delimiterAmong, headLines, rowsOf, textLines } from '../formats/tables/rows.js';
import { readText } from '../formats/text.js';

/** As CVAT, Kaggle's CamVid and DeepGlobe, and CamVid itself call it. */
const NAMES = ['labelmap.txt', 'class_dict.csv', 'class_dict_seg.csv', 'label_colors.txt', 'label_colours.txt'];

/** Without a header: CVAT's name:r,g,b:parts:actions, a name before the colour, or CamVid's name after it. */
const ROWS = [
  /^(?<name>[^:]+): *(?<red>\d+), *(?<green>\d+), *(?<blue>\d+)(:|$)/,
  /^(?<name>[^,;\t]+?)[\s,;]+(?<red>\d+)[\s,;]+(?<green>\d+)[\s,;]+(?<blue>\d+)$/,
  /^(?<red>\d+)[\s,;]+(?<green>\d+)[\s,;]+(?<blue>\d+)[\s,;]+(?<name>.+)$/,
];
const HEADINGS = [/^((class|label)[ _]?)?names?$|^(class|label)$/i, /^r(ed)?$/i, /^g(reen)?$/i, /^b(lue)?$/i];

/** A line's name, red, green and blue. */
interface ColourRow {
  cells: (string | undefined)[];
  line: number;
}

export interface ColouredClass {
  name: string;
  /** Such as 128,64,128. */
  colour: string;
}

/** The table in the folder of masks, or in one of the two above it. */
export function findColourTable(folder: string): string | undefined {
  return ['.', '..', '../..'].flatMap((step) => NAMES.map((name) => join(folder, step, name))).find(existsSync);
}

function headedRows(bytes: Bytes): ColourRow[] | undefined {
  const rows = [...rowsOf(bytes, delimiterAmong(headLines(bytes), ['\t', ';', ',', '|']))];
  const columnsIn = (cells: string[]) => HEADINGS.map((heading) => cells.findIndex((cell) => heading.test(cell)));
  const header = rows.find(({ cells }) => !columnsIn(cells).includes(-1));
  if (!header) return undefined;
  const columns = columnsIn(header.cells);
  const below = rows.filter(({ line, comment }) => line > header.line && !comment);
  return below.map(({ cells, line }) => ({ cells: columns.map((at) => cells[at]), line }));
}

function plainRows(bytes: Bytes): ColourRow[] {
  // No line is taken for a title, since a class that is skipped would shift all the others.
  const lines = [...textLines(bytes)].filter(({ text }) => !/^\s*#/.test(text));
  return lines.map(({ text, line }) => {
    const { name, red, green, blue } = ROWS.map((form) => form.exec(text.trim())?.groups).find(Boolean) ?? {};
    return { cells: [name, red, green, blue], line };
  });
}

/** The classes in the table's order. */
export function readColourTable(path: string): ColouredClass[] {
  const bytes = memoryBytes(Buffer.from(readText(path, 'the table of colours')));
  const rows = within(path, () => headedRows(bytes) ?? plainRows(bytes));
  if (rows.length === 0 || rows.length > 255)
    throw new DataError(`${path} lists ${rows.length} classes. A table of colours has from 1 to 255.`);
  const classes: ColouredClass[] = [];
  for (const {
    cells: [name, ...texts],
    line,
  } of rows) {
    const levels = texts.map((text) => numberIn(text ?? '') ?? -1);
    if (!name || !levels.every((level) => Number.isInteger(level) && level >= 0 && level <= 255))
      throw new DataError(`${path}: line ${line} is not a class's name with its red, green and blue, from 0 to 255.`);
    const colour = levels.join();
    const same = classes.find((each) => each.colour === colour);
    if (same) throw new DataError(`${path} gives the colour ${colour} to both ${same.name} and ${name}.`);
    classes.push({ name, colour });
  }
  return classes;
}
