// A device's results are read under the names, and in the layout and type, that the device gave them.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { score } from '#dist/index.js';
import { readSaved } from '#dist/results/saved/saved.js';
import { palettePng } from '#dist/tasks/segmentation/palette.js';
import { bytesOf, fromNumbers } from '#dist/tensor/dtype.js';
import { dataError } from '#test/cli.js';
import { seeded } from '#test/random.js';
import { file, folder } from '#test/scratch.js';
import { picture, plain } from '#test/tasks.js';
import { npyBytes } from '#test/tensors.js';

const bare = (dtype, values) => bytesOf(fromNumbers(values, dtype));
const modelOf = (input, dtype, shape, more) => ({
  inputs: [{ name: 'x', shape: input }],
  outputs: [{ name: 'y', dtype, shape, ...more }],
});
async function read(files, samples, model) {
  const { results, decisions } = await readSaved(folder(files), samples, { model });
  const outputs = [...results].map(({ raw }) => raw.get('y'));
  return { outputs, values: outputs.map(({ data }) => [...data]), choices: decisions.map(({ choice }) => choice) };
}

const PIXELS = 48;
const inFirst = (classes) => [0, 1, 2].flatMap((channel) => classes.map((each) => Number(each === channel)));
const inLast = (classes) => classes.flatMap((each) => [0, 1, 2].map((channel) => Number(each === channel)));
const random = seeded(1);
const speckles = Array.from({ length: PIXELS }, () => random.integer(0, 2));
const bands = Array.from({ length: PIXELS }, (_, i) => i >> 4);
const withMask = (classes) => {
  const path = file('a.png', palettePng({ width: 8, height: 6, data: Uint16Array.from(classes) }));
  return picture({ kind: 'mask', path }, [8, 6], [8, 6]);
};
const nchw = modelOf([1, 3, 6, 8], 'float32', [1, 3, 6, 8]);

test('the labels show that bare results have their channels last', async () => {
  const { values, choices } = await read({ 'a.raw': bare('float32', inLast(speckles)) }, [withMask(speckles)], nchw);
  assert.deepEqual(values, [inFirst(speckles)]);
  assert.match(choices[0], /channels last/);
});

test("results in the model's own layout stay as they are", async () => {
  const { values, choices } = await read({ 'a.raw': bare('float32', inFirst(speckles)) }, [withMask(speckles)], nchw);
  assert.deepEqual([values, choices], [[inFirst(speckles)], []]);
});

test('without labels, the values show that an NHWC model came back with its channels first', async () => {
  const nhwc = modelOf([1, 6, 8, 3], 'float32', [1, 6, 8, 3]);
  const { values } = await read({ 'a.raw': bare('float32', inFirst(bands)) }, [picture()], nhwc);
  assert.deepEqual(values, [inLast(bands)]);
});

test("a result that states another layout is put in the model's", async () => {
  const samples = [picture()];
  const { results } = await readSaved(
    folder({ 'a.npy': npyBytes('float32', [1, 6, 8, 3], inLast(speckles)) }),
    samples,
    { model: nchw },
  );
  const { shape, data } = [...results][0].raw.get('y');
  assert.deepEqual([shape, [...data]], [[3, 6, 8], inFirst(speckles)]);
});

test("the labels show that an int8 model's results are uint8", async () => {
  const model = modelOf([1, 4], 'int8', [1, 2], { quantization: { scale: [1 / 256], zeroPoint: [-128] } });
  const { values } = await read({ 'a.raw': Uint8Array.of(10, 246) }, [plain({ kind: 'class', label: 1 })], model);
  assert.deepEqual(values, [[-118, 118]]);
});

for (const [own, given] of [
  ['int64', 'int32'],
  ['int64', 'float32'],
  ['int32', 'float32'],
]) {
  test(`an ${own} class that a device gave as ${given} is that class`, async () => {
    const files = { 'a.raw': bare(given, [0]), 'b.raw': bare(given, [7]) };
    const { outputs, values } = await read(files, [plain(), plain(undefined, 'b')], modelOf([1, 4], own, [1]));
    assert.deepEqual([outputs[1].dtype, values], ['int32', [[0], [7]]]);
  });
}

const scores = (label) =>
  bare(
    'float32',
    [0, 1].map((each) => Number(each === label)),
  );
const top1 = async (files, map) =>
  (await score(folder(files), { labels: file('map.txt', map), dtype: 'float32' })).top1;

test('results in class folders that number their files alike meet their own samples', async () => {
  const map = 'cat/0.jpg 0\ndog/0.jpg 1\n';
  assert.equal(await top1({ 'cat/0.bin': scores(0), 'dog/0.bin': scores(1) }, map), 1);
  assert.equal(await top1({ 'run/cat/0_0.bin': scores(0), 'run/dog/0_0.bin': scores(1) }, map), 1);
});

test("a sample named like another's numbered result keeps its own", async () => {
  assert.equal(await top1({ 'a_0.bin': scores(0), 'a_0_0.bin': scores(1) }, 'a.jpg 0\na_0.jpg 1\n'), 1);
});

const boxed = (name, imageId) => picture({ kind: 'boxes', imageId, boxes: [] }, undefined, undefined, name);
async function scoresOf(entries, samples) {
  const path = file(
    'found.json',
    JSON.stringify(entries.map((entry) => ({ category_id: 0, bbox: [0, 0, 1, 1], ...entry }))),
  );
  return [...(await readSaved(path, samples, {})).results].map(({ raw }) => [...raw.values()][0].data[4]);
}

test("a detection's file_name wins over an id that is another picture's", async () => {
  const entries = [{ image_id: 2, file_name: '2.jpg', score: 0.5 }];
  assert.deepEqual(await scoresOf(entries, [boxed('10.jpg', 2), boxed('2.jpg', 3)]), [undefined, 0.5]);
});

test('an image_id that two pictures share is refused with their names', () =>
  assert.rejects(
    scoresOf([{ image_id: 0, score: 0.5 }], [boxed('left/0.jpg'), boxed('right/0.jpg')]),
    dataError(/could be any of left\/0.jpg.*right\/0.jpg/),
  ));
