// What a run would take with no planning, scheduling or records. Node's own start, computing and writing are each timed
// alone, the last two on threads that have already started.
import { once } from 'node:events';
import { closeSync, mkdirSync, openSync, readdirSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import { crc32 } from '@node-rs/crc32';
import { readingRoom } from '#dist/formats/bytes.js';
import { Executor } from '#dist/pipeline/execute/executor.js';
import { measureAll, openSource } from '#dist/pipeline/execute/opener.js';
import { runAllUnits } from '#dist/pipeline/execute/stream.js';
import { planRecipe } from '#dist/pipeline/plan/plan.js';
import { loadPipeline } from '#dist/pipeline/recipe/load.js';
import { readRecipe } from '#dist/pipeline/recipe/recipe.js';
import { withOpenFiles } from '#dist/sources/source.js';
import { writeAll } from '#dist/store/state/parts.js';
import { measure } from './measure.js';

const MAX_WRITE = 1 << 20;
const MAX_READ = 1 << 25;
const ignore = () => {};

/** Each prepares a thread's share, and returns the work to time. */
const prepared = {
  async compute(names, { input, pipeline, flags }) {
    const sources = names.map((name) => ({ name, root: input }));
    const room = readingRoom(MAX_READ);
    const reading = (use) =>
      withOpenFiles((files) =>
        use({ files, room: (length) => room.subarray(0, length), decoder: 'auto', count: ignore, warn: ignore }),
      );
    const recipe = readRecipe(await loadPipeline(pipeline, flags?.processor), { ...flags });
    const { reader, readerOptions, demand } = recipe;
    const probe = await reading(async (context) => reader.probe?.(sources[0], readerOptions, context, demand));
    const plan = await planRecipe(recipe, probe);
    const executor = await Executor.create(plan);
    async function convertAll() {
      for (const source of sources) {
        await reading(async (context) =>
          runAllUnits(plan, executor, measureAll(await openSource(plan, source, context), []).next, ignore),
        );
      }
    }
    // The first pass leaves the code compiled.
    await convertAll();
    return convertAll;
  },
  write(sizes, { folder, thread }) {
    const bytes = Buffer.alloc(MAX_WRITE, 1);
    mkdirSync(`${folder}/${thread}`, { recursive: true });
    return () => {
      for (const [i, size] of sizes.entries()) {
        const draft = `${folder}/${thread}/draft`;
        const file = openSync(draft, 'w');
        for (let left = size; left > 0; left -= MAX_WRITE) {
          const piece = bytes.subarray(0, left);
          crc32(piece);
          writeAll(file, [piece], null);
        }
        closeSync(file);
        renameSync(draft, `${folder}/${thread}-${i}`);
      }
    };
  },
};

async function timed(job, items, jobs, details) {
  const workers = Array.from({ length: Math.min(jobs, items.length) }, (_, thread) => {
    const share = items.filter((_, i) => i % jobs === thread);
    return new Worker(new URL(import.meta.url), { workerData: { job, share, details: { ...details, thread } } });
  });
  const answers = () => Promise.all(workers.map((worker) => once(worker, 'message')));
  await answers();
  const started = performance.now();
  for (const worker of workers) worker.postMessage('start');
  await answers();
  return { seconds: (performance.now() - started) / 1000 };
}

/** Starts Node and its threads, with nothing to do. */
export const startAlone = (jobs) =>
  measure([process.execPath, '-e', `for (let i = 0; i < ${jobs}; i++) new worker_threads.Worker('', { eval: true })`]);

/** Reads the input and runs the stages, and drops the tensors. */
export const computeAlone = ({ pipeline, flags }, input, jobs) =>
  timed('compute', readdirSync(input), jobs, { input, pipeline, flags });

/**
 * Writes files of the sizes of those in `tensors`, with the checksum that the records need and the rename that keeps a
 * kill from leaving half a file. The threads share a lone file out.
 */
export function writeAlone(tensors, folder, jobs) {
  const sizes = readdirSync(tensors).map((name) => statSync(join(tensors, name)).size);
  return timed('write', sizes.length === 1 ? Array(jobs).fill(Math.ceil(sizes[0] / jobs)) : sizes, jobs, { folder });
}

if (!isMainThread) {
  const work = await prepared[workerData.job](workerData.share, workerData.details);
  parentPort.postMessage('ready');
  await once(parentPort, 'message');
  await work();
  parentPort.postMessage('done');
}
