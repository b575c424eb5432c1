// From a call's options to its sources and its plan: what run, calibrate and identify all start with.
import { DataError, UsageError } from '../errors.js';
import { kindOfFile } from '../formats/file-kind.js';
import { spoolHead } from '../formats/spool.js';
import { type Labelling, withEvents } from '../labels/labels.js';
import { cheapest, itemAt } from '../lists.js';
import type { Demand } from '../models/demand.js';
import { type Plan, planRecipe } from '../pipeline/plan/plan.js';
import { loadPipeline, type PipelineGiven } from '../pipeline/recipe/load.js';
import { optionNames, type Pipeline } from '../pipeline/recipe/pipeline.js';
import { type Recipe, type RecipeOptions, readRecipe } from '../pipeline/recipe/recipe.js';
import { type Chosen, chooseSources, type SampleOptions } from '../sources/choose.js';
import { findSources } from '../sources/find.js';
import { peek, type Source } from '../sources/source.js';
import { builtInStages } from '../stages/index.js';
import { claimedFormat } from '../stages/read/formats/index.js';
import { isReader, type Reader } from '../stages/read/reader.js';
import { annotationsIn, isInsideSources, lookInto, readAnnotations, readingOf, searchOf } from './look.js';
import { chooseSamples } from './stack.js';

/** The kind of an input is judged from this many of its files. */
const TELLING_FILES = 200;

export interface Survey extends Omit<Chosen, 'whole'> {
  plan: Plan;
  demand: Demand;
}

/** The first source that can be read stands for all. */
async function planFromFirst(recipe: Recipe, sources: readonly Source[], maxFailed: number): Promise<Plan> {
  const { reader, readerOptions, demand } = recipe;
  let fault: unknown;
  for (const source of sources.slice(0, maxFailed + 1)) {
    try {
      const probe = await lookInto(
        source,
        recipe,
        (context) => reader.probe?.(source, readerOptions, context, demand),
        spoolHead,
      );
      return planRecipe(recipe, probe);
    } catch (error) {
      fault ??= error;
      if (error instanceof UsageError) break;
    }
  }
  throw fault ?? new DataError('there is no source.');
}

/** The place inside each source that holds the labels, where the options name one and the reader can look there. */
function placeInside({ chains }: Pipeline, { labels, labelColumn, select }: SampleOptions): string | undefined {
  const [[first] = []] = chains.values();
  if (!first || !optionNames(first.stage.options).includes('labels')) return undefined;
  if (labels === undefined) return labelColumn === undefined || select ? undefined : `column:${labelColumn}`;
  return isInsideSources(labels) ? labels : undefined;
}

/** Seismic arrivals that the files themselves hold need no --labels. Annotations change the windows, so they do. */
async function holdsArrivals([first]: readonly Source[], recipe: Recipe): Promise<boolean> {
  if (!first || first.runs || recipe.reader.reads !== 'signal') return false;
  const trial = { ...first };
  await readAnnotations([trial], recipe, 'annotations').catch(() => {});
  return trial.truth?.kind === 'events' && !trial.truth.annotations && trial.truth.events.length > 0;
}

export async function survey(
  pipeline: PipelineGiven,
  options: SampleOptions & RecipeOptions & { output?: string; maxFailed?: number },
): Promise<Survey> {
  const loaded = await loadPipeline(pipeline, options.processor);
  const inside = placeInside(loaded, options);
  const recipe = readRecipe(loaded, options, inside);
  // Where no source need be seen, a mistake in the pipeline is reported before any is looked for.
  const early = recipe.reader.probe ? undefined : await planRecipe(recipe);
  const search = searchOf(recipe);
  const asked = search.cut && options.labels ? annotationsIn(options.labels) : undefined;
  const { whole, ...chosen } = await chooseSources(options, {
    ...search,
    avoid: [options.output],
    inside: inside ?? (asked && options.labels),
    stacks: search.cut && Boolean(options.sample || options.limit),
  });
  const { sources } = chosen;

  let labelling: Labelling = chosen.labelling;
  const unlabelled = options.labels === undefined && !labelling.origin;
  const annotations = asked ?? (unlabelled && (await holdsArrivals(sources, recipe)) ? 'annotations' : undefined);
  if (annotations) {
    await readAnnotations(sources, recipe, annotations);
    labelling = withEvents(labelling, annotations === 'annotations' ? "the recordings' own annotations" : annotations);
  }
  const plan = early ?? (await planFromFirst(recipe, sources, options.maxFailed ?? 0));
  if (whole) {
    labelling = await chooseSamples(itemAt(sources, 0), readingOf(itemAt(plan.outputs, 0).steps), labelling, options);
  }
  return { ...chosen, labelling, demand: recipe.demand, plan };
}

/** What most of the input's files are, judged by its first few. Where arrays and signals both fit, they are arrays. */
export async function mainKind(options: SampleOptions & { output?: string }): Promise<Reader['reads']> {
  const readers = [...builtInStages.values()].filter(isReader).map((reader) => {
    // Which files a reader takes does not depend on the options that it requires.
    const { accepts } = searchOf({ reader, readerOptions: {} });
    return { kind: reader.reads, accepts };
  });
  const { sources } = await findSources([options.input].flat(), {
    accepts: (file) => readers.some(({ accepts }) => accepts(file)),
    avoid: [options.output, options.labels, options.classes, options.select],
    enough: TELLING_FILES,
  });
  const order = ['picture', 'array', 'signal'];
  // A table beside other samples is more often a description of them.
  const others = sources.filter(({ name }) => !claimedFormat(name)?.oftenLabels);
  const telling = others.length > 0 ? others : sources;
  if (!telling.some((source) => readers.some(({ accepts }) => accepts(source))))
    return kindByContent(itemAt(telling, 0));
  return cheapest(readers, ({ kind, accepts }) => order.indexOf(kind) / order.length - telling.filter(accepts).length)
    .item.kind;
}

/** Judges by content a file that the user named directly and whose name does not tell its kind. */
function kindByContent(source: Source): Reader['reads'] {
  const kind = peek(source, kindOfFile) ?? '';
  if (/picture/.test(kind)) return 'picture';
  return /audio|recording|seed/i.test(kind) ? 'signal' : 'array';
}
