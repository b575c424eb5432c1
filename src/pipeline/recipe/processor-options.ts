// What the readers of processors' configs share. An option that is not known is an error, never ignored.
import * as z from 'zod';
import { messageOf, UsageError } from '../../errors.js';
import { readText } from '../../formats/text.js';
import { isJsonObject, type Json } from '../../models/metadata/claims.js';
import { explainIssues } from './pipeline.js';

/** A stage as a pipeline file lists it. */
export type StageEntry = string | Record<string, object>;

export interface ProcessorRecipe {
  stages: StageEntry[];
  /** Further stages for each output, where the processor makes several. */
  outputs?: Record<string, StageEntry[]>;
  /** Settings for `--set` that stand for several others. */
  presets?: Record<string, string[]>;
  /** Settings for the tasks, as under a pipeline file's `scoring`. */
  scoring?: Record<string, Record<string, unknown>>;
}

export const length = z.int().min(1);
export const numbers = z.union([z.number(), z.array(z.number())]);

export function readJson(path: string): Json {
  try {
    const value = JSON.parse(readText(path, 'the --processor file'));
    if (isJsonObject(value)) return value;
    throw new SyntaxError('it is not an object');
  } catch (cause) {
    throw cause instanceof SyntaxError
      ? new UsageError(`${path} is not a JSON config: ${messageOf(cause)}`, { cause })
      : cause;
  }
}

/** transformers takes a switch that is null as off. Any other null is left out, and so has its default. */
export const withoutNulls = (values: Json): Json =>
  Object.fromEntries(
    Object.entries(values).flatMap(([name, value]) => {
      if (value !== null) return [[name, value]];
      return name.startsWith('do_') ? [[name, false]] : [];
    }),
  );

export function parsed<Schema extends z.ZodType>(schema: Schema, values: Json, path: string): z.output<Schema> {
  const result = schema.safeParse(withoutNulls(values), { reportInput: true });
  if (result.success) return result.data;
  const [, message] = explainIssues(result.error.issues, schema, 'option');
  throw new UsageError([
    `${path}: ${message.replace(/ Valid: \w+_.*/, '')}`,
    'What is not implemented is never ignored. Write the recipe as a pipeline file.',
  ]);
}
