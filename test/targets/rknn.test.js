import assert from 'node:assert/strict';
import { test } from 'node:test';
import { openDataset, prepare, verify } from '#dist/index.js';
import { demo } from '#test/cli.js';
import { newPath } from '#test/scratch.js';

const { pipeline, ...given } = demo;
const run = (named, options) => prepare(named, { ...given, output: newPath(), verify: true, jobs: 1, ...options });
const datasetOf = ({ outputs }) => `${outputs[0].folder}/..`;
const host = await run(undefined);

for (const quantize of [undefined, 'raw'])
  test(`the one command for rknn ${quantize ? 'with --quantize raw ' : ''}writes raw pixels, and gives the model's true figure`, async () => {
    const result = await run(undefined, { target: 'rknn', quantize });
    assert.deepEqual(result.verification.metrics.top1, host.verification.metrics.top1);
    assert.deepEqual(result.verification.deviceWork, ['normalising']);
    assert.deepEqual(result.warnings, host.warnings);
    assert.match(result.usage, /^rknn.config\(mean_values=\[\[.*\]\], std_values=\[\[.*\]\]/);
    for await (const { tensor } of await openDataset(datasetOf(result)))
      assert.ok(tensor.data.every(Number.isInteger) && tensor.data.some((level) => level > 100));
  });

test('raw pixels that were made for rknn without a model are normalised when they are verified', async () => {
  const made = await run(pipeline, { target: 'rknn', quantize: 'raw', model: undefined, verify: false });
  assert.equal(made.outputs[0].dtype, 'uint8');
  const { metrics } = await verify(datasetOf(made), { model: demo.model });
  assert.equal(metrics.top1, (await run(pipeline)).verification.metrics.top1);
});

test('a second model is given the normalised values too', async () => {
  const { verification } = await run(undefined, { target: 'rknn', against: demo.model });
  assert.equal(verification.against.agreement, 1);
});

test('a saved pipeline of raw pixels keeps what the device does to them', async () => {
  const savePipeline = newPath('saved.yaml');
  await run(undefined, { target: 'rknn', savePipeline, verify: false });
  const { verification } = await run(savePipeline, { target: 'rknn' });
  assert.deepEqual(
    [verification.deviceWork, verification.metrics.top1],
    [['normalising'], host.verification.metrics.top1],
  );
});
