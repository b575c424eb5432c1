// The map, samples.jsonl and the manifest: written from the journals, and only for a subset that is complete.
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as prepared from '../datasets/prepared.js';
import {
  MANIFEST,
  type Manifest,
  readManifest,
  readSamples,
  SAMPLES,
  type SampleRecord,
} from '../datasets/prepared.js';
import { DataError } from '../errors.js';
import type { Source } from '../formats/source.js';
import { formatMapLine, mapFileName } from '../formats/val-map.js';
import { version } from '../package.js';
import type { Job } from './job.js';
import { isComplete, type JournalEntry, JournalIndex } from './journal.js';
import type { Draft, Workspace } from './workspace.js';

export interface Published {
  samples: number;
  /** For each output, the totals of what the stages counted. */
  counts: Record<string, Record<string, number>>;
}

const writeManifest = (workspace: Workspace, manifest: Manifest) =>
  workspace.writeWhole(join(workspace.folder, MANIFEST), `${JSON.stringify(manifest, null, 2)}\n`);

/** Takes an output out of the subsets that hold one of `sources`, or out of all, before its files change. */
export function withdraw(workspace: Workspace, output: string, sources?: ReadonlySet<string>): void {
  const manifest = readManifest(workspace.folder);
  if (!manifest?.outputs[output]) return;
  const touched = new Set(sources ? [] : Object.keys(manifest.subsets));
  for (const { subset, source } of sources ? readSamples(workspace.folder) : [])
    if (sources!.has(source)) touched.add(subset);
  for (const name of touched) {
    const subset = manifest.subsets[name];
    if (!subset) continue;
    subset.outputs = subset.outputs.filter((other) => other !== output);
    if (subset.outputs.length > 0) continue;
    rmSync(join(workspace.folder, mapFileName(name)), { force: true });
    delete manifest.subsets[name];
  }
  if (!sources) delete manifest.outputs[output];
  if (Object.keys(manifest.subsets).length > 0) writeManifest(workspace, manifest);
  else for (const file of [MANIFEST, SAMPLES]) rmSync(join(workspace.folder, file), { force: true });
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
    entries.map(({ stamp, samples }) => `${stamp} ${samples.map(({ name }) => name)}`).join();
  return (others ?? []).filter((output) => {
    const journal = new JournalIndex(job.workspace.stateOf(output));
    const whole = sources.every(({ name }) => outline(journal.entriesOf(name)) === outline(current.entriesOf(name)));
    journal.close();
    if (!whole)
      job.warn(
        `the output "${output}" lacks some samples of ${mapFileName(job.subset)}; add it to --emit to bring it up to date.`,
      );
    return whole;
  });
}

function* recordsOf(
  source: Source,
  subset: string,
  journals: ReadonlyMap<string, JournalIndex>,
  totals: Published['counts'],
) {
  const byOutput = [...journals].map(([output, journal]) => {
    const entries = journal.entriesOf(source.name);
    if (!isComplete(entries)) throw new DataError(`${source.name} changed during the run. Repeat the command.`);
    return { output, samples: entries.flatMap(({ samples }) => samples) };
  });
  for (const [index, { name, facts }] of byOutput[0]!.samples.entries()) {
    const outputs: SampleRecord['outputs'] = {};
    for (const { output, samples } of byOutput) {
      const { file, bytes, crc32, shape, counts, facts: own } = samples[index]!;
      const differs = own !== facts && JSON.stringify(own) !== JSON.stringify(facts);
      outputs[output] = { file, bytes, crc32, shape, ...(differs && { facts: own }) };
      const total = totals[output]!;
      for (const key in counts) total[key] = (total[key] ?? 0) + counts[key]!;
    }
    const identity = { name, subset, source: source.name, label: source.label };
    yield Object.assign({ ...identity }, facts, identity, { outputs }) satisfies SampleRecord;
  }
}

export function publish(job: Job, failures: prepared.Failure[], inputs: string[]): Published {
  const { workspace, plan, subset, target } = job;
  const before = existsSync(join(workspace.folder, SAMPLES)) ? readManifest(workspace.folder) : undefined;
  const failed = new Set(failures.map(({ source }) => source));
  const sources = job.sources.filter(({ name }) => !failed.has(name));
  const journals = new Map(plan.outputs.map(({ name }) => [name, new JournalIndex(workspace.stateOf(name))]));
  const map = workspace.draft(join(workspace.folder, mapFileName(subset)));
  const lines = workspace.draft(join(workspace.folder, SAMPLES));
  const published: Published = { samples: 0, counts: {} };
  try {
    for (const output of earlierOutputs(job, before, sources, [...journals.values()][0]!)) {
      journals.set(output, new JournalIndex(workspace.stateOf(output)));
    }
    for (const output of journals.keys()) published.counts[output] = {};
    copyOtherSubsets(job, before, lines);
    for (const source of sources) {
      for (const record of recordsOf(source, subset, journals, published.counts)) {
        map.write(
          formatMapLine(target.mapsFiles ? record.outputs[plan.outputs[0]!.name]!.file : record.name, record.label),
        );
        lines.write(`${JSON.stringify(record)}\n`);
        published.samples++;
      }
    }
  } finally {
    for (const journal of journals.values()) journal.close();
  }
  if (published.samples === 0) {
    throw new DataError([
      'no sample was made.',
      ...failures.slice(0, 5).map(({ source, reason }) => `${source}: ${reason}`),
    ]);
  }

  const made = plan.outputs.map(({ name, spec, fingerprint, steps }): [string, prepared.OutputRecord] => [
    name,
    { ...spec, fingerprint, pipeline: { name: plan.name, stages: steps } },
  ]);
  const outputs = { ...before?.outputs, ...Object.fromEntries(made) };
  const held = Object.keys(outputs).filter((output) => journals.has(output));
  const record = { map: mapFileName(subset), samples: published.samples, outputs: held, inputs, failures };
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
  return published;
}
