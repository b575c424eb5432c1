import assert from 'node:assert/strict';
import { test } from 'node:test';
import { COCO_IDS, COCO_NAMES } from '#dist/tasks/detection/coco-names.js';

import { dataError, usageError } from '#test/cli.js';
import { assertClose, output, picture, scored } from '#test/tasks.js';

// A 64x64 input, stretched from 256x128. The object is at x 8 to 24 and y 16 to 48 in it, and is the third class.
const labels = { classes: ['ant', 'bee', 'cow'], categoryIds: [1, 2, 3] };
const sampleOf = (label = 2) =>
  picture({ kind: 'boxes', imageId: 7, boxes: [{ label, box: [32, 32, 64, 64] }] }, [256, 128]);
const padded = (count, ...rows) => Array.from({ length: count }, (_, i) => rows[i] ?? rows[0].map(() => 0));
const table = (rows, options) => output([rows.length, rows[0].length], rows, options);
const turned = (rows) => rows[0].map((_, column) => rows.map((row) => row[column]));
const fractions = (row) => row.map((value, i) => (i < 4 ? value / 64 : value));
const named = (name, shape, values, kind) => output(shape, values, { name, kind });

const v5 = padded(252, [16, 32, 16, 32, 1, 0, 0, 0.75], [17, 32, 16, 32, 0.5, 0, 0, 1]);
const v8 = padded(84, [16, 32, 16, 32, 0, 0, 0.75], [17, 32, 16, 32, 0, 0, 0.5]);
// Row 64 + 9 is column 1 of line 2 in the grid of stride 16.
const cells = padded(84, new Array(8).fill(0)).with(73, [0, 0, 0, Math.log(2), 1, 0, 0, 0.75]);
const ssd = [
  named(
    'a',
    [2, 4],
    [
      [0.25, 0.125, 0.75, 0.375],
      [0, 0, 1, 1],
    ],
  ),
  named('b', [2], [2, 0.3]),
  named('c', [2], [0.75, 0.9]),
  named('d', [], [1]),
];
const examples = {
  yolov5: [table(v5), table(v5.map(fractions))],
  yolov8: [table(turned(v8)), table(turned(v8.map(fractions))), table(v8)],
  yolox: [table(cells)],
  'end-to-end': [table(padded(300, [8, 16, 24, 48, 0.75, 2]))],
  ssd: [ssd, [ssd[2], ssd[0], ssd[3], ssd[1]]],
  'detection-output': [
    output(
      [1, 3, 7],
      [
        [0, 3, 0.75, 0.125, 0.25, 0.375, 0.75],
        [-1, 0, 0, 0, 0, 0, 0],
        [0, 1, 0.9, 0, 0, 1, 1],
      ],
    ),
  ],
  detr: [[named('logits', [1, 4], [-99, -99, Math.log(3), 0]), named('pred_boxes', [1, 4], [0.25, 0.5, 0.25, 0.5])]],
  'deformable-detr': [
    [named('logits', [1, 3], [-999, -999, Math.log(3)]), named('pred_boxes', [1, 4], [0.25, 0.5, 0.25, 0.5])],
  ],
  retinanet: [
    [
      named(
        'boxes',
        [2, 4],
        [
          [8, 16, 24, 48],
          [0, 0, 9, 9],
        ],
      ),
      named('labels', [2], [3, 1], 'index'),
      named('scores', [2], [0.75, 0.04]),
    ],
    [named('0', [1, 4], [8, 16, 24, 48]), named('1', [], [0.75]), named('2', [], [3], 'index')],
  ],
};

for (const name of Object.keys(examples)) {
  test(`the ${name} head is recognised, and its box is mapped back to the picture`, async () => {
    for (const outputs of examples[name]) {
      const { details, metrics, saved, summary } = await scored([[sampleOf(), outputs]], labels);
      assert.equal(details.settings.head, name);
      assert.deepEqual(JSON.parse(saved), [{ image_id: 7, category_id: 3, bbox: [32, 32, 64, 64], score: 0.75 }]);
      assertClose(metrics, { map: 1 });
      assert.match(summary.join(), /head: score from/);
    }
  });
}

test('the settings change what is kept', async () => {
  const outputs = table(
    turned(padded(84, [16, 32, 16, 32, 0.2, 0, 0.75], [17, 32, 16, 32, 0, 0, 0.5], [0, 0, 8, 8, 0, 0.1, 0])),
  );
  const kept = async (...set) =>
    JSON.parse(
      (await scored([[sampleOf(), outputs]], { ...labels, set: set.map((each) => `detection.${each}`) })).saved,
    );
  const scores = async (...set) => (await kept(...set)).map(({ score }) => score);
  assert.deepEqual(await scores(), [0.75, 0.2, 0.1]);
  assert.deepEqual(await scores('iou=0.95'), [0.75, 0.5, 0.2, 0.1]);
  assert.deepEqual(await scores('score=0.15'), [0.75, 0.2]);
  assert.deepEqual(await scores('limit=1'), [0.75]);
  assert.deepEqual(await scores('everyClass=false'), [0.75, 0.1]);
  assert.deepEqual(await scores('acrossClasses=true'), [0.75, 0.1]);
  assert.deepEqual(
    [(await kept())[2].bbox, (await kept('clip=false'))[2].bbox],
    [
      [0, 0, 16, 8],
      [-16, -8, 32, 16],
    ],
  );
});

test("DETR's boxes are fractions of the picture without its padding", async () => {
  const sample = { ...sampleOf(), facts: { width: 256, height: 128, toSource: [4, 0, 4, 0] } };
  assert.deepEqual(JSON.parse((await scored([[sample, examples.detr[0]]], labels)).saved)[0].bbox, [32, 32, 64, 64]);
});

test('where two heads fit, the user is asked', async () => {
  const square = table(padded(8, new Array(8).fill(0.5)));
  const sample = sampleOf();
  await assert.rejects(scored([[sample, square]]), usageError(/detection.head=yolov5 or --set detection.head=yolov8/));
  assert.equal((await scored([[sample, square]], { model: { head: 'yolov8' } })).details.settings.head, 'yolov8');
  await assert.rejects(
    scored([[sample, square]], { set: ['detection.head=ssd'] }),
    dataError(/ssd has boxes.*gives y \[8,8\]/),
  );
});

test("classes are matched by the model's names, by COCO's, or by id", async () => {
  const idOf = async (outputs, label, context) => {
    const { metrics, saved } = await scored([[sampleOf(label), outputs]], context);
    assertClose(metrics, { map: 1 });
    return JSON.parse(saved)[0].category_id;
  };
  const scoring = (count, index) =>
    table(turned(padded(200, [16, 32, 16, 32, ...Array.from({ length: count }, (_, i) => Number(i === index))])));
  assert.equal(await idOf(scoring(3, 0), 2, { ...labels, model: { classes: ['Cow', 'ant', 'bee'] } }), 3);
  assert.equal(await idOf(scoring(80, 57), 1, { classes: ['aeroplane', 'sofa'] }), 63);
  assert.equal(await idOf(scoring(91, 63), 57, { classes: COCO_NAMES, categoryIds: COCO_IDS }), 63);
  assert.equal(await idOf(ssd.with(1, named('b', [2], [62, 0])), 57, { classes: COCO_NAMES }), 63);
});

test('labels that do not suit the model are refused, and say why', async () => {
  const [outputs] = examples.yolov8;
  const refused = (pattern, context, samples = [sampleOf()]) =>
    assert.rejects(
      scored(
        samples.map((sample) => [sample, outputs]),
        context,
      ),
      dataError(pattern),
    );
  await refused(/classes that the model lacks: ant, bee, cow/, { ...labels, model: { classes: ['x', 'y', 'z'] } });
  await refused(/5 classes, and the model has 3/, { classes: [...'abcde'] });
  await refused(/class 9, and the model has 3/, {}, [sampleOf(9)]);
  await refused(/is 256x128, and the labels are for a picture of 512x256/, labels, [
    picture({ kind: 'boxes', boxes: [], width: 512, height: 256 }, [256, 128]),
  ]);
  await refused(/Repeat the run/, labels, [{ ...sampleOf(), facts: { width: 256, height: 128 } }]);
});

test('a model that finds the objects, and gives none their class, is refused', async () => {
  const { refusal } = await scored(new Array(12).fill([sampleOf(0), examples.yolov8[0]]), labels);
  assert.match(refusal, /found 12 objects .* took ant as cow/);
});

test('a missing result counts its objects as not found', async () => {
  const { metrics } = await scored([[sampleOf(), examples.yolox[0]], [sampleOf()]], labels);
  assertClose(metrics, { ar100: 0.5 });
});

test('one flock that is taken for another class is no swap of the classes', async () => {
  const flock = (label, index, count) => {
    const places = Array.from({ length: count }, (_, i) => 8 * i);
    const rows = places.map((x) => [x + 3, 8, 6, 6, ...[0, 1, 2].map((k) => 0.9 * (k === index))]);
    const boxes = places.map((x) => ({ label, box: [x, 5, 6, 6] }));
    return [picture({ kind: 'boxes', boxes }, [64, 64]), table(turned(padded(84, ...rows)))];
  };
  const pairs = [flock(0, 1, 5), flock(1, 0, 3), ...new Array(8).fill(flock(2, 2, 8))];
  assert.equal((await scored(pairs, labels)).refusal, undefined);
});
