// Parts a picture's recipe where its 8-bit pixels become the model's values, for whatever does the second part elsewhere.
import { UsageError } from '../../errors.js';
import { itemAt } from '../../lists.js';
import { builtInStages } from '../../stages/index.js';
import { isPixels } from '../../stages/picture/geometry.js';
import type { BuiltInStage } from '../../stages/stage.js';
import type { Normalizing, TensorSpec } from '../../tensor/tensor.js';

export interface DescribedStep {
  stage: string;
  module?: string;
  options: Record<string, unknown>;
  /** What comes out of it. */
  spec: TensorSpec;
}

/** A stage that some other form of a recipe has no way to say. */
export class UnstatedStageError extends UsageError {
  constructor(
    readonly stage: string,
    readonly reason: string,
  ) {
    super(`cannot state the stage ${stage}: ${reason}`);
  }
}

export const builtInOf = ({ stage, module }: DescribedStep): Partial<BuiltInStage> | undefined =>
  module ? undefined : (builtInStages.get(stage) as Partial<BuiltInStage> | undefined);

export const isPointwise = (step: DescribedStep): boolean => builtInOf(step)?.pointwise?.(step.options) ?? false;

export const holdsPixels = (spec: TensorSpec): boolean =>
  isPixels(spec) && spec.channels !== undefined && !spec.quantization;

export interface ValueSteps {
  /** The reader, and the steps that give pixels of the final size. */
  before: DescribedStep[];
  pixels: TensorSpec;
  /** Each works on one value at a time. */
  steps: DescribedStep[];
}

export function valueStepsOf(all: readonly DescribedStep[]): ValueSteps {
  const reader = itemAt(all, 0);
  if (!holdsPixels(reader.spec)) throw new UnstatedStageError(reader.stage, 'it does not give 8-bit pictures.');
  const end = all.findLastIndex((step) => !isPointwise(step)) + 1;
  const before = all.slice(0, end);
  const last = itemAt(before, -1);
  if (before.some(({ spec }) => !holdsPixels(spec)))
    throw new UnstatedStageError(last.stage, 'it neither gives 8-bit pixels nor works on one value at a time.');
  return { before, pixels: last.spec, steps: all.slice(end) };
}

/** What the steps do to a pixel, in the order of the last one's channels. Quantising and casting are left out. */
export function normalizingOf({ pixels, steps }: ValueSteps): Normalizing {
  const terms = ((steps.at(-1)?.spec ?? pixels).channels ?? []).map((name) =>
    steps.reduce(
      (sofar, step) => {
        const channel = step.spec.channels?.indexOf(name) ?? -1;
        const own = channel < 0 ? undefined : builtInOf(step)?.linear?.(step.options, channel);
        return own ? { mean: sofar.mean + own.mean * sofar.std, std: sofar.std * own.std } : sofar;
      },
      { mean: 0, std: 1 },
    ),
  );
  // A product such as 0.485 * 255 is not quite 123.675.
  const tidy = (value: number) => Number(value.toPrecision(12));
  return { mean: terms.map(({ mean }) => tidy(mean)), std: terms.map(({ std }) => tidy(std)) };
}
