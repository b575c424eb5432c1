import { parentPort } from 'node:worker_threads';
import { takeTimes } from '../pipeline/execute/stopwatch.js';
import { Converter } from './converter.js';
import type { Task, WorkerSetup } from './protocol.js';

// The first message is the setup, and each later one a batch. They are answered in order.
parentPort?.once('message', (setup: WorkerSetup) => {
  const started = Converter.create(setup, { ownsThread: true });
  if (setup.profile) takeTimes();
  let previous: Promise<unknown> = started;
  parentPort?.on('message', (tasks: Task[]) => {
    previous = previous.then(async () => {
      const outcomes = await (await started).perform(tasks);
      if (setup.profile) outcomes[0] &&= { ...outcomes[0], times: takeTimes() };
      parentPort?.postMessage(outcomes);
    });
  });
});
