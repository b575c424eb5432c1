import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { inspect, prepare, verify } from '#dist/index.js';
import { aippFile, jpegMatrix, sized } from '#test/ascend.js';
import { demo, needsSharedData, shared } from '#test/cli.js';
import { ask, needsPython } from '#test/oracle.js';
import { newPath } from '#test/scratch.js';

async function prepared(options) {
  const output = newPath();
  await prepare('ascend-aipp', { output, target: 'ais-bench', ...options });
  return output;
}

test('verify runs NV12 files through the original model', async () => {
  const values = Object.fromEntries(
    [0, 1, 2].flatMap((i) => [
      [`min_chn_${i}`, 127.5],
      [`var_reci_chn_${i}`, 1 / 127.5],
    ]),
  );
  const { input, labels, model } = demo;
  const { top1, deviceWork } = await verify(
    await prepared({ input, labels, model, aipp: aippFile({ input_format: 'YUV420SP_U8', ...jpegMatrix, ...values }) }),
    { model },
  );
  assert.ok(top1 > 0.95);
  assert.deepEqual(deviceWork, ['AIPP']);
});

const pictures = { input: shared('imagenet/images'), labels: shared('imagenet/val_map.txt') };
const vdec = shared('aipp/vdec_resnet50_yuv.cfg');

test('NV12 costs SqueezeNet under two points against the same arithmetic without it', needsSharedData, async () => {
  const model = shared('models/SqueezeNet_fp16.onnx');
  const direct = aippFile({ input_format: 'RGB888_U8', min_chn_0: 123, min_chn_1: 117, min_chn_2: 104 });
  const through = await verify(await prepared({ ...pictures, model, aipp: vdec }), { model });
  const without = await verify(await prepared({ ...pictures, model, aipp: direct, set: ['aipp-input.order=bgr'] }), {
    model,
  });
  assert.ok(
    without.top1 > 0.55 && Math.abs(through.top1 - without.top1) <= 0.02,
    `${through.top1} and ${without.top1}`,
  );
});

test("OpenCV turns the real pictures' NV12 files back into them", {
  skip: needsSharedData.skip || needsPython('cv2').skip,
}, async () => {
  const folders = [
    await prepared({ ...pictures, aipp: vdec }),
    await prepared({ ...pictures, aipp: aippFile({ input_format: 'RGB888_U8', ...sized(224) }) }),
  ];
  const pairs = readdirSync(join(folders[0], 'tensors')).map((name) =>
    folders.map((folder) => join(folder, 'tensors', name)),
  );
  const excess = ask('ascend.excess_error', pairs);
  assert.ok(excess < 0.1, `${excess} levels further off than OpenCV's own round trip`);
});

test('every real config runs or is refused with its cause', needsSharedData, async () => {
  const refusals = {
    'wide_resnet50_fullwidth_colon_INVALID.cfg': /line 4: a full-width colon/,
    'yolov3_dynamic.cfg': /dynamic/,
  };
  for (const name of readdirSync(shared('aipp'))) {
    const aipp = shared(`aipp/${name}`);
    const run = async () => {
      const shape = (await inspect(aipp)).blocks[0].src_image_size_w ? undefined : [1, 224, 224, 3];
      return prepare('ascend-aipp', {
        input: demo.input,
        limit: 1,
        output: newPath(),
        aipp,
        shape,
        emit: ['tensors', 'host'],
      });
    };
    if (refusals[name]) await assert.rejects(run, refusals[name]);
    else assert.equal((await run()).written, 1, name);
  }
});

test('real .om files give their true sizes', needsSharedData, async () => {
  const inputOf = async (name) =>
    (await inspect(shared(`models/${name}.om`))).inputs.map(({ name, shape, bytes }) => [name, shape, bytes]);
  assert.deepEqual(await inputOf('a3c_pong_model'), [['s', [1, 42, 42, 1], 7056]]);
  assert.deepEqual(await inputOf('hh_om'), [['input', [100, 784], 313600]]);
});
