import { setImmediate } from 'node:timers/promises';
import { recordShard } from '../../cluster/shard-records.js';
import { applyChange, planChange } from '../../store/change/change.js';
import { checkFolder } from '../../store/change/ownership.js';
import { fileBytes } from '../../store/change/preflight.js';
import { datasetOf, type Job } from '../../store/job.js';
import { withJournals } from '../../store/state/journal.js';
import { changedSources, finish, removeFailed } from '../../store/write/finish.js';
import { type RunTotals, summarise } from '../../store/write/totals.js';
import { isPackSink } from '../../targets/sink.js';
import { grouped } from '../../wording.js';
import { convert } from '../../workers/convert.js';
import { withFailures } from '../../workers/scheduler.js';
import type { RunDestination } from './call.js';
import { describeOutput } from './clipping.js';
import type { PreparedOutput, PrepareResult } from './options.js';
import type { PlannedJob } from './plan-job.js';

const MANY_SAMPLES = 50_000;

/** The part of a run that holds the dataset's lock. A shard leaves the records to `merge`. */
async function write({ job, policy, threads, selection, lists }: PlannedJob, isShard: boolean) {
  const { workspace } = job;
  const change = planChange(job, policy);
  // An interruption that came during the checks is delivered now, before anything changes.
  await setImmediate();
  threads.signal?.throwIfAborted();
  await workspace.inTurn(() => applyChange(job, change, policy.choice), threads.signal);
  const made = await convert(job, change, threads);

  return withJournals(workspace, async (journalOf) => {
    const converted = withFailures(made, changedSources(job, change, journalOf), threads.maxFailed);
    const { failures } = converted;
    if (failures.length > 0) await workspace.inTurn(() => removeFailed(job, change, failures, journalOf));
    const about = { inputs: selection.input, failures };
    if (isShard) recordShard(job, { ...about, selection, lists });
    const summary = isShard ? summarise(job, failures, journalOf) : finish(job, change, about, journalOf);
    for (const warning of summary.warnings) job.warn(warning);
    return { ...converted, ...summary };
  });
}

function describeOutputs({ outputs, workspace, warn }: Job, tallies: RunTotals['tallies'] = {}): PreparedOutput[] {
  return outputs.map((output) => ({
    ...describeOutput(output, tallies[output.name]?.counts, warn),
    folder: workspace.tensorsOf(output.name),
    fileBytes: fileBytes(output),
    packed: isPackSink(output.sink),
  }));
}

export async function writeDataset(planned: PlannedJob, { dryRun, shard }: RunDestination): Promise<PrepareResult> {
  const { job, policy, threads } = planned;
  const { plan, sources, target, workspace, labelling } = job;
  const { signal } = threads;
  if (dryRun) planChange(job, policy);
  else checkFolder(job, policy.overwrite);
  const done = dryRun ? undefined : await workspace.exclusively(() => write(planned, shard !== undefined), signal);
  planned.save();

  const samples = done?.samples ?? 0;
  if (samples >= MANY_SAMPLES && samples > sources.length && !isPackSink(job.outputs[0].sink))
    job.warn(
      `${grouped(samples)} files per output are slow to write, copy and list. --target stacked writes one array instead.`,
    );
  const outputs = describeOutputs(job, done?.tallies);
  const dataset = datasetOf(job);
  const written = Math.min(done?.written ?? 0, samples);
  return {
    written,
    reused: samples - written,
    failed: done?.failures.length ?? 0,
    failures: done?.failures ?? [],
    sources: sources.length,
    passedOver: planned.passedOver,
    labels: labelling.origin || undefined,
    target: target.name,
    outputs,
    map: dataset.map,
    usage: target.usage?.(dataset),
    assumptions: plan.assumptions,
    decisions: [...(labelling.decisions ?? [])],
    shard,
    profile: done?.times,
    warnings: [...planned.warnings],
    seconds: (Date.now() - planned.plannedAt) / 1000,
  };
}
