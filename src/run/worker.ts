import { parentPort } from 'node:worker_threads';
import { messageOf, UsageError } from '../errors.js';
import { withOpenFiles } from '../formats/source.js';
import { type Emit, Executor } from '../pipeline/executor.js';
import { targetNamed } from '../targets/index.js';
import { bytesOf } from '../tensor/dtype.js';
import { isKnown } from '../tensor/tensor.js';
import { stampOf } from './journal.js';
import type { Outcome, Task, WorkerSetup } from './protocol.js';
import { UnitWriter } from './unit-writer.js';
import { Workspace } from './workspace.js';

/** Faults of the output's file system, which the next source would meet too. */
const FATAL_CODES = ['ENOSPC', 'EDQUOT', 'EROFS', 'EFBIG'];

function outcomeOf(error: unknown): Outcome {
  const usage = error instanceof UsageError;
  const fatal = usage || FATAL_CODES.includes((error as NodeJS.ErrnoException | undefined)?.code ?? '');
  return fatal ? { fatal: messageOf(error), usage } : { failure: messageOf(error) };
}

async function start({
  plan,
  target: targetName,
  folder,
  shard,
  decoder,
}: WorkerSetup): Promise<(task: Task) => Promise<Outcome>> {
  const executor = await Executor.create(plan, { decoder });
  const target = targetNamed(targetName);
  const writer = new UnitWriter(new Workspace(folder, shard));
  const headers = new Map(
    plan.outputs.map(({ name, spec }) => [name, isKnown(spec.shape) && target.header(spec.dtype, spec.shape)]),
  );

  return async ({ source, done }) => {
    const stamp = stampOf(source);
    if (!stamp) return { failure: 'does not exist, or is a link to nothing' };
    const wanted = [...headers.keys()].filter((output) => !done?.[output]?.includes(0));
    const emit: Emit = (output, { dtype, shape, data }, { facts, counts }) => {
      const header = headers.get(output);
      const sample = { name: source.name, file: target.stem(source.name) + target.extension, facts, counts };
      writer.add(output, header ? sample : { ...sample, shape }, header || target.header(dtype, shape), bytesOf(data));
    };
    try {
      await withOpenFiles((files) => executor.runFile(files.bytes(source), wanted, emit));
      writer.commit(wanted, { source: source.name, stamp, unit: 0, units: 1 });
      return { written: 1 };
    } catch (error) {
      writer.discard();
      return outcomeOf(error);
    }
  };
}

// The first message is the setup, and each later one a batch. They are answered in order.
parentPort!.once('message', (setup: WorkerSetup) => {
  const started = start(setup).catch(
    (error) => async (): Promise<Outcome> => ({ fatal: messageOf(error), usage: error instanceof UsageError }),
  );
  let previous: Promise<unknown> = started;
  parentPort!.on('message', (tasks: Task[]) => {
    previous = previous.then(async () => {
      const perform = await started;
      const outcomes: Outcome[] = [];
      for (const task of tasks) outcomes.push(await perform(task));
      parentPort!.postMessage(outcomes);
    });
  });
});
