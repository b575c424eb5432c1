// The map, samples.jsonl and the manifest: written from the journals, and only for a subset that is complete.
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { DataError } from '../../errors.js';
import { withFile } from '../../formats/bytes.js';
import { mapFileName } from '../../formats/val-map.js';
import { classOf } from '../../labels/truth.js';
import { version } from '../../package.js';
import type { Source } from '../../sources/source.js';
import { isPackSink, type Sink } from '../../targets/sink.js';
import { type ListedSample, mapLineOf } from '../../targets/target.js';
import { counted, grouped } from '../../wording.js';
import type { Draft } from '../files/draft.js';
import { datasetOf, type Job } from '../job.js';
import {
  earlierSamples,
  FORMAT_VERSION,
  type Manifest,
  type OutputRecord,
  outputRecordOf,
  readSamples,
  SAMPLES,
  type SubsetRecord,
} from '../records.js';
import { claimsIn, earlierManifest, keptChoice } from '../state/claims.js';
import { writeCompanions } from '../state/companions.js';
import type { JournalEntry, JournalOf } from '../state/journal.js';
import { arePacksCurrent } from '../state/pack-receipt.js';
import { isCurrent } from '../state/stamp.js';
import { UnchangedCheck } from '../state/unchanged-check.js';
import { Packing } from './packing.js';
import { type HeldOutput, recordsOf } from './sample-records.js';
import { type RunTotals, Totals } from './totals.js';
import { unlist, writeManifest } from './withdraw.js';

export type About = Pick<SubsetRecord, 'inputs' | 'failures'>;

/** Copies the lines of the other subsets, and returns those subsets that still have all of theirs. */
function copyOtherSubsets({ workspace, subset: own, warn }: Job, before: Manifest | undefined, draft: Draft) {
  const others = Object.entries(before?.subsets ?? {}).filter(([name]) => name !== own);
  const lines = new Map(others.map(([name]) => [name, 0]));
  for (const sample of others.length > 0 ? earlierSamples(workspace.folder) : []) {
    const outputs = sample.subset === own ? undefined : before?.subsets[sample.subset]?.outputs;
    if (!outputs) continue;
    const files = Object.fromEntries(Object.entries(sample.outputs).filter(([output]) => outputs.includes(output)));
    draft.write(`${JSON.stringify({ ...sample, outputs: files })}\n`);
    lines.set(sample.subset, (lines.get(sample.subset) ?? 0) + 1);
    workspace.beat();
  }
  const lost = others.filter(([name, { samples }]) => lines.get(name) !== samples).map(([name]) => name);
  for (const name of lost) warn(`${SAMPLES} had lost lines of the subset "${name}". Repeat that subset's run.`);
  return Object.fromEntries(Object.entries(before?.subsets ?? {}).filter(([name]) => !lost.includes(name)));
}

function areAlike(earlier: JournalEntry[], current: JournalEntry[]): boolean {
  const lastFacts = ({ count, facts }: JournalEntry) => count > 1 && facts().at(-1);
  const isLike = (a: JournalEntry, b: JournalEntry | undefined) =>
    b &&
    (isCurrent(a.stamp, b.stamp) || isCurrent(b.stamp, a.stamp)) &&
    a.count === b.count &&
    lastFacts(a) === lastFacts(b);
  return earlier.length === current.length && earlier.every((entry, i) => isLike(entry, current[i]));
}

/** An output from an earlier run stays in the subset if it holds every sample, made from the same sources. */
function earlierOutputs(job: Job, before: Manifest | undefined, sources: readonly Source[], journalOf: JournalOf) {
  const { workspace, outputs, subset, target } = job;
  const held = before?.subsets[subset]?.outputs ?? [];
  const kept: { name: string; sink: Sink }[] = [];
  for (const [name, spec] of Object.entries(before?.outputs ?? {})) {
    if (!held.includes(name) || outputs.some((output) => output.name === name)) continue;
    const sink = target.sink(claimsIn(workspace).get(name)?.destination ?? { name, spec });
    const journal = journalOf(name);
    const current = journalOf(outputs[0].name);
    const alike = sources.every((source) => areAlike(journal.entriesOf(source.name), current.entriesOf(source.name)));
    if (alike && (!isPackSink(sink) || arePacksCurrent(job, name, sources, journal))) kept.push({ name, sink });
    else
      job.warn(
        `the output "${name}" lacks some samples of ${mapFileName(subset)}; add it to --emit to bring it up to date.`,
      );
  }
  return kept;
}

/** A forgotten --subset or --labels would otherwise replace a map in silence. */
function warnOfLoss(
  { workspace, subset, warn }: Job,
  earlier: SubsetRecord | undefined,
  now: SubsetRecord,
  labelled: boolean,
): void {
  const path = join(workspace.folder, mapFileName(subset));
  if (!earlier || !existsSync(path)) return;
  if (now.samples < earlier.samples)
    warn(
      `${path} had ${counted(earlier.samples, 'line')} and now has ${grouped(now.samples)}. --subset writes another map beside it.`,
    );
  else if (!earlier.inputs.some((input) => now.inputs.includes(input)))
    warn(`${path} was made from ${earlier.inputs.join(', ')}, and is replaced. --subset writes another map beside it.`);
  if (!labelled && withFile(path, (bytes) => bytes.read(0, Math.min(bytes.size, 8192)).includes(9)))
    warn(`${path} had labels, and now has none. Repeat the run with --labels.`);
}

function outputRecordsOf({ plan, outputs, consumer }: Job): Record<string, OutputRecord> {
  const recordOf = (output: Job['outputs'][0]) => ({ ...outputRecordOf(plan, output), batch: consumer.batch });
  return Object.fromEntries(outputs.map((output) => [output.name, recordOf(output)]));
}

const listedSamples = ({ workspace, subset: own }: Job): Iterable<ListedSample> => ({
  *[Symbol.iterator]() {
    for (const { subset, name, label, outputs } of readSamples(workspace.folder)) {
      if (subset !== own) continue;
      const paths = Object.entries(outputs).map(([output, { file }]) => [
        output,
        resolve(workspace.folder, output, file),
      ]);
      yield { name, label, files: Object.fromEntries(paths) };
    }
  },
});

/** `sharedPart` names the part in which this run wrote packed outputs' samples at their expected places. */
export function publish(job: Job, about: About, journalOf: JournalOf, sharedPart?: string): RunTotals {
  const { workspace, subset, target } = job;
  const before = earlierManifest(workspace);
  const failed = new Set(about.failures.map(({ source }) => source));
  const sources = failed.size > 0 ? job.sources.filter(({ name }) => !failed.has(name)) : job.sources;
  function* entries(): Generator<JournalEntry> {
    for (const { name } of sources) yield* journalOf(job.outputs[0].name).entriesOf(name);
  }
  const countSamples = () => Array.from(entries(), ({ count }) => count).reduce((a, b) => a + b, 0);
  const outputs = [...job.outputs, ...earlierOutputs(job, before, sources, journalOf)].map(
    ({ name, sink }): HeldOutput => ({
      name,
      journal: journalOf(name),
      packing: isPackSink(sink) ? new Packing(job, name, sink, countSamples()) : undefined,
      unchangedCheck: isPackSink(sink) ? undefined : new UnchangedCheck(),
    }),
  );
  const truths = job.labelling.forSamples(function* () {
    for (const entry of entries()) for (const { label } of entry.samples()) yield { written: label };
  });

  const map = workspace.draft(join(workspace.folder, mapFileName(subset)));
  const lines = workspace.draft(join(workspace.folder, SAMPLES));
  const subsets = copyOtherSubsets(job, before, lines);
  const dataset = datasetOf(job);
  const namesOnly = target.omitsLabels?.(dataset) || undefined;
  const context = { subset, outputs, truths, totals: new Totals() };
  let samples = 0;
  let labelled = false;
  for (const source of sources) {
    workspace.beat();
    for (const sample of recordsOf(source, context)) {
      map.write(mapLineOf(target, sample, namesOnly ? undefined : classOf(sample.truth)));
      lines.write(sample.line);
      samples++;
      labelled ||= sample.truth !== undefined;
    }
  }
  const { kind, classes, classOrigin, categoryIds, warnings: labelWarnings } = truths.finish();
  const summary = context.totals.summary(samples);
  if (samples === 0) {
    const failures = about.failures.slice(0, 5).map(({ source, reason }) => `${source}: ${reason}`);
    throw new DataError(['no sample was made.', ...summary.warnings, ...failures]);
  }

  const records = { ...before?.outputs, ...outputRecordsOf(job) };
  const held = Object.keys(records).filter((output) => outputs.some(({ name }) => name === output));
  const { inputs, failures } = about;
  const truth = kind === 'class' ? undefined : kind;
  subsets[subset] = {
    map: mapFileName(subset),
    samples,
    outputs: held,
    inputs,
    classes,
    classOrigin,
    categoryIds,
    truth,
    namesOnly,
    failures,
  };
  warnOfLoss(job, before?.subsets[subset], subsets[subset], labelled);
  for (const draft of [map, lines]) draft.flush();
  workspace.checkLock();
  for (const { packing, journal } of outputs) packing?.write(sources, journal, sharedPart);
  workspace.mark(mapFileName(subset));
  // A kill between the next renames must not leave the old manifest to describe the new lines.
  const listed = before?.subsets[subset];
  if (listed && JSON.stringify(listed) !== JSON.stringify(subsets[subset])) unlist(workspace, before, subset);
  for (const draft of [lines, map]) draft.commit();
  writeCompanions(workspace, subset, target.companions?.(dataset, listedSamples(job)) ?? []);
  writeManifest(workspace, {
    formatVersion: FORMAT_VERSION,
    target: target.name,
    recipe: keptChoice(workspace.folder),
    outputs: records,
    subsets,
    versions: { tensorprep: version, node: process.versions.node },
  });
  for (const { name, unchangedCheck, journal } of outputs) unchangedCheck?.save(workspace, name, journal.time);
  return { ...summary, warnings: [...summary.warnings, ...labelWarnings] };
}
