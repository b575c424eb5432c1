// ImageNet's classes and validation labels, from data-maps/imagenet.
import { readFileSync } from 'node:fs';
import { packagePath } from '../package.js';

const linesOf = (name: string) =>
  readFileSync(packagePath(`data-maps/imagenet/${name}`), 'utf8')
    .trimEnd()
    .split('\n');

export const IMAGENET_CLASSES = 1000;

/** A class's label is the rank of its WordNet id. */
export const imagenetIds = (): string[] => linesOf('synsets.txt');

export const imagenetNames = (): string[] => linesOf('class_names.txt');

/** The number in a name such as ILSVRC2012_val_00000001.JPEG. */
export function validationNumber(name: string): number | undefined {
  const number = Number(/(?:^|\/)ILSVRC2012_val_(\d{8})(?!\d)[^/]*$/i.exec(name)?.[1]);
  return number >= 1 && number <= 50_000 ? number : undefined;
}

/** The label of each validation picture, by its number. */
export const validationLabels = (): Map<number | undefined, number> =>
  new Map(linesOf('val_map.txt').map((line, index) => [index + 1, Number(line.slice(line.indexOf('\t') + 1))]));

export const validationName = (number: number): string => `ILSVRC2012_val_${String(number).padStart(8, '0')}`;
