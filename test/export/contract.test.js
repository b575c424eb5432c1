// What every form of `export` promises.
import assert from 'node:assert/strict';
import { appendFileSync, cpSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { test } from 'node:test';
import { exportForms } from '#dist/export/index.js';
import { prepare } from '#dist/index.js';
import { demo, fails, succeeds, usageError } from '#test/cli.js';
import { exported, recipeOf } from '#test/exports.js';
import { file, newPath, text } from '#test/scratch.js';

const { model, input } = demo;
const pipeline = 'image';
const dataset = newPath();
await prepare(pipeline, { input, model, output: dataset, limit: 3 });

/** What a form needs besides a recipe. */
const needed = { c: { sourceSize: [48, 64] } };
const bytesOf = async (...given) => readFileSync((await exported(...given)).output);
const ownStage = file(
  'own.mjs',
  "export default { name: 'own', describe: (input) => input, apply: (input) => input };",
);

for (const { name, summary } of exportForms) {
  const options = { model, ...needed[name] };

  test(`${name}: has a summary of one sentence`, () => assert.match(summary, /^[A-Z].*\.$/));

  test(`${name}: a dataset and its pipeline give the same file`, async () =>
    assert.deepEqual(await bytesOf(dataset, name, options), await bytesOf(pipeline, name, options)));

  test(`${name}: replaces its own file, and none that the user has changed`, async () => {
    const output = newPath();
    for (const _ of [1, 2]) await exported(dataset, name, { ...options, output });
    appendFileSync(output, 'mine');
    await assert.rejects(exported(dataset, name, { ...options, output }), usageError(/has been edited since/));
    assert.match(text(output), /mine$/);
  });

  test(`${name}: names a stage that it cannot state, and writes nothing`, async () => {
    const output = newPath();
    const recipe = recipeOf({ fit: { method: 'opencv-linear' } }, { normalize: { divisor: 255 } }, ownStage);
    await assert.rejects(
      exported(recipe, name, { ...options, output }),
      usageError(new RegExp(`^--to ${name} cannot state the stage own:`)),
    );
    assert.ok(!existsSync(output));
  });
}

test('a test picture stands in for sources that are gone', async () => {
  const copy = newPath();
  const output = newPath();
  cpSync(input, copy, { recursive: true });
  await prepare(pipeline, { input: copy, output, limit: 2 });
  assert.equal((await exported(output, 'aipp')).proof.samples, 2);
  rmSync(copy, { recursive: true });
  assert.equal((await exported(output, 'aipp')).proof.samples, 0);
});

test("a dataset's recipe cannot be changed", () =>
  assert.rejects(exported(dataset, 'python', { set: ['fit.size=8'] }), usageError(/--set is for a pipeline/)));

test("another form's option is refused", () =>
  assert.rejects(exported(dataset, 'rknn', { pixelFormat: 'NV12' }), usageError(/--pixel-format is for --to aipp/)));

test('the command prints its proof, and what the app must still do', () => {
  const { stdout } = succeeds('export', dataset, { to: 'onnx', model, output: newPath() });
  assert.match(
    stdout,
    /Run on 3 samples: the largest difference is 0,.*\nThe app must still do this.*\n +decode-image/,
  );
});

test('a size with an x, whose order is in doubt, is refused', () =>
  fails(2, /the height, a comma and the width/, 'export', dataset, {
    to: 'c',
    sourceSize: '640x480',
    output: newPath(),
  }));
