import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createTransform } from '#dist/index.js';
import { dataError } from '#test/cli.js';
import { digest, recorded } from '#test/oracle.js';
import { seeded } from '#test/random.js';
import { assertNear, doubles } from '#test/signals.js';
import { pixels, through } from '#test/tensors.js';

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
