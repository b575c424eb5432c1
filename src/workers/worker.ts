import { parentPort as port } from 'node:worker_threads';
import type { SessionSetup } from './inference/protocol.js';
import type { WorkerSetup } from './protocol.js';

// Later messages wait in the port until the part that serves them listens.
port?.once('message', async (setup: WorkerSetup | SessionSetup) => {
  if (!port) return;
  if ('plan' in setup) (await import('./serve.js')).serveConverter(port, setup);
  else (await import('./inference/serve.js')).serveSession(port, setup);
});
