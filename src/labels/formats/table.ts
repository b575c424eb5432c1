import { join } from 'node:path';
import { compareBytewise } from '../../formats/folder.js';
import { isWordNetId } from '../../formats/tables/cells.js';
import { readLabelTable } from '../../formats/tables/name-table.js';
import { mapFileName } from '../../formats/val-map.js';
import type { LabelFormat } from '../format.js';
import { validationNumber } from '../imagenet.js';
import { labelSetOf } from '../rows.js';

/** A folder stands for its table: a prepared dataset's map, or that of Kaggle's ImageNet. */
const TABLES_OF_FOLDERS = [mapFileName('val'), 'LOC_val_solution.csv'];

/** A val_map, or any table with a label, a one-hot row or a row of values for each sample. */
export const table: LabelFormat = {
  name: 'a table of labels',
  read({ path: given, contents, all, isKnown, labelColumn, classes, wanted }) {
    const inside = TABLES_OF_FOLDERS.find((name) => contents?.includes(name));
    if (contents && !inside) return undefined;
    const path = join(given, inside ?? '');
    const { rows, headings } = readLabelTable(path, { isKnown, column: labelColumn, values: wanted === 'values' });
    // Kaggle's rows are in no order, and a log of MLPerf's counts the lines of the sorted map.
    if (rows.every(({ name, label }) => validationNumber(name) && isWordNetId(String(label))))
      rows.sort((a, b) => compareBytewise(a.name, b.name));
    return {
      ...labelSetOf(rows, inside ? path : given, { all, classes, wanted, names: headings }),
      advice: `Add a line for each (a name, a tab, a label), or take only those listed with --select ${path}.`,
    };
  },
};
