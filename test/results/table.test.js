import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { prepare, score, verify } from '#dist/index.js';
import { dataError } from '#test/cli.js';
import { echoModel } from '#test/onnx.js';
import { file, folder, newPath } from '#test/scratch.js';
import { npyBytes } from '#test/tensors.js';

/** Verifies a model that echoes these samples, and saves its predictions. */
async function saved(samples, labels, options = {}) {
  const { length } = Object.values(samples)[0];
  const arrays = Object.entries(samples).map(([name, values]) => [name, npyBytes('float32', [length], values)]);
  const dataset = newPath();
  await prepare('array', {
    input: folder(Object.fromEntries(arrays)),
    labels: file('y.txt', labels),
    output: dataset,
    target: 'raw',
    ...options,
  });
  const model = echoModel('float32', [1, length]);
  const savePredictions = newPath('found.csv');
  const { metrics } = await verify(dataset, { model, savePredictions, ...options });
  return { dataset, model, table: savePredictions, metrics };
}

const classes = [
  { '=a.npy': [9, 0, 0], 'b.npy': [0, 9, 0], 'c.npy': [0, 0, 9], 'd.npy': [9, 0, 0] },
  '=a.npy 0\nb.npy 1\nc.npy 2\nd.npy 1\n',
];

test('saved classes score as they did in verify, by the dataset or by its map', async () => {
  const { dataset, table, metrics } = await saved(...classes);
  assert.equal(metrics.top1, 0.75);
  assert.equal((await score(table, { dataset })).top1, 0.75);
  assert.equal((await score(table, { labels: join(dataset, 'val_map.txt') })).top1, 0.75);
});

test('saved values score as they did in verify', async () => {
  const { dataset, table } = await saved({ 'a.npy': [1.5], 'b.npy': [4] }, 'a.npy 1.25\nb.npy 4.75\n', {
    task: 'regression',
  });
  assert.equal((await score(table, { dataset })).metrics.mae, 0.5);
});

test('verify compares a model with saved predictions', async () => {
  const { dataset, model, table } = await saved(...classes);
  assert.equal((await verify(dataset, { model, against: table })).against.agreement, 1);
});

const labels = file('map.txt', 'a 0\nb 1\n');

test('a table as a spreadsheet saves it is read, and a row without a prediction counts as wrong', async () => {
  const table = file('found.csv', '\ufeffMy results\r\nName;Prediction;Label\r\na;0;0\r\n\r\nb;;1\r\n');
  const { top1, missingNames } = await score(table, { labels });
  assert.equal(top1, 0.5);
  assert.deepEqual(missingNames, ['b']);
});

test('a table whose classes are numbered in another way is refused', () =>
  assert.rejects(
    score(file('found.csv', 'name,prediction,label\na,1,1\nb,0,0\n'), { labels }),
    dataError(/numbered in another way/),
  ));

test('a table of picks needs the windows of a dataset', () =>
  assert.rejects(score(file('picks.csv', 'source,phase,sample\na,P,3\n'), { labels }), dataError(/--dataset/)));
