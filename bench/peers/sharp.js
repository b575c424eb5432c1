// MLPerf's ResNet-50 recipe as near as sharp alone comes to it: node sharp.js <case> <input> <output> <threads>.
import { mkdirSync, readdirSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import PQueue from 'p-queue';
import sharp from 'sharp';
import { npyHeader } from '#dist/formats/npy.js';

const PLANE = 224 * 224;
const MEANS = [123.68, 116.78, 103.94];

const [, input, output, threads] = process.argv.slice(2);
const tableFor = (mean) => Int8Array.from({ length: 256 }, (_, level) => Math.max(Math.min(level - mean, 127), -128));
const tables = MEANS.map(tableFor);
const header = npyHeader('int8', [3, 224, 224]);

async function convert(name) {
  const pixels = await sharp(join(input, name), { ignoreIcc: true })
    .resize(256, 256, { kernel: 'linear' })
    .extract({ left: 16, top: 16, width: 224, height: 224 })
    .removeAlpha()
    .raw()
    .toBuffer();
  const values = new Int8Array(3 * PLANE);
  for (const [c, table] of tables.entries()) {
    for (let i = 0; i < PLANE; i++) values[c * PLANE + i] = table[pixels[i * 3 + c]];
  }
  await writeFile(join(output, `${name}.npy`), [header, values]);
}

sharp.concurrency(1);
sharp.cache(false);
mkdirSync(output);
await new PQueue({ concurrency: threads * 2 }).addAll(readdirSync(input).map((name) => () => convert(name)));
