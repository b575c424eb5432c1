// The map, samples.jsonl and the manifest: written from the journals, and only for a subset that is complete.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { DataError } from '../errors.js';
import { withFile } from '../formats/bytes.js';
import { npyHeader } from '../formats/npy.js';
import { formatMapLine, mapFileName } from '../formats/val-map.js';
import { version } from '../package.js';
import type { Source } from '../sources/source.js';
import { Notes, type Tally } from '../stages/notes.js';
import { counted, grouped, some } from '../wording.js';
import type { Job } from './job.js';
import { isComplete, type JournalEntry, JournalIndex } from './journal.js';
import * as prepared from './records.js';
import { type Manifest, readManifest, readSamples, SAMPLES, type SampleRecord } from './records.js';
import { isStackCurrent, stackName, writeStack } from './stack.js';
import { writeManifest } from './withdraw.js';
import type { Draft } from './workspace.js';

export type About = Pick<prepared.SubsetRecord, 'inputs' | 'classes' | 'failures'>;

export interface Published {
  samples: number;
  /** For each output, the totals of what the stages counted. */
  tallies: Record<string, Tally>;
}

function copyOtherSubsets({ workspace, subset: own }: Job, manifest: Manifest | undefined, draft: Draft): void {
  if (!manifest || Object.keys(manifest.subsets).every((name) => name === own)) return;
  for (const sample of readSamples(workspace.folder)) {
    const outputs = sample.subset === own ? undefined : manifest.subsets[sample.subset]?.outputs;
    if (!outputs) continue;
    const files = Object.fromEntries(outputs.map((output) => [output, sample.outputs[output]]));
    draft.write(`${JSON.stringify({ ...sample, outputs: files })}\n`);
  }
}

/** An output from an earlier run stays in the subset if it holds every sample, made from the same sources. */
function earlierOutputs(
  job: Job,
  manifest: Manifest | undefined,
  sources: readonly Source[],
  current: JournalIndex,
): string[] {
  const others = manifest?.subsets[job.subset]?.outputs.filter(
    (output) => !job.plan.outputs.some(({ name }) => name === output),
  );
  const outline = (entries: JournalEntry[]) =>
    entries
      .map(
        ({ stamp, count, samples }) => `${stamp} ${count} ${count > 1 ? JSON.stringify(samples().at(-1)!.facts) : ''}`,
      )
      .join();
  return (others ?? []).filter((output) => {
    const journal = new JournalIndex(job.workspace.stateOf(output));
    const alike = sources.every(({ name }) => outline(journal.entriesOf(name)) === outline(current.entriesOf(name)));
    const whole = alike && (!job.target.stacks || isStackCurrent(job, output, sources));
    journal.close();
    if (!whole)
      job.warn(
        `the output "${output}" lacks some samples of ${mapFileName(job.subset)}; add it to --emit to bring it up to date.`,
      );
    return whole;
  });
}

/** Adds up what the stages counted, and gathers the sources of which they warned. */
class Totals {
  readonly notes: Record<string, Notes> = {};
  readonly warned = new Map<string, Set<string>>();

  get warnings(): string[] {
    return [...this.warned].map(
      ([warning, names]) =>
        `${names.size > 3 ? `${counted(names.size, 'source')}, ` : ''}${some([...names])}: ${warning}.`,
    );
  }

  add(output: string, { source, counts, warnings = [] }: JournalEntry): void {
    this.notes[output] ??= new Notes();
    this.notes[output].add({ counts });
    for (const warning of warnings)
      this.warned.set(warning, (this.warned.get(warning) ?? new Set<string>()).add(source));
  }
}

function* recordsOf(
  source: Source,
  subset: string,
  journals: ReadonlyMap<string, JournalIndex>,
  totals: Totals,
): Generator<SampleRecord> {
  const byOutput = [...journals].map(([output, journal]) => ({ output, entries: journal.entriesOf(source.name) }));
  if (!byOutput.every(({ entries }) => isComplete(entries)))
    throw new DataError(`${source.name} changed during the run. Repeat the command.`);
  for (const unit of byOutput[0]!.entries.keys()) {
    const made = byOutput.map(({ output, entries }) => {
      totals.add(output, entries[unit]!);
      return { output, samples: entries[unit]!.samples() };
    });
    for (const [index, { name, facts, label = source.label }] of made[0]!.samples.entries()) {
      const outputs: SampleRecord['outputs'] = {};
      for (const { output, samples } of made) {
        const { file, bytes, crc32, shape, facts: own } = samples[index]!;
        const differs = own !== facts && JSON.stringify(own) !== JSON.stringify(facts);
        outputs[output] = { file, bytes, crc32, shape, facts: differs ? own : undefined };
      }
      const identity = { name, subset, source: source.name, label };
      yield Object.assign({}, identity, facts, identity, { outputs });
    }
  }
}

/** The totals of a shard, which writes no records. */
export function summarise({ plan, sources, workspace, warn }: Job, failed: ReadonlySet<string>): Published {
  const totals = new Totals();
  let samples = 0;
  for (const [i, { name: output }] of plan.outputs.entries()) {
    const journal = new JournalIndex(workspace.stateOf(output));
    for (const { name } of sources) {
      for (const entry of failed.has(name) ? [] : journal.entriesOf(name)) {
        totals.add(output, entry);
        if (i === 0) samples += entry.count;
      }
    }
    journal.close();
  }
  for (const warning of totals.warnings) warn(warning);
  return { samples, tallies: totals.notes };
}

/** A forgotten --subset or --labels would otherwise replace a map in silence. */
function warnOfLoss(
  { workspace, subset, warn }: Job,
  earlier: prepared.SubsetRecord | undefined,
  { samples, inputs }: prepared.SubsetRecord,
  labelled: boolean,
): void {
  const path = join(workspace.folder, mapFileName(subset));
  if (!earlier || !existsSync(path)) return;
  if (samples < earlier.samples)
    warn(
      `${path} had ${counted(earlier.samples, 'line')} and now has ${grouped(samples)}; the other tensors stay. --subset writes another map beside it.`,
    );
  else if (!earlier.inputs.some((input) => inputs.includes(input)))
    warn(
      `${path} was made from ${earlier.inputs.join(', ')}. Tensors that it no longer lists stay in the folder; --overwrite removes them.`,
    );
  if (!labelled && withFile(path, (bytes) => bytes.read(0, Math.min(bytes.size, 8192)).includes(9)))
    warn(`${path} had labels, and now has none. Repeat the run with --labels.`);
}

export function publish(job: Job, about: About): Published {
  const { failures } = about;
  const { workspace, plan, subset, target } = job;
  const before = existsSync(join(workspace.folder, SAMPLES)) ? readManifest(workspace.folder) : undefined;
  const failed = new Set(failures.map(({ source }) => source));
  const sources = job.sources.filter(({ name }) => !failed.has(name));
  const journals = new Map(plan.outputs.map(({ name }) => [name, new JournalIndex(workspace.stateOf(name))]));
  const map = workspace.draft(join(workspace.folder, mapFileName(subset)));
  const lines = workspace.draft(join(workspace.folder, SAMPLES));
  const totals = new Totals();
  const specs = { ...before?.outputs, ...Object.fromEntries(plan.outputs.map(({ name, spec }) => [name, spec])) };
  let [samples, labelled] = [0, false];
  try {
    for (const output of earlierOutputs(job, before, sources, [...journals.values()][0]!)) {
      journals.set(output, new JournalIndex(workspace.stateOf(output)));
    }
    // numpy leaves room for the first length to grow, so a header's size does not depend on it.
    const stacks = target.stacks ? [...journals.keys()] : [];
    const starts = stacks.map(
      (output) => npyHeader(specs[output]!.dtype, [1, ...(specs[output]!.shape as number[])]).length,
    );
    copyOtherSubsets(job, before, lines);
    for (const source of sources) {
      for (const record of recordsOf(source, subset, journals, totals)) {
        for (const [i, output] of stacks.entries()) {
          const stored = record.outputs[output]!;
          Object.assign(stored, { file: stackName(subset), offset: starts[i]! + samples * stored.bytes });
        }
        if (job.sampleLabels) record.label = job.sampleLabels.labelOf(record.name, samples);
        map.write(
          formatMapLine(target.mapsFiles ? record.outputs[plan.outputs[0]!.name]!.file : record.name, record.label),
        );
        lines.write(`${JSON.stringify(record)}\n`);
        samples++;
        labelled ||= record.label !== undefined;
      }
    }
    job.sampleLabels?.finish(samples);
    for (const output of target.stacks && samples > 0 ? plan.outputs : []) {
      if (!isStackCurrent(job, output.name, sources)) writeStack(job, output, sources, journals.get(output.name)!);
    }
  } finally {
    for (const journal of journals.values()) journal.close();
  }
  const { warnings } = totals;
  if (samples === 0) {
    throw new DataError([
      'no sample was made.',
      ...warnings,
      ...failures.slice(0, 5).map(({ source, reason }) => `${source}: ${reason}`),
    ]);
  }
  for (const warning of warnings) job.warn(warning);

  const made = plan.outputs.map(({ name, spec, fingerprint, steps }): [string, prepared.OutputRecord] => [
    name,
    { ...spec, fingerprint, pipeline: { name: plan.name, stages: steps } },
  ]);
  const outputs = { ...before?.outputs, ...Object.fromEntries(made) };
  const held = Object.keys(outputs).filter((output) => journals.has(output));
  const record = { map: mapFileName(subset), samples, outputs: held, ...about };
  warnOfLoss(job, before?.subsets[subset], record, labelled);
  for (const draft of [map, lines]) draft.flush();
  workspace.mark(mapFileName(subset));
  for (const draft of [lines, map]) draft.commit();
  writeManifest(workspace, {
    formatVersion: prepared.FORMAT_VERSION,
    target: target.name,
    outputs,
    subsets: { ...before?.subsets, [subset]: record },
    versions: { tensorprep: version, node: process.versions.node },
  });
  return { samples, tallies: totals.notes };
}
