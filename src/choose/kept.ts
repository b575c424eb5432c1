// A dataset keeps its choice of recipe, for as long as all that the choice was made from stays the same.
import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { unlessFailed } from '../errors.js';
import { filesBelow } from '../formats/folder.js';
import type { PlannedInputs, RecipeRequest } from '../inputs/inputs.js';
import { truthKey } from '../labels/truth.js';
import { feedsByName } from '../models/feeds.js';
import { pathOf } from '../sources/source.js';
import { readSizeAndTime } from '../store/state/stamp.js';
import type { ChooseRequest, ChosenRecipe } from './request.js';

/** So many sources, spread over the input, stand for its content. */
const STAMPED_SOURCES = 256;

/** Checksums of what a choice was made from. */
export interface Grounds {
  /** The model, the files beside it, and the options. */
  model: number;
  /** The labelled samples, where there were any. */
  samples?: number;
  subset: string;
}

export interface KeptRecipe extends ChosenRecipe {
  madeFor?: Grounds;
}

/** A file is known by its bytes, and a folder by its files' names, sizes and times. Other text stands for itself. */
function checksumOf(path: string | undefined): number {
  const stats = path === undefined ? undefined : statSync(path, { throwIfNoEntry: false });
  if (!path || !stats) return crc32(path ?? '');
  if (stats.isDirectory())
    return crc32(
      [...filesBelow(path)]
        .sort()
        .map((name) => name + readSizeAndTime(join(path, name)))
        .join(),
    );
  const file = openSync(path, 'r');
  try {
    const buffer = Buffer.allocUnsafe(Math.min(stats.size + 1, 1 << 22));
    let checksum = 0;
    for (let length = readSync(file, buffer); length > 0; length = readSync(file, buffer))
      checksum = crc32(buffer.subarray(0, length), checksum);
    return checksum;
  } finally {
    closeSync(file);
  }
}

function readModelChecksum({ model: given, changes }: ChooseRequest): number {
  const { model, modelInput, shape, dtype, layout, aipp } = given;
  const { path, weights, processor, ...described } = model ?? {};
  const files = [path, weights, processor, changes.processor, aipp].map(checksumOf);
  const { set, quantize } = changes;
  return crc32(JSON.stringify([files, described, modelInput, shape, dtype, layout, set, quantize]));
}

function readSamplesChecksum(request: ChooseRequest, { sources, labelling }: PlannedInputs): number | undefined {
  if (!labelling.origin) return undefined;
  const { inputs, evaluation, changes, model } = request;
  const files = [inputs.options.labels, inputs.options.classes, ...feedsByName(model.feed).values()].map(checksumOf);
  const { task, set, labelOffset } = evaluation;
  const options = [
    task,
    set,
    labelOffset,
    inputs.options.labelColumn,
    changes.key,
    changes.inputAxes,
    ...(changes.inputShape ?? []),
    ...(model.keyFeeds ?? []),
    ...(model.carried ?? []),
  ];
  let checksum = crc32(JSON.stringify([files, options, labelling.classes, labelling.categoryIds]));
  const every = Math.ceil(sources.length / STAMPED_SOURCES);
  for (const [i, source] of sources.entries()) {
    const stamps = i % every === 0 ? (source.files ?? [source]).map((file) => readSizeAndTime(pathOf(file))) : [];
    checksum = crc32(`${source.name} ${truthKey(source.truth)} ${stamps}\n`, checksum);
  }
  return checksum;
}

/** `recipe` says how the samples are read. */
export async function readGrounds(request: ChooseRequest, recipe: RecipeRequest, subset: string): Promise<Grounds> {
  const planned = await unlessFailed(request.inputs.planAll(recipe, request.model));
  // A recipe that no longer fits the samples must not pass for one that has no labels against it.
  const samples = planned ? readSamplesChecksum(request, planned) : -1;
  return { model: readModelChecksum(request), samples, subset };
}

/** A run without labels, or for another subset, has nothing to set against a choice that labels have shown. */
export function stillHolds({ madeFor, evidence }: KeptRecipe, now: Grounds): boolean {
  if (madeFor?.model !== now.model) return false;
  if (now.samples === undefined || now.samples === madeFor.samples) return true;
  return now.subset !== madeFor.subset && madeFor.samples !== undefined && evidence !== 'assumed';
}
