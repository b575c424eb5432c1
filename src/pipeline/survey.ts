// From a call's options to its sources and its plan: what run, calibrate and identify all start with.
import { existsSync } from 'node:fs';
import { DataError, located, UsageError } from '../errors.js';
import { spoolHead } from '../formats/spool.js';
import { LABEL_KEYWORDS } from '../labels/read.js';
import type { Demand } from '../models/demand.js';
import { type Chosen, chooseSources, type SampleOptions } from '../sources/choose.js';
import { peek, type Source, withOpenFiles } from '../sources/source.js';
import { Notes } from '../stages/notes.js';
import { type Plan, planRecipe } from './plan/plan.js';
import { loadPipeline } from './recipe/load.js';
import { type Recipe, type RecipeOptions, readRecipe } from './recipe/recipe.js';

export interface Survey extends Chosen {
  plan: Plan;
  demand: Demand;
}

/** `key:y` and `column:2`, or a bare word that is no file, name a place inside each source. */
const isInsideSources = (labels: string) =>
  /^(key|column):/.test(labels) ||
  (/^[\w -]+$/.test(labels) && !LABEL_KEYWORDS.includes(labels) && !existsSync(labels));

/** The first source that can be read stands for all. */
async function planFromFirst(recipe: Recipe, sources: readonly Source[], maxFailed: number): Promise<Plan> {
  let fault: unknown;
  for (const source of sources.slice(0, maxFailed + 1)) {
    const { count, warn } = new Notes();
    const { reader, readerOptions, demand } = recipe;
    try {
      const probe = await withOpenFiles((files) =>
        reader.probe!(source, readerOptions, { files, spool: spoolHead, decoder: 'auto', count, warn }, demand),
      );
      return planRecipe(recipe, probe);
    } catch (error) {
      fault ??= located(source.name, error);
      if (error instanceof UsageError) break;
    }
  }
  throw fault ?? new DataError('there is no source.');
}

export async function survey(
  pipeline: string,
  options: SampleOptions & RecipeOptions & { output?: string; maxFailed?: number },
): Promise<Survey> {
  const loaded = await loadPipeline(pipeline, options.processor);
  const splitsArrays = [...loaded.chains.values()][0]![0]!.stage.name === 'read-array';
  const ownLabels = splitsArrays && options.labels && isInsideSources(options.labels) ? options.labels : undefined;
  const recipe = readRecipe(loaded, options, ownLabels);
  const { reader, readerOptions, demand } = recipe;
  // Where no source need be seen, a mistake in the pipeline is reported before any is looked for.
  const early = reader.probe ? undefined : await planRecipe(recipe);
  const chosen = chooseSources(ownLabels ? { ...options, labels: 'none' } : options, {
    accepts: (file) => reader.accepts(file.name, readerOptions, (look) => peek(file, look)),
    group: reader.group && ((files) => reader.group!(files, readerOptions, peek)),
    avoid: [options.output],
    cut: reader.reads !== 'picture',
  });
  return { ...chosen, demand, plan: early ?? (await planFromFirst(recipe, chosen.sources, options.maxFailed ?? 0)) };
}
