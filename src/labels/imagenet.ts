// ImageNet's classes and validation labels, from data-maps/imagenet.
import { readFileSync } from 'node:fs';
import { zip } from '../lists.js';
import { packagePath } from '../package.js';

const linesOf = (name: string) =>
  readFileSync(packagePath(`data-maps/imagenet/${name}`), 'utf8')
    .trimEnd()
    .split('\n');

export const IMAGENET_CLASSES = 1000;

/** A class's label is the rank of its WordNet id. */
export const imagenetIds = (): string[] => linesOf('synsets.txt');

export const imagenetNames = (): string[] => linesOf('class_names.txt');

/** Names for matching. A WordNet id of ImageNet's gives way to the class's name, also where it stands before one. */
export function withoutWordNetIds(names: readonly string[]): readonly string[] {
  const idIn = (name: string) => /^n\d{8}(?![^\s,_-])/i.exec(name)?.[0].toLowerCase();
  if (!names.some(idIn)) return names;
  const english = new Map<string | undefined, string>(zip(imagenetIds(), imagenetNames()));
  return names.map((name) => english.get(idIn(name)) ?? name);
}

/** The number in a name such as ILSVRC2012_val_00000001.JPEG. */
export function validationNumber(name: string): number | undefined {
  const number = Number(/(?:^|\/)ILSVRC2012_val_(\d{8})(?!\d)[^/]*$/i.exec(name)?.[1]);
  return number >= 1 && number <= 50_000 ? number : undefined;
}

/** The label of each validation picture, by its number. */
export const validationLabels = (): Map<number | undefined, number> =>
  new Map(linesOf('val_map.txt').map((line, index) => [index + 1, Number(line.slice(line.indexOf('\t') + 1))]));

export const validationName = (number: number): string => `ILSVRC2012_val_${String(number).padStart(8, '0')}`;
