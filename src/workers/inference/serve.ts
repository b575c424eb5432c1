import { type MessagePort, parentPort } from 'node:worker_threads';
import { messageOf, UsageError } from '../../errors.js';
import { itemAt } from '../../lists.js';
import { open, type Session } from '../../runtimes/index.js';
import { largeBuffersOf, release } from '../../tensor/release.js';
import type {
  Handover,
  JobOutcome,
  JobStarter,
  RunInputs,
  SentJob,
  SessionReply,
  SessionRequest,
  SessionSetup,
} from './protocol.js';

async function bareRun(session: Session, inputs: RunInputs): Promise<Handover> {
  const outputs = await session.run(inputs);
  release(Object.values(inputs));
  return { value: outputs, buffers: largeBuffersOf(outputs.values()) };
}

/** Loads the model, and answers each request in order. */
function serveSession(port: MessagePort, { model, options }: SessionSetup, start: JobStarter): void {
  const opening = open(model, options);
  const reply = (message: SessionReply, buffers?: ArrayBuffer[]) => port.postMessage(message, buffers);
  const kinds: ReturnType<JobStarter>[] = [opening.then((session) => (inputs: RunInputs) => bareRun(session, inputs))];

  async function answer(jobs: SentJob[]): Promise<void> {
    const outcomes: JobOutcome[] = [];
    const handedOver: ArrayBuffer[] = [];
    for (const { kind, setup, item } of jobs) {
      if (setup) kinds[kind] = start(setup as never, await opening);
      try {
        const { value, buffers } = await (await itemAt(kinds, kind))(item as never);
        outcomes.push({ result: value });
        handedOver.push(...buffers);
      } catch (error) {
        outcomes.push({ failure: messageOf(error), usage: error instanceof UsageError });
      }
    }
    reply(outcomes, handedOver);
  }
  async function close(): Promise<void> {
    await (await opening).close();
    port.close();
  }

  let previous = opening.then(() => reply('ready'));
  port.on('message', (request: SessionRequest) => {
    previous = previous.then(() => (request === 'close' ? close() : answer(request)));
  });
}

/** The first message is the setup. */
export function serveJobs(start: JobStarter): void {
  parentPort?.once('message', (setup: SessionSetup) => serveSession(parentPort as MessagePort, setup, start));
}
