// Holds a prepared dataset against its own records.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { checksumText, type Manifest, readSamples } from '../../datasets/prepared.js';
import { type Bytes, withFile } from '../../formats/bytes.js';
import { readText } from '../../formats/text.js';
import { formatMapLine } from '../../formats/val-map.js';
import { targetNamed } from '../../targets/index.js';
import { isFloat, sizeOf } from '../../tensor/dtype.js';
import { elementCount } from '../../tensor/tensor.js';
import { hasNonFinite, isAllZero } from './content.js';
import type { Findings } from './findings.js';

const REDO = 'Repeat the run command, which makes it again.';
const CHUNK_BYTES = 1 << 24;

/** The checksum of a file, and its last chunk: all of it, unless it is a stack of samples. */
function readThrough(bytes: Bytes): { sum: string; last: Uint8Array } {
  let sum = 0;
  let last: Uint8Array = new Uint8Array();
  for (let at = 0; at < bytes.size; at += CHUNK_BYTES) {
    last = bytes.read(at, Math.min(CHUNK_BYTES, bytes.size - at));
    sum = crc32(last, sum);
  }
  return { sum: checksumText(sum), last };
}

/** Returns the files that the records name, by their paths from the dataset's folder. */
export function checkRecords(
  folder: string,
  manifest: Manifest,
  outputs: readonly string[],
  findings: Findings,
): Set<string> {
  const seen = new Set<string>();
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
      if (!outputs.includes(output) || seen.has(name)) continue;
      seen.add(name);
      const path = join(folder, name);
      if (!existsSync(path)) {
        findings.add('missing', name, `is missing. ${REDO}`);
        continue;
      }
      withFile(path, (bytes) => {
        if (bytes.size !== record.bytes)
          return findings.add('truncated', name, `is truncated, or has otherwise changed its size. ${REDO}`);
        const { sum, last } = readThrough(bytes);
        if (sum !== record.crc32)
          return findings.add(
            'checksum',
            name,
            'has changed: its checksum is not the recorded one. Delete it and repeat the run command.',
          );
        const { dtype, shape } = manifest.outputs[output]!;
        const values = last.subarray(-elementCount(record.shape ?? (shape as number[])) * sizeOf(dtype));
        if (isAllZero(values)) findings.add('zeros', name, 'is all zeros.', '', 'warning');
        else if (isFloat(dtype) && hasNonFinite(values, dtype)) findings.add('nan', name, 'holds NaN or infinity.');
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
