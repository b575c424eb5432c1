// A call's sources with their truths. They are listed and labelled once, however many recipes are planned for them.
import { attempt, DataError, TensorprepError, UsageError } from '../errors.js';
import { kindOfFile } from '../formats/file-kind.js';
import { spoolHead } from '../formats/spool.js';
import { withEvents } from '../labels/labels.js';
import { cheapest, itemAt } from '../lists.js';
import { type Demand, type GivenModel, readGivenModel } from '../models/demand.js';
import { type Plan, planRecipe } from '../pipeline/plan/plan.js';
import { loadPipeline, type PipelineGiven } from '../pipeline/recipe/load.js';
import { optionNames, type Pipeline } from '../pipeline/recipe/pipeline.js';
import {
  type Recipe,
  type RecipeChanges,
  type RecipeOptions,
  readChanges,
  recipeFor,
} from '../pipeline/recipe/recipe.js';
import { type Chosen, chooseSources, type SampleOptions, taken } from '../sources/choose.js';
import { findSources } from '../sources/find.js';
import { peek, type Source } from '../sources/source.js';
import { builtInStages } from '../stages/index.js';
import { claimedFormat } from '../stages/read/formats/index.js';
import { isReader, type Probe, type Reader } from '../stages/read/reader.js';
import type { TensorSpec } from '../tensor/tensor.js';
import { annotationsIn, isInsideSources, lookInto, readAnnotations, readingOf, searchOf } from './look.js';
import { chooseSamples } from './stack.js';

/** The kind of an input is judged from this many of its files. */
const TELLING_FILES = 200;

/** A pipeline with the changes that are asked of it. */
export interface RecipeRequest extends RecipeChanges {
  pipeline: PipelineGiven;
}

/** The sources that a recipe reads, and its plan for them. */
export interface Survey extends Omit<Chosen, 'whole'> {
  plan: Plan;
  demand: Demand;
}

/** The sources that a recipe reads, and what its reader makes of the first. */
export interface Probed extends Omit<Chosen, 'whole'> {
  recipe: Recipe;
  options: Record<string, unknown>;
  spec: TensorSpec;
}

/** The first source that can be read stands for all. */
async function probeFirst(recipe: Recipe, sources: readonly Source[], maxFailed: number): Promise<Probe<unknown>> {
  const { reader, readerOptions, demand } = recipe;
  if (!reader.probe) return {};
  let fault: unknown;
  for (const source of sources.slice(0, maxFailed + 1)) {
    try {
      const probe = (context: Parameters<typeof reader.open>[2]) =>
        reader.probe?.(source, readerOptions, context, demand);
      return (await lookInto(source, recipe, probe, spoolHead)) ?? {};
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

async function findLabelled(recipe: Recipe, options: InputOptions, inside: string | undefined): Promise<Chosen> {
  const search = searchOf(recipe);
  const asked = search.cut && options.labels ? annotationsIn(options.labels) : undefined;
  const chosen = await chooseSources(options, {
    ...search,
    avoid: [options.output],
    inside: inside ?? (asked && options.labels),
    stacks: search.cut,
  });
  const { sources, labelling } = chosen;
  const unlabelled = options.labels === undefined && !labelling.origin;
  const annotations = asked ?? (unlabelled && (await holdsArrivals(sources, recipe)) ? 'annotations' : undefined);
  if (!annotations) return chosen;
  await readAnnotations(sources, recipe, annotations);
  const origin = annotations === 'annotations' ? "the recordings' own annotations" : annotations;
  return { ...chosen, labelling: withEvents(labelling, origin) };
}

function remembered<T>(known: Map<string, T>, key: string, make: () => T): T {
  const value = known.get(key) ?? make();
  known.set(key, value);
  return value;
}

/** Recipes with the same key find the same sources. The names of an array's axes make no difference to that. */
const keyOf = ({ reader, readerOptions, wantedChannels }: Recipe) =>
  JSON.stringify([reader.name, { ...readerOptions, axes: undefined }, wantedChannels]);

export interface InputOptions extends SampleOptions {
  /** A folder that is no part of the input, even if it lies inside it. */
  output?: string;
  maxFailed?: number;
}

export class Inputs {
  readonly options: InputOptions;
  readonly paths: readonly string[];
  /** A source that changes after this time may no longer be what was found. */
  readonly madeAt = Date.now();
  readonly #pipelines = new Map<string, Promise<Pipeline>>();
  readonly #all = new Map<string, Promise<Chosen>>();
  readonly #taken = new Map<string, Promise<Chosen>>();
  readonly #probes = new Map<string, Promise<Probe<unknown>>>();

  constructor({
    input,
    labels,
    labelColumn,
    classes,
    task,
    select,
    limit,
    sample,
    seed,
    output,
    maxFailed,
  }: InputOptions) {
    this.options = { input, labels, labelColumn, classes, task, select, limit, sample, seed, output, maxFailed };
    this.paths = [input].flat();
  }

  mainKind(): Promise<Reader['reads']> {
    return mainKind(this.options);
  }

  async #read({ pipeline, ...changes }: RecipeRequest, model: GivenModel) {
    const key = JSON.stringify([pipeline, changes.processor]);
    const loaded = await remembered(this.#pipelines, key, () => loadPipeline(pipeline, changes.processor));
    const inside = placeInside(loaded, this.options);
    const recipe = recipeFor(loaded, changes, model, inside);
    // Where no source need be seen, a mistake in the pipeline is reported before any is looked for.
    return { recipe, inside, plan: recipe.reader.probe ? undefined : await planRecipe(recipe) };
  }

  /** Leaves --limit and --sample aside, unless only the samples that they take have labels. */
  async #findAll(recipe: Recipe, inside: string | undefined): Promise<Chosen> {
    const options = { ...this.options, limit: undefined, sample: undefined };
    const all = remembered(this.#all, keyOf(recipe), () => findLabelled(recipe, options, inside));
    const isPartial = this.options.limit || this.options.sample;
    return isPartial && (await attempt(all)) instanceof TensorprepError ? this.#findTaken(recipe, inside) : all;
  }

  #findTaken(recipe: Recipe, inside: string | undefined): Promise<Chosen> {
    return remembered(this.#taken, keyOf(recipe), async () => {
      const all = await this.#all.get(keyOf(recipe))?.catch(() => undefined);
      if (!all) return findLabelled(recipe, this.options, inside);
      return all.whole ? all : { ...all, sources: taken(all.sources, this.options, 'source') };
    });
  }

  #probe(recipe: Recipe, { sources }: Chosen): Promise<Probe<unknown>> {
    const key = JSON.stringify([keyOf(recipe), recipe.readerOptions, sources[0]?.name]);
    return remembered(this.#probes, key, () => probeFirst(recipe, sources, this.options.maxFailed ?? 0));
  }

  /** Plans a recipe for the sources that the call takes. */
  async survey(request: RecipeRequest, model: GivenModel): Promise<Survey> {
    const { recipe, inside, plan: early } = await this.#read(request, model);
    const chosen = await this.#findTaken(recipe, inside);
    const plan = early ?? (await planRecipe(recipe, await this.#probe(recipe, chosen)));
    const survey = { ...chosen, demand: recipe.demand, plan };
    if (!chosen.whole || !(this.options.limit || this.options.sample)) return survey;
    const stack = { ...itemAt(chosen.sources, 0) };
    const reading = readingOf(itemAt(plan.outputs, 0).steps);
    return {
      ...survey,
      sources: [stack],
      labelling: await chooseSamples(stack, reading, chosen.labelling, this.options),
    };
  }

  /** The same for the whole input, so that a short run with --limit gets the recipe that the full one will. */
  async surveyAll(request: RecipeRequest, model: GivenModel): Promise<Survey> {
    const { recipe, inside, plan } = await this.#read(request, model);
    const chosen = await this.#findAll(recipe, inside);
    return {
      ...chosen,
      demand: recipe.demand,
      plan: plan ?? (await planRecipe(recipe, await this.#probe(recipe, chosen))),
    };
  }

  /** What a recipe's reader finds in the whole input, whether or not that fits the model. */
  async probe(request: RecipeRequest, model: GivenModel): Promise<Probed> {
    const { recipe, inside } = await this.#read(request, model);
    const chosen = await this.#findAll(recipe, inside);
    const probe = await this.#probe(recipe, chosen);
    const options = { ...recipe.readerOptions, ...probe.options };
    return { ...chosen, recipe, options, spec: probe.spec ?? recipe.reader.describe(options) };
  }
}

/** For a call that plans one recipe. */
export const survey = (pipeline: PipelineGiven, options: InputOptions & RecipeOptions): Promise<Survey> =>
  new Inputs(options).survey({ ...readChanges(options), pipeline }, readGivenModel(options));

/** What most of the input's files are, judged by its first few. Where arrays and signals both fit, they are arrays. */
export async function mainKind(options: InputOptions): Promise<Reader['reads']> {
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
