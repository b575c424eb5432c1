// What no tool can avoid: decoding the pixels that are needed, and writing the files. Each is timed alone, on threads
// that have already started.
import { once } from 'node:events';
import { closeSync, mkdirSync, openSync, readdirSync, readFileSync, statSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import { openPicture } from '#dist/kernels/picture.js';
import { inTurn } from '#dist/kernels/turns.js';

const MAX_WRITE = 1 << 23;

function centre({ width, height }, kept) {
  if (!kept) return { left: 0, top: 0, width, height };
  const side = Math.ceil(Math.min(width, height) * kept);
  return { left: (width - side) >> 1, top: (height - side) >> 1, width: side, height: side };
}

const work = {
  async decode(paths, { kept }) {
    for (const path of paths) {
      const { raster } = await openPicture(readFileSync(path), { like: 'pillow', fastLane: true });
      await inTurn(() => raster.read(centre(raster, kept)));
    }
  },
  write(sizes, { folder, thread }) {
    const bytes = Buffer.alloc(MAX_WRITE, 1);
    mkdirSync(`${folder}/${thread}`, { recursive: true });
    for (const [i, size] of sizes.entries()) {
      const file = openSync(`${folder}/${thread}/${i}`, 'w');
      for (let left = size; left > 0; ) left -= writeSync(file, bytes, 0, Math.min(left, MAX_WRITE));
      closeSync(file);
    }
  },
};

async function seconds(job, items, jobs, details) {
  const workers = Array.from({ length: jobs }, (_, thread) => {
    const share = items.filter((_, i) => i % jobs === thread);
    return new Worker(new URL(import.meta.url), { workerData: { job, share, details: { ...details, thread } } });
  });
  const answers = () => Promise.all(workers.map((worker) => once(worker, 'message')));
  await answers();
  const started = performance.now();
  for (const worker of workers) worker.postMessage('start');
  await answers();
  return (performance.now() - started) / 1000;
}

const pathsIn = (folder) => readdirSync(folder).map((name) => join(folder, name));

export const decodeAlone = (pictures, kept, jobs) => seconds('decode', pathsIn(pictures), jobs, { kept });

/** Writes files of the sizes of those in `tensors`. The threads share a lone file out. */
export function writeAlone(tensors, folder, jobs) {
  const sizes = pathsIn(tensors).map((path) => statSync(path).size);
  return seconds('write', sizes.length === 1 ? Array(jobs).fill(Math.ceil(sizes[0] / jobs)) : sizes, jobs, { folder });
}

if (!isMainThread) {
  parentPort.postMessage('ready');
  await once(parentPort, 'message');
  await work[workerData.job](workerData.share, workerData.details);
  parentPort.postMessage('done');
}
