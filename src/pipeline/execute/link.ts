import type { BuiltInStage } from '../../stages/stage.js';
import type { TensorSpec } from '../../tensor/tensor.js';
import type { PlannedStep } from '../plan/plan.js';

/** A planned step with its stage loaded, and the description of what it gets. */
export interface Link extends PlannedStep {
  definition: BuiltInStage;
  input: TensorSpec;
}
