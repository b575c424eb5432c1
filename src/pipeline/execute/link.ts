import type { Notes } from '../../stages/notes.js';
import type { BuiltInStage, Role } from '../../stages/stage.js';
import type { Tensor, TensorSpec } from '../../tensor/tensor.js';
import type { PlannedStep } from '../plan/plan.js';

/** A planned step with its stage loaded, and the description of what it gets. */
export interface Link extends PlannedStep {
  definition: BuiltInStage;
  input: TensorSpec;
}

/** Several links done as one. */
export interface Fused {
  links: Link[];
  /** Gives undefined where it declines a sample, as on an overflow. The plain stages then do the work. */
  run(value: Tensor, notes: Notes): Tensor | undefined;
}

/** A user's stage may have the same role, but its arithmetic is unknown, so it is never fused. */
export const isBuiltIn = (link: Link | undefined, role: Role): link is Link =>
  link !== undefined && !link.module && link.definition.role === role;
