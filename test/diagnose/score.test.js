import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { prepare, score, verify } from '#dist/index.js';
import { bytesOf, fromNumbers } from '#dist/tensor/dtype.js';
import { dataError, demo, json, usageError } from '#test/cli.js';
import { seeded } from '#test/random.js';
import { file, folder, newPath } from '#test/scratch.js';
import { loadNpy, npyBytes } from '#test/tensors.js';

const truth = [3, 999, 0, 512, 40];
const labels = file('val_map.txt', truth.map((label, i) => `img_${i}.JPEG\t${label}\n`).join(''));
/** The last sample's label comes second. */
const choices = truth.with(4, 41);
const raw = (dtype, values) => bytesOf(fromNumbers(values, dtype));

function scoresOf(i, { classes = 1000, softmax = false } = {}) {
  const random = seeded(i + 1);
  const logits = Array.from({ length: classes }, () => random.next() * 8 - 4)
    .with(truth[i] + classes - 1000, 9)
    .with(choices[i] + classes - 1000, 12);
  const sum = logits.reduce((total, logit) => total + Math.exp(logit), 0);
  return softmax ? logits.map((logit) => Math.exp(logit) / sum) : logits;
}
const results = (make, name = (i) => `img_${i}_0.bin`) =>
  folder(Object.fromEntries(truth.map((_, i) => [name(i), make(i)])));
const figures = ({ samples, top1, top5 }) => [samples, top1, top5];

test('the type and class count of bare results are worked out, and said', async () => {
  for (const dtype of ['float32', 'float16']) {
    for (const options of [{}, { softmax: true }, { classes: 1001 }]) {
      const result = await score(
        results((i) => raw(dtype, scoresOf(i, options))),
        { labels },
      );
      assert.deepEqual(figures(result), [5, 0.8, 1]);
      assert.match(result.assumptions[0], new RegExp(`1,00[01] scores, as ${dtype}`));
    }
  }
  const widened = await score(
    results((i) =>
      raw(
        'float32',
        scoresOf(i).map((value) => Math.round(value * 64) / 64),
      ),
    ),
    { labels },
  );
  assert.deepEqual([widened.classes, widened.top1], [1000, 0.8]);
  for (const [dtype, zero] of [
    ['uint8', 0],
    ['int8', -128],
  ]) {
    const quantised = results((i) =>
      raw(
        dtype,
        scoresOf(i, { softmax: true }).map((value) => Math.floor(value * 255) + zero),
      ),
    );
    assert.deepEqual(figures(await score(quantised, { labels })), [5, 0.8, 1]);
  }
  const bytes = results((i) =>
    raw(
      'int8',
      scoresOf(i).map((value) => Math.round(value * 10)),
    ),
  );
  await assert.rejects(score(bytes, { labels }), usageError(/1,000 of int8.*--dtype/));
  assert.equal((await score(bytes, { labels, dtype: 'int8' })).top1, 0.8);
});

test('NPY and TXT folders, split over devices, give the same', async () => {
  const folders = [
    results(
      (i) => npyBytes('float32', [1, 1000], scoresOf(i)),
      (i) => `2024_01_02-03_04_05/device${i % 2}_0/img_${i}_0.npy`,
    ),
    results(
      (i) =>
        `${scoresOf(i)
          .map((value) => `${value.toFixed(6)} `)
          .join('')}\r\n`,
      (i) => `img_${i}_1.txt`,
    ),
  ];
  for (const path of folders) assert.deepEqual(figures(json('score', path, { labels })), [5, 0.8, 1]);
});

test("MLPerf's log is read in its three types, and the first entry for a sample counts", async () => {
  for (const dtype of ['float32', 'int32', 'int64']) {
    const entries = [...choices.entries(), [0, 7]].map(([i, choice]) => ({
      seq_id: 0,
      qsl_idx: i,
      data: Buffer.from(raw(dtype, [choice]))
        .toString('hex')
        .toUpperCase(),
    }));
    assert.deepEqual(figures(await score(file('log.json', JSON.stringify(entries)), { labels })), [5, 0.8, undefined]);
  }
  await assert.rejects(score(file('log.json', '[{"qsl_idx": 0, "da'), { labels }), dataError(/not whole JSON/));
});

test('missing results count as wrong, an offset is noticed, and a truncated file is refused', async () => {
  const partial = await score(folder({ 'img_1_0.bin': raw('float32', scoresOf(1)), 'other_0.bin': 'x' }), {
    labels,
    minTop1: 0.5,
  });
  assert.deepEqual([...figures(partial), partial.missing, partial.problems.length], [5, 0.2, 0.2, 4, 1]);
  assert.match(partial.warnings.join('\n'), /4 samples have no result.*\n1 result belongs to no sample/);
  const shifted = results((i) => raw('int32', [choices[i] + 1]));
  await assert.rejects(
    score(shifted, { labels }),
    dataError(/off by one: top-1 would be 80.00% with --label-offset 1/),
  );
  assert.equal((await score(shifted, { labels, labelOffset: 1 })).top1, 0.8);
  await assert.rejects(
    score(
      results((i) => raw('float32', scoresOf(i)).subarray(i === 3 ? 400 : 0)),
      { labels },
    ),
    dataError(/truncated/),
  );
});

test('score agrees with verify, and lists where the device differs from the host', async () => {
  const [output, host] = [newPath(), newPath()];
  await prepare('caffe-imagenet', {
    input: demo.input,
    labels: demo.labels,
    model: demo.model,
    output,
    target: 'ais-bench',
  });
  const verified = await verify(output, { model: demo.model, saveResults: host });
  assert.deepEqual(figures(await score(host, { labels: demo.labels })), figures(verified));
  const device = Object.fromEntries(
    readdirSync(host).map((name) => [name.replace('.jpg.npy', '_0.bin'), bytesOf(loadNpy(host, name).data)]),
  );
  assert.deepEqual(figures(await score(folder(device), { labels: output, model: demo.model })), figures(verified));
  device['star_0_0.bin'] = raw(
    'float32',
    loadNpy(host, 'star_0.jpg.npy').data.map((value) => -value),
  );
  const { disagreements } = await score(folder(device), { labels: join(output, 'val_map.txt'), against: host });
  assert.deepEqual(
    disagreements.map(({ name }) => name),
    ['star_0.bin'],
  );
});
