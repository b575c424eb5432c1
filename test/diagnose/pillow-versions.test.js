import assert from 'node:assert/strict';
import { test } from 'node:test';
import { diff, identify, prepare } from '#dist/index.js';
import { slow } from '#test/cli.js';
import { folder, newPath } from '#test/scratch.js';
import { noise } from '#test/tensors.js';

test('diff and identify tell Pillow 13 from 12, even where only the last picture shows it', slow, async () => {
  const picture = async (i, height, width) => [
    `${100 + i}.png`,
    await noise(12, 12, i).resize(width, height).png().toBuffer(),
  ];
  const wide = Array.from({ length: 25 }, (_, i) => picture(i, 40, 56));
  const input = folder(Object.fromEntries(await Promise.all([...wide, picture(25, 90, 40)])));
  const made = async (pillow) => {
    const output = newPath();
    await prepare('image', { input, output, set: ['fit.size=32', 'fit.mode=stretch', `fit.pillow=${pillow}`] });
    return output;
  };
  const [twelve, thirteen] = [await made(12), await made(13)];
  const { differing, causes } = await diff(twelve, thirteen);
  assert.equal(differing, 1);
  assert.match(causes[0].message, /Pillow 12 and 13/);
  for (const [tensor, pillow] of [
    [twelve, undefined],
    [thirteen, 13],
  ]) {
    const { match, stages } = await identify({ input, tensor });
    assert.deepEqual([match, stages[1].options.method, stages[1].options.pillow], ['exact', 'pillow-bilinear', pillow]);
  }
});
