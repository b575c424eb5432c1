import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createTransform, prepare } from '#dist/index.js';
import { demo, usageError } from '#test/cli.js';
import { assertPlaced, ruler } from '#test/placement.js';
import { seeded } from '#test/random.js';
import { file, newPath, text } from '#test/scratch.js';
import { decode, pipelineFile, pixels, through } from '#test/tensors.js';

const mirror = file(
  'mirror.mjs',
  `export default {
    role: 'geometry',
    apply(tensor, { tells = true }, { moved }) {
      const [, width] = tensor.shape;
      if (tells) moved(tells === true ? [-1, width, 1, 0] : tells);
      const across = (i) => Math.floor(i / 3) % width;
      return { ...tensor, data: tensor.data.map((_, i) => tensor.data[i + (width - 1 - 2 * across(i)) * 3]) };
    },
  };`,
);

/** A stage that suits a picture of this size. */
function randomStage(random, [height, width]) {
  const within = (length) => random.integer(Math.ceil(length * 0.7), length);
  const size = [random.integer(40, 90), random.integer(40, 90)];
  const [kept, method] = [[within(height), within(width)], 'opencv-linear'];
  const align = random.pick(['center', 'top-left']);
  return random.pick([
    { resize: { method, ...random.pick([{ size }, { shortSide: size[0] }, { longSide: size[0] + 20 }]) } },
    { 'center-crop': random.pick([{ size: kept }, { square: 0.9 }, { fraction: 0.8 }]) },
    { crop: { size: kept, top: random.integer(0, height - kept[0]), left: random.integer(0, width - kept[1]) } },
    {
      pad: random.pick([{ margins: [3, 9, 1, 0] }, { multiple: 16, align }, { size: [height + 7, width + 12], align }]),
    },
    { fit: { size, method, align, mode: random.pick(['crop', 'stretch']), cropRatio: 0.9 } },
    mirror,
  ]);
}

test('toSource leads every pixel back through any chain of crop, resize, pad, fit and a mirror', async () => {
  const random = seeded(1);
  for (let round = 0; round < 50; round++) {
    const picture = ruler(random.integer(40, 64), random.integer(40, 64));
    const stages = [];
    let made = picture;
    for (let count = random.integer(2, 4); count > 0; count--) {
      stages.push(randomStage(random, made.shape));
      made = await through(stages, picture);
    }
    if (round % 4 === 0) made = await through([...stages, { interpolate: { size: [70, 50] } }], picture);
    // Resizing repeats the pixels at an edge, which are half a pixel from it.
    assert.ok(assertPlaced(made, made.facts.toSource, 0.9, JSON.stringify(stages)) > 100);
  }
});

test('a picture that is not moved has the identity, and a letterbox its one nominal ratio', async () => {
  assert.deepEqual((await through([], pixels(4, 5))).facts.toSource, [1, 0, 1, 0]);
  const boxed = async (align) =>
    (await through([{ fit: { size: 64, mode: 'letterbox', method: 'opencv-linear', align } }], pixels(83, 256))).facts;
  const [centred, cornered] = [await boxed('center'), await boxed('top-left')];
  assert.deepEqual([centred.toSource, centred.resize.height], [[4, 0, 4, -21 * 4], 21]);
  assert.deepEqual([cornered.toSource, cornered.resize.height], [[4, 0, 4, 0], 20]);
});

test("toSource includes AIPP's own crop and padding", async () => {
  const config = {
    aipp_mode: 'static',
    input_format: 'RGB888_U8',
    src_image_size_w: 80,
    src_image_size_h: 60,
    crop: true,
    load_start_pos_w: 10,
    load_start_pos_h: 4,
    crop_size_w: 40,
    crop_size_h: 30,
    padding: true,
    left_padding_size: 3,
    top_padding_size: 8,
    right_padding_size: 5,
    bottom_padding_size: 2,
  };
  const resize = { resize: { size: [60, 80], method: 'opencv-linear' } };
  const host = await through([resize, { aipp: { config, dtype: 'uint8' } }], ruler(50, 60));
  assert.equal(assertPlaced(host, host.facts.toSource, 0.5), 40 * 30);
  assert.deepEqual(
    (await through([resize, { 'aipp-input': { config } }], ruler(50, 60))).facts.toSource,
    host.facts.toSource,
  );
});

test("a user's geometry stage that does not say where it moved pixels leaves no toSource", async () => {
  const { facts } = await through([{ [mirror]: { tells: false } }, { crop: { size: 2 } }], pixels(4, 5));
  assert.ok(!('toSource' in facts));
  await assert.rejects(through([{ [mirror]: { tells: [1, 0] } }], pixels(4, 5)), usageError(/moved takes/));
});

test('pixel-mask marks what is not padding, through later crops and mirrors', async () => {
  const stages = [
    { normalize: { mean: -1 } },
    { pad: { margins: [2, 0, 1, 1] } },
    { crop: { size: [3, 5], left: 1 } },
    mirror,
  ];
  const pipeline = pipelineFile([decode(), ...stages], { outputs: { values: [], mask: ['pixel-mask'] } });
  const made = async (emit) => (await createTransform(pipeline, { emit }))(pixels(2, 3));
  const [values, mask] = [await made('values'), await made('mask')];
  assert.deepEqual([mask.dtype, mask.shape, mask.data.join('')], ['int64', [3, 5], '011100111000000']);
  assert.equal(
    values.data
      .filter((_, i) => i % 3 === 0)
      .map(Math.sign)
      .join(''),
    mask.data.join(''),
  );
});

test('outputs that differ in geometry each record their own toSource', async () => {
  const outputs = { whole: [], corner: [{ crop: { size: 2, left: 3, top: 1 } }] };
  const output = newPath();
  await prepare(pipelineFile([decode()], { outputs }), {
    input: demo.input,
    limit: 1,
    output,
    emit: ['whole', 'corner'],
  });
  const line = JSON.parse(text(output, 'samples.jsonl'));
  assert.deepEqual(
    [line.toSource, line.outputs.whole.toSource],
    [
      [1, 0, 1, 0],
      [1, 0, 1, 0],
    ],
  );
  assert.deepEqual(line.outputs.corner.toSource, [1, 3, 1, 1]);
});
