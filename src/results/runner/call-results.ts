// What a command leaves after a call for one tensor file.
import { readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { DataError, within } from '../../errors.js';
import { stemOf } from '../../formats/file-name.js';
import { compareBytewise, filesBelow, isHidden, isTensorFile } from '../../formats/folder.js';
import type { Model } from '../../models/model.js';
import { targets } from '../../targets/index.js';
import { some } from '../../wording.js';
import { readResult } from '../saved/folder.js';
import type { Saved } from '../saved/format.js';
import { joinedParts } from '../saved/joined.js';

export interface CallOutput {
  name: string;
  index?: number;
  saved: Saved;
}

/** A name must be the same for every sample, so the input's own is no part of it. */
function nameOf(file: string, input: string): Omit<CallOutput, 'saved'> {
  const path = stemOf(file);
  const stem = stemOf(posix.basename(input));
  const inputs = [undefined, '', stem, stem.replace(/\..*/s, '')];
  const named = targets.map((target) => target.resultName?.(path)).find((each) => each && inputs.includes(each.input));
  return named ? { name: named.output, index: named.index } : { name: path };
}

/** Logs and timings may lie beside the results, so the likeliest kind of file that is there counts. */
function resultFiles(files: readonly string[]): readonly string[] {
  const others = files.filter((file) => !/\.(log|json|csv)$/i.test(file));
  const kinds = [
    files.filter(isTensorFile),
    others.length === 1 ? others : [],
    files.filter((file) => /\.txt$/i.test(file)),
  ];
  return kinds.find((kind) => kind.length > 0) ?? [];
}

/** `rows` is how many samples the input holds. */
export function readCall(folder: string, input: string, rows: number, model: Model | undefined): CallOutput[] {
  const files = [...filesBelow(folder)].filter((file) => !isHidden(file)).sort(compareBytewise);
  for (const target of targets) {
    const outputs = within('its results', () =>
      target.readResults?.(files, (file) => readFileSync(join(folder, file))),
    );
    if (outputs) return outputs.map(({ name, ...saved }) => ({ name, saved }));
  }
  const stem = stemOf(posix.basename(input));
  const outputs = resultFiles(files).map((file) => ({ ...nameOf(file, input), saved: readResult(join(folder, file)) }));
  const [first, second] = outputs;
  if (!first) throw new DataError(`it left no result in {output}${files.length > 0 ? `, only ${some(files)}` : ''}.`);
  if (outputs.some(({ saved }) => saved instanceof Uint8Array && saved.length === 0) && !second)
    throw new DataError('it left an empty file in {output}.');
  const carriesStem = outputs.every(({ name, index }) => index === undefined && name.includes(stem));
  if (second) return carriesStem ? outputs.map((each) => ({ ...each, name: each.name.replace(stem, '') })) : outputs;
  const isOwnName = first.index !== undefined || model?.outputs.some(({ name }) => name === first.name);
  return joinedParts(first.saved, model, rows) ?? [isOwnName ? first : { name: '', saved: first.saved }];
}

/** One sample's part of a result for so many, without the batch axis. */
export function rowOf({ name, saved }: CallOutput, row: number, rows: number): Saved {
  const isBare = saved instanceof Uint8Array;
  const length = (isBare ? saved.length : saved.data.length) / rows;
  const isBatched = !isBare && saved.shape.length > 1 && saved.shape[0] === rows;
  if (!Number.isInteger(length) || (rows > 1 && !isBare && saved.shape.length > 1 && !isBatched))
    throw new DataError(`its result ${name} cannot be split among the ${rows} samples of that file.`);
  if (isBare) return saved.subarray(row * length, (row + 1) * length);
  if (rows === 1 && !isBatched) return saved;
  const data = saved.data.subarray(row * length, (row + 1) * length);
  return { dtype: saved.dtype, shape: isBatched ? saved.shape.slice(1) : [length], data };
}
