// Writes a dataset's or a pipeline's recipe in another form, and proves what can be run here.
import { statSync } from 'node:fs';
import { attempt, UsageError, unlessFailed } from '../errors.js';
import type { Difference, Exported, ExportedRecipe, ExportForm, FormOptions } from '../export/form.js';
import { exportForms, type FormName, formNamed } from '../export/index.js';
import { readProofSamples } from '../export/pixels.js';
import { extensionOf } from '../formats/file-name.js';
import { planInputs } from '../inputs/inputs.js';
import { findSourcesAgain } from '../inputs/source-reader.js';
import { itemAt } from '../lists.js';
import { type GivenModel, type RunningOptions, readGivenModel } from '../models/demand.js';
import { feedsByName } from '../models/feeds.js';
import { type Plan, planRecipe } from '../pipeline/plan/plan.js';
import { UnstatedStageError } from '../pipeline/plan/value-steps.js';
import { builtInPipelineNames, loadPipeline, type PipelineGiven } from '../pipeline/recipe/load.js';
import { type RecipeOptions, readChanges, readRecipe } from '../pipeline/recipe/recipe.js';
import type { Source } from '../sources/source.js';
import { type Manifest, readManifest } from '../store/records.js';
import { openTensors } from '../store/tensors.js';
import { reserveFile } from '../store/user-files.js';

export interface ExportOptions extends Omit<RecipeOptions, 'emit'>, Pick<RunningOptions, 'feed'>, FormOptions {
  to: FormName | (string & {});
  /** The file to write. Only one that an earlier export wrote, and that is unchanged, is replaced. */
  output: string;
  /** Which output, where there are several. */
  emit?: string;
  /** With a dataset: whose samples prove the form. */
  subset?: string;
  /** With a pipeline: the files that it is for. They give an array's shape or a sound's rate, and prove the form. */
  input?: string | readonly string[];
}

export interface ExportResult {
  to: string;
  output: string;
  bytes: number;
  /** The pipeline's name. */
  recipe: string;
  /** For a form that takes pixels: the stages that the app must still do, and the size that they give. */
  remaining?: { stages: { stage: string; options: Record<string, unknown> }[]; height?: number; width?: number };
  /** `samples` is 0 where a test picture stood in for them. */
  proof?: Difference & { samples: number };
  /** Why a form that can be run here was not. */
  notProved?: string;
  notes: string[];
  [fact: string]: unknown;
}

/** A recipe, with where its sources are. */
interface Found {
  recipe: ExportedRecipe;
  inputs: readonly string[];
  readSources(): Promise<readonly Source[]>;
}

const PIPELINE_OPTIONS = [
  'set',
  'quantize',
  'processor',
  'key',
  'inputAxes',
  'inputShape',
  'dtype',
  'aipp',
  'input',
] as const;
/** Enough to see which kinds of file a dataset was made from. */
const NAMES_READ = 1000;

const flagOf = (option: string) => `--${option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
const extensionsOf = (names: string[]) => [...new Set(names.map(extensionOf))];

function onlyOutput(owner: string, names: readonly string[]): string {
  if (names.length > 1) throw new UsageError(`${owner} has the outputs ${names.join(', ')}. Choose one with --emit.`);
  return itemAt(names, 0);
}

const likeliestSubset = ({ subsets }: Manifest) => ('val' in subsets ? 'val' : Object.keys(subsets)[0]);

function ofDataset(folder: string, options: ExportOptions): Found {
  const stray = PIPELINE_OPTIONS.find((name) => options[name] !== undefined);
  if (stray) throw new UsageError(`${flagOf(stray)} is for a pipeline. The dataset ${folder} has its recipe already.`);
  const manifest = readManifest(folder);
  const data = openTensors(folder, options.subset ?? (manifest && likeliestSubset(manifest)));
  const output = options.emit ?? onlyOutput(folder, data.record.outputs);
  const { pipeline, fingerprint: _, batch: __, ...spec } = data.specOf(output);
  const extensions = extensionsOf(Array.from(data.samples(NAMES_READ), ({ source }) => source));
  const { inputs } = data.record;
  return {
    recipe: { name: pipeline.name, output, steps: pipeline.stages, spec, extensions },
    inputs,
    async readSources() {
      const names = new Set(Array.from(data.samples(), ({ source }) => source));
      const sources = (await unlessFailed(findSourcesAgain(inputs, pipeline.stages, [folder]))) ?? [];
      return sources.filter(({ name }) => names.has(name));
    },
  };
}

/** A recipe for arrays, or for sound at the files' own rate, is not complete until a file has been seen. */
async function planWithoutInput(pipeline: PipelineGiven, options: RecipeOptions, model: GivenModel): Promise<Plan> {
  const recipe = readRecipe(await loadPipeline(pipeline, options.processor), readChanges(options), model);
  const advice = `Give --input with a file that ${recipe.pipeline.name} is for, or export a dataset that it has made.`;
  if (recipe.reader.reads === 'array')
    throw new UsageError(["the recipe depends on the arrays' shape and type.", advice]);
  const plan = await attempt(planRecipe(recipe));
  if (!(plan instanceof Error)) return plan;
  throw recipe.reader.probe ? new UsageError([plan.message, advice], { cause: plan }) : plan;
}

async function ofPipeline(pipeline: PipelineGiven, given: ExportOptions, model: GivenModel): Promise<Found> {
  const { input, emit, subset, output: _, ...others } = given;
  if (subset !== undefined) throw new UsageError('--subset is for a dataset.');
  const options = { ...others, emit: emit === undefined ? undefined : [emit] };
  const { plan, sources } = input
    ? await planInputs(pipeline, { ...options, input, labels: 'none' })
    : { plan: await planWithoutInput(pipeline, options, model), sources: [] };
  const output = onlyOutput(
    plan.name,
    plan.outputs.map(({ name }) => name),
  );
  const { steps, spec } = itemAt(plan.outputs, 0);
  const extensions = extensionsOf(sources.map(({ name }) => name));
  return {
    recipe: { name: plan.name, output, steps, spec, extensions },
    inputs: [input ?? []].flat(),
    readSources: async () => sources,
  };
}

/** A folder that has a built-in pipeline's name, and holds no dataset, does not hide that pipeline. */
function isDataset(given: PipelineGiven): given is string {
  if (typeof given !== 'string' || !statSync(given, { throwIfNoEntry: false })?.isDirectory()) return false;
  return !builtInPipelineNames().includes(given) || readManifest(given) !== undefined;
}

function checkOptions(form: ExportForm, options: FormOptions): void {
  for (const other of exportForms) {
    const stray = other.options?.find((name) => options[name] !== undefined && !form.options?.includes(name));
    if (stray) throw new UsageError(`${flagOf(stray)} is for --to ${other.name}.`);
  }
}

async function proofOf({ prove }: Exported, found: Found): Promise<Pick<ExportResult, 'proof' | 'notProved'>> {
  if (!prove) return {};
  const { samples, areReal } = await readProofSamples(found.recipe, await found.readSources());
  const difference = await prove(samples);
  if (typeof difference === 'string') return { notProved: difference };
  return { proof: { ...difference, samples: areReal ? samples.length : 0 } };
}

/** Writes the recipe of a prepared dataset, or of a pipeline, for another program: see docs/export.md. */
export async function exportRecipe(from: PipelineGiven, options: ExportOptions): Promise<ExportResult> {
  const { output: path, sourceSize, pixelFormat, colorMatrix } = options;
  const form = formNamed(options.to);
  checkOptions(form, options);
  const model = readGivenModel(options);
  const found = isDataset(from) ? ofDataset(from, options) : await ofPipeline(from, options, model);
  const { recipe } = found;
  const named = [from, options.model, options.processor, options.aipp, ...feedsByName(options.feed).values()];
  const reads = [...named.filter((each) => typeof each === 'string'), ...found.inputs];
  const file = reserveFile(path, { flag: '--output', reads });

  const exported = await attempt(
    (async () => form.write({ recipe, model, path, sourceSize, pixelFormat, colorMatrix }))(),
  );
  if (exported instanceof UnstatedStageError)
    throw new UsageError(`--to ${form.name} ${exported.message}`, { cause: exported });
  if (exported instanceof Error) throw exported;
  const proof = await proofOf(exported, found);
  const { content, takes, facts, notes } = exported;
  file.write(content);
  const remaining = takes && { stages: takes.before.map(({ stage, options }) => ({ stage, options })), ...takes.size };
  return {
    to: form.name,
    output: path,
    bytes: Buffer.byteLength(content),
    recipe: recipe.name,
    remaining,
    ...facts,
    ...proof,
    notes,
  };
}
