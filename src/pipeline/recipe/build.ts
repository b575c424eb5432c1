// From what a pipeline file holds, wherever that came from, to a checked pipeline.
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import * as z from 'zod';
import { located, suggest, UsageError, within } from '../../errors.js';
import { ROUNDINGS } from '../../kernels/quantize.js';
import { builtInStages } from '../../stages/index.js';
import { isReader } from '../../stages/read/reader.js';
import { isModulePath } from '../../stages/user-stage.js';
import {
  adjustables,
  type Chain,
  DEFAULT_OUTPUT,
  explainIssues,
  type Pipeline,
  parseOptions,
  resolveStage,
  type Step,
  withModules,
} from './pipeline.js';
import { stagesOfProcessor } from './processor.js';
import type { ProcessorRecipe } from './processor-options.js';

/** The keys of a pipeline file, around a given schema for a list of stages. */
export const pipelineFile = <List extends z.ZodType>(stages: List) =>
  z.strictObject({
    description: z.string().optional(),
    adjustable: z.array(z.enum(adjustables)).optional().describe('A model can change only the settings listed here.'),
    optional: z.array(z.string()).optional().describe('Stages that are left out until --set gives them an option.'),
    processor: z.boolean().optional().describe('The stages of the --processor file follow the reader.'),
    stages: stages.describe('The stages that all outputs share, starting with a reader.'),
    outputs: z.record(z.string(), stages.nullable()).optional().describe('Further stages for each output folder.'),
    emit: z.array(z.string()).min(1).optional().describe('The outputs written by default; all, if not stated.'),
    rounding: z.enum(ROUNDINGS).optional().describe('How to round where --quantize or a model adds a quantize stage.'),
    normalizing: z
      .strictObject({ mean: z.array(z.number()).min(1), std: z.array(z.number()).min(1) })
      .optional()
      .describe('The files hold raw pixels, and the device computes (pixel - mean) / std. It changes no tensor.'),
    scoring: z
      .record(z.string(), z.record(z.string(), z.unknown()))
      .optional()
      .describe('Settings for each task, such as picks: { classes: [noise, P, S] }. They change no tensor.'),
  });

const outline = pipelineFile(z.array(z.unknown()));

/** What a pipeline file holds. */
export type PipelineContent = z.input<typeof outline>;

/** Says where the key or item at a path was written, for messages. */
export type PlaceOf = (path: readonly PropertyKey[]) => string;

export interface Origin {
  name: string;
  /** Where relative paths start. */
  folder: string;
  placeOf: PlaceOf;
  /** The `--processor` file. */
  processor?: string;
}

async function readStep(entry: unknown, folder: string, placeOf: PlaceOf): Promise<Step> {
  const place = placeOf([]);
  const pairs: [string, Step['options'] | null][] =
    typeof entry === 'string' ? [[entry, {}]] : Object.entries(entry ?? {});
  const [pair] = pairs;
  if (!pair || pairs.length > 1) {
    throw new UsageError([
      `${place}: a stage is one name with its options, as in "- resize: { shortSide: 256, method: opencv-area }".`,
      pair ? `Found ${pairs.map(([key]) => key).join(', ')}: indent the options below the name.` : '',
    ]);
  }
  const [name, given] = pair;
  const module = isModulePath(name) ? pathToFileURL(resolve(folder, name)).href : undefined;
  const stage = await resolveStage(name, module).catch((error) => {
    throw located(place, error);
  });
  const options = given ?? {};
  parseOptions(stage, options, (path) => placeOf([name, ...path]));
  return { stage, module, options: within(place, () => stage.inline?.(options, folder)) ?? options, pinned: [], place };
}

async function readSteps(entries: readonly unknown[], folder: string, placeOf: PlaceOf): Promise<Step[]> {
  const steps: Step[] = [];
  for (const [i, entry] of entries.entries())
    steps.push(await readStep(entry, folder, (keys) => placeOf([i, ...keys])));
  return steps;
}

function checkOrder([first, ...rest]: Chain, place: string): void {
  if (!first || !isReader(first.stage)) {
    const readers = [...builtInStages.values()].filter(isReader).map(({ name }) => name);
    throw new UsageError(`${first?.place ?? place}: the first stage must be a reader: ${readers.join(', ')}.`);
  }
  const late = rest.find(({ stage }) => isReader(stage));
  if (late) throw new UsageError(`${late.place}: ${late.stage.name} reads files, so it can only be the first stage.`);
}

function checkNames(given: readonly string[], valid: readonly string[], noun: string, place: string): void {
  const unknown = given.find((name) => !valid.includes(name));
  if (unknown) throw new UsageError(`${place}: no ${noun} "${unknown}". ${suggest(unknown, valid)}`);
}

type Processed = Pick<ProcessorRecipe, 'presets' | 'scoring'> & Pick<PipelineContent, 'outputs'> & { trunk: Step[] };

/**
 * A processor's stages follow the pipeline's reader. A processor that brings its own reader, as one for audio does,
 * gives all the stages, and may give outputs.
 */
async function withProcessor(trunk: Step[], path: string): Promise<Processed> {
  const { stages, ...rest } = stagesOfProcessor(path);
  const steps = await readSteps(stages, '.', () => path);
  return { trunk: steps.some(({ stage }) => isReader(stage)) ? steps : trunk.toSpliced(1, 0, ...steps), ...rest };
}

export async function buildPipeline(content: unknown, { name, folder, placeOf, processor }: Origin): Promise<Pipeline> {
  const parsed = outline.safeParse(content, { reportInput: true });
  if (!parsed.success) {
    const [keys, message] = explainIssues(parsed.error.issues, outline, 'key');
    throw new UsageError(`${placeOf(keys)}: ${message}`);
  }
  const { description, adjustable = [], optional = [], stages, emit, rounding } = parsed.data;
  if (processor && !parsed.data.processor)
    throw new UsageError(`--processor is for the pipeline huggingface, not ${name}.`);

  const own = await readSteps(stages, folder, (keys) => placeOf(['stages', ...keys]));
  const {
    trunk,
    presets,
    scoring = parsed.data.scoring,
    outputs = parsed.data.outputs,
  }: Processed = processor ? await withProcessor(own, processor) : { trunk: own };
  checkOrder(trunk, placeOf(['stages']));
  const chains = new Map<string, Chain>();
  for (const [output, entries] of Object.entries(outputs ?? {})) {
    const place = placeOf(['outputs', output]);
    if (!/^\w[\w-]*$/.test(output))
      throw new UsageError(`${place}: "${output}" names a folder, so use only letters, digits, _ and -.`);
    const chain = [
      ...trunk,
      ...(await readSteps(entries ?? [], folder, (keys) => placeOf(['outputs', output, ...keys]))),
    ];
    checkOrder(chain, place);
    chains.set(output, chain);
  }
  if (chains.size === 0) chains.set(DEFAULT_OUTPUT, trunk);
  checkNames(emit ?? [], [...chains.keys()], 'output', placeOf(['emit']));
  const stageNames = [...chains.values()].flatMap((chain) => chain.slice(1).map(({ stage }) => stage.name));
  checkNames(optional, [...new Set(stageNames)], 'stage', placeOf(['optional']));

  const lacksProcessor = parsed.data.processor && !processor;
  return {
    name,
    description,
    adjustable,
    optional,
    chains,
    lacksProcessor,
    presets,
    emit: emit ?? [...chains.keys()],
    rounding,
    normalizing: parsed.data.normalizing,
    scoring: withModules(scoring, (path) => resolve(folder, path)),
  };
}
