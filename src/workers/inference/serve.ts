import { type MessagePort, parentPort } from 'node:worker_threads';
import { messageOf } from '../../errors.js';
import { open } from '../../runtimes/index.js';
import { ownsLargeBuffer, release } from '../../tensor/release.js';
import {
  buffersOf,
  detachable,
  type RunInputs,
  type SessionReply,
  type SessionRequest,
  type SessionSetup,
} from './protocol.js';

/** Loads the model, and answers each request in order. */
function serveSession(port: MessagePort, { model, options }: SessionSetup): void {
  const opening = open(model, options);
  const reply = (message: SessionReply, buffers?: ArrayBuffer[]) => port.postMessage(message, buffers);

  async function run(runs: RunInputs[]): Promise<void> {
    const session = await opening;
    const results: Exclude<SessionReply, 'ready'> = [];
    for (const inputs of runs) {
      const outputs = await session.run(inputs).catch(messageOf);
      release(Object.values(inputs));
      results.push(
        typeof outputs === 'string'
          ? outputs
          : new Map(
              [...outputs].map(([name, batch]) => [name, ownsLargeBuffer(batch.data) ? batch : detachable(batch)]),
            ),
      );
    }
    reply(results, buffersOf(results.flatMap((outputs) => (typeof outputs === 'string' ? [] : [...outputs.values()]))));
  }
  async function close(): Promise<void> {
    await (await opening).close();
    port.close();
  }

  let previous = opening.then(() => reply('ready'));
  port.on('message', (request: SessionRequest) => {
    previous = previous.then(() => (request === 'close' ? close() : run(request)));
  });
}

/** The first message is the setup. */
export function serve(): void {
  parentPort?.once('message', (setup: SessionSetup) => serveSession(parentPort as MessagePort, setup));
}
