import assert from 'node:assert/strict';
import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import sharp from 'sharp';
import { prepare, verify } from '#dist/index.js';
import { dataError, usageError } from '#test/cli.js';
import { colourModel, echoModel, onnxFile } from '#test/onnx.js';
import { file, folder, newPath } from '#test/scratch.js';
import { decode, loadNpy, pipelineFile } from '#test/tensors.js';

const plain = (r, g, b) =>
  sharp({ create: { width: 4, height: 4, channels: 3, background: { r, g, b } } })
    .png()
    .toBuffer();
const input = folder({
  'a.png': await plain(200, 10, 20),
  'b.png': await plain(10, 200, 20),
  'c.png': await plain(10, 20, 200),
  'd.png': await plain(200, 100, 20),
  'e.png': await plain(20, 10, 200),
});
// d.png is mislabelled: its label is the second likeliest.
const labels = file('map.txt', 'a.png 0\nb.png 1\nc.png 2\nd.png 1\ne.png 2\n');
const identity = [1, 0, 0, 0, 1, 0, 0, 0, 1];
const chw = [1, 3, 4, 4];

async function dataset(stages, options = {}) {
  const output = newPath();
  await prepare(pipelineFile([decode(), { 'center-crop': { size: 4 } }, ...stages]), {
    input,
    labels,
    output,
    ...options,
  });
  return output;
}
const floats = await dataset([], { shape: chw, dtype: 'float32' });

test('accuracy is the same for a batch of 1, a fixed batch that does not divide the samples, and a dynamic one', async () => {
  for (const batch of [1, 2, 8, null]) {
    const { samples, top1, top5, problems } = await verify(floats, {
      model: colourModel('float32', chw.with(0, batch), identity),
    });
    assert.deepEqual({ samples, top1, top5, problems }, { samples: 5, top1: 0.8, top5: 1, problems: [] });
  }
});

test('with 1001 classes the first is background', async () => {
  const weights = Array.from({ length: 3003 }, (_, i) => Number(i % 1001 === Math.floor(i / 1001) + 1));
  const { top1, classOffset } = await verify(floats, { model: colourModel('float32', chw, weights) });
  assert.deepEqual([top1, classOffset], [0.8, 1]);
});

test('float16 files, raw files, and quantised ones against a float model', async () => {
  const model = colourModel('float16', chw, identity);
  assert.equal((await verify(await dataset([], { model, target: 'raw' }), { model })).top1, 0.8);
  const quantised = await dataset([{ quantize: { scale: 2, zeroPoint: -50 } }, { layout: { axes: 'chw4' } }], {
    model,
  });
  const saveResults = newPath();
  const { deviceWork } = await verify(quantised, { model, saveResults });
  assert.deepEqual(deviceWork, ['unpacking chw4', 'dequantising int8']);
  assert.deepEqual(loadNpy(saveResults, 'd.png.npy'), {
    dtype: 'float32',
    shape: [3],
    data: Float32Array.of(200, 100, 20),
  });
});

test('NaN, a constant output and a missed threshold are problems', async () => {
  const problems = async (weights, options) =>
    (await verify(floats, { model: colourModel('float32', chw, weights), ...options })).problems.join();
  assert.match(await problems(identity.with(0, Number.NaN)), /NaN or infinity for 5 samples/);
  assert.match(await problems(identity.map(() => 0)), /constant/);
  assert.match(await problems(identity, { minTop1: 0.81 }), /top-1 is 80.00%.*81.00%/);
  assert.equal(await problems(identity, { minTop1: 0.8 }), '');
});

test("a model's own choice is scored where it gives no scores", async () => {
  const nodes = [
    ['ReduceMean', ['x'], 'm', { axes: [2, 3], keepdims: 0 }],
    ['ArgMax', ['m'], 'y', { axis: 1, keepdims: 0 }],
  ];
  const { top1, top5 } = await verify(floats, {
    model: onnxFile({ inputs: { x: ['float32', chw.with(0, null)] }, outputs: { y: ['int64', [null]] }, nodes }),
  });
  assert.deepEqual([top1, top5], [0.8, undefined]);
});

test('files that do not fit the model, damaged files and wrong labels are refused', async () => {
  await assert.rejects(verify(floats, { model: echoModel('float32', [1, 4, 4, 3]) }), dataError(/another order/));
  await assert.rejects(
    verify(floats, { model: echoModel('float16', chw) }),
    dataError(/float32 .*192 bytes.*float16 .*96 bytes/),
  );
  const model = colourModel('float32', chw, identity);
  await assert.rejects(
    verify(floats, { model, labels: file('m.txt', 'a.png 3'), limit: 1 }),
    dataError(/label is 3.* 3 classes/),
  );
  await assert.rejects(verify(floats, { model, saveResults: join(floats, 'tensors') }), usageError(/tensor folder/));
  await assert.rejects(verify(input, { model }), dataError(/not a prepared dataset/));
  const damaged = await dataset([], { model });
  truncateSync(join(damaged, 'tensors/c.png.npy'), 200);
  await assert.rejects(verify(damaged, { model }), dataError(/c.png.npy: holds 200 bytes, not 320/));
});
