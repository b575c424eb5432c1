import { join } from 'node:path';
import { mapFileName } from '../formats/val-map.js';
import type { Labelling } from '../labels/labels.js';
import { type Plan, type PlannedOutput, roleOf } from '../pipeline/plan/plan.js';
import type { Source } from '../sources/source.js';
import { targetNamed } from '../targets/index.js';
import type { Sink, SinkSpec } from '../targets/sink.js';
import type { Dataset, DatasetOutput, ModelInput, Target } from '../targets/target.js';
import type { Workspace } from './state/workspace.js';

/** For whom a run writes. It is plain data, so that workers and `merge` can be given it. */
export interface Consumer {
  target: string;
  batch?: number;
  /** `feeds` names the input that each output is for. */
  model?: { path: string; inputs: ModelInput[]; feeds: Record<string, string | undefined> };
  aipp?: string;
}

export interface JobOutput extends PlannedOutput {
  destination: SinkSpec;
  sink: Sink;
}

export function outputsOf(plan: Plan, { target, batch, model }: Consumer): [JobOutput, ...JobOutput[]] {
  const [first, ...others] = plan.outputs.map((output) => {
    const { name, spec } = output;
    const index = model?.inputs.findIndex((input) => input.name === model.feeds[name]) ?? -1;
    const input = model?.inputs[index];
    const destination = { name, spec, batch, input: input && { ...input, index } };
    return { ...output, destination, sink: targetNamed(target).sink(destination) };
  });
  if (!first) throw new Error('a plan has at least one output.');
  return [first, ...others];
}

interface JobParts {
  plan: Plan;
  consumer: Consumer;
  subset: string;
  /** Those of the whole subset, in the order of the map. */
  sources: readonly Source[];
  labelling: Labelling;
  workspace: Workspace;
  warn(message: string): void;
}

/** One run, with every choice made. */
export interface Job extends JobParts {
  target: Target;
  outputs: readonly [JobOutput, ...JobOutput[]];
  /** The sources that this shard converts: every nth, so that large neighbours go to different shards. */
  share: readonly Source[];
}

export function jobOf(parts: JobParts): Job {
  const { plan, consumer, sources, workspace } = parts;
  const { index, count } = workspace.shard;
  return {
    ...parts,
    target: targetNamed(consumer.target),
    outputs: outputsOf(plan, consumer),
    share: count === 1 ? sources : sources.filter((_, position) => position % count === index),
  };
}

export function datasetOf({ workspace, subset, consumer, plan, sources, outputs: [first, ...others] }: Job): Dataset {
  const placed = ({ name, destination, deviceWork, steps }: JobOutput): DatasetOutput => ({
    ...destination,
    folder: workspace.tensorsOf(name),
    deviceWork,
    normalized: steps.some((step) => roleOf(step) === 'normalize'),
  });
  return {
    folder: workspace.folder,
    subset,
    map: join(workspace.folder, mapFileName(subset)),
    sources: sources.length,
    outputs: [placed(first), ...others.map(placed)],
    model: consumer.model,
    aipp: consumer.aipp,
    tasks: Object.keys(plan.scoring ?? {}),
  };
}
