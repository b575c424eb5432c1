import { type MessagePort, parentPort } from 'node:worker_threads';
import { itemAt } from '../lists.js';
import { takeTimes } from '../pipeline/execute/stopwatch.js';
import { Converter } from './converter.js';
import type { Outcome, SentWorkItem, WorkerSetup, WorkItem } from './protocol.js';

const buffersIn = (outcome: Outcome) =>
  ('written' in outcome && outcome.sent?.tensors.map(({ bytes }) => bytes.buffer as ArrayBuffer)) || [];

/** Each message is a batch. They are answered in order. */
function serveConverter(port: MessagePort, setup: WorkerSetup): void {
  const started = Converter.create(setup, { ownsThread: true });
  if (setup.profile) takeTimes();
  let previous: Promise<unknown> = started;
  let items: WorkItem[] = [];
  port.on('message', (message: SentWorkItem[]) => {
    previous = previous.then(async () => {
      items = message.map((item) => ({ ...item, source: item.source ?? itemAt(items, -1).source }));
      const outcomes = await (await started).perform(items);
      if (setup.profile) outcomes[0] &&= { ...outcomes[0], times: takeTimes() };
      port.postMessage(outcomes, outcomes.flatMap(buffersIn));
    });
  });
}

/** The first message is the setup. */
export function serve(): void {
  parentPort?.once('message', (setup: WorkerSetup) => serveConverter(parentPort as MessagePort, setup));
}
