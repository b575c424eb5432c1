import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import sharp from 'sharp';
import { parse } from 'yaml';
import { inRepository, json, slow, usageError } from '#test/cli.js';
import { encode, objectsOf, randomLayout, SIDE, sampleWith, verified, YOLOV5_ANCHORS } from '#test/heads.js';
import { onnxFile } from '#test/onnx.js';
import { seeded } from '#test/random.js';
import { file, folder, newPath, text } from '#test/scratch.js';
import { assertClose } from '#test/tasks.js';

const namesFor = (count) => [...'abcdefgh'].slice(0, count);
const classes = namesFor(3);

function picturesOf(outputsFor, { count = 6, random = seeded(1), kinds = 3, labelled = true } = {}) {
  return Array.from({ length: count }, (_, i) => {
    const objects = objectsOf(random, kinds);
    return [sampleWith(labelled ? objects : undefined, `${i}.jpg`), outputsFor(objects)];
  });
}
const encodedAs = (layout, options) => picturesOf((objects) => encode({ classes: 3, ...layout }, objects), options);
const cutYolov8 = { box: 'bins', bins: 16 };
const cutYolov5 = { box: 'yolov5', anchors: YOLOV5_ANCHORS, hasObjectness: true };
/** Makes the first value as large as a bin's logit. */
const withLargeBox = ([sample, [first, ...rest]]) => [sample, [{ ...first, values: first.values.with(0, 3) }, ...rest]];
const ownAnchors = YOLOV5_ANCHORS.map((size) => size * 0.8);

test('the search decodes known boxes under random layouts', async () => {
  for (let seed = 1; seed <= 40; seed++) {
    const random = seeded(seed);
    const layout = randomLayout(random);
    const pairs = encodedAs(layout, { random, count: 4, kinds: layout.classes });
    const result = await verified(pairs, { classes: namesFor(layout.classes) }).catch((error) => ({
      refusal: error.stack,
    }));
    assert.equal(result.refusal, undefined, JSON.stringify(layout));
    assert.ok(result.metrics.map > 0.999, `${JSON.stringify(layout)} gave ${result.metrics.map}: ${result.summary[0]}`);
  }
});

test('the search finds no head in random outputs', slow, async () => {
  for (let seed = 1; seed <= 12; seed++) {
    const random = seeded(seed);
    const layout = randomLayout(random);
    const noise = ({ shape, values }) => ({ shape, values: values.map(() => 10 * random.next() - 9) });
    const pairs = picturesOf((objects) => encode(layout, objects).map(noise), { random, kinds: layout.classes });
    const result = await verified(pairs, { classes: namesFor(layout.classes) }).catch((error) => ({
      refusal: error.message,
    }));
    assert.match(result.refusal ?? JSON.stringify([layout, result.summary]), /detection\.head/);
  }
});

test('the head that the labels show is given in words, as a decision', async () => {
  const { decisions, summary } = await verified(encodedAs(cutYolov5), { classes });
  assert.deepEqual([decisions[0].subject, decisions[0].evidence], ['head', 'shown']);
  assert.match(
    summary[0],
    /^Head: yolov5-cut, with boxes as YOLOv5's offsets .* anchors 10,13,16,30.* objectness and 3 classes by sigmoid/,
  );
});

test('without labels, a head is taken where it alone fits', async () => {
  const { task, details } = await verified(encodedAs(cutYolov8, { labelled: false }));
  assert.deepEqual([task, details.settings.head, details.predictions], ['detection', 'yolov8-cut', 12]);
});

test('without labels, unknown anchors are asked for', async () => {
  const pairs = encodedAs(cutYolov5, { labelled: false });
  await assert.rejects(verified(pairs, { task: 'detection' }), usageError(/--labels.*detection\.anchors/s));
});

test('without labels, a cut YOLOv5 with 80 classes is not taken for a YOLOv8 with 191', async () => {
  const { task } = await verified(
    encodedAs({ ...cutYolov5, classes: 80 }, { labelled: false, count: 1 }).map(withLargeBox),
  );
  assert.equal(task, null);
});

test('without labels, a table of probabilities is no detector', async () => {
  const { task } = await verified([[sampleWith(), [{ shape: [40, 97], values: new Array(40 * 97).fill(0.01) }]]]);
  assert.notEqual(task, 'detection');
});

test('published anchors that only nearly fit are refused', async () => {
  const { refusal } = await verified(encodedAs({ ...cutYolov5, anchors: ownAnchors }, { count: 12 }), { classes });
  assert.match(refusal, /no published anchors fit.*detection\.anchors/s);
});

test("the user's anchors are used", async () => {
  const pairs = encodedAs({ ...cutYolov5, anchors: ownAnchors });
  assertClose((await verified(pairs, { classes, set: [`detection.anchors=${ownAnchors}`] })).metrics, { map: 1 });
});

test('pictures with no objects do not favour a head that finds nothing', async () => {
  const [[, outputs]] = encodedAs(cutYolov5);
  const blanks = Array.from({ length: 20 }, (_, i) => [sampleWith([], `blank${i}.jpg`), outputs]);
  const { details } = await verified([...blanks, ...encodedAs(cutYolov5)], { classes });
  assert.deepEqual([details.head.box, details.head.anchors], ['yolov5', YOLOV5_ANCHORS]);
});

test('a head that was found earlier is passed over for a model that it does not fit', async () => {
  const { scoring: stated } = await verified(encodedAs(cutYolov5), { classes });
  assert.equal((await verified(encodedAs(cutYolov8), { classes, stated })).details.settings.head, 'yolov8-cut');
});

test('a head that was found for a decoded table is not used for an undecoded one', async () => {
  const table = { hasObjectness: true, areActivated: true, areGridsJoined: true };
  const { scoring: stated } = await verified(encodedAs({ ...table, box: 'centre' }), { classes });
  const { details } = await verified(encodedAs({ ...table, box: 'cell' }, { labelled: false }), { stated });
  assert.equal(details.settings.head, 'yolox');
});

test("YOLOX's table of 80 classes is not taken for bins, and so needs no labels", async () => {
  const table = { classes: 80, box: 'cell', hasObjectness: true, areActivated: true, areGridsJoined: true };
  const spread = ([sample, [only]]) => [sample, [{ ...only, values: only.values.with(0, -1).with(2, 3) }]];
  const { details } = await verified(encodedAs(table, { labelled: false, count: 1 }).map(spread));
  assert.equal(details.settings.head, 'yolox');
});

test('a description states a head, and one that lacks a choice is refused', async () => {
  const pairs = encodedAs({ box: 'distances', areActivated: true });
  const head = (rest) => ({
    classes,
    set: [`detection.head={outputs: [[box, classes]], classes: 3, box: distances${rest}}`],
  });
  assertClose((await verified(pairs, head(', strides: [8, 16, 32], offset: 0.5'))).metrics, { map: 1 });
  await assert.rejects(verified(pairs, head('')), usageError(/needs strides/));
});

const corners = ([x, y, width, height]) => [x, y, x + width, y + height];
const yFirstFractions = ([x, y, width, height]) => [y, x, y + height, x + width].map((value) => value / SIDE);
const table = (rows, more) => ({ shape: [rows.length, rows[0].length], values: rows.flat(), ...more });
const list = (values, more) => ({ shape: [values.length], values, ...more });
const labelsOf = (objects) =>
  list(
    objects.map(({ label }) => label),
    { dtype: 'int32' },
  );
const centreOf = ([x, y, width, height]) => [x + width / 2, y + height / 2, width, height];
const oneHot = (label, high, low, count = 3) => Array.from({ length: count }, (_, k) => (k === label ? high : low));
const padded = (rows, count, idle) => Array.from({ length: count }, (_, i) => rows[i] ?? idle);

/** Rows for the one grid of stride 32, with an object in the cell of its centre. */
function onCoarseGrid(objects, rowOf, idle) {
  const rows = padded([], 16, idle);
  for (const { box, label } of objects) {
    const [x, y, width, height] = centreOf(box);
    rows[Math.floor(y / 32) * 4 + Math.floor(x / 32)] = rowOf([(x / 32) % 1, (y / 32) % 1, width, height], label);
  }
  return rows;
}
const logit = (share) => Math.log(Math.max(share, 1e-4) / (1 - share));
const channelsFirst = (rows) => ({
  shape: [rows[0].length, 4, 4],
  values: rows[0].flatMap((_, k) => rows.map((row) => row[k])),
});

const families = {
  yolov7: (objects) => [table(objects.map(({ box, label }) => [0, ...corners(box), label, 0.9]))],
  paddle: (objects) => [table(objects.map(({ box, label }) => [label, 0.9, ...corners(box)]))],
  mmdeploy: (objects) => [table(objects.map(({ box }) => [...corners(box), 0.9])), labelsOf(objects)],
  'efficient-nms': (objects) => [
    list([2], { name: 'num_dets', dtype: 'int32' }),
    table([...objects.map(({ box }) => corners(box)), [0, 0, 99, 99]]),
    list([0.9, 0.8, 0.99]),
    labelsOf([...objects, { label: 0 }]),
  ],
  'rt-detr': (objects) => [
    table(objects.map(({ box, label }) => [...centreOf(box).map((value) => value / SIDE), 0.9, label])),
  ],
  hailo(objects) {
    const rowsOf = (k) =>
      objects.map(({ box, label }) => (label === k ? [...yFirstFractions(box), 0.9] : [0, 0, 0, 0, 0]));
    return [
      {
        shape: [3, 5, 2],
        values: [0, 1, 2].flatMap((k) => [0, 1, 2, 3, 4].flatMap((i) => rowsOf(k).map((row) => row[i]))),
      },
    ];
  },
  'deformable-detr': (objects) => [
    table(
      padded(
        objects.map(({ box }) => centreOf(box).map((value) => value / SIDE)),
        9,
        [0.5, 0.5, 0.1, 0.1],
      ),
    ),
    table(
      padded(
        objects.map(({ label }) => oneHot(label, 1, -9, 4)),
        9,
        [-4, -14, -14, -14],
      ),
    ),
  ],
  yolov2(objects) {
    const idle = [0, 0, 0, 0, -12, 0, 0, 0];
    const rowOf = ([x, y, width, height], label) => [
      ...[logit(x), logit(y), Math.log(width / (1.08 * 32)), Math.log(height / (1.19 * 32)), 4, ...oneHot(label, 9, 2)],
      ...padded([], 4, idle).flat(),
    ];
    return [channelsFirst(onCoarseGrid(objects, rowOf, padded([], 5, idle).flat()))];
  },
  'ssd-cut'(objects) {
    // RetinaFace's priors, of which the first is a square of 16 pixels at 4, 4, and the second one of 32.
    const offsets = ([x, y, width, height], side) => [
      (x - 4) / side / 0.1,
      (y - 4) / side / 0.1,
      Math.log(width / side) / 0.2,
      Math.log(height / side) / 0.2,
    ];
    return [
      table(
        padded(
          objects.map(({ box }, i) => offsets(centreOf(box), 16 * (i + 1))),
          672,
          [0, 0, 0, 0],
        ),
      ),
      table(
        padded(
          objects.map(({ label }) => oneHot(label + 1, 6, -4, 4)),
          672,
          [8, -4, -4, -4],
        ),
      ),
    ];
  },
};

for (const [name, outputsFor] of Object.entries(families)) {
  test(`the labels show the head ${name}`, async () => {
    const { details, metrics, refusal } = await verified(picturesOf(outputsFor), { classes });
    assert.deepEqual([details.settings.head, refusal], [name, undefined]);
    assertClose(metrics, { map: 1 });
  });
}

test('a kept detection has its row and its extras', async () => {
  const rows = padded([], 336, [9, 9, 4, 4, 0, 0.9, 0.9]).with(7, [30, 40, 20, 20, 0.8, 0.25, 0.5]);
  const outputs = [{ shape: [7, 336], values: rows[0].flatMap((_, k) => rows.map((row) => row[k])) }];
  const { judgements } = await verified([[sampleWith(), outputs]], {
    task: 'detection',
    model: { head: 'yolov8', classes: ['person'] },
  });
  const [{ row, extras, box }, ...others] = judgements[0].prediction;
  assert.deepEqual({ row, extras, box, others }, { row: 7, extras: [0.25, 0.5], box: [20, 30, 20, 20], others: [] });
});

function fastestDet(objects) {
  const rowOf = ([x, y, width, height], label) => [
    0.9,
    Math.atanh(x),
    Math.atanh(y),
    logit(width / SIDE),
    logit(height / SIDE),
    ...oneHot(label, 0.9, 0.05),
  ];
  return [channelsFirst(onCoarseGrid(objects, rowOf, [0, 0, 0, 0, 0, 0.3, 0.3, 0.3]))];
}

test("the manual's decoder reads FastestDet, which no description does", async () => {
  const [, code] = /```js\n(.*?)```/s.exec(readFileSync(inRepository('docs/detectors.md'), 'utf8'));
  const module = file('fastestdet.mjs', code.replace('classes: 80', 'classes: 3'));
  const pairs = picturesOf(fastestDet);
  assertClose((await verified(pairs, { classes, set: [`detection.head=${module}`] })).metrics, { map: 1 });
  const unaided = await verified(pairs, { classes }).catch((error) => ({ refusal: error.message }));
  assert.match(unaided.refusal, /detection\.head=\.\/decoder\.mjs/);
});

test("a mistake in the user's decoder names its file", async () => {
  const run = (code) => verified(picturesOf(fastestDet), { classes, set: [`detection.head=${file('own.mjs', code)}`] });
  await assert.rejects(run('export default {}'), usageError(/own\.mjs must export .* decode/));
  await assert.rejects(
    run('export default { decode() { throw new Error("no"); } }'),
    usageError(/own\.mjs failed: no/),
  );
  await assert.rejects(
    run('export default { decode: () => [{ box: [1, 2] }] }'),
    usageError(/own\.mjs must give .*0\.box/),
  );
});

/** Pictures with the same objects, and a cut YOLOv5 that always finds them. */
async function cutModelWithPictures() {
  const objects = objectsOf(seeded(2), 3);
  const outputs = encode({ classes: 3, ...cutYolov5 }, objects);
  const model = onnxFile({
    inputs: { x: ['float32', [1, 3, SIDE, SIDE]] },
    outputs: Object.fromEntries(outputs.map(({ shape }, i) => [`y${i}`, ['float32', [1, ...shape]]])),
    nodes: [
      ['ReduceMean', ['x'], 'mean'],
      ['Mul', ['mean', 'tiny'], 'trace'],
      ...outputs.map((_, i) => ['Add', [`w${i}`, 'trace'], `y${i}`]),
    ],
    weights: {
      tiny: ['float32', [1], [1e-4]],
      ...Object.fromEntries(outputs.map(({ shape, values }, i) => [`w${i}`, ['float32', [1, ...shape], values]])),
    },
  });
  const ids = [1, 2, 3, 4];
  const pictures = await Promise.all(
    ids.map(async (id) => {
      const create = { width: SIDE, height: SIDE, channels: 3, background: { r: 50 * id, g: 0, b: 0 } };
      return [`${id}.png`, await sharp({ create }).png().toBuffer()];
    }),
  );
  const labels = {
    images: ids.map((id) => ({ id, file_name: `${id}.png` })),
    categories: classes.map((name, i) => ({ id: i + 1, name })),
    annotations: ids.flatMap((id) =>
      objects.map(({ box, label }, i) => ({ id: 2 * id + i, image_id: id, category_id: label + 1, bbox: box })),
    ),
  };
  return { model, input: folder(Object.fromEntries(pictures)), labels: file('labels.json', JSON.stringify(labels)) };
}

test('the search keeps its head with the dataset, for use without labels', async () => {
  const given = await cutModelWithPictures();
  const output = newPath();
  const { decisions } = json('run', { ...given, output });
  assert.match(decisions.find(({ subject }) => subject === 'head').choice, /^yolov5-cut/);
  const { settings, predictions } = json('verify', output, { model: given.model, labels: 'none' });
  assert.deepEqual([settings.head, predictions], ['yolov5-cut', 8]);
});

test('--save-pipeline writes the head that verifying a named pipeline found', async () => {
  const savePipeline = join(folder(), 'saved.yaml');
  json('run', 'yolo-letterbox', { ...(await cutModelWithPictures()), output: newPath(), verify: true, savePipeline });
  assert.deepEqual(parse(text(savePipeline)).scoring.detection.found.anchors, YOLOV5_ANCHORS);
});
