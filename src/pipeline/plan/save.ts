import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isDeepStrictEqual } from 'node:util';
import { Document } from 'yaml';
import { packagePath } from '../../package.js';
import { DEFAULT_OUTPUT } from '../recipe/load.js';
import type { Plan, PlannedStep } from './plan.js';

/** Writes a plan as a pipeline file that pins every choice, and so gives the same bytes with no other option. */
export function savePipeline({ description, outputs }: Plan, path: string, emit?: string[]): void {
  const folder = dirname(resolve(path));
  const document = new Document();
  const entries = (steps: PlannedStep[]) =>
    steps.map(({ stage, module, options }) => ({
      [module ? relative(folder, fileURLToPath(module)) : stage]: document.createNode(options, {
        flow: true,
        aliasDuplicateObjects: false,
      }),
    }));

  const first = outputs[0]!.steps;
  const parting = first.findIndex((step, i) => outputs.some(({ steps }) => !isDeepStrictEqual(steps[i], step)));
  const shared = parting < 0 ? first.length : Math.max(parting, 1);
  const named = outputs.length > 1 || outputs[0]!.name !== DEFAULT_OUTPUT;
  document.contents = document.createNode({
    description,
    stages: entries(first.slice(0, shared)),
    outputs: named
      ? Object.fromEntries(outputs.map(({ name, steps }) => [name, entries(steps.slice(shared))]))
      : undefined,
    emit,
  });
  document.commentBefore = ` yaml-language-server: $schema=${packagePath('pipelines/pipeline.schema.json')}`;
  mkdirSync(folder, { recursive: true });
  writeFileSync(path, document.toString({ lineWidth: 120 }));
}
