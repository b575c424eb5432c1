// Outputs from the user's own program, which may run on a device.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { UsageError } from '../../errors.js';
import { itemAt } from '../../lists.js';
import { Tensors } from '../../store/tensors.js';
import { said } from '../../tasks/figures.js';
import { counted } from '../../wording.js';
import { areFinite, Health } from '../runtime/health.js';
import { matchOwnFiles } from '../saved/folder.js';
import { type Matched, wholePositions } from '../saved/format.js';
import { type SavedOutputs, savedSource } from '../saved/saved.js';
import type { Result, ResultKind, ResultRequest } from '../source.js';
import { callForEach, callOnce } from './calls.js';
import { readRunner } from './command.js';
import { keptIn, keptInScratch } from './kept.js';
import { interruptibly } from './shell.js';

export interface RunnerOutputs extends SavedOutputs {
  /** How many samples' results an earlier call had kept. */
  reused: number;
  warnings: string[];
}

async function gather(
  text: string,
  request: ResultRequest,
  scratch: string,
  signal: AbortSignal,
): Promise<RunnerOutputs> {
  const { dataset, hints, running = {} } = request;
  const command = readRunner({ runner: text, timeout: running.timeout });
  if (!command || !(dataset?.data instanceof Tensors))
    throw new UsageError('--runner needs the tensors as files. Give --output.');
  const { data } = dataset;
  const output = dataset.output ?? itemAt(data.record.outputs, 0);
  const samples = request.samples();
  const all = [...dataset.records()].map((record, position) => ({ record, sample: itemAt(samples, position) }));
  const { model } = hints;
  const destination = { reads: running.reads ?? [], names: () => samples.map(({ name }) => name) };
  const saving = running.saveResults
    ? keptIn(running.saveResults, destination, { command: text, data, output, model: model?.path })
    : undefined;
  const kept = saving ?? keptInScratch(join(scratch, 'kept'));
  const matchKept = (): Matched => matchOwnFiles(kept.folder, [...kept.files], samples);

  const done = new Set(wholePositions(matchKept().outputs));
  const wanted = all.filter((_, position) => !done.has(position));
  const onProgress = (count: number) => running.onProgress?.(done.size + count, all.length);
  const calling = { command, data, output, model, scratch, kept: saving, signal, onProgress };
  let matched: Matched | undefined;
  if (command.isPerFile) await callForEach(calling, kept, wanted);
  else if (wanted.length > 0) matched = await callOnce(calling, wanted);

  const source = await savedSource(matched ?? matchKept(), 'what the runner left', samples, hints);
  const health = new Health();
  const areValues = !matched?.areLabels && !matched?.outputs.some(({ decoded }) => decoded);
  function* results(): Generator<Result> {
    let position = 0;
    for (const result of source.ahead()) {
      const { record } = itemAt(all, position++);
      if (result.raw && areValues) {
        if (!areFinite(result.raw)) health.noteNotFinite(record.name);
        health.compare({ data: Buffer.from(data.fileOf(record, output).crc32) }, result.raw);
      }
      yield { ...result, record };
    }
  }
  const reuse = `${counted(done.size, 'result is', 'results are')} from an earlier call of this command. To run all again, delete ${kept.folder}.`;
  return {
    ...source,
    results: results(),
    faults: () => said([...(source.faults?.() ?? []), health.notFinite, health.constant]),
    assumptions: said([done.size > 0 && reuse, ...source.assumptions]),
    reused: done.size,
    warnings: said([...kept.warnings, source.surplus]),
  };
}

export const runnerResults = {
  name: 'runner',
  // Only --runner names a command.
  takes: () => false,
  open: (command, request): Promise<RunnerOutputs> =>
    interruptibly(request.running?.signal, async (signal) => {
      const scratch = mkdtempSync(join(tmpdir(), 'tensorprep-'));
      const close = () => rmSync(scratch, { recursive: true, force: true });
      try {
        return { ...(await gather(command, request, scratch, signal)), close };
      } catch (error) {
        close();
        throw error;
      }
    }),
} satisfies ResultKind;
