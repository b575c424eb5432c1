// A call's sources with their truths. They are listed and labelled once, however many recipes are planned for them.

import { attempt, DataError, TensorprepError, UsageError } from '../errors.js';
import { spoolHead } from '../formats/spool.js';
import { type LabelSpec, OWN_ANNOTATIONS, parseLabels } from '../labels/spec.js';
import { kindWantedBy } from '../labels/wanted.js';
import { itemAt } from '../lists.js';
import { type Demand, type GivenModel, readGivenModel } from '../models/demand.js';
import { withSource } from '../pipeline/execute/with-source.js';
import { type Plan, planRecipe } from '../pipeline/plan/plan.js';
import { loadPipeline, type PipelineGiven } from '../pipeline/recipe/load.js';
import type { Pipeline } from '../pipeline/recipe/pipeline.js';
import {
  type Recipe,
  type RecipeChanges,
  type RecipeOptions,
  readChanges,
  readRecipe,
} from '../pipeline/recipe/recipe.js';
import { type ChosenSources, chooseSources, type SampleOptions, taken } from '../sources/choose.js';
import { findSources, type SourceSearch } from '../sources/find.js';
import type { Source } from '../sources/source.js';
import { isReader, type Probe, type Reader } from '../stages/read/reader.js';
import type { TensorSpec } from '../tensor/tensor.js';
import { holdsArrivals, withAnnotations } from './annotations.js';
import { readInputKind } from './input-kind.js';
import { readOwnLabels } from './own-labels.js';
import { readerOf, searchOf } from './source-reader.js';
import { chooseSamples } from './stack.js';

/** A pipeline with the changes that are asked of it. */
export interface RecipeRequest extends RecipeChanges {
  pipeline: PipelineGiven;
}

/** The sources that a recipe reads, and its plan for them. */
export interface PlannedInputs extends Omit<ChosenSources, 'whole'> {
  plan: Plan;
  demand: Demand;
}

/** The sources that a recipe reads, and what its reader makes of the first. */
export interface Probed extends Omit<ChosenSources, 'whole'> {
  recipe: Recipe;
  options: Record<string, unknown>;
  spec: TensorSpec;
}

/** The first source that can be read stands for all. */
async function probeFirst(recipe: Recipe, sources: readonly Source[], maxFailed: number): Promise<Probe<unknown>> {
  const { reader, readerOptions, wantedChannels, demand } = recipe;
  if (!reader.probe) return {};
  let fault: unknown;
  for (const source of sources.slice(0, maxFailed + 1)) {
    try {
      const given = { wantedChannels, spool: spoolHead };
      return (
        (await withSource(source, given, (context) => reader.probe?.(source, readerOptions, context, demand))) ?? {}
      );
    } catch (error) {
      fault ??= error;
      if (error instanceof UsageError) break;
    }
  }
  throw fault ?? new DataError('there is no source.');
}

/** What --labels means for a pipeline. Alone, --label-column names a field of the input's own labels, or else a column of each source. */
async function labelsFor({ chains }: Pipeline, options: InputOptions): Promise<LabelSpec | undefined> {
  const { input, labels, labelColumn, select, output } = options;
  const [chain] = chains.values();
  const first = chain?.[0];
  if (!first || !isReader(first.stage)) return parseLabels(labels, { cut: false });
  const search = searchOf({ reader: first.stage, readerOptions: {} });
  if (labels === undefined && labelColumn === undefined) return readOwnLabels(first.stage, options);
  if (!search.cut || labels !== undefined || labelColumn === undefined || select) return parseLabels(labels, search);
  const { own } = await findSources([input].flat(), { ...search, avoid: [output], labels: { column: labelColumn } });
  return own ? undefined : { kind: 'inside', place: `column:${labelColumn}` };
}

async function findLabelled(
  recipe: Recipe,
  options: InputOptions,
  labels: LabelSpec | undefined,
): Promise<ChosenSources> {
  const search = searchOf(recipe);
  const chosen = await chooseSources(options, {
    ...search,
    avoid: [options.output],
    walked: options.walked,
    labels,
    stacks: search.cut,
  });
  const isUnlabelled = !labels && !chosen.labelling.origin;
  const given = isUnlabelled && (await holdsArrivals(chosen.sources, recipe)) ? OWN_ANNOTATIONS : labels;
  return given?.kind === 'annotations' ? { ...chosen, ...(await withAnnotations(chosen, recipe, given)) } : chosen;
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
  walked?: SourceSearch['walked'];
}

export class Inputs {
  readonly options: InputOptions;
  readonly paths: readonly string[];
  /** A source that changes after this time may no longer be what was found. */
  readonly madeAt = Date.now();
  readonly #pipelines = new Map<string, Promise<Pipeline>>();
  readonly #labels = new Map<string, Promise<LabelSpec | undefined>>();
  readonly #all = new Map<string, Promise<ChosenSources>>();
  readonly #taken = new Map<string, Promise<ChosenSources>>();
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

  /** What most of the files are. The folders that this walks are remembered for the listing that must follow. */
  mainKind(): Promise<Reader['reads']> {
    this.options.walked = new Map();
    return readInputKind(this.options);
  }

  async #read({ pipeline, ...changes }: RecipeRequest, model: GivenModel) {
    // A table of transcripts looks like one of classes, so the model's own word counts.
    if (kindWantedBy(model.model?.task) === 'text') this.options.task ??= model.model?.task;
    const key = JSON.stringify([pipeline, changes.processor]);
    const loaded = await remembered(this.#pipelines, key, () => loadPipeline(pipeline, changes.processor));
    const labels = await remembered(this.#labels, key, () => labelsFor(loaded, this.options));
    const recipe = readRecipe(loaded, changes, model, labels?.kind === 'inside' ? labels.place : undefined);
    // Where no source need be seen, a mistake in the pipeline is reported before any is looked for.
    return { recipe, labels, plan: recipe.reader.probe ? undefined : await planRecipe(recipe) };
  }

  /** Leaves --limit and --sample aside, unless only the samples that they take have labels. */
  async #findAll(recipe: Recipe, labels: LabelSpec | undefined): Promise<ChosenSources> {
    const options = { ...this.options, limit: undefined, sample: undefined };
    const all = remembered(this.#all, keyOf(recipe), () => findLabelled(recipe, options, labels));
    const isPartial = this.options.limit || this.options.sample;
    return isPartial && (await attempt(all)) instanceof TensorprepError ? this.#findTaken(recipe, labels) : all;
  }

  #findTaken(recipe: Recipe, labels: LabelSpec | undefined): Promise<ChosenSources> {
    return remembered(this.#taken, keyOf(recipe), async () => {
      const all = await this.#all.get(keyOf(recipe))?.catch(() => undefined);
      if (!all) return findLabelled(recipe, this.options, labels);
      return all.whole ? all : { ...all, sources: taken(all.sources, this.options, 'source') };
    });
  }

  #probe(recipe: Recipe, { sources }: ChosenSources): Promise<Probe<unknown>> {
    const key = JSON.stringify([keyOf(recipe), recipe.readerOptions, sources[0]?.name]);
    return remembered(this.#probes, key, () => probeFirst(recipe, sources, this.options.maxFailed ?? 0));
  }

  /** Plans a recipe for the sources that the call takes. */
  async plan(request: RecipeRequest, model: GivenModel): Promise<PlannedInputs> {
    const { recipe, labels, plan: early } = await this.#read(request, model);
    const chosen = await this.#findTaken(recipe, labels);
    this.options.walked?.clear();
    const plan = early ?? (await planRecipe(recipe, await this.#probe(recipe, chosen)));
    const planned = { ...chosen, demand: recipe.demand, plan };
    if (!chosen.whole || !(this.options.limit || this.options.sample)) return planned;
    return { ...planned, ...(await chooseSamples(chosen, readerOf(itemAt(plan.outputs, 0).steps), this.options)) };
  }

  /** The same for the whole input, so that a short run with --limit gets the recipe that the full one will. */
  async planAll(request: RecipeRequest, model: GivenModel): Promise<PlannedInputs> {
    const { recipe, labels, plan } = await this.#read(request, model);
    const chosen = await this.#findAll(recipe, labels);
    return {
      ...chosen,
      demand: recipe.demand,
      plan: plan ?? (await planRecipe(recipe, await this.#probe(recipe, chosen))),
    };
  }

  /** What a recipe's reader finds in the whole input, whether or not that fits the model. */
  async probe(request: RecipeRequest, model: GivenModel): Promise<Probed> {
    const { recipe, labels } = await this.#read(request, model);
    const chosen = await this.#findAll(recipe, labels);
    const probe = await this.#probe(recipe, chosen);
    const options = { ...recipe.readerOptions, ...probe.options };
    return { ...chosen, recipe, options, spec: probe.spec ?? recipe.reader.describe(options) };
  }
}

/** For a call that plans one recipe. */
export const planInputs = (pipeline: PipelineGiven, options: InputOptions & RecipeOptions): Promise<PlannedInputs> =>
  new Inputs(options).plan({ ...readChanges(options), pipeline }, readGivenModel(options));
