import { parentPort } from 'node:worker_threads';
import { takeTimes } from '../pipeline/execute/stopwatch.js';
import { Converter } from './converter.js';
import type { Outcome, Task, WorkerSetup } from './protocol.js';

// The first message is the setup, and each later one a batch. They are answered in order.
parentPort?.once('message', (setup: WorkerSetup) => {
  const started = Converter.create(setup);
  if (setup.profile) takeTimes();
  let previous: Promise<unknown> = started;
  parentPort?.on('message', (tasks: Task[]) => {
    previous = previous.then(async () => {
      const converter = await started;
      const outcomes: Outcome[] = [];
      for (const task of tasks) {
        const outcome = await converter.perform(task);
        outcomes.push(setup.profile ? { ...outcome, times: takeTimes() } : outcome);
      }
      parentPort?.postMessage(outcomes);
    });
  });
});
