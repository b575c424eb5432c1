// From a call's options to a search among the ways to prepare its pictures.

import type { Survey } from '../../inputs/survey.js';
import { classOf } from '../../labels/truth.js';
import { otherInputsOf } from '../../results/runtime/other-inputs.js';
import { open } from '../../runtimes/index.js';
import { balanced } from '../../sources/choose.js';
import { preloaded } from '../../sources/source.js';
import { readSettings } from '../../tasks/settings.js';
import { type Found, type PictureSearch, searchPictures } from './pictures.js';

export interface SearchOptions
  extends Pick<PictureSearch, 'values' | 'geometries' | 'set' | 'quantize' | 'enough' | 'signal' | 'onProgress'> {
  /** At most this many pictures are used. */
  most: number;
  seed?: number;
  task?: string;
  labelOffset?: number;
  /** Ranks recipes even where a label is beyond the model's classes. */
  lenient?: boolean;
  /** Settings of the task, as for `verify`. */
  taskSettings?: readonly string[];
  feed?: readonly string[];
  device?: string;
}

export async function search(
  { demand, sources, labelling }: Pick<Survey, 'demand' | 'sources' | 'labelling'>,
  { most, seed, task, labelOffset, lenient, taskSettings, feed, device, ...given }: SearchOptions,
): Promise<Found> {
  const { model } = demand;
  if (!model) throw new Error('a search needs a model');
  const { classes, categoryIds } = labelling;
  const highestLabel = sources.reduce((highest, { truth }) => Math.max(highest, classOf(truth) ?? 0), 0);
  const scoring = {
    task,
    settings: readSettings(taskSettings),
    classes,
    categoryIds,
    highestLabel,
    labelOffset,
    model,
    lenient,
  };
  const others = otherInputsOf(demand, feed);
  const session = await open(model, { device });
  try {
    return await searchPictures({
      ...given,
      sources: preloaded(balanced(sources, seed).slice(0, most)),
      demand,
      session,
      others,
      scoring,
    });
  } finally {
    await session.close();
  }
}
