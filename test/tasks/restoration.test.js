import assert from 'node:assert/strict';
import { test } from 'node:test';
import sharp from 'sharp';
import { readLabels } from '#dist/labels/read.js';
import { range } from '#dist/lists.js';
import { dataError } from '#test/cli.js';
import { recorded } from '#test/oracle.js';
import { seeded } from '#test/random.js';
import { file, folder } from '#test/scratch.js';
import { assertClose, output, picture, scored } from '#test/tasks.js';

function randomCase(seed) {
  const random = seeded(seed);
  const shape = [random.integer(16, 24), random.integer(16, 24), 3];
  const target = random.bytes(shape[0] * shape[1] * 3);
  const restored = target.map((level) => Math.min(Math.max(level + random.integer(-40, 40), 0), 255));
  const window = random.pick(['uniform', 'gaussian']);
  return { shape, target, restored, luma: seed % 3 === 0, border: random.integer(0, 2), window };
}

async function sampleOf({ shape: [height, width], target }, input = [width, height]) {
  const png = await sharp(target, { raw: { width, height, channels: 3 } })
    .png()
    .toBuffer();
  return picture({ kind: 'picture', path: file('target.png', png) }, input, input);
}

test("PSNR and SSIM are scikit-image's", async () => {
  const cases = range(1, 12).map(randomCase);
  const expected = recorded('restoration', 'scores.restoration', cases);
  for (const [i, each] of cases.entries()) {
    const set = ['luma', 'border', 'window'].map((name) => `restoration.${name}=${each[name]}`);
    const { metrics } = await scored([[await sampleOf(each), output(each.shape, [...each.restored])]], { set });
    assertClose(metrics, expected[i], 1e-9);
  }
});

test('the targets show that the output is BGR from -1 to 1, with its channels first', async () => {
  const each = randomCase(1);
  const planes = [2, 1, 0].map((channel) => [...each.target].filter((_, i) => i % 3 === channel));
  const values = planes.flat().map((level) => level / 127.5 - 1);
  const { metrics, decisions } = await scored([[await sampleOf(each), output([3, ...each.shape.slice(0, 2)], values)]]);
  assert.deepEqual([metrics.psnr, decisions[0].choice], [100, 'BGR, -1 to 1']);
});

test('a target may have the row that halving lost, but not another scale', async () => {
  const each = { shape: [17, 16], target: seeded(1).bytes(17 * 16 * 3) };
  const doubled = output([16, 16, 3], [...each.target.subarray(0, 16 * 16 * 3)]);
  assert.equal((await scored([[await sampleOf(each, [8, 8]), doubled]])).metrics.psnr, 100);
  const small = output([8, 8, 3], new Array(192).fill(0));
  await assert.rejects(scored([[await sampleOf(each, [4, 4]), small]]), dataError(/gives 8x8 .* target is 16x17/));
});

test("a picture finds its target without DIV2K's suffix", () => {
  const path = folder({ '0801.png': '', '0802.png': '' });
  const all = [{ name: '0801x2.png' }, { name: '0802x2.png' }];
  const labels = readLabels({ kind: 'file', path }, { task: 'restoration' }, all);
  assert.deepEqual(labels.truthOf(all[1]), { kind: 'picture', path: `${path}/0802.png` });
});
