import { parentPort } from 'node:worker_threads';
import { itemAt } from '../lists.js';
import { takeTimes } from '../pipeline/execute/stopwatch.js';
import { Converter } from './converter.js';
import type { SentTask, Task, WorkerSetup } from './protocol.js';

// The first message is the setup, and each later one a batch. They are answered in order.
parentPort?.once('message', (setup: WorkerSetup) => {
  const started = Converter.create(setup, { ownsThread: true });
  if (setup.profile) takeTimes();
  let previous: Promise<unknown> = started;
  let tasks: Task[] = [];
  parentPort?.on('message', (message: SentTask[]) => {
    previous = previous.then(async () => {
      tasks = message.map((task) => ({ ...task, source: task.source ?? itemAt(tasks, -1).source }));
      const outcomes = await (await started).perform(tasks);
      if (setup.profile) outcomes[0] &&= { ...outcomes[0], times: takeTimes() };
      parentPort?.postMessage(outcomes);
    });
  });
});
