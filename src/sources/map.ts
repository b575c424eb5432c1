import { DataError } from '../errors.js';
import { formatMapLine } from '../formats/val-map.js';
import { classOf } from '../labels/truth.js';
import type { ChosenSources, SampleOptions } from './choose.js';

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

/** The text of a val_map for these sources, and what to say about it. */
export function mapOf({ sources, strays, labelling }: ChosenSources): { text: string; result: MapResult } {
  const unfit = sources.find(({ name }, i) => /[\t\r\n]/.test(name) || name === sources[i - 1]?.name);
  if (unfit)
    throw new DataError(
      `${JSON.stringify(unfit.name)} is in the input twice, or holds a tab or a line break. Rename it.`,
    );
  const { kind = 'class', origin, classes } = labelling;
  const spaced = sources.find(({ name }) => name.includes(' '));
  const warnings = [
    ...labelling.warnings,
    ...(kind === 'class' ? [] : ['the labels are not classes, so the map holds names only.']),
    ...(spaced ? [`MLPerf's readers cannot take a name with a space, such as "${spaced.name}".`] : []),
  ];
  return {
    text: sources.map(({ name, truth }) => formatMapLine(name, classOf(truth))).join(''),
    result: { samples: sources.length, labels: origin || undefined, classes, passedOver: strays.length, warnings },
  };
}
