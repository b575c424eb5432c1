// Reads the shown samples again from their sources: a picture whole, or a window before any filtering or scaling.

import { existsSync } from 'node:fs';
import { basename } from 'node:path/posix';
import { unlessFailed } from '../errors.js';
import { spoolInMemory } from '../formats/spool.js';
import { searchOf } from '../inputs/look.js';
import { itemAt } from '../lists.js';
import { sourceSteps } from '../pipeline/execute/display.js';
import { Executor } from '../pipeline/execute/executor.js';
import { withCuts } from '../pipeline/execute/stream.js';
import type { Plan, PlannedStep } from '../pipeline/plan/plan.js';
import { findSources } from '../sources/find.js';
import { preloaded, type Source } from '../sources/source.js';
import { builtInStages } from '../stages/index.js';
import { Notes } from '../stages/notes.js';
import { isReader } from '../stages/read/reader.js';
import type { SampleRecord } from '../store/records.js';
import { copyOf, type Tensor } from '../tensor/tensor.js';

async function sourcesNamed(
  names: ReadonlySet<string>,
  inputs: readonly string[],
  first: PlannedStep,
): Promise<Source[]> {
  const reader = builtInStages.get(first.stage);
  // An array's samples are shown as they are, so its source adds nothing.
  if (!reader || !isReader(reader) || reader.reads === 'array') return [];
  const { accepts, group, cut } = searchOf({ reader, readerOptions: first.options });
  const bases = new Set([...names].map((name) => basename(name)));
  const { sources } = await findSources(inputs.filter(existsSync), {
    accepts: (file) => (group || bases.has(basename(file.name))) && accepts(file),
    avoid: [],
    cut,
  });
  return preloaded(((await group?.(sources)) ?? sources).filter(({ name }) => names.has(name)));
}

/** The function gives undefined for a sample whose source is gone. */
export async function originalsOf(
  samples: readonly SampleRecord[],
  inputs: readonly string[],
  allSteps: readonly PlannedStep[],
): Promise<(sample: SampleRecord) => Promise<Tensor | undefined>> {
  const steps = sourceSteps(allSteps);
  const output = { name: 'source', steps, spec: itemAt(steps, -1).spec, fingerprint: '', deviceWork: [] };
  const plan: Plan = { name: 'source', assumptions: [], outputs: [output] };
  const executor = await Executor.create(plan);
  const names = new Set(samples.map(({ source }) => source));
  const sources = (await unlessFailed(sourcesNamed(names, inputs, itemAt(steps, 0)))) ?? [];

  return async ({ name, source: sourceName }) => {
    const source = sources.find((each) => each.name === sourceName);
    if (!source) return undefined;
    const index = Number(name.slice(sourceName.length + 1));
    let tensor: Tensor | undefined;
    const keep = (_: string, made: Tensor) => {
      tensor = copyOf(made);
    };
    await unlessFailed(
      withCuts(
        plan,
        source,
        () => spoolInMemory,
        (cuts) => executor.run({ ...cuts, perUnit: 1 }, index, [output.name], new Notes(), keep),
      ),
    );
    return tensor;
  };
}
