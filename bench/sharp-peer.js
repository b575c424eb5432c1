// What a Node programmer would write with sharp alone: node sharp-peer.js <recipe> <input> <output> <threads>.
import { mkdirSync, readdirSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import PQueue from 'p-queue';
import sharp from 'sharp';
import { npyHeader } from '#dist/formats/npy.js';

const PLANE = 224 * 224;
const recipes = {
  'mlperf-resnet50': {
    dtype: 'int8',
    Values: Int8Array,
    value: (level, c) => Math.max(Math.min(level - [123.68, 116.78, 103.94][c], 127), -128),
  },
  'torchvision-imagenet': {
    dtype: 'float32',
    Values: Float32Array,
    value: (level, c) => (level / 255 - [0.485, 0.456, 0.406][c]) / [0.229, 0.224, 0.225][c],
  },
};

const [recipe, input, output, threads] = process.argv.slice(2);
const { dtype, Values, value } = recipes[recipe];
const tables = [0, 1, 2].map((c) => Values.from({ length: 256 }, (_, level) => value(level, c)));
const header = npyHeader(dtype, [3, 224, 224]);

async function convert(name) {
  const pixels = await sharp(join(input, name), { ignoreIcc: true })
    .resize(256, 256, { kernel: 'linear' })
    .extract({ left: 16, top: 16, width: 224, height: 224 })
    .removeAlpha()
    .raw()
    .toBuffer();
  const values = new Values(3 * PLANE);
  for (const [c, table] of tables.entries()) {
    for (let i = 0; i < PLANE; i++) values[c * PLANE + i] = table[pixels[i * 3 + c]];
  }
  await writeFile(join(output, `${name}.npy`), [header, values]);
}

sharp.concurrency(1);
sharp.cache(false);
mkdirSync(output);
await new PQueue({ concurrency: threads * 2 }).addAll(readdirSync(input).map((name) => () => convert(name)));
