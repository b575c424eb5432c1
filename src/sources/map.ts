import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { DataError, UsageError } from '../errors.js';
import { requireFile } from '../formats/text.js';
import { formatMapLine } from '../formats/val-map.js';
import { chooseSources, type SampleOptions } from './choose.js';
import type { Search } from './find.js';

export interface MapOptions extends SampleOptions {
  /** The file to write. */
  output: string;
  /** Replaces a file that says something else. */
  overwrite?: boolean;
}

export interface MapResult {
  samples: number;
  /** Where the labels came from; absent where there are none. */
  labels?: string;
  classes?: string[];
  passedOver: number;
  warnings: string[];
}

export function writeMapOf(options: MapOptions, accepts: Search['accepts']): MapResult {
  const { output, overwrite } = options;
  const { sources, strays, labelling } = chooseSources(options, { accepts, avoid: [output], cut: false });
  const unfit = sources.find(({ name }, i) => /[\t\r\n]/.test(name) || name === sources[i - 1]?.name);
  if (unfit)
    throw new DataError(
      `${JSON.stringify(unfit.name)} is in the input twice, or holds a tab or a line break. Rename it.`,
    );
  const text = sources.map(({ name, label }) => formatMapLine(name, label)).join('');
  if (
    existsSync(output) &&
    requireFile(output, '--output').size > 0 &&
    !overwrite &&
    readFileSync(output, 'utf8') !== text
  ) {
    throw new UsageError(`${output} exists and says something else. Choose another --output, or give --overwrite.`);
  }
  mkdirSync(dirname(output), { recursive: true });
  const draft = `${output}.${process.pid}.tmp`;
  try {
    writeFileSync(draft, text);
    renameSync(draft, output);
  } finally {
    rmSync(draft, { force: true });
  }
  const spaced = sources.find(({ name }) => name.includes(' '));
  const warnings = [
    ...(labelling?.warnings ?? []),
    ...(spaced ? [`MLPerf's readers cannot take a name with a space, such as "${spaced.name}".`] : []),
  ];
  return {
    samples: sources.length,
    labels: labelling?.origin || undefined,
    classes: labelling?.classes,
    passedOver: strays.length,
    warnings,
  };
}
