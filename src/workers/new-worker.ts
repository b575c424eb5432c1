import { Worker } from 'node:worker_threads';
import { packagePath } from '../package.js';

/** Its first message says whether it converts or runs a model. */
export const newWorker = (): Worker =>
  new Worker(packagePath('bin/worker.js'), {
    // Flags such as --input-type apply to the host program, and would stop a worker from starting.
    execArgv: [],
    // A source's bytes are freed only by a collection, which a small young generation brings on sooner.
    resourceLimits: { maxYoungGenerationSizeMb: 6 },
  });
