import type * as z from 'zod';
import { located, suggest, UsageError } from '../../errors.js';
import type { Rounding } from '../../kernels/quantize.js';
import { itemAt } from '../../lists.js';
import { type AnyStage, builtInStages } from '../../stages/index.js';
import { isReader, type Reader } from '../../stages/read/reader.js';
import { isModulePath, loadUserStage } from '../../stages/user-stage.js';
import type { Normalizing, TensorSpec } from '../../tensor/tensor.js';

export const DEFAULT_OUTPUT = 'tensors';

export const adjustables = ['size', 'layout', 'dtype', 'depth'] as const;
/** A setting that a pipeline may allow a model to change. */
export type Adjustable = (typeof adjustables)[number];

/** A stage with its options, at one place in a pipeline. */
export interface Step {
  stage: AnyStage;
  /** The URL of a user's stage. */
  module?: string;
  /** As written, before defaults. */
  options: Readonly<Record<string, unknown>>;
  /** The options given by `--set`, which a model never replaces. */
  pinned: readonly string[];
  /** What a reader gives, as found by probing the first source. */
  probed?: TensorSpec;
  /** Where it was written, for messages. */
  place: string;
}

/** All the steps from a source to one output. Chains that share a trunk share its Step objects. */
export type Chain = readonly Step[];

/** Settings for each task, by the task's name. The tasks check them. */
export type TaskSettings = Record<string, Record<string, unknown>>;

/** Lays the later settings over the earlier ones. */
export function withSettings(
  earlier: TaskSettings | undefined,
  later: TaskSettings | undefined,
): TaskSettings | undefined {
  const changed = Object.entries(later ?? {}).map(([task, values]) => [task, { ...earlier?.[task], ...values }]);
  return changed.length > 0 ? { ...earlier, ...Object.fromEntries(changed) } : earlier;
}

/** Changes the path of each module that the settings name. */
export function withModules(
  settings: TaskSettings | undefined,
  change: (path: string) => string,
): TaskSettings | undefined {
  const changed = (values: TaskSettings[string]) =>
    Object.entries(values).map(([key, value]) => [
      key,
      typeof value === 'string' && isModulePath(value) ? change(value) : value,
    ]);
  return (
    settings &&
    Object.fromEntries(Object.entries(settings).map(([task, values]) => [task, Object.fromEntries(changed(values))]))
  );
}

export interface Pipeline {
  name: string;
  description?: string;
  adjustable: readonly Adjustable[];
  /** The names of stages that are left out until `--set` gives them an option. */
  optional: readonly string[];
  chains: ReadonlyMap<string, Chain>;
  /** The outputs written unless `--emit` says otherwise. */
  emit: readonly string[];
  /** For a quantize stage that the planner adds. */
  rounding?: Rounding;
  /** What the device does to the raw pixels that the stages give. */
  normalizing?: Normalizing;
  scoring?: TaskSettings;
  /** Settings of the processor as a whole, such as `processor.backend=torchvision`, and the settings that each stands for. */
  presets?: Readonly<Record<string, readonly string[]>>;
  /** It can be listed, but not run. */
  lacksProcessor?: boolean;
}

export async function resolveStage(name: string, module?: string): Promise<AnyStage> {
  const stage = module ? await loadUserStage(module) : builtInStages.get(name);
  if (!stage) throw new UsageError(`unknown stage "${name}". ${suggest(name, [...builtInStages.keys()])}`);
  return stage;
}

export const withOptions = (step: Step, options: Step['options']): Step => ({
  ...step,
  options: { ...step.options, ...options },
});

export const optionNames = (schema: z.ZodType): string[] => Object.keys((schema as z.ZodObject).shape ?? {});

/** The most telling of a schema's complaints in plain words, and the path to what it is about. */
export function explainIssues(issues: z.core.$ZodIssue[], schema: z.ZodType, noun: string): [PropertyKey[], string] {
  // A misspelt key also leaves the right one missing; the misspelling is the cause.
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? itemAt(issues, 0);
  const name = issue.path.join('.');
  if (issue.code === 'unrecognized_keys') {
    const key = itemAt(issue.keys, 0);
    return [[...issue.path, key], `unknown ${noun} "${key}". ${suggest(key, optionNames(schema))}`];
  }
  const valid = issue.code === 'invalid_value' ? issue.values.map(String) : undefined;
  if (name && issue.input === undefined)
    return [issue.path, `${name} is missing.${valid ? ` Valid: ${valid.join(', ')}.` : ''}`];
  const found = JSON.stringify(issue.input);
  if (valid) return [issue.path, `${name} cannot be ${found}. ${suggest(String(issue.input), valid)}`];
  const complaint = issue.message.replace(/^Invalid input: /, '').replace(/^Too/, 'too');
  return [issue.path, name ? `${name} cannot be ${found}: ${complaint}.` : `${complaint}.`];
}

/** The options with their defaults. `placeOf` says where the option at a path was written. */
export function parseOptions(stage: AnyStage, options: unknown, placeOf: (path: PropertyKey[]) => string): object {
  const parsed = stage.options.safeParse(options, { reportInput: true });
  if (parsed.success) return parsed.data as object;
  const [path, message] = explainIssues(parsed.error.issues, stage.options, 'option');
  throw new UsageError(`${placeOf(path)}: ${stage.name}: ${message}`);
}

export const optionsOf = ({ stage, options, place }: Step): Record<string, unknown> =>
  parseOptions(stage, options, () => place) as Record<string, unknown>;

function describeStep(step: Step, input: TensorSpec | undefined): TensorSpec {
  const { stage } = step;
  const options = optionsOf(step);
  try {
    if (isReader(stage)) return step.probed ?? stage.describe(options);
    if (!input) throw new UsageError('must come after a reader.');
    const onSamples = 'apply' in stage && !(input.continuous && stage.wholeRecording?.(options));
    if (input.continuous && onSamples) throw new UsageError('works on samples, so it must come after window.');
    if (!input.continuous && !onSamples)
      throw new UsageError('works on a whole recording, so it must come between read-signal and window.');
    return stage.describe(input, options);
  } catch (error) {
    throw new UsageError(located(`${step.place}: ${stage.name}`, error).message, { cause: error });
  }
}

/** Carries a description through a chain, and returns it after each step. */
export function describeChain(chain: Chain): TensorSpec[] {
  const specs: TensorSpec[] = [];
  for (const step of chain) specs.push(describeStep(step, specs.at(-1)));
  return specs;
}

export const specOf = (chain: Chain): TensorSpec => itemAt(describeChain(chain), -1);

/** Loading a pipeline has checked that each chain starts with one. */
export const readerOf = (chain: Chain): Reader => itemAt(chain, 0).stage as Reader;
