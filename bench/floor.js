// What no tool can avoid: decoding the pixels or samples that are needed, and writing the files. Each is timed alone,
// on threads that have already started.
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import { spoolInMemory } from '#dist/formats/spool.js';
import { releaseAll, scratchFloats } from '#dist/kernels/memory.js';
import { survey } from '#dist/pipeline/survey.js';
import { withOpenFiles } from '#dist/sources/source.js';
import { builtInStages } from '#dist/stages/index.js';
import { Notes } from '#dist/stages/notes.js';

const STRETCH = 1 << 18;

function centre({ width, height }, kept) {
  if (!kept) return { left: 0, top: 0, width, height };
  const side = Math.ceil(Math.min(width, height) * kept);
  return { left: (width - side) >> 1, top: (height - side) >> 1, width: side, height: side };
}

async function decodeSource(source, { stage, options }, kept, files) {
  const { count, warn } = new Notes();
  const reader = builtInStages.get(stage);
  releaseAll();
  if (reader.reads === 'array') return readFileSync(join(source.root, source.name));
  const opened = await reader.open(source, options, { files, spool: spoolInMemory, decoder: 'auto', count, warn });
  if (reader.reads === 'picture') return opened.read()[0].value.read(centre(opened.read()[0].value, kept));
  const values = scratchFloats(STRETCH);
  for (let from = 0; from < opened.length; from += STRETCH) {
    for (const { length, read } of opened.traces) if (from < length) read(from, values.subarray(0, length - from));
  }
}

const work = {
  async decode(sources, { step, kept }) {
    for (const source of sources) await withOpenFiles((files) => decodeSource(source, step, kept, files));
  },
  write(sizes, { folder, thread }) {
    const bytes = Buffer.alloc(Math.min(sizes[0] ?? 0, 1 << 23), 1);
    mkdirSync(`${folder}/${thread}`, { recursive: true });
    for (const [i, size] of sizes.entries()) {
      for (let left = size; left > 0; left -= bytes.length)
        writeFileSync(`${folder}/${thread}/${i}`, bytes.subarray(0, left), { flag: 'a' });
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

export async function decodeAlone({ pipeline, flags, kept }, input, jobs) {
  const { plan, sources } = await survey(pipeline, { ...flags, input });
  return seconds('decode', sources, jobs, { step: plan.outputs[0].steps[0], kept });
}

export const fileSizes = (folder) => readdirSync(folder).map((name) => statSync(join(folder, name)).size);

export function writeAlone(sizes, folder, jobs) {
  const shared = sizes.length === 1 ? Array(jobs).fill(Math.ceil(sizes[0] / jobs)) : sizes;
  return seconds('write', shared, jobs, { folder });
}

if (!isMainThread) {
  parentPort.postMessage('ready');
  await once(parentPort, 'message');
  await work[workerData.job](workerData.share, workerData.details);
  parentPort.postMessage('done');
}
