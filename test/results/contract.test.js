// What every kind of source of outputs must do. A new kind needs an entry in `examples`.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { prepare, verify } from '#dist/index.js';
import { readModel } from '#dist/models/index.js';
import { resultKindOf, resultKinds } from '#dist/results/index.js';
import { openLabelled, sampleOf } from '#dist/results/labelled.js';
import { withSessions } from '#dist/workers/inference/sessions.js';
import { echoModel } from '#test/onnx.js';
import { contents, file, folder, newPath } from '#test/scratch.js';
import { npyBytes } from '#test/tensors.js';

const values = { 'a/0.npy': [1, 2, 3, 4, 5, 6], 'b/0.npy': [6, 5, 4, 3, 2, 1], 'b/1.npy': [0, 0, 7, 0, 0, 0] };
const dataset = newPath();
await prepare('array', {
  input: folder(
    Object.fromEntries(Object.entries(values).map(([name, row]) => [name, npyBytes('float32', [2, 3], row)])),
  ),
  labels: file('y.txt', 'a/0.npy 0\nb/0.npy 1\nb/1.npy 1\n'),
  target: 'raw',
  output: dataset,
});
const model = echoModel('float32', [1, 2, 3]);
const saved = newPath();
await verify(dataset, { model, labels: 'none', saveResults: saved });

/** For each kind: what to open so that each sample's output is its input. */
const examples = { runtime: model, saved, runner: 'cp {input} {output}' };

async function resultsOf(kind, limit) {
  const { data, samples: records } = await openLabelled(dataset, { limit });
  return withSessions(async (sessions) => {
    const source = await kind.open(examples[kind.name], {
      dataset: { data, records },
      samples: () => Array.from(records(), (record) => sampleOf(data, record, 'tensors')),
      hints: { model: readModel(model) },
      sessions,
    });
    const ahead = source.ahead && [...source.ahead()];
    const results = [];
    for (let next = await source.results.next(); !next.done; next = await source.results.next())
      results.push(next.value);
    source.close?.();
    return { results, ahead, source };
  });
}

for (const kind of resultKinds) {
  test(`${kind.name} gives each sample, in order and with its truth`, async () => {
    const { results } = await resultsOf(kind);
    assert.deepEqual(
      results.map(({ sample }) => [sample.name, sample.truth.label]),
      [
        ['a/0.npy', 0],
        ['b/0.npy', 1],
        ['b/1.npy', 1],
      ],
    );
  });

  test(`${kind.name} gives the model's names, types and values, without the batch axis`, async () => {
    for (const { sample, raw } of (await resultsOf(kind)).results) {
      const outputs = [...raw].map(([name, { dtype, shape, data }]) => [name, dtype, shape, [...data]]);
      assert.deepEqual(outputs, [['y', 'float32', [2, 3], values[sample.name]]]);
    }
  });

  test(`${kind.name} gives only the samples that are asked for`, async () => {
    assert.equal((await resultsOf(kind, 2)).results.length, 2);
  });

  test(`${kind.name} names its model, and finds no fault in sound results`, async () => {
    const { source } = await resultsOf(kind);
    assert.deepEqual([source.model.path, source.faults()], [model, []]);
  });

  test(`${kind.name} gives the same results ahead of their turn, if it can`, async () => {
    const { results, ahead = results } = await resultsOf(kind);
    assert.deepEqual(
      ahead.map(({ raw }) => raw),
      results.map(({ raw }) => raw),
    );
  });

  test(`${kind.name} leaves the dataset as it was`, async () => {
    const before = contents(dataset);
    await resultsOf(kind);
    assert.deepEqual(contents(dataset), before);
  });
}

test('--against takes a model or saved results, and never a command', () => {
  assert.deepEqual(
    Object.values(examples).map((each) => resultKindOf(each).name),
    ['runtime', 'saved', 'runtime'],
  );
});
