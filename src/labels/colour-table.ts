// The table that says which class each colour of a mask is.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { DataError } from '../errors.js';
import { readText } from '../formats/text.js';

/** As CVAT, Kaggle's CamVid and DeepGlobe, and CamVid itself call it. */
const NAMES = ['labelmap.txt', 'class_dict.csv', 'class_dict_seg.csv', 'label_colors.txt', 'label_colours.txt'];

const GAP = String.raw`[\s,;:|"'()]+`;
const COLOUR = ['red', 'green', 'blue'].map((name) => String.raw`(?<${name}>\d{1,3})(?:[.,]0(?=$|;)|\.0+)?`).join(GAP);
/** The name stands before or after the colour. CVAT adds two fields for parts and actions. */
const ROWS = [
  new RegExp(String.raw`^["']?(?<name>.+?)${GAP}${COLOUR}(?::.*|${GAP})?$`),
  new RegExp(String.raw`^["']?${COLOUR}${GAP}(?<name>.*\p{L}.*?)(?:${GAP})?$`, 'u'),
];

export interface ColouredClass {
  name: string;
  /** Such as 128,64,128. */
  colour: string;
}

/** The table in the folder of masks, or in one of the two above it. */
export function findColourTable(folder: string): string | undefined {
  return ['.', '..', '../..'].flatMap((step) => NAMES.map((name) => join(folder, step, name))).find(existsSync);
}

/** The classes in the table's order. */
export function readColourTable(path: string): ColouredClass[] {
  const classes: ColouredClass[] = [];
  for (const [index, line] of readText(path, 'the table of colours')
    .split(/\r\n?|\n/)
    .entries()) {
    const text = line.trim();
    if (text.startsWith('#') || !/[^\s,;|"]/.test(text)) continue;
    const row = text.length < 500 ? ROWS.map((form) => form.exec(text)?.groups).find(Boolean) : undefined;
    // A title and a header stand above the rows, and hold no list of numbers.
    if (!row && classes.length === 0 && !/\d[,;\t|]\s*\d/.test(text)) continue;
    const levels = [row?.red, row?.green, row?.blue].map(Number);
    if (!row?.name || levels.some((level) => level > 255))
      throw new DataError(
        `${path}: line ${index + 1} is not a class's name with its red, green and blue, from 0 to 255.`,
      );
    const colour = levels.join();
    const same = classes.find((each) => each.colour === colour);
    if (same) throw new DataError(`${path} gives the colour ${colour} to both ${same.name} and ${row.name}.`);
    if (classes.push({ name: row.name, colour }) > 255) throw new DataError(`${path} lists over 255 classes.`);
  }
  if (classes.length === 0) throw new DataError(`${path} lists no class with its red, green and blue.`);
  return classes;
}
