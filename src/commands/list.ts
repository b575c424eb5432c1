import * as z from 'zod';
import { builtInPipelineNames, loadPipeline } from '../pipeline/recipe/load.js';
import { builtInStages } from '../stages/index.js';
import { targets } from '../targets/index.js';

interface OptionEntry {
  name: string;
  description: string;
  required: boolean;
  default?: unknown;
  values?: unknown[];
}

function optionEntries(options: z.ZodType): OptionEntry[] {
  const { properties = {}, required = [] } = z.toJSONSchema(options, { io: 'input' });
  return Object.entries(properties as Record<string, z.core.JSONSchema.BaseSchema>).map(([name, schema]) => ({
    name,
    description: schema.description ?? '',
    required: required.includes(name),
    default: schema.default,
    values: schema.enum,
  }));
}

/** The built-in pipelines, stages and targets. */
export async function catalogue() {
  const pipelines = await Promise.all(builtInPipelineNames().map((name) => loadPipeline(name)));
  return {
    pipelines: pipelines.map(({ name, description = '', chains }) => ({
      name,
      description,
      outputs: [...chains.keys()],
    })),
    stages: [...builtInStages.values()].map(({ name, summary = '', options }) => ({
      name,
      description: summary,
      options: optionEntries(options),
    })),
    targets: targets.map(({ name, summary }) => ({ name, description: summary })),
  };
}
