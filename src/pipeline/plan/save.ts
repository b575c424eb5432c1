import { createHash } from 'node:crypto';
import { dirname, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isDeepStrictEqual } from 'node:util';
import { Document } from 'yaml';
import { packagePath } from '../../package.js';
import { DEFAULT_OUTPUT, withModules } from '../recipe/pipeline.js';
import type { Plan, PlannedStep } from './plan.js';

const SCHEMA_COMMENT = '# yaml-language-server: $schema=';
const MARK = '# Saved by tensorprep. Checksum: ';

const checksumOf = (body: string) => createHash('sha256').update(body).digest('hex').slice(0, 8);

/** Whether a file is one that `pipelineText` gave, and has not been edited since. */
export function isSavedPipeline(text: string): boolean {
  const [, mark, ...body] = text.split('\n');
  return mark === MARK + checksumOf(body.join('\n'));
}

/**
 * A plan as a pipeline file that pins every choice, and so gives the same bytes with no other option.
 * Users' stages are named relative to `path`, where the file will lie.
 */
export function pipelineText({ description, outputs, scoring }: Plan, path: string, emit?: string[]): string {
  const folder = dirname(resolve(path));
  const document = new Document();
  const entries = (steps: PlannedStep[]) =>
    steps.map(({ stage, module, options }) => ({
      [module ? relative(folder, fileURLToPath(module)) : stage]: document.createNode(options, {
        flow: true,
        aliasDuplicateObjects: false,
      }),
    }));

  const first = outputs[0]?.steps ?? [];
  const parting = first.findIndex((step, i) => outputs.some(({ steps }) => !isDeepStrictEqual(steps[i], step)));
  const shared = parting < 0 ? first.length : Math.max(parting, 1);
  const named = outputs.some(({ name }) => name !== DEFAULT_OUTPUT);
  document.contents = document.createNode({
    description,
    stages: entries(first.slice(0, shared)),
    outputs: named
      ? Object.fromEntries(outputs.map(({ name, steps }) => [name, entries(steps.slice(shared))]))
      : undefined,
    emit,
    normalizing: outputs.length === 1 ? outputs[0]?.spec.normalizing : undefined,
    scoring: withModules(scoring, (module) => relative(folder, resolve(module))),
  });
  const body = document.toString({ lineWidth: 120 });
  return `${SCHEMA_COMMENT}${packagePath('pipelines/pipeline.schema.json')}\n${MARK}${checksumOf(body)}\n${body}`;
}
