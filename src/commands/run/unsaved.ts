// `run --verify` without --output: the tensors go from the workers to the model, and none is kept.

import { type LayerVerifying, verifyWithLayers } from '../../diagnose/layers/layers.js';
import { DataError } from '../../errors.js';
import type { RecipeRequest } from '../../inputs/inputs.js';
import { isSavedPipeline, pipelineText } from '../../pipeline/plan/save.js';
import { resultKindOf } from '../../results/index.js';
import { type Labelled, labelledOf } from '../../results/labelled.js';
import { Bindings } from '../../results/runtime/bindings.js';
import type { SampleRecord } from '../../store/records.js';
import type { SampleTensors } from '../../store/tensors.js';
import { reserveFile } from '../../store/user-files.js';
import { UnsavedTensors } from '../../workers/unsaved/unsaved-tensors.js';
import type { RunCall } from './call.js';
import { describeOutput } from './clipping.js';
import type { UnsavedResult } from './options.js';
import { planInputs } from './plan-job.js';

function labelledTensors(data: UnsavedTensors): Labelled<SampleTensors> {
  const truths = data.newTruths();
  let isFirstWalk = true;
  function samples() {
    const walk = data.samples(isFirstWalk ? truths : truths.again());
    isFirstWalk = false;
    return walk;
  }
  return labelledOf(data, samples, () => truths.finish());
}

/** Saved results are matched with all the samples at once, and scored by their facts, which only converting gives. */
async function withFacts(labelled: Labelled<SampleTensors>, { model, emit, onProgress }: LayerVerifying) {
  const { data } = labelled;
  const records: SampleRecord[] = [];
  const { output } = new Bindings(data, model, emit).main();
  for await (const { sample } of data.stream(labelled.samples(), [output])) {
    records.push(sample);
    onProgress?.(records.length, labelled.count);
  }
  return { ...labelled, count: records.length, samples: () => records.values() };
}

export async function scoreUnsaved(
  call: RunCall,
  request: RecipeRequest,
  verifying: LayerVerifying,
): Promise<UnsavedResult> {
  const startedAt = Date.now();
  const { inputs, destination, evaluation } = call;
  const { savePipeline, threads } = destination;
  const { planned, warnings, warn } = await planInputs(call, request);
  const { plan, sources, strays, labelling } = planned;
  const pipelineFile =
    savePipeline &&
    reserveFile(savePipeline, { flag: '--save-pipeline', reads: verifying.reads, isOurs: isSavedPipeline });
  const keepsOrder = evaluation.against.some((path) => !resultKindOf(path).runsModel);
  const isStream = Boolean(call.model.carried?.length);
  const options = { ...threads, listedAt: inputs.madeAt, inputs: inputs.paths, keepsOrder: keepsOrder || isStream };

  return UnsavedTensors.use(planned, options, async (data) => {
    const requireSamples = (samples: number) => {
      const failures = data.failures.slice(0, 5).map(({ source, reason }) => `${source}: ${reason}`);
      if (samples === 0) throw new DataError(['no sample was made.', ...data.totals.summary(0).warnings, ...failures]);
    };
    requireSamples(data.record.samples);
    const labelled = labelledTensors(data);
    const verification = await verifyWithLayers(
      keepsOrder ? await withFacts(labelled, verifying) : labelled,
      verifying,
    );
    requireSamples(verification.samples);
    if (pipelineFile) pipelineFile.write(pipelineText(plan, savePipeline));
    const totals = data.totals.summary(verification.samples);
    for (const warning of totals.warnings) warn(warning);
    const outputs = plan.outputs.map((output) => describeOutput(output, totals.tallies[output.name]?.counts, warn));
    return {
      written: 0,
      reused: 0,
      failed: data.failures.length,
      failures: data.failures,
      sources: sources.length,
      passedOver: strays.length,
      labels: labelling.origin || undefined,
      outputs,
      assumptions: plan.assumptions,
      decisions: [...(labelling.decisions ?? [])],
      warnings: [...warnings],
      seconds: (Date.now() - startedAt) / 1000,
      verification,
    };
  });
}
