import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { readMask } from '#dist/labels/mask.js';
import { chooseSources } from '#dist/sources/choose.js';
import { readSource } from '#dist/sources/source.js';
import { tarOf } from '#test/archives.js';
import { dataError } from '#test/cli.js';
import { recorded } from '#test/oracle.js';
import { file, folder } from '#test/scratch.js';

const files = recorded('labelled-parquet', 'labelled_parquet.files');
const parquet = (name) => file('val.parquet', Buffer.from(files[name], 'base64'));
const shard = (members) =>
  file('0.tar', tarOf(Object.entries(members).map(([name, content]) => [name, Buffer.from(content)])));
const pictures = { accepts: ({ name }) => /\.(jpg|png)$/.test(name), avoid: [], cut: false };
const chosen = (input, options) => chooseSources({ input, ...options }, pictures);
const truths = async (...given) => (await chosen(...given)).sources.map(({ truth }) => truth);
const boxes = async (...given) =>
  (await truths(...given)).map((truth) => truth.boxes.map(({ label, box }) => [label, ...box]));
const labels = async (...given) =>
  Object.fromEntries((await chosen(...given)).sources.map(({ name, truth }) => [name, truth?.label]));

test("Parquet's boxes are read in the one form that keeps them inside their pictures", async () => {
  for (const name of ['xywh', 'structs']) assert.deepEqual(await boxes(parquet(name)), [[[1, 60, 10, 30, 30]], []]);
});

test("Parquet's boxes have the classes that its features name", async () => {
  for (const name of ['xywh', 'structs'])
    assert.deepEqual((await chosen(parquet(name))).labelling.classes, ['cat', 'dog']);
});

test('stated areas settle the form of boxes', async () => {
  assert.deepEqual(await boxes(parquet('area')), [[[1, 10, 10, 20, 20]], []]);
});

test('the form of boxes is listed as a decision', async () => {
  const [{ choice, evidence }] = (await chosen(parquet('area'))).labelling.decisions;
  assert.equal(choice, 'xyxy');
  assert.equal(evidence, 'shown');
});

test('boxes that fit two forms are refused until one is stated', async () => {
  await assert.rejects(boxes(parquet('unclear')), dataError(/objects:xywh or objects:xyxy/));
  assert.deepEqual(await boxes(parquet('unclear'), { labelColumn: 'objects:xyxy' }), [[[1, 10, 10, 20, 20]], []]);
});

test("a column of masks labels Parquet's pictures, wherever it stands", async () => {
  const { sources } = await chosen(parquet('masks'));
  const masks = await Promise.all(sources.map(({ truth }) => readMask(truth)));
  assert.deepEqual(
    masks.map(({ data }) => data[0]),
    [1, 7],
  );
  assert.notEqual(readSource(sources[1]).toString('base64'), sources[1].truth.file);
});

test('two columns of pictures are refused', async () => {
  await assert.rejects(chosen(parquet('stereo')), dataError(/left, right, and does not say which/));
});

test("WebDataset's .json gives a class", async () => {
  const input = shard({ '0.jpg': '', '0.json': '{"url": "x", "label": 4}', '1.jpg': '', '1.json': '{"label": 2}' });
  assert.deepEqual(await labels(input), { '0.jpg': 4, '1.jpg': 2 });
});

test("WebDataset's .json gives boxes", async () => {
  const note = { width: 100, height: 50, annotations: [{ bbox: [60, 10, 30, 30], category_id: 3 }] };
  const input = shard({ '0.jpg': '', '0.json': JSON.stringify(note), '1.jpg': '', '1.json': '{"annotations": []}' });
  assert.deepEqual(await boxes(input), [[[3, 60, 10, 30, 30]], []]);
});

test('captions are no labels', async () => {
  assert.deepEqual(await truths(shard({ '0.jpg': '', '0.json': '{"caption": "a cat"}' })), [undefined]);
});

test("a key's mask is no sample, and is the label where there is no class or the task wants it", async () => {
  const members = { '0.jpg': '', '0.seg.png': 'mask' };
  const mask = { kind: 'mask', path: '"seg.png" of 0.jpg', file: btoa('mask') };
  assert.deepEqual(await truths(shard(members)), [mask]);
  assert.deepEqual(await labels(shard({ ...members, '0.cls': '3' })), { '0.jpg': 3 });
  assert.deepEqual(await truths(shard({ ...members, '0.cls': '3' }), { task: 'segmentation' }), [mask]);
});

test('two pictures of one key do not both get its class', async () => {
  const input = shard({ '0.left.jpg': '', '0.right.jpg': '', '0.cls': '3' });
  await assert.rejects(labels(input), dataError(/0.left.jpg and 0.right.jpg have one key/));
  assert.deepEqual(await labels(input, { select: file('list.txt', '0.left.jpg') }), { '0.left.jpg': 3 });
});

test('names with dots in an ordinary archive are samples of their own', async () => {
  assert.equal((await truths(shard({ 'cat.1.jpg': '', 'cat.2.jpg': '', 'cat.jpg': '' }))).length, 3);
});

const lines = '{"file_name": "b.jpg", "label": "dog"}\n\n{"file_name": "a.jpg", "label": "cat"}\n';

for (const [name, text] of Object.entries({
  'metadata.csv': 'file_name,text,label\nb.jpg,"big, brown",dog\na.jpg,small,cat',
  'metadata.jsonl': lines,
})) {
  test(`${name} labels the files of its folder unasked`, async () => {
    const input = folder({ 'val/a.jpg': '', 'val/b.jpg': '', [`val/${name}`]: text });
    assert.deepEqual(await labels(input), { 'val/a.jpg': 0, 'val/b.jpg': 1 });
  });
}

test('--labels takes JSON lines, or the folder that holds them', async () => {
  const [input, other] = [{ 'a.jpg': '', 'b.jpg': '' }, { 'metadata.jsonl': lines }].map(folder);
  for (const path of [other, join(other, 'metadata.jsonl')])
    assert.deepEqual(await labels(input, { labels: path }), { 'a.jpg': 0, 'b.jpg': 1 });
});

test('a file that the metadata leaves out is an error', async () => {
  const input = folder({ 'a.jpg': '', 'b.jpg': '', 'c.jpg': '', 'metadata.jsonl': lines });
  await assert.rejects(labels(input), dataError(/no label for 1 sample: c.jpg.*--labels none/s));
});

test('a broken line of metadata is named', async () => {
  const input = folder({ 'a.jpg': '', 'metadata.jsonl': `${lines}{"file_name": ` });
  await assert.rejects(labels(input), dataError(/metadata.jsonl: line 4/));
});
