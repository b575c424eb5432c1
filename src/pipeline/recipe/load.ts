import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, extname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from 'yaml';
import * as z from 'zod';
import { located, suggest, UsageError, within } from '../../errors.js';
import { readText } from '../../formats/text.js';
import { packagePath } from '../../package.js';
import { builtInStages } from '../../stages/index.js';
import { isReader } from '../../stages/stage.js';
import { isModulePath } from '../../stages/user-stage.js';
import { adjustables, explainIssues, type Pipeline, parseOptions, resolveStage, type Step } from './pipeline.js';
import { stagesOfProcessor } from './processor.js';

export const DEFAULT_OUTPUT = 'tensors';

/** The keys of a pipeline file, around a given schema for a list of stages. */
export const pipelineFile = <List extends z.ZodType>(stages: List) =>
  z.strictObject({
    description: z.string().optional(),
    adjustable: z
      .array(z.enum(adjustables))
      .optional()
      .describe("What a model's input may replace. Anything else that the file states is pinned."),
    processor: z.boolean().optional().describe('The stages of the --processor file follow the reader.'),
    stages: stages.describe('The stages that all outputs share, starting with a reader.'),
    outputs: z.record(z.string(), stages.nullable()).optional().describe('Further stages for each output folder.'),
    emit: z.array(z.string()).min(1).optional().describe('The outputs written by default; all, if not stated.'),
  });

const outline = pipelineFile(z.array(z.unknown()));

export const builtInPipelineNames = (): string[] =>
  readdirSync(packagePath('pipelines'))
    .filter((file) => file.endsWith('.yaml'))
    .map((file) => basename(file, '.yaml'));

function locatePipeline(given: string): string {
  const names = builtInPipelineNames();
  if (names.includes(given)) return packagePath(`pipelines/${given}.yaml`);
  if (existsSync(given) || /[\\/.]/.test(given)) return given;
  throw new UsageError(`unknown pipeline "${given}". ${suggest(given, names)} Or give a YAML file.`);
}

/** Where the deepest key or item along a path starts. */
function offsetOf(document: Document, path: readonly PropertyKey[]): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const key of path) {
    const pair = isMap(node)
      ? node.items.find((item) => isScalar(item.key) && String(item.key.value) === key)
      : undefined;
    node = isSeq(node) ? node.items[key as number] : pair?.value;
    const start = pair?.key ?? node;
    if (isNode(start)) offset = start.range?.[0] ?? offset;
  }
  return offset;
}

type PlaceOf = (path: readonly PropertyKey[]) => string;

async function readStep(entry: unknown, folder: string, placeOf: PlaceOf): Promise<Step> {
  const place = placeOf([]);
  const pairs: [string, unknown][] = typeof entry === 'string' ? [[entry, {}]] : Object.entries(entry ?? {});
  if (pairs.length !== 1) {
    throw new UsageError([
      `${place}: a stage is one name with its options, as in "- resize: { shortSide: 256, method: opencv-area }".`,
      pairs.length > 1 ? `Found ${pairs.map(([key]) => key).join(', ')}: indent the options below the name.` : '',
    ]);
  }
  const [[name, given]] = pairs as [[string, Step['options'] | null]];
  const module = isModulePath(name) ? pathToFileURL(resolve(folder, name)).href : undefined;
  const stage = await resolveStage(name, module).catch((error) => {
    throw located(place, error);
  });
  const options = given ?? {};
  parseOptions(stage, options, (path) => placeOf([name, ...path]));
  return { stage, module, options: within(place, () => stage.inline?.(options, folder)) ?? options, pinned: [], place };
}

function checkOrder(chain: readonly Step[], place: string): void {
  const readers = [...builtInStages.values()].filter(isReader).map(({ name }) => name);
  if (!chain[0] || !isReader(chain[0].stage)) {
    throw new UsageError(`${chain[0]?.place ?? place}: the first stage must be a reader: ${readers.join(', ')}.`);
  }
  const late = chain.slice(1).find(({ stage }) => isReader(stage));
  if (late) throw new UsageError(`${late.place}: ${late.stage.name} reads files, so it can only be the first stage.`);
}

/** Loads a built-in pipeline by name, or a YAML file. */
export async function loadPipeline(given: string, processor?: string): Promise<Pipeline> {
  const path = locatePipeline(given);
  const lineCounter = new LineCounter();
  const document = parseDocument(readText(path, 'the pipeline'), { lineCounter, prettyErrors: false });
  const placeAt = (offset: number) => `${given}:${lineCounter.linePos(offset).line}`;
  const placeOf: PlaceOf = (keys) => placeAt(offsetOf(document, keys));
  const [fault] = document.errors;
  if (fault) throw new UsageError(`${placeAt(fault.pos[0])}: not valid YAML: ${fault.message}.`, { cause: fault });
  if (!isMap(document.contents)) throw new UsageError(`${placeAt(0)}: a pipeline file needs a "stages:" list.`);

  const parsed = outline.safeParse(document.toJS(), { reportInput: true });
  if (!parsed.success) {
    const [keys, message] = explainIssues(parsed.error.issues, outline, 'key');
    throw new UsageError(`${placeOf(keys)}: ${message}`);
  }
  const { description, adjustable = [], stages, outputs = {}, emit } = parsed.data;

  const readSteps = async (entries: unknown[], at: string[]) => {
    const steps: Step[] = [];
    for (const [i, entry] of entries.entries()) {
      steps.push(await readStep(entry, dirname(path), (keys) => placeOf([...at, i, ...keys])));
    }
    return steps;
  };
  const trunk = await readSteps(stages, ['stages']);
  if (parsed.data.processor && processor) {
    const steps = stagesOfProcessor(processor).map((entry) => readStep(entry, '.', () => processor));
    trunk.splice(1, 0, ...(await Promise.all(steps)));
  } else if (processor) {
    throw new UsageError(`--processor is for the pipeline huggingface, not ${given}.`);
  }
  checkOrder(trunk, placeOf(['stages']));
  const chains = new Map<string, Step[]>();
  for (const [name, entries] of Object.entries(outputs)) {
    if (!/^\w[\w-]*$/.test(name)) {
      throw new UsageError(
        `${placeOf(['outputs', name])}: "${name}" names a folder, so use only letters, digits, _ and -.`,
      );
    }
    chains.set(name, [...trunk, ...(await readSteps(entries ?? [], ['outputs', name]))]);
    checkOrder(chains.get(name)!, placeOf(['outputs', name]));
  }
  if (chains.size === 0) chains.set(DEFAULT_OUTPUT, trunk);
  const unknown = emit?.find((name) => !chains.has(name));
  if (unknown)
    throw new UsageError(`${placeOf(['emit'])}: no output "${unknown}". ${suggest(unknown, [...chains.keys()])}`);

  return {
    name: basename(path, extname(path)),
    description,
    adjustable,
    chains,
    lacksProcessor: parsed.data.processor && !processor,
    emit: emit ?? [...chains.keys()],
  };
}

/** A pipeline of one output, from stages as a file would list them. */
export async function pipelineOf(name: string, description: string, stages: readonly unknown[]): Promise<Pipeline> {
  const chain = await Promise.all(stages.map((entry) => readStep(entry, '.', () => name)));
  return { name, description, adjustable: [], chains: new Map([[DEFAULT_OUTPUT, chain]]), emit: [DEFAULT_OUTPUT] };
}
