import { basename, join } from 'node:path';
import { DataError, within } from '../../errors.js';
import { memoryBytes } from '../../formats/bytes.js';
import { isMetadataName, readJsonLines, readMetadata } from '../../formats/tables/records.js';
import { readText } from '../../formats/text.js';
import { some } from '../../wording.js';
import { fieldLabels } from '../fields.js';
import type { LabelFormat, LabelRequest } from '../format.js';

const bytesAt = (path: string) => memoryBytes(Buffer.from(readText(path, 'the label file')));

function rowsOf({ path, contents }: LabelRequest) {
  if (!contents) {
    if (!/\.(jsonl|ndjson)$/i.test(basename(path))) return undefined;
    const bytes = bytesAt(path);
    return within(path, () => readJsonLines(bytes));
  }
  const rows = contents.filter(isMetadataName).flatMap((name) => {
    const bytes = bytesAt(join(path, name));
    return within(join(path, name), () => readMetadata(name, bytes));
  });
  return rows.length > 0 ? rows : undefined;
}

/** A JSON object on each line, with a file's name and its labels. A folder stands for its metadata files. */
export const jsonLines: LabelFormat = {
  name: 'a list of records',
  read(request) {
    const { path, contents } = request;
    const rows = rowsOf(request);
    if (!rows) return undefined;
    if (!rows[0]) throw new DataError(`${path} does not start with a JSON object that has a file_name.`);
    const keys = Object.keys(rows[0].fields);
    const labelColumn = request.labelColumn ?? (keys.length === 1 && !contents ? keys[0] : undefined);
    const { set, candidates } = fieldLabels({ origin: path, rows }, { ...request, labelColumn });
    // A folder's metadata may only describe its masks.
    if (set || (contents && candidates.length === 0)) return set;
    const choices = some(candidates.length > 0 ? candidates : keys, 10);
    throw new DataError(`${path} does not say which key holds the labels. Name one with --label-column: ${choices}.`);
  },
};
