// Classes from the labels' files and the model's file to a figure.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import sharp from 'sharp';
import { prepare, score, verify } from '#dist/index.js';
import { readModel } from '#dist/models/index.js';
import { dataError, usageError } from '#test/cli.js';
import { onnxFile } from '#test/onnx.js';
import { file, folder, jsonLines, newPath } from '#test/scratch.js';
import { npyBytes } from '#test/tensors.js';

const echo = (metadata) =>
  onnxFile({
    inputs: { x: ['float32', [1, 3]] },
    outputs: { y: ['float32', [1, 3]] },
    nodes: [['Identity', ['x'], 'y']],
    properties: metadata,
  });

/** A folder for each name, whose three rows are highest at that name's place. */
function classFolders(names, more) {
  const row = (place, nth) => npyBytes('float32', [3], [0, 0, 0].with(place, 1 + nth));
  const files = names.flatMap((name, place) => [0, 1, 2].map((nth) => [`${name}/${nth}.npy`, row(place, nth)]));
  return folder({ ...Object.fromEntries(files), ...more });
}

async function prepared(input, options, pipeline = 'array') {
  const output = newPath();
  const result = await prepare(pipeline, { input, labels: 'folders', output, jobs: 1, ...options });
  return { ...result, output };
}

test("ONNX's properties give the classes as a Python literal, as JSON, or as lines", () => {
  const lists = [{ names: "{0: 'a', 1: 'b', 2: 'c'}" }, { labels: '["a", "b", "c"]' }, { character: 'a\nb\nc' }];
  for (const metadata of lists) assert.deepEqual(readModel(echo(metadata)).classes, ['a', 'b', 'c']);
});

test('plain text with another count than the outputs is no list of classes', () => {
  assert.equal(readModel(echo({ labels: 'beta,internal' })).classes, undefined);
});

for (const names of [
  ['wren', 'robin', 'jay'],
  ['180', '0', '90'],
]) {
  test(`the folders ${names} meet the model's list in verify, and in score through the dataset's map`, async () => {
    const model = echo({ character: names.join('\n') });
    const saveResults = newPath();
    const { output, verification } = await prepared(classFolders(names), { model, verify: true, saveResults });
    assert.equal(verification.top1, 1);
    assert.equal(verification.decisions[0].choice, 'matched by name');
    assert.equal((await score(saveResults, { labels: join(output, 'val_map.txt') })).top1, 1);
  });
}

test("a map of the model's own indices is not read as the dataset's classes", async () => {
  const names = ['wren', 'jay', 'robin'];
  const { output } = await prepared(classFolders(names));
  const lines = names.flatMap((name, index) => [0, 1, 2].map((nth) => `${name}/${nth}.npy ${index}`));
  const labels = file('map.txt', lines.join('\n'));
  assert.equal((await verify(output, { model: echo({ character: names.join('\n') }), labels })).top1, 1);
});

test('verify refuses sorted folders that an unnamed model has in another order, until --classes states it', async () => {
  const { output } = await prepared(classFolders(['a', 'c', 'b']));
  await assert.rejects(verify(output, { model: echo() }), dataError(/swapped.*--classes/));
  assert.equal((await verify(output, { model: echo(), classes: file('c.txt', 'a\nc\nb') })).top1, 1);
});

test('a class folder whose files are not read is refused, unless --classes gives the numbers', async () => {
  const input = classFolders(['bell', 'siren'], { 'dog/1.m4a': 'x' });
  await assert.rejects(prepared(input), dataError(/no file in dog/));
  const { output } = await prepared(input, { classes: file('c.txt', 'bell\ndog\nsiren') });
  assert.equal(jsonLines(output, 'samples.jsonl').at(-1).label, 2);
});

test('a dataset records the orientation of a turned photograph, and whether it was applied', async () => {
  const create = { width: 8, height: 4, channels: 3, background: 'red' };
  const input = file('a.jpg', await sharp({ create }).withMetadata({ orientation: 6 }).jpeg().toBuffer());
  for (const upright of [true, false]) {
    const { output } = await prepared(input, { labels: 'none', set: [`decode-image.upright=${upright}`] }, 'image');
    const [sample] = jsonLines(output, 'samples.jsonl');
    assert.equal(sample.orientation, 6);
    assert.equal(sample.upright, upright);
  }
});

test('--classes puts the bare numbers of a prepared dataset in the order that it lists them', async () => {
  const { output } = await prepared(classFolders(['180', '0', '90']));
  assert.equal((await verify(output, { model: echo(), classes: file('c.txt', '180\n0\n90') })).top1, 1);
});

test('two bytes that are probabilities as int8 and as uint8 need --dtype', async () => {
  const results = folder({ 'a_0.bin': Uint8Array.of(100, 156), 'b_0.bin': Uint8Array.of(146, 110) });
  const labels = file('map.txt', 'a.jpg 0\nb.jpg 1');
  await assert.rejects(score(results, { labels }), usageError(/--dtype/));
  assert.equal((await score(results, { labels, dtype: 'int8' })).top1, 1);
});
