import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createTransform } from '#dist/index.js';
import { dataError } from '#test/cli.js';
import { digest, recorded } from '#test/oracle.js';
import { seeded } from '#test/random.js';
import { assertNear, doubles } from '#test/signals.js';
import { decode, pipelineFile, pixels, through } from '#test/tensors.js';

const noise = seeded(1).bytes(3 * 90_000);
const picture = (height, width) => pixels(height, width, noise.slice(0, height * width * 3));

test('grayscale equals each library, and a model of one channel gets it', async () => {
  const expected = recorded('greys', 'pictures.greys', noise);
  for (const like of ['opencv', 'pillow'])
    assert.equal(digest((await through([{ grayscale: { like } }], picture(300, 300))).data), expected[like]);
  assert.deepEqual(
    (await (await createTransform('image', { shape: [1, 1, 28, 28] }))(picture(40, 30))).shape,
    [1, 28, 28],
  );
});

test('yolo-letterbox equals the same steps in OpenCV, and its facts map a box back', async () => {
  const random = seeded(2);
  const cases = Array.from({ length: 30 }, () => [
    random.integer(20, 300),
    random.integer(20, 300),
    random.pick([64, 96]),
    96,
  ]);
  const expected = recorded('letterbox', 'pictures.letterboxed', noise, cases);
  for (const [i, [height, width, ...box]] of cases.entries()) {
    const { data, facts } = await (await createTransform('yolo-letterbox', { shape: [1, 3, ...box] }))(
      picture(height, width),
    );
    assert.equal(digest(data), expected[i], String(cases[i]));
    assertNear([(box[1] - facts.padding.right - facts.padding.left) / facts.scale], [width], 0.5 / facts.scale + 1e-9);
  }
});

test('interpolate agrees with OpenCV on floats, in either layout', async () => {
  const expected = doubles(recorded('interpolated', 'pictures.interpolated', picture(9, 31).data, 9, 31, [14, 11]));
  for (const axes of ['chw', 'hwc']) {
    const stages = [
      { normalize: { divisor: 255 } },
      { layout: { axes } },
      { interpolate: { size: [14, 11], like: 'opencv' } },
      { layout: { axes: 'hwc' } },
    ];
    assertNear((await through(stages, picture(9, 31))).data, expected, 1e-5);
  }
  const { dtype, shape } = await (await createTransform('mlperf-retinanet'))(picture(9, 31));
  assert.deepEqual([dtype, shape], ['int8', [3, 800, 800]]);
});

test('crop and pad put pixels where they are told', async () => {
  const row = pixels(1, 3, Uint8Array.of(1, 1, 1, 2, 2, 2, 3, 3, 3));
  const reds = async (...stages) => [...(await through(stages, row)).data].filter((_, i) => i % 3 === 0);
  assert.deepEqual(
    await reds({ crop: { size: [1, 2], left: 1 } }, { pad: { margins: [1, 0, 0, 1], fill: [9, 0, 0] } }),
    [9, 2, 3, 9, 9, 9],
  );
  assert.deepEqual(await reds({ pad: { size: [1, 6] } }, { crop: { size: [1, 5] } }), [0, 1, 2, 3, 0]);
  assert.deepEqual(await reds({ pad: { size: [1, 5], align: 'top-left' } }), [1, 2, 3, 0, 0]);
  await assert.rejects(reds({ crop: { size: 1, left: 3 } }), dataError(/does not fit/));
  await assert.rejects(reds({ pad: { size: 2 } }), dataError(/cannot be padded/));
});

test("yolox equals YOLOX's own steps in OpenCV", async () => {
  const random = seeded(3);
  const cases = Array.from({ length: 20 }, () => [random.integer(20, 300), random.integer(20, 300), 64, 96]);
  const expected = recorded('yolox', 'resizing.yolox', noise, cases);
  const transform = await createTransform('yolox', { shape: [1, 3, 64, 96] });
  for (const [i, [height, width]] of cases.entries())
    assert.equal(digest((await transform(picture(height, width))).data), expected[i], String(cases[i]));
});

test("resize's sizes are torchvision's, or with sizing: detr, transformers'", async () => {
  const random = seeded(4);
  const sizes = Array.from({ length: 60 }, () => [random.integer(10, 150), random.integer(10, 150)]);
  const rules = {
    limited: [{ shortSide: 40, maxSide: 67 }, 'torchvision_sizes', 40],
    'long-side': [{ longSide: 67 }, 'torchvision_sizes', null],
    detr: [{ shortSide: 40, maxSide: 67, sizing: 'detr' }, 'detr_sizes', 40],
  };
  for (const [name, [options, question, shortest]] of Object.entries(rules)) {
    const transform = await createTransform(
      pipelineFile([decode(), { resize: { ...options, method: 'opencv-nearest' } }]),
    );
    const made = await Promise.all(sizes.map((size) => transform(picture(...size))));
    const expected = recorded(`sizes-${name}`, `resizing.${question}`, sizes, shortest, 67);
    assert.deepEqual(
      made.map(({ shape }) => shape.slice(0, 2)),
      expected,
      name,
    );
  }
});

test('a centre crop can be a share of the picture, and padding a multiple', async () => {
  const factsOf = async (stage) => (await through([stage], picture(41, 100))).facts;
  assert.deepEqual((await factsOf({ 'center-crop': { square: 0.875, rounding: 'ceil' } })).crop, {
    left: 33,
    top: 3,
    width: 35,
    height: 35,
  });
  assert.deepEqual((await factsOf({ 'center-crop': { fraction: 0.875 } })).crop, {
    left: 6,
    top: 2,
    width: 88,
    height: 37,
  });
  assert.deepEqual((await factsOf({ pad: { multiple: 25, align: 'top-left' } })).padding, {
    left: 0,
    top: 0,
    right: 0,
    bottom: 9,
  });
});

test('interpolate with antialias equals torch', async () => {
  for (const size of [
    [7, 12],
    [30, 9],
  ]) {
    const expected = recorded(
      `antialiased-${size.join('x')}`,
      'resizing.antialiased',
      picture(23, 31).data,
      23,
      31,
      size,
    );
    const stages = [
      { normalize: { divisor: 255 } },
      { layout: { axes: 'chw' } },
      { interpolate: { size, antialias: true } },
    ];
    assertNear((await through(stages, picture(23, 31))).data, doubles(expected), 0);
  }
});

test("opencv-cubic on one channel equals OpenCV's on a grey picture", async () => {
  const cases = [
    [30, 20, 60, 13],
    [17, 19, 34, 38],
    [50, 50, 100, 7],
  ];
  const expected = recorded(
    'cubic-grey',
    'resizing.resized_grey',
    noise.slice(0, 2500),
    'uint8',
    'opencv-cubic',
    cases,
  );
  for (const [i, [height, width, ...size]] of cases.entries()) {
    const grey = pixels(
      height,
      width,
      Uint8Array.from({ length: height * width * 3 }, (_, at) => noise[Math.floor(at / 3)]),
    );
    assert.equal(
      digest((await through(['grayscale', { resize: { size, method: 'opencv-cubic' } }], grey)).data),
      expected[i],
    );
  }
});
