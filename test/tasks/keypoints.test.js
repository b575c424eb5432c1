import assert from 'node:assert/strict';
import { test } from 'node:test';
import { score } from '#dist/index.js';
import { listLabels } from '#dist/labels/labels.js';
import { range } from '#dist/lists.js';
import { usageError } from '#test/cli.js';
import { boxAround } from '#test/coco.js';
import { recorded } from '#test/oracle.js';
import { seeded } from '#test/random.js';
import { file, folder } from '#test/scratch.js';
import { assertClose, output, picture, scored } from '#test/tasks.js';

function randomCase(seed) {
  const random = seeded(seed);
  const list = (least, most, make) => range(1, random.integer(least, most)).map(make);
  const images = list(2, 5, (id) => ({ id, file_name: `${id}.jpg`, width: 300, height: 300 }));
  function body({ id }) {
    const disc = [random.integer(50, 250), random.integer(50, 250), random.pick([12, 30, 70])];
    const joints = range(1, 17).map(() => [0, 1].map((axis) => disc[axis] + random.integer(-disc[2], disc[2])));
    return { image_id: id, disc, joints };
  }
  const bodies = images.flatMap((image) => list(Number(image.id === 1), 5, () => body(image)));
  const annotations = bodies.map(({ image_id, disc, joints }, i) => {
    const isBare = i > 0 && random.next() < 0.25;
    const flags = joints.map((_, joint) => (isBare ? 0 : random.integer(Number(joint === 0), 2)));
    return {
      id: i + 1,
      image_id,
      category_id: 1,
      iscrowd: Number(i > 0 && random.next() < 0.15),
      bbox: boxAround(disc),
      area: 2.5 * disc[2] ** 2,
      keypoints: joints.flatMap((joint, at) => (flags[at] ? [...joint, flags[at]] : [0, 0, 0])),
      num_keypoints: flags.filter(Boolean).length,
    };
  });
  const near = bodies.flatMap((each) => list(0, 3, () => each));
  const strays = list(1, seed % 4 ? 5 : 60, () => body(images[0]));
  const results = [...near, ...strays].map(({ image_id, joints }) => {
    const error = random.pick([1, 3, 8]);
    const keypoints = joints.flatMap((joint) => [...joint.map((at) => at + random.integer(-error, error)), 1]);
    return { image_id, category_id: 1, keypoints, score: random.integer(1, 6) / 8 };
  });
  return [{ images, categories: [{ id: 1, name: 'person' }], annotations }, results];
}

test("the figures for keypoints are pycocotools', with crowds and unmarked bodies", async () => {
  const cases = range(1, 40).map(randomCase);
  const expected = recorded('coco-keypoints', 'tasks.coco', cases, 'keypoints');
  for (const [i, [truth, results]] of cases.entries()) {
    const labels = file('truth.json', JSON.stringify(truth));
    const { metrics } = await score(file('results.json', JSON.stringify(results)), { labels });
    const [map, map50, map75, mapMedium, mapLarge, ar20, , , arMedium, arLarge] = expected[i];
    assertClose(metrics, { map, map50, map75, mapMedium, mapLarge, ar20, arMedium, arLarge }, 1e-12);
    assert.equal(metrics['box.map'], undefined);
  }
});

/** In the pixels of a 64x64 input, which is stretched from 128x256. */
const joints = range(0, 16).map((i) => [8 + 4 * (i % 3), 8 + 4 * Math.floor(i / 2)]);
const body = { label: 0, box: [16, 32, 16, 128], keypoints: joints.flatMap(([x, y]) => [2 * x, 4 * y, 2]) };
const sample = picture({ kind: 'boxes', boxes: [body], joints: 17 }, [128, 256]);
const model = { head: 'yolov8', classes: ['person'] };

for (const [form, boxScale, jointScale] of /** @type {const} */ ([
  ['pixels', 1, 1],
  ['fractions', 64, 64],
  ['pixels beside boxes in fractions', 64, 1],
])) {
  test(`YOLO's joints are read as ${form}`, async () => {
    const box = [12, 24, 8, 32].map((value) => value / boxScale);
    const row = [...box, 0.9, ...joints.flatMap(([x, y]) => [x / jointScale, y / jointScale, 1])];
    const table = output(
      [56, 84],
      row.map((value) => [value, ...new Array(83).fill(0)]),
    );
    assertClose((await scored([[sample, table]], { model })).metrics, { map: 1, 'box.map': 1 });
  });
}

test("MoveNet's table has y first, and another table's order must be shown or stated", async () => {
  const rows = joints.map(([x, y]) => [y / 64, x / 64, 0.8]);
  assertClose((await scored([[sample, output([1, 17, 3], rows)]])).metrics, { map: 1 });
  const bare = [{ ...sample, truth: undefined }, output([17, 3], rows)];
  await assert.rejects(scored([bare]), usageError(/keypoints\.order/));
});

test("a heatmap's peak is its joint", async () => {
  const maps = joints.map(([x, y]) => range(0, 255).map((cell) => Number(cell === (y / 4) * 16 + x / 4)));
  const { metrics, saved } = await scored([[sample, output([17, 16, 16], maps)]]);
  assertClose(metrics, { map: 1 });
  assert.deepEqual(JSON.parse(saved)[0].keypoints.slice(0, 6), [16, 32, 1, 24, 32, 1]);
});

test("another number of joints than COCO's needs its own tolerances", async () => {
  const hand = picture(
    { kind: 'boxes', boxes: [{ ...body, keypoints: [16, 32, 2, 24, 32, 2, 32, 48, 2, 16, 48, 2] }], joints: 4 },
    [128, 256],
  );
  const pairs = [[hand, output([4, 2], [8, 8, 12, 8, 16, 12, 8, 12])]];
  await assert.rejects(scored(pairs, { set: ['keypoints.order=xy'] }), usageError(/keypoints\.sigmas/));
  assertClose((await scored(pairs, { set: ['keypoints.order=xy', 'keypoints.sigmas=.1,.1,.1,.1'] })).metrics, {
    map: 1,
  });
});

test("YOLO's pose labels give each joint a flag", () => {
  const path = folder({
    'data.yaml': 'names: [hand]\nkpt_shape: [2, 2]',
    'labels/a.txt': '0 .5 .5 .2 .2 .4 .5 -1 -1\n',
  });
  const [{ truth }] = listLabels({ kind: 'file', path }).samples;
  assert.deepEqual(truth.kind === 'boxes' && [truth.joints, truth.boxes[0].keypoints], [2, [0.4, 0.5, 1, -1, -1, 0]]);
});
