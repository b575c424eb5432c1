// Reads the shown samples again from their sources: a picture whole, or a window before any filtering or scaling.

import { unlessFailed } from '../errors.js';
import { findSourcesAgain, readerOf } from '../inputs/source-reader.js';
import { sampleIndex } from '../inputs/stack.js';
import { sourceSteps } from '../pipeline/execute/display.js';
import { Executor } from '../pipeline/execute/executor.js';
import { withCuts } from '../pipeline/execute/stream.js';
import type { PlannedStep } from '../pipeline/plan/plan.js';
import { preloaded, type Source } from '../sources/source.js';
import { Notes } from '../stages/notes.js';
import type { SampleRecord } from '../store/records.js';
import { copyOf, type Tensor } from '../tensor/tensor.js';

const OUTPUT = 'source';

async function sourcesNamed(
  names: ReadonlySet<string>,
  inputs: readonly string[],
  steps: readonly PlannedStep[],
): Promise<Source[]> {
  // An array's samples are shown as they are, so its source adds nothing.
  if (readerOf(steps).reader.reads === 'array') return [];
  return preloaded((await findSourcesAgain(inputs, steps)).filter(({ name }) => names.has(name)));
}

/** The function gives undefined for a sample whose source is gone. */
export async function originalsOf(
  samples: readonly SampleRecord[],
  inputs: readonly string[],
  allSteps: readonly PlannedStep[],
): Promise<(sample: SampleRecord) => Promise<Tensor | undefined>> {
  const steps = sourceSteps(allSteps);
  const executor = await Executor.create({ outputs: [{ name: OUTPUT, steps }] });
  const names = new Set(samples.map(({ source }) => source));
  const sources = (await unlessFailed(sourcesNamed(names, inputs, steps))) ?? [];

  return async ({ name, source: sourceName }) => {
    const source = sources.find((each) => each.name === sourceName);
    if (!source) return undefined;
    let tensor: Tensor | undefined;
    const keep = (_: string, made: Tensor) => {
      tensor = copyOf(made);
    };
    await unlessFailed(
      withCuts(steps, source, async (cuts) => {
        const index = cuts.numbered ? sampleIndex(name, sourceName, cuts.count) : 0;
        if (index !== undefined) await executor.run({ ...cuts, perUnit: 1 }, index, [OUTPUT], new Notes(), keep);
      }),
    );
    return tensor;
  };
}
