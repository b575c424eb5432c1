import assert from 'node:assert/strict';
import { test } from 'node:test';
import { score } from '#dist/index.js';
import { listLabels } from '#dist/labels/labels.js';
import { range } from '#dist/lists.js';
import { countsText, fromCounts, fromPolygons, parseCounts } from '#dist/tasks/instances/runs.js';
import { dataError } from '#test/cli.js';
import { blob, boxAround, discCounts } from '#test/coco.js';
import { recorded } from '#test/oracle.js';
import { seeded } from '#test/random.js';
import { file, folder } from '#test/scratch.js';
import { assertClose, output, picture, scored } from '#test/tasks.js';

const SIZE = { width: 170, height: 140 };
const size = [SIZE.height, SIZE.width];
const anyDisc = (random) => [random.integer(0, 170), random.integer(0, 140), random.pick([6, 15, 30, 70])];

function randomCase(seed) {
  const random = seeded(seed);
  const list = (least, most, make) => range(1, random.integer(least, most)).map(make);
  const images = list(2, 5, (id) => ({ id, file_name: `${id}.jpg`, ...SIZE }));
  const categories = [2, 5].map((id) => ({ id, name: `kind ${id}` }));
  const place = ({ id }) => ({ image_id: id, category_id: random.pick(categories).id, disc: anyDisc(random) });
  const objects = images.flatMap((image) => list(Number(image.id === 1), 6, () => place(image)));
  const compressed = (disc) => ({ size, counts: countsText(fromCounts(discCounts(disc, SIZE), SIZE)) });
  const annotations = objects.map(({ disc, ...object }, i) => {
    const iscrowd = Number(i > 0 && random.next() < 0.2);
    const outline = random.next() < 0.2 ? compressed(disc) : list(1, 2, () => blob(random, disc));
    const segmentation = iscrowd ? { size, counts: discCounts(disc, SIZE) } : outline;
    return { ...object, id: i + 1, iscrowd, bbox: boxAround(disc), area: 2.5 * disc[2] ** 2, segmentation };
  });
  const moved = ([x, y, radius]) => [
    x + random.integer(-2, 2),
    y + random.integer(-2, 2),
    radius * random.pick([0.5, 0.8, 0.9, 1]),
  ];
  const near = objects.flatMap((object) => list(0, 3, () => ({ ...object, disc: moved(object.disc) })));
  const results = [...near, ...list(1, 8, () => place(random.pick(images)))].map(({ disc, ...result }) => ({
    ...result,
    score: random.integer(1, 6) / 8,
    segmentation: compressed(disc),
  }));
  return [{ images, categories, annotations }, results];
}

const scoreCase = ([truth, results], options) =>
  score(file('results.json', JSON.stringify(results)), {
    labels: file('truth.json', JSON.stringify(truth)),
    ...options,
  });

test("the twelve figures for masks are pycocotools', with polygons, run lengths and crowds", async () => {
  const cases = range(1, 40).map(randomCase);
  const expected = recorded('coco-masks', 'tasks.coco', cases, 'segm');
  for (const [i, each] of cases.entries()) {
    const { task, metrics } = await scoreCase(each);
    assert.equal(task, 'instances');
    assertClose(Object.values(metrics), expected[i], 1e-12);
  }
});

test('polygons are filled and runs are written as pycocotools does, also beyond the edges', () => {
  const random = seeded(1);
  const small = { width: 23, height: 19 };
  const anyPolygon = () => range(1, 2 * random.integer(3, 7)).map(() => random.integer(-40, 260) / 10);
  const shapes = range(1, 150).map(() => range(1, random.integer(1, 3)).map(anyPolygon));
  const expected = recorded(
    'coco-polygons',
    'scores.encoded',
    shapes.map((shape) => [shape, 19, 23]),
  );
  for (const [i, shape] of shapes.entries()) {
    const mask = fromPolygons(shape, small);
    assert.equal(countsText(mask), expected[i]);
    assert.deepEqual(fromCounts(parseCounts(expected[i]), small), mask);
  }
});

test('results with masks are scored as boxes where the labels have no masks, or --task says so', async () => {
  const [truth, results] = randomCase(1);
  const boxes = { ...truth, annotations: truth.annotations.map((each) => ({ ...each, segmentation: [] })) };
  const { metrics } = await scoreCase([truth, results]);
  for (const result of [await scoreCase([boxes, results]), await scoreCase([truth, results], { task: 'detection' })])
    assert.deepEqual([result.task, result.metrics.map], ['detection', metrics['box.map']]);
  await assert.rejects(scoreCase([boxes, results], { task: 'instances' }), dataError(/has no polygon/));
});

/** One candidate, whose box is the whole 64x64 input and whose first prototype is above 0 in its top left quarter. */
function yoloOutputs(isPlanar) {
  const row = [32, 32, 64, 64, 0.9, 1, ...new Array(31).fill(0)];
  const map = range(0, 255).map((cell) => (cell % 16 < 8 && cell < 128 ? 1 : -1));
  const maps = range(0, 31).map(() => map);
  return [
    output(
      [37, 84],
      row.map((value) => [value, ...new Array(83).fill(0)]),
    ),
    isPlanar
      ? output([32, 16, 16], maps)
      : output(
          [16, 16, 32],
          map.map((value) => new Array(32).fill(value)),
        ),
  ];
}
const model = { head: 'yolov8', classes: ['thing'] };

for (const isPlanar of [true, false]) {
  test(`prototypes with their channels ${isPlanar ? 'first' : 'last'} give a mask on the source picture`, async () => {
    const object = { label: 0, box: [0, 0, 0.5, 0.5], mask: [[0, 0, 0.5, 0, 0.5, 0.5, 0, 0.5]] };
    const sample = picture({ kind: 'boxes', boxes: [object], fractions: true, masks: true }, [128, 192]);
    const { task, metrics, saved } = await scored([[sample, yoloOutputs(isPlanar)]], { model });
    assert.equal(task, 'instances');
    assertClose(metrics, { map: 1, 'box.map': 0 });
    assert.deepEqual([...parseCounts(JSON.parse(saved)[0].segmentation.counts).slice(0, 4)], [0, 96, 96, 96]);
  });
}

test("detection's settings reach the masks' detector", async () => {
  const sample = picture({
    kind: 'boxes',
    boxes: [{ label: 0, box: [0, 0, 9, 9], mask: [[0, 0, 9, 0, 9, 9]] }],
    masks: true,
  });
  const { task, details } = await scored([[sample, yoloOutputs(true)]], { model, set: ['detection.score=0.95'] });
  assert.deepEqual([task, details.predictions], ['instances', 0]);
});

test("YOLO's polygons are masks", () => {
  const path = folder({ 'a.txt': '0 0.1 0.1 0.5 0.1 0.5 0.5\n' });
  const [{ truth }] = listLabels({ kind: 'file', path }).samples;
  assert.deepEqual(truth.kind === 'boxes' && [truth.masks, truth.boxes[0].mask], [
    true,
    [[0.1, 0.1, 0.5, 0.1, 0.5, 0.5]],
  ]);
});
