// Holds a prepared dataset against its own records.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from '@node-rs/crc32';
import { withFile } from '../formats/bytes.js';
import { readText } from '../formats/text.js';
import { checksumText, type FileRecord, type Manifest, type SampleRecord } from '../store/records.js';
import { openTensors, type Tensors } from '../store/tensors.js';
import { bytesOf, hasNonFinite, isFloat } from '../tensor/dtype.js';
import { isAllZero } from './content.js';
import type { Findings } from './findings.js';

const REDO = 'Repeat the run command, which makes it again.';

/** Undefined where the file is too short, or too long for the one sample that it should hold. */
const storedBytes = (path: string, { offset, bytes }: FileRecord) =>
  withFile(path, (file) => {
    const isWhole = offset === undefined ? file.size === bytes : file.size >= offset + bytes;
    return isWhole ? file.read(offset ?? 0, bytes) : undefined;
  });

function checkSample(data: Tensors, sample: SampleRecord, output: string, findings: Findings): void {
  const record = data.fileOf(sample, output);
  const name = `${output}/${record.file}`;
  const shown = record.offset === undefined ? name : `${name}, sample ${sample.name},`;
  const stored = storedBytes(join(data.folder, name), record);
  if (!stored) {
    findings.add('truncated', shown, `is truncated, or has otherwise changed its size. ${REDO}`);
  } else if (checksumText(crc32(stored)) !== record.crc32) {
    findings.add(
      'checksum',
      shown,
      'has changed: its checksum is not the recorded one. Delete the file and repeat the run command.',
    );
  } else {
    const { dtype, data: values } = data.read(sample, output, stored);
    if (isAllZero(bytesOf(values))) findings.add('zeros', shown, 'is all zeros.', '', 'warning');
    else if (isFloat(dtype) && hasNonFinite(bytesOf(values), dtype))
      findings.add('nan', shown, 'holds NaN or infinity.');
  }
}

/** Returns the files that the records name, by their paths from the dataset's folder, and whether each is there. */
export function checkRecords(
  folder: string,
  { subsets }: Manifest,
  outputs: readonly string[],
  findings: Findings,
): ReadonlyMap<string, boolean> {
  const present = new Map<string, boolean>();
  for (const [subset, record] of Object.entries(subsets)) {
    const data = openTensors(folder, subset);
    const path = join(folder, record.map);
    // Each line is taken off the map as it is matched, because joining half a million lines takes much memory.
    const map = existsSync(path) ? readText(path, 'the map') : undefined;
    let unmatched = map;
    for (const sample of data.samples()) {
      const line = data.mapLineOf(sample);
      unmatched = unmatched?.startsWith(line) ? unmatched.slice(line.length) : undefined;
      for (const output of record.outputs.filter((each) => outputs.includes(each))) {
        const { file, offset } = data.fileOf(sample, output);
        const name = `${output}/${file}`;
        const isNew = !present.has(name);
        if (isNew) present.set(name, existsSync(join(folder, name)));
        if (isNew && !present.get(name)) findings.add('missing', name, `is missing. ${REDO}`);
        if (present.get(name) && (isNew || offset !== undefined)) checkSample(data, sample, output, findings);
      }
    }
    if (map === undefined) findings.add('map', record.map, `is missing. ${REDO}`);
    else if (unmatched !== '') findings.add('map', record.map, `has changed since the run. ${REDO}`);
  }
  return present;
}
