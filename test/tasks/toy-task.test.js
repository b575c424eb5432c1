// A new task works in every command, with nothing added outside tasks/ and labels/.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { prepare, report, score, verify } from '#dist/index.js';
import { newPath, text } from '#test/scratch.js';
import { tintJob } from '#test/toy-task.js';

async function prepared() {
  const job = await tintJob(4);
  const output = newPath();
  await prepare('image', { ...job, output, jobs: 1, task: 'tint' });
  return { output, model: job.model };
}

test('verify scores a new task, and holds it to --max', async () => {
  const { output, model } = await prepared();
  const { task, better, metrics, problems } = await verify(output, { model, max: ['tintError=0.001'] });
  assert.equal(task, 'tint');
  assert.equal(better, 'lower');
  assert.ok(metrics.tintError < 1e-5);
  assert.deepEqual(problems, []);
});

test("a new task's predictions can be saved again under the same name", async () => {
  const { output, model } = await prepared();
  const savePredictions = newPath('tints.csv');
  await verify(output, { model, savePredictions });
  await verify(output, { model, savePredictions, limit: 1 });
  assert.match(text(savePredictions), /^picture,red,green,blue\n0\.png,[^\n]*\n$/);
});

test("score gives a new task verify's figure", async () => {
  const { output, model } = await prepared();
  const saveResults = newPath();
  const { metrics } = await verify(output, { model, saveResults });
  assert.deepEqual((await score(saveResults, {})).metrics, metrics);
});

test("a report has a new task's title and shapes", async () => {
  const { output, model } = await prepared();
  const page = newPath('report.html');
  await report(output, { model, output: page });
  assert.match(text(page), /<b>Tint error [\d.e-]+<\/b>/);
  assert.match(text(page), /<svg class="path truth"/);
});
