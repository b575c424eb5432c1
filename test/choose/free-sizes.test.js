import assert from 'node:assert/strict';
import { test } from 'node:test';
import sharp from 'sharp';
import { prepare } from '#dist/index.js';
import { usageError } from '#test/cli.js';
import { onnxFile } from '#test/onnx.js';
import { seeded } from '#test/random.js';
import { file, folder, newPath } from '#test/scratch.js';
import { pixels, through } from '#test/tensors.js';

const free = ['float32', [1, 3, null, null]];
const model = onnxFile({ inputs: { x: free }, outputs: { y: free }, nodes: [['Identity', ['x'], 'y']] });

async function pictures() {
  const files = {};
  for (const width of [8, 9, 10, 11, 12]) {
    const height = 23 - width;
    const noise = seeded(width).bytes(width * height * 3);
    files[`${width}.png`] = await sharp(noise, { raw: { width, height, channels: 3 } })
      .png()
      .toBuffer();
  }
  return folder(files);
}

test('for restoration, a model with free axes gets each picture at its own size', async () => {
  const call = { model, input: await pictures(), labels: await pictures(), output: newPath() };
  const { recipe, verification } = await prepare({ ...call, task: 'restoration', verify: true });
  assert.match(recipe.description, /own size/);
  assert.equal(verification.metrics.psnr, 100);
});

test('other tasks still need --shape, and text needs it for the height', async () => {
  const call = { model, input: await pictures(), output: newPath() };
  await assert.rejects(prepare(call), usageError(/--shape 1,3,<size>,<size>/));
  const labels = file('lines.tsv', '12.png\ta\n8.png\tb\n');
  await assert.rejects(prepare({ ...call, labels, task: 'text' }), usageError(/--shape '1,3,<height>,\?'/));
});

test('a line keeps its proportions, and is padded or squashed only to a fixed width', async () => {
  const white = pixels(4, 10, new Uint8Array(120).fill(255));
  async function firstRow(mode, width) {
    const { shape, data } = await through([{ fit: { mode, size: [2, width], method: 'opencv-linear' } }], white);
    return Array.from({ length: shape[1] }, (_, column) => data[3 * column] / 255).join('');
  }
  assert.deepEqual(
    [await firstRow('line', 7), await firstRow('line', 3), await firstRow('height', 3)],
    ['1111100', '111', '11111'],
  );
});
