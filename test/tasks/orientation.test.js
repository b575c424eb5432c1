// Boxes and masks of photographs that are stored on their side.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import sharp from 'sharp';
import { turnedBox, turnedMask, turnedSize, undoing } from '#dist/tasks/orientation.js';
import { palettePng } from '#dist/tasks/segmentation/palette.js';
import { dataError } from '#test/cli.js';
import { file } from '#test/scratch.js';
import { assertClose, output, picture, scored } from '#test/tasks.js';

for (const orientation of [2, 3, 4, 5, 6, 7, 8]) {
  test(`masks and boxes turn as sharp turns a picture of orientation ${orientation}`, async () => {
    const size = { width: 5, height: 3 };
    const data = Uint8Array.from({ length: 15 }, (_, i) => i);
    const tagged = await sharp(data, { raw: { ...size, channels: 1 } })
      .withMetadata({ orientation })
      .png()
      .toBuffer();
    const upright = await sharp(tagged, { ignoreIcc: true }).rotate().extractChannel(0).raw().toBuffer();
    const mask = turnedMask({ ...size, data }, orientation);
    assert.deepEqual([...mask.data], [...upright]);
    const box = turnedBox([1, 0, 1, 1], size, orientation);
    assert.equal(upright[box[1] * mask.width + box[0]], 1);
    assert.deepEqual(turnedBox(box, turnedSize(size, orientation), undoing(orientation)), [1, 0, 1, 1]);
  });
}

function photograph(truth, facts, size = [64, 128], input = undefined) {
  const sample = picture(truth, size, input);
  return { ...sample, facts: { ...sample.facts, ...facts } };
}
const boxes = (box, about) => ({ kind: 'boxes', boxes: [{ label: 0, box }], ...about });
// On the decoded picture of 64x128, the model finds the box 8, 96, 16, 24.
const found = output([2, 6], [[8, 48, 24, 60, 0.9, 0], new Array(6).fill(0)]);
const storedSize = { width: 128, height: 64 };
const turned = { orientation: 6, upright: true };

test('boxes of the stored picture are turned upright, and predictions are saved as they lie', async () => {
  const { metrics, saved } = await scored([[photograph(boxes([96, 40, 24, 16], storedSize), turned), found]]);
  assertClose(metrics, { map: 1 });
  assert.deepEqual(JSON.parse(saved)[0].bbox, [96, 40, 24, 16]);
});

test('boxes that pass the stated size, and fit the upright picture, lie on that', async () => {
  assertClose((await scored([[photograph(boxes([8, 96, 16, 24], storedSize), turned), found]])).metrics, { map: 1 });
});

test("YOLO's boxes are refused on a picture that was left on its side", async () => {
  const sample = photograph(boxes([0.1, 0.1, 0.2, 0.2], { fractions: true }), { orientation: 6, upright: false });
  await assert.rejects(scored([[sample, found]]), dataError(/decode-image.upright=true/));
});

test('boxes that fit an upside-down picture better the other way round need their orientation stated', async () => {
  const pairs = [[photograph(boxes([40, 8, 16, 24]), { orientation: 3, upright: true }), found]];
  assert.match((await scored(pairs)).refusal, /detection.orientation=stored/);
  assertClose((await scored(pairs, { set: ['detection.orientation=stored'] })).metrics, { map: 1 });
});

test('a mask of the stored size is turned upright', async () => {
  const data = Uint16Array.of(1, 1, 0, 0, 0, 0, 0, 0);
  const truth = { kind: 'mask', path: file('a.png', palettePng({ width: 4, height: 2, data })) };
  const map = output([4, 2], [0, 1, 0, 1, 0, 0, 0, 0], { kind: 'index' });
  assertClose((await scored([[photograph(truth, turned, [2, 4], [2, 4]), map]])).metrics, { miou: 1 });
});

test('without a dataset, results that suit another fit than the usual one are refused', async () => {
  const sampleOf = (box) => ({ ...picture(boxes(box, { width: 64, height: 128 })), facts: {} });
  assert.match((await scored([[sampleOf([8, 96, 16, 24]), found]])).refusal, /stretched better .*--dataset/);
});
