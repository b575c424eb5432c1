// Batches that other threads read, run and decode give what the main thread alone does.
import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import sharp from 'sharp';
import { readEvaluation } from '#dist/evaluate/evaluation.js';
import { verifyDataset } from '#dist/evaluate/verify.js';
import { prepare } from '#dist/index.js';
import { range } from '#dist/lists.js';
import { readGivenModel } from '#dist/models/demand.js';
import { openLabelled } from '#dist/results/labelled.js';
import { Bindings } from '#dist/results/runtime/bindings.js';
import { ModelRun } from '#dist/results/runtime/runtime.js';
import { open } from '#dist/runtimes/index.js';
import { palettePng } from '#dist/tasks/segmentation/palette.js';
import { SessionPool } from '#dist/workers/inference/session-pool.js';
import { dataError } from '#test/cli.js';
import { echoModel } from '#test/onnx.js';
import { seeded } from '#test/random.js';
import { file, folder, newPath } from '#test/scratch.js';
import { npyBytes } from '#test/tensors.js';

const SIDE = 48;
const COUNT = 24;
const random = seeded(5);
const pictures = {};
const masks = {};
for (const name of range(100, 99 + COUNT)) {
  const pixels = random.bytes(SIDE * SIDE * 3);
  pictures[`${name}.png`] = await sharp(pixels, { raw: { width: SIDE, height: SIDE, channels: 3 } })
    .png()
    .toBuffer();
  const data = Uint16Array.from({ length: SIDE * SIDE }, (_, i) => {
    const levels = pixels.subarray(3 * i, 3 * i + 3);
    return random.next() < 0.2 ? 0 : levels.indexOf(Math.max(...levels));
  });
  masks[`${name}.png`] = palettePng({ width: SIDE, height: SIDE, data });
}
const path = echoModel('float32', [1, 3, SIDE, SIDE]);
const given = readGivenModel({ model: path });

async function prepared() {
  const options = { input: folder(pictures), labels: folder(masks), output: newPath(), model: path };
  const { verification } = await prepare('image', { ...options, verify: true, jobs: 1 });
  return { ...options, verification, labelled: await openLabelled(options.output, {}) };
}

/** A pool whose other thread is at work already. Its first session is slow, and counts its runs. */
async function warmPool(context) {
  const options = { threads: 1 };
  const own = await open(given.model, options);
  const counts = { own: 0 };
  async function run(inputs) {
    counts.own++;
    await new Promise((resolve) => setTimeout(resolve, 10));
    return own.run(inputs);
  }
  const setup = { model: given.model, options, size: 2, bytesBefore: process.memoryUsage.rss() };
  const pool = new SessionPool({ ...own, run }, setup);
  context.after(() => pool.close());
  const x = { dtype: 'float32', shape: [1, 3, SIDE, SIDE], data: new Float32Array(3 * SIDE * SIDE) };
  for (let asked = 0; asked === counts.own; asked += 4) await Promise.all(range(1, 4).map(() => pool.run({ x })));
  counts.own = 0;
  return { pool, counts };
}

const verifyWith = (pool, labelled) =>
  verifyDataset(labelled, { model: given, evaluation: readEvaluation({}), sessions: { open: () => pool }, reads: [] });

test('masks that another thread compares give the same figures', async (context) => {
  const { labelled, verification } = await prepared();
  const { pool, counts } = await warmPool(context);
  const { metrics, perClass } = await verifyWith(pool, labelled);
  assert.deepEqual([metrics, perClass], [verification.metrics, verification.perClass]);
  assert.ok(metrics.miou > 0.5 && counts.own < COUNT);
});

test('a file that is missing is named, whichever thread reads it', async (context) => {
  const { labelled, output } = await prepared();
  const { pool } = await warmPool(context);
  rmSync(join(output, 'tensors', labelled.data.fileOf([...labelled.samples()][15], 'tensors').file));
  await assert.rejects(verifyWith(pool, labelled), dataError(/115.* is missing/));
});

test('tensors that are not stored are lent to the other thread, and come back in order', async (context) => {
  const { labelled } = await prepared();
  const { data } = labelled;
  const { pool, counts } = await warmPool(context);
  async function* stream(records) {
    for (const sample of records) yield { sample, tensors: [data.read(sample, 'tensors')] };
  }
  const unsaved = { specOf: (name) => data.specOf(name), shapeOf: () => undefined, stream };
  const records = [...labelled.samples()];
  const run = new ModelRun(unsaved, records, new Bindings(data, given).main(), pool);
  for await (const { sample, raw } of run.results) {
    const expected = data.read(records[Number.parseInt(sample.name, 10) - 100], 'tensors').data;
    assert.deepEqual([raw.get('y').data, sample.readInput()], [expected, expected]);
  }
  assert.ok(counts.own > 0 && counts.own < COUNT);
});

test('results come in order when runs end out of order, and more runs start as the session grows', async () => {
  const { labelled } = await prepared();
  const counts = { calls: 0, running: 0, most: 0 };
  const session = {
    concurrency: 1,
    async run({ x }) {
      counts.most = Math.max(counts.most, ++counts.running);
      await new Promise((resolve) => setTimeout(resolve, counts.calls++ % 3 === 0 ? 5 : 1));
      counts.running--;
      session.concurrency = 4;
      return new Map([['y', { ...x, data: x.data.slice() }]]);
    },
  };
  const { data } = labelled;
  const records = [...labelled.samples()];
  for await (const { raw } of new ModelRun(data, [...records], new Bindings(data, given).main(), session).results)
    assert.deepEqual(raw.get('y').data, data.read(records.shift(), 'tensors').data);
  assert.deepEqual([records.length, counts.most], [0, 4]);
});

test('the first batch shows whether a model takes batches, before another starts', async () => {
  const model = echoModel('float32', [null, 1000]);
  const output = newPath();
  await prepare('array', {
    input: file('x.npy', npyBytes('float32', [138, 1000], new Array(138_000).fill(1))),
    model,
    output,
  });
  const { data, samples } = await openLabelled(output, {});
  // Its ten scores have no batch axis, and the second batch happens to have ten samples.
  async function run({ x }) {
    await new Promise((resolve) => setTimeout(resolve, x.shape[0] > 10 ? 20 : 0));
    return new Map([['y', { dtype: 'float32', shape: [10], data: new Float32Array(10) }]]);
  }
  const binding = new Bindings(data, readGivenModel({ model })).main();
  const lengths = [];
  for await (const { raw } of new ModelRun(data, samples(), binding, { run, concurrency: 4 }).results)
    lengths.push(raw.get('y').data.length);
  assert.deepEqual(lengths, new Array(138).fill(10));
});
