// Holds a prepared dataset against its own records.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from '@node-rs/crc32';
import { withFile } from '../../formats/bytes.js';
import { readText } from '../../formats/text.js';
import { formatMapLine } from '../../formats/val-map.js';
import { checksumText, type Manifest, readSamples } from '../../store/records.js';
import { targetNamed } from '../../targets/index.js';
import { hasNonFinite, isFloat, sizeOf } from '../../tensor/dtype.js';
import { elementCount } from '../../tensor/tensor.js';
import { isAllZero } from './content.js';
import type { Findings } from './findings.js';

const REDO = 'Repeat the run command, which makes it again.';

/** Returns the files that the records name, by their paths from the dataset's folder. */
export function checkRecords(
  folder: string,
  manifest: Manifest,
  outputs: readonly string[],
  findings: Findings,
): Set<string> {
  const [seen, absent] = [new Set<string>(), new Set<string>()];
  const maps = new Map<string, string[]>(Object.keys(manifest.subsets).map((subset) => [subset, []]));
  const target = targetNamed(manifest.target);
  for (const sample of readSamples(folder)) {
    const records = Object.entries(sample.outputs).filter(([output]) =>
      manifest.subsets[sample.subset]?.outputs.includes(output),
    );
    if (records[0])
      maps.get(sample.subset)!.push(formatMapLine(target.mapsFiles ? records[0][1].file : sample.name, sample.label));
    for (const [output, record] of records) {
      const name = `${output}/${record.file}`;
      const { offset } = record;
      if (!outputs.includes(output) || (seen.has(name) && (offset === undefined || absent.has(name)))) continue;
      seen.add(name);
      const path = join(folder, name);
      if (!existsSync(path)) {
        absent.add(name);
        findings.add('missing', name, `is missing. ${REDO}`);
        continue;
      }
      withFile(path, (bytes) => {
        const shown = offset === undefined ? name : `${name}, sample ${sample.name},`;
        if (offset === undefined ? bytes.size !== record.bytes : bytes.size < offset + record.bytes) {
          return findings.add('truncated', shown, `is truncated, or has otherwise changed its size. ${REDO}`);
        }
        const stored = bytes.read(offset ?? 0, record.bytes);
        if (checksumText(crc32(stored)) !== record.crc32) {
          return findings.add(
            'checksum',
            shown,
            'has changed: its checksum is not the recorded one. Delete the file and repeat the run command.',
          );
        }
        const { dtype, shape } = manifest.outputs[output]!;
        const values = stored.subarray(-elementCount(record.shape ?? (shape as number[])) * sizeOf(dtype));
        if (isAllZero(values)) findings.add('zeros', shown, 'is all zeros.', '', 'warning');
        else if (isFloat(dtype) && hasNonFinite(values, dtype)) findings.add('nan', shown, 'holds NaN or infinity.');
      });
    }
  }
  for (const [subset, lines] of maps) {
    const { map } = manifest.subsets[subset]!;
    const text = existsSync(join(folder, map)) ? readText(join(folder, map), 'the map') : undefined;
    if (text !== lines.join(''))
      findings.add('map', map, `${text === undefined ? 'is missing' : 'has changed since the run'}. ${REDO}`);
  }
  return seen;
}
