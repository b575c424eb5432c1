import type { SampleLabels } from '../labels/labels.js';
import type { Plan } from '../pipeline/plan/plan.js';
import type { Source } from '../sources/source.js';
import type { Target } from '../targets/target.js';
import type { Workspace } from './workspace.js';

/** One run, with every choice made. */
export interface Job {
  plan: Plan;
  sources: readonly Source[];
  /** Where labels belong to samples rather than to their sources. */
  sampleLabels?: SampleLabels;
  target: Target;
  subset: string;
  workspace: Workspace;
  warn(message: string): void;
}
