// Calls the user's command for each tensor file, or once for all of them.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { attemptSync, DataError, messageOf } from '../../errors.js';
import { filesBelow, isHidden } from '../../formats/folder.js';
import { groupBy, itemAt } from '../../lists.js';
import type { Model } from '../../models/model.js';
import type { SampleRecord } from '../../store/records.js';
import type { Tensors } from '../../store/tensors.js';
import type { Expected } from '../../tasks/task.js';
import { type Matched, wholePositions } from '../saved/format.js';
import { matchResults } from '../saved/saved.js';
import { readCall, rowOf } from './call-results.js';
import { filledIn, type Placeholders, type RunnerCommand } from './command.js';
import { inputFile, inputFolder } from './inputs.js';
import { type KeptResults, keep } from './kept.js';
import { runInShell, tailOf } from './shell.js';

/** The time limit where none is given. Building an engine or copying a model can take minutes. */
const SECONDS = { perCall: 600, perFurtherSample: 10 };
const POLL_MILLISECONDS = 1000;

export interface Calling {
  command: RunnerCommand;
  data: Tensors;
  output: string;
  model?: Model;
  /** An empty folder that outlives the calls. */
  scratch: string;
  /** Absent where the results of a single call are read where they lie. */
  kept?: KeptResults;
  signal: AbortSignal;
  /** How many of the wanted samples are done. */
  onProgress(done: number): void;
}

export interface WantedSample {
  record: SampleRecord;
  sample: Expected;
}

async function call({ command, scratch, signal }: Calling, paths: Placeholders, samples: number) {
  const line = filledIn(command.text, paths);
  const log = join(scratch, 'log');
  const seconds = command.timeout ?? SECONDS.perCall + (samples - 1) * SECONDS.perFurtherSample;
  const failure = await runInShell(line, { log, seconds, signal });
  function errorOf(what: string, fault: string): DataError {
    const tail = tailOf(log).map((each) => `  ${each}`);
    const printed = tail.length > 0 ? ['Its output ends with:', ...tail] : ['It printed nothing.'];
    return new DataError([`the runner failed on ${what}: ${fault}`, `The command was: ${line}`, ...printed]);
  }
  return { failure: failure && `it ${failure}.`, errorOf };
}

function newResultsFolder(scratch: string): { own: string; output: string } {
  const own = mkdtempSync(join(scratch, 'call-'));
  const output = join(own, 'results');
  mkdirSync(output, { mode: 0o755 });
  return { own, output };
}

export async function callForEach(calling: Calling, kept: KeptResults, wanted: readonly WantedSample[]): Promise<void> {
  const { data, output: emitted, model, scratch, signal } = calling;
  const headers = new Map<string, number>();
  for (const record of data.samples()) {
    const { file, offset } = data.fileOf(record, emitted);
    if (offset !== undefined && !headers.has(file)) headers.set(file, offset);
  }
  let done = 0;
  for (const [file, members] of groupBy(wanted, ({ record }) => data.fileOf(record, emitted).file)) {
    const { own, output } = newResultsFolder(scratch);
    const input = inputFile(data, emitted, file, own);
    // A file of several samples is a header, if it has one, and then rows of one size.
    const { offset, bytes } = data.fileOf(itemAt(members, 0).record, emitted);
    const header = headers.get(file) ?? 0;
    const rows = offset === undefined ? 1 : Math.floor((statSync(input).size - header) / bytes);
    const { failure, errorOf } = await call(calling, { input, output }, rows);
    signal.throwIfAborted();
    const results =
      failure ??
      attemptSync(() => {
        const outputs = readCall(output, input, rows, model);
        return members.flatMap(({ record }) => {
          const row = ((data.fileOf(record, emitted).offset ?? 0) - header) / bytes;
          return outputs.map((each) => ({ sample: record.name, ...each, saved: rowOf(each, row, rows) }));
        });
      });
    if (!Array.isArray(results)) throw errorOf(file, typeof results === 'string' ? results : messageOf(results));
    for (const result of results) keep(kept, result.sample, result);
    rmSync(own, { recursive: true, force: true });
    done += members.length;
    calling.onProgress(done);
  }
}

/** A program that was cut short may have written only part of a file, so the last result and any short ones are dropped. */
function trustedPositions({ outputs }: Matched): number[] {
  const sizeOf = (read: (() => unknown) | undefined) => {
    const saved = read && attemptSync(read);
    return saved instanceof Error ? -1 : saved instanceof Uint8Array ? saved.length : 0;
  };
  const whole = wholePositions(outputs).sort((a, b) => a - b);
  const sizes = whole.map((position) => outputs.map(({ results }) => sizeOf(results.get(position))));
  const full = outputs.map((_, i) => sizes.reduce((most, each) => Math.max(most, itemAt(each, i)), 0));
  return whole.filter((_, i) => sizes[i]?.join() === full.join()).slice(0, -1);
}

/** Looks at the results now and then, and seldom enough not to slow the command down. */
function watchResults(count: () => number, onProgress: (done: number) => void): () => void {
  let timer = setTimeout(look, POLL_MILLISECONDS);
  function look(): void {
    const started = performance.now();
    try {
      onProgress(count());
    } catch {
      // Files come and go while the command runs. Whatever is wrong at its end is reported then.
    }
    timer = setTimeout(look, POLL_MILLISECONDS + 20 * (performance.now() - started));
  }
  return () => clearTimeout(timer);
}

/** Returns the results where they were not put in `kept`, sample by sample. */
export async function callOnce(calling: Calling, wanted: readonly WantedSample[]): Promise<Matched | undefined> {
  const { data, output: emitted, scratch, kept, signal } = calling;
  const { own, output } = newResultsFolder(scratch);
  const samples = wanted.map(({ sample }) => sample);
  const paths = {
    ...inputFolder(
      data,
      emitted,
      wanted.map(({ record }) => record),
      own,
    ),
    output,
  };
  const match = () => matchResults(output, samples);
  const stopWatching = watchResults(() => wholePositions(match().outputs).length, calling.onProgress);
  const { failure, errorOf } = await call(calling, paths, samples.length).finally(stopWatching);

  const matched = attemptSync(match);
  const found = matched instanceof Error ? undefined : matched;
  // A log, a table or a list of detections cannot be taken apart and joined again.
  const isOnePiece = found?.areLabels || found?.outputs.some(({ decoded, mayBeChoice }) => decoded || mayBeChoice);
  if (kept && found && !isOnePiece) {
    for (const position of failure ? trustedPositions(found) : wholePositions(found.outputs)) {
      for (const { name, index, results } of found.outputs) {
        const saved = results.get(position)?.();
        if (saved) keep(kept, itemAt(samples, position).name, { name, index, saved: rowOf({ name, saved }, 0, 1) });
      }
    }
  }
  signal.throwIfAborted();
  const files = [...filesBelow(output)].filter((file) => !isHidden(file));
  const what = `${samples.length === 1 ? itemAt(samples, 0).name : `its ${samples.length} samples`}`;
  if (failure || !found) throw errorOf(what, failure ?? messageOf(matched));
  if (found.outputs.length === 0 && !kept?.files.size)
    throw errorOf(
      what,
      `it left no result for a sample in {output}${files[0] ? `, only such files as ${files[0]}` : ''}.`,
    );
  if (kept && isOnePiece) for (const file of files) kept.write(file, readFileSync(join(output, file)));
  return kept && !isOnePiece ? undefined : found;
}
