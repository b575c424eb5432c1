import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createTransform, prepare } from '#dist/index.js';
import { tensorFromRaster } from '#dist/kernels/look-up.js';
import { openPicture } from '#dist/kernels/picture.js';
import { dataError } from '#test/cli.js';
import { digest, recorded } from '#test/oracle.js';
import { folder, newPath } from '#test/scratch.js';
import { decode, noise, pipelineFile } from '#test/tensors.js';

const forms = recorded('other-forms', 'pictures.other_forms');
const bytesOf = (name) => Buffer.from(forms[name].file, 'base64');
const warnedOf = {
  opencv: ['TIFF RGBA', 'TIFF LA', 'TIFF CMYK', 'GIF with a transparent colour', 'tiff 16-bit RGB'],
  pillow: ['GIF with a transparent colour', 'png 16-bit grey', 'tiff 16-bit grey'],
};

for (const like of ['opencv', 'pillow']) {
  test(`every ordinary picture is decoded as ${like} does, or is said to differ`, async () => {
    const [warned, silent] = [[], []];
    for (const name of Object.keys(forms)) {
      const { raster, difference } = await openPicture(bytesOf(name), { like, fastLane: true });
      const { shape, data } = await tensorFromRaster(raster, 3);
      if (difference) warned.push(name);
      else if (String([...shape, digest(data)]) !== String(forms[name][like])) silent.push(name);
    }
    assert.deepEqual({ warned, silent }, { warned: warnedOf[like], silent: [] });
  });
}

test('a run names the pictures that may differ, also when it reuses them', async () => {
  const options = { input: folder({ 'a.TIF': bytesOf('TIFF RGBA'), 'b.JPEG': bytesOf('PNG RGB') }), output: newPath() };
  for (const reused of [0, 2]) {
    const result = await prepare('mlperf-resnet50', options);
    assert.equal(result.reused, reused);
    assert.match(result.warnings.join(), /^a.TIF: is a TIFF with alpha/);
  }
});

test('a truncated picture of any format is refused', async () => {
  const transform = await createTransform('image');
  for (const name of ['PNG RGB', 'BMP RGB', 'TIFF RGB', 'WEBP lossy']) {
    const bytes = bytesOf(name);
    await assert.rejects(
      transform(bytes.subarray(0, bytes.length * 0.7)),
      dataError(/corrupt or truncated|not a picture/),
      name,
    );
  }
});

test('the image pipeline turns a photograph upright, and crops, stretches or pads it', async () => {
  const photograph = await noise(20, 40).withMetadata({ orientation: 6 }).jpeg().toBuffer();
  const made = async (...set) => (await createTransform('image', { shape: [1, 8, 8, 3], set }))(photograph);
  const { facts, data } = await made('fit.mode=letterbox', 'fit.fill=255');
  assert.deepEqual(
    [facts.width, facts.height, facts.padding, data[0]],
    [20, 40, { left: 2, top: 0, right: 2, bottom: 0 }, 1],
  );
  assert.deepEqual((await made()).facts.crop, { left: 0, top: 4, width: 8, height: 8 });
  assert.deepEqual((await made('fit.mode=stretch')).facts.resize, { width: 8, height: 8 });
});

test('a thin strip is cropped without being resized whole, and one that is kept whole is refused at once', async () => {
  const strip = await noise(1, 30000).png().toBuffer();
  assert.deepEqual((await (await createTransform('torchvision-imagenet'))(strip)).shape, [3, 224, 224]);
  const whole = await createTransform(
    pipelineFile([decode(), { resize: { shortSide: 256, method: 'opencv-linear' } }]),
  );
  await assert.rejects(whole(strip), dataError(/7680000x256.*limit/));
});
