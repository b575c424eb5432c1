// One model on several threads.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { test } from 'node:test';
import { readModel } from '#dist/models/index.js';
import { open } from '#dist/runtimes/index.js';
import { SessionPool } from '#dist/workers/inference/session-pool.js';
import { shareCores } from '#dist/workers/inference/sessions.js';
import { dataError } from '#test/cli.js';
import { needsOpenVino } from '#test/openvino.js';
import { twins } from '#test/twins.js';

const batchOf = (value, length = 3) => ({
  dtype: 'float32',
  shape: [1, length],
  data: new Float32Array(length).fill(value),
});
const inputsOf = (value, length) => ({ x: batchOf(0, length), other: batchOf(value, length) });

/** A pool whose first session is slow enough to need help, and counts its runs. */
async function poolOf(context, format = 'onnx') {
  const model = readModel(twins([1, 3])[format]());
  const options = { threads: 1 };
  const own = await open(model, options);
  const counts = { own: 0 };
  async function run(inputs) {
    counts.own++;
    await new Promise((resolve) => setTimeout(resolve, 10));
    return own.run(inputs);
  }
  const pool = new SessionPool({ ...own, run }, { model, options, size: 3, bytesBefore: process.memoryUsage.rss() });
  context.after(() => pool.close());
  const runMany = (count, length) => Array.from({ length: count }, (_, i) => pool.run(inputsOf(i, length)));
  /** Runs until another thread has taken some of the work. */
  async function warm() {
    for (let asked = 0; asked === counts.own; asked += 8) await Promise.all(runMany(8));
    counts.own = 0;
  }
  return { pool, model, counts, runMany, warm };
}

for (const [format, needs] of [['onnx'], ['tflite'], ['openvino', needsOpenVino()]]) {
  test(`each run of a model in ${format} gets its own outputs, whichever thread ran it`, needs, async (context) => {
    const { counts, runMany, warm } = await poolOf(context, format);
    await warm();
    const outputs = await Promise.all(runMany(30));
    assert.deepEqual(
      outputs.map((each) => Math.abs(each.get('negated').data[0])),
      [...outputs.keys()],
    );
    assert.ok(counts.own < 30);
  });
}

test('a run that fails on another thread gives the same error as on the main one', async (context) => {
  const { runMany, warm } = await poolOf(context);
  await warm();
  await Promise.all(runMany(8, 6).map((run) => assert.rejects(run, dataError(/was given float32 \[1,6\]/))));
});

test('a job that cannot be sent fails alone', async (context) => {
  const { pool, runMany, warm } = await poolOf(context);
  await warm();
  const job = { pack: () => ({ value: () => {}, buffers: [] }), doHere: () => Promise.resolve() };
  const outcomes = await Promise.allSettled([pool.share(job), pool.share(job)]);
  assert.equal(outcomes[0].reason.name, 'DataCloneError');
  assert.equal((await Promise.all(runMany(8))).length, 8);
});

test('a thread that crashes fails its runs with a plain error', async (context) => {
  const started = once(process, 'worker');
  const { runMany, warm } = await poolOf(context);
  await warm();
  const [worker] = await started;
  const { postMessage } = worker;
  const lost = context.mock.method(worker, 'postMessage', () => {
    worker.postMessage = postMessage;
    worker.terminate();
  });
  const reasons = [];
  while (lost.mock.callCount() === 0)
    reasons.push(...(await Promise.allSettled(runMany(8))).flatMap(({ reason }) => reason ?? []));
  assert.match(reasons[0].message, /^a thread that ran \S+model\.onnx crashed \(exit code 1\)\.\n.*--jobs 1/);
});

test('a pool that is closed takes no further run', async (context) => {
  const { pool } = await poolOf(context, 'tflite');
  await pool.close();
  await assert.rejects(pool.run(inputsOf(1)), /closed/);
});

test('threads that cannot load the model leave the work to the main one', async (context) => {
  const { model, counts, runMany } = await poolOf(context);
  rmSync(model.path);
  const ended = once(process, 'worker').then(([worker]) => new Promise((resolve) => worker.on('exit', resolve)));
  await Promise.all(runMany(10));
  await ended;
  await Promise.all(runMany(4));
  assert.equal(counts.own, 14);
});

test('a small model gets a session for each job, and a large one few sessions with several threads', () => {
  assert.deepEqual(shareCores(5e6, 16, 16), { sessions: 16, threads: 1 });
  assert.deepEqual(shareCores(100e6, 16, 16), { sessions: 4, threads: 4 });
  assert.deepEqual(shareCores(2e9, 16, 16), { sessions: 1, threads: 16 });
});

test("a session's threads do not depend on the jobs", () => {
  assert.deepEqual(shareCores(100e6, 16, 1), { sessions: 1, threads: 4 });
  assert.deepEqual(shareCores(100e6, 16, 64), { sessions: 4, threads: 4 });
});
