import assert from 'node:assert/strict';
import { test } from 'node:test';
import sharp from 'sharp';
import { readMask } from '#dist/labels/mask.js';
import { palettePng } from '#dist/tasks/segmentation/palette.js';
import { dataError } from '#test/cli.js';
import { file } from '#test/scratch.js';
import { assertClose, output, picture, scored } from '#test/tasks.js';

const maskOf = (rows) => {
  const png = palettePng({ width: rows[0].length, height: rows.length, data: Uint16Array.from(rows.flat()) });
  return { kind: 'mask', path: file('a.png', png) };
};
const sampleOf = (rows, input = [4, 2]) => picture(maskOf(rows), [rows[0].length, rows.length], input);
const doubled = (rows) => rows.flatMap((row) => [0, 1].map(() => row.flatMap((value) => [value, value])));

const given = [
  [0, 1, 1, 2],
  [0, 0, 1, 1],
];
const truth = doubled([
  [0, 1, 0, 255],
  [0, 0, 1, 1],
]);
const classMap = output([2, 4], given, { kind: 'index' });
const scores = (rows, count) =>
  rows.map((row) => row.map((label) => Array.from({ length: count }, (_, i) => (i === label ? 3 : -1))));
const channelsLast = output([2, 4, 5], scores(given, 5));

test('class maps and logits, channels first or last, are scored at the size of the mask', async () => {
  const first = [0, 1, 2, 3, 4].map((label) => given.map((row) => row.map((each) => Number(each === label))));
  for (const outputs of [classMap, output([2, 4], given), channelsLast, output([5, 2, 4], first)]) {
    const { metrics, details } = await scored([[sampleOf(truth), outputs]]);
    assertClose(metrics, { miou: 0.75, pixelAccuracy: 6 / 7 });
    assert.deepEqual(
      details.perClass.map(({ count, iou }) => [count, iou]),
      [
        [16, 0.75],
        [12, 0.75],
      ],
    );
  }
  assertClose((await scored([[sampleOf(truth), classMap]], { set: ['segmentation.ignore=0,255'] })).metrics, {
    miou: 1,
  });
});

test("a letterbox's padding is left out", async () => {
  const sample = { ...sampleOf(doubled(given), [4, 4]), facts: { width: 8, height: 4, toSource: [2, 0, 2, -2] } };
  const boxed = output([4, 4], [[3, 3, 3, 3], ...given, [3, 3, 3, 3]], { kind: 'index' });
  assertClose((await scored([[sample, boxed]])).metrics, { miou: 1 });
});

test('one score per pixel is held against a black and white mask', async () => {
  const sample = sampleOf([
    [0, 255, 255, 0],
    [0, 0, 255, 255],
  ]);
  const logits = [
    [-2, 0.2, 3, -1],
    [-1, -4, 2, -3],
  ];
  for (const values of [logits, logits.flat().map((logit) => 1 / (1 + Math.exp(-logit)))])
    assertClose((await scored([[sample, output([1, 2, 4], values)]])).metrics, { miou: (0.8 + 0.75) / 2 });
});

test("predictions are palette PNGs of the picture's size, in VOC's colours", async () => {
  const { files } = await scored([[sampleOf(truth), channelsLast]]);
  assert.deepEqual([...(await readMask({ path: file('a.png', files['a.png']) })).data], doubled(given).flat());
  const colours = await sharp(files['a.png']).raw().toBuffer();
  assert.deepEqual([...colours.subarray(15, 21)], [128, 0, 0, 0, 128, 0]);
});

test('masks of another size or with other classes are refused', async () => {
  await assert.rejects(
    scored([[picture(maskOf(truth), [16, 8], [4, 2]), classMap]]),
    dataError(/is 16x8, and the labels are for a picture of 8x4/),
  );
  const other = sampleOf([
    [0, 26, 26, 0],
    [0, 0, 0, 0],
  ]);
  await assert.rejects(scored([[other, channelsLast]]), dataError(/class 26, and the model has 5/));
  await assert.rejects(scored([[other, classMap]]), dataError(/classes 26, and the model gave none above 2/));
});
