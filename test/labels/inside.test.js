import assert from 'node:assert/strict';
import { test } from 'node:test';
import { merge, prepare } from '#dist/index.js';
import { planInputs } from '#dist/inputs/inputs.js';
import { labelDataset } from '#dist/inputs/label-dataset.js';
import { sampleIndex, sampleName } from '#dist/inputs/stack.js';
import { openTensors } from '#dist/store/tensors.js';
import { dataError, usageError } from '#test/cli.js';
import { recorded } from '#test/oracle.js';
import { file, folder, jsonLines, newPath, text } from '#test/scratch.js';
import { unpacked } from '#test/signals.js';

const input = file('set.npz', unpacked(recorded('labelled-stack', 'containers.stack')));
const kinds = [0, 0, 0, 0, 0, 0, 0, 0, 2, 1, 2, 1];
const labelsIn = (output) => jsonLines(output, 'samples.jsonl').map(({ label, truth }) => label ?? truth.values);

async function relabelled(output, options) {
  const data = openTensors(output);
  const { stages } = Object.values(data.manifest.outputs)[0].pipeline;
  const result = await labelDataset(options, { samples: () => data.samples(), inputs: data.record.inputs, stages });
  return { ...result, labels: result.truths.map(({ label, values }) => label ?? values) };
}

test('labels inside a stack are numbered as those of a table are, by run and by verify', async () => {
  const output = newPath();
  await prepare('array', { input, output, labels: 'key:signs', classes: file('c.txt', '1\n-1'), jobs: 1 });
  assert.deepEqual(
    labelsIn(output),
    kinds.map((kind) => Number(kind === 0)),
  );

  const words = await relabelled(output, { labels: 'key:words' });
  assert.deepEqual([words.classes, words.labels], [['fault', 'idle', 'run'], kinds.map((kind) => [1, 0, 2][kind])]);
  assert.deepEqual((await relabelled(output, { labels: 'key:hot' })).labels, kinds);
  assert.deepEqual(
    (await relabelled(output, { labels: 'key:values' })).labels,
    kinds.map((kind) => [kind / 2, kind / 4]),
  );
  assert.match((await relabelled(output, { labels: 'key:from_one' })).warnings.join(), /key:from_one look 1-based/);
  await assert.rejects(
    relabelled(output, { labels: 'key:signs' }),
    dataError(/"-1" is not a whole number from 0.*--classes/s),
  );
  await assert.rejects(
    relabelled(output, { labels: file('y.txt', '0\n1') }),
    dataError(/2 labels and no names, and there are 12/),
  );
});

test("--sample and --limit count one stack's samples, and leave its classes as they are", async () => {
  const output = newPath();
  await prepare('array', { input, output, labels: 'key:words', sample: 6, jobs: 1 });
  assert.deepEqual(labelsIn(output).sort(), [0, 0, 1, 1, 2, 2]);
  const data = openTensors(output);
  const indices = [...data.samples()].map((sample) => data.read(sample, data.record.outputs[0]).data[0]);
  assert.deepEqual(
    [...data.samples()].map(({ name }) => Number(name.slice(-6))),
    indices,
  );
  assert.deepEqual(
    (await relabelled(output, { labels: file('y.txt', kinds.join('\n')) })).labels,
    indices.map((index) => kinds[index]),
  );

  await prepare('array', { input, output, labels: 'key:words', limit: 2, jobs: 1 });
  assert.equal(text(output, 'val_map.txt'), 'set.npz_000000\t1\nset.npz_000001\t1\n');
  await assert.rejects(
    planInputs('array', { input, labels: 'key:words', sample: 13 }),
    usageError(/more than the 12 samples/),
  );
  const several = await planInputs('array', { input: [input, file('b.csv', '1,2,3\n4,5,6')], limit: 1 });
  assert.deepEqual(
    several.sources.map(({ name, samples }) => [name, samples]),
    [['b.csv', undefined]],
  );
});

test('merge numbers the labels of a column over all shards, and values leave the map with names only', async () => {
  const table = (name, ...rows) => file(name, ['x,z,state,load', ...rows].join('\n'));
  const options = { input: [table('a.csv', '1,2,run,0.5'), table('b.csv', '3,4,idle,1.5', '5,6,run,2')], jobs: 1 };
  const set = ['read-array.columns=x,z'];
  const [output, values] = [newPath(), newPath()];
  for (const index of [0, 1])
    await prepare('array', { ...options, output, set, labelColumn: 'state', shard: { index, count: 2 } });
  await merge(output);
  assert.deepEqual(
    [labelsIn(output), openTensors(output).record.classes],
    [
      [1, 0, 1],
      ['idle', 'run'],
    ],
  );
  await prepare('array', { ...options, output: values, set, labels: 'column:load' });
  assert.deepEqual(labelsIn(values), [[0.5], [1.5], [2]]);
  assert.doesNotMatch(text(values, 'val_map.txt'), /\t/);
});

test("--label-column names a column of a folder's metadata, though the sources could hold columns too", async () => {
  const input = folder({
    'a.csv': '1,2,3',
    'b.csv': '4,5,6',
    'metadata.csv': 'file_name,state\na.csv,run\nb.csv,idle',
  });
  const { sources } = await planInputs('array', { input, labelColumn: 'state' });
  assert.deepEqual(
    sources.map(({ truth }) => truth.label),
    [1, 0],
  );
});

test("a sample's index is found from its name only while the source has that sample", () => {
  for (const index of [0, 7, 1_199_999]) assert.equal(sampleIndex(sampleName('a', index, 1.2e6), 'a', 1.2e6), index);
  assert.equal(sampleIndex('a_000007', 'a', 7), undefined);
});
