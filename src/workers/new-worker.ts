import { Worker } from 'node:worker_threads';
import { packagePath } from '../package.js';

/**
 * `converter` and `session` load only their own code. `stage-host` converts with the whole library loaded, because a
 * user's stage may import that, and must then get the same classes.
 */
export type WorkerKind = 'converter' | 'stage-host' | 'session';

const spares: Worker[] = [];

const startWorker = (kind: WorkerKind) =>
  new Worker(packagePath('bin/worker.js'), {
    workerData: kind,
    // Flags such as --input-type apply to the host program, and would stop a worker from starting.
    execArgv: [],
    // A source's bytes are freed only by a collection, which a small young generation brings on sooner.
    resourceLimits: { maxYoungGenerationSizeMb: 6 },
  });

/** Starts converters that load their code while the main thread still plans. One that is not used keeps no process alive. */
export function startSpareConverters(count: number): void {
  while (spares.length < count) {
    const worker = startWorker('converter');
    // One that cannot start is dropped. The next then fails where its reason is reported.
    worker.on('error', () => spares.includes(worker) && spares.splice(spares.indexOf(worker), 1)).unref();
    spares.push(worker);
  }
}

/** Its first message is its setup. */
export function newWorker(kind: WorkerKind): Worker {
  const spare = kind === 'converter' ? spares.shift() : undefined;
  spare?.ref();
  return spare ?? startWorker(kind);
}
