import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { calibrate, prepare } from '#dist/index.js';
import { succeeds, usageError } from '#test/cli.js';
import { file, newPath } from '#test/scratch.js';
import { assertNear } from '#test/signals.js';
import { loadNpy, noise, npyBytes } from '#test/tensors.js';

// Two samples of two steps. The second channel is far from zero, and the third never varies.
const values = [1, 1e9, 7, 3, 1e9, 7, 5, 1e9 + 4, 7, 7, 1e9 + 4, 7];
const input = file('stack.npy', npyBytes('float64', [2, 2, 3], values));
const inputAxes = ['sample', 'time', 'channel'];

test("statistics are each channel's over the dataset, and the saved pipeline applies them", async () => {
  const [savePipeline, output] = [newPath('normalised.yaml'), newPath()];
  const set = ['normalize.precision=float64'];
  const { samples, mean, std, warnings } = await calibrate('array', {
    input,
    inputAxes,
    set,
    statistics: true,
    savePipeline,
  });
  assert.deepEqual([samples, mean, std], [2, [4, 1e9 + 2, 7], [Math.sqrt(5), 2, 0]]);
  assert.match(warnings.join(), /channel 2 never varies/);
  await prepare(savePipeline, { input, output, target: 'stacked' });
  assertNear(loadNpy(output, 'tensors/val.npy').data.subarray(0, 3), [-3 / Math.sqrt(5), -1, 0], 1e-12);
});

test('where no axis is called channel, it says which axes were taken together', async () => {
  const unnamed = { input, inputAxes: ['sample', 'axis1', 'axis2'] };
  const { mean, warnings } = await calibrate('array', { ...unnamed, statistics: true });
  assert.equal(mean.length, 1);
  assert.match(warnings.join(), /axis1 and axis2 share one mean/);
  const result = await prepare('array', { ...unnamed, output: newPath(), set: ['standardize.method=deviation'] });
  assert.match(JSON.stringify(result), /axis1 and axis2 are standardised together/);
});

test("a picture pipeline's own means are replaced, in the units that its divisor leaves", async () => {
  const [picture, savePipeline] = [file('a.png', await noise(40, 40).png().toBuffer()), newPath('own.yaml')];
  const { mean } = await calibrate('torchvision-imagenet', { input: picture, statistics: true, savePipeline });
  assertNear(mean, [0.5, 0.5, 0.5], 0.05);
  assert.equal(readFileSync(savePipeline, 'utf8').match(/normalize/g).length, 1);
});

test('the command prints the settings, and never saves over its input', async () => {
  const { stdout } = succeeds('calibrate', 'array', '--input', input, '--input-axes', inputAxes.join(), '--statistics');
  assert.match(stdout, /--set normalize.mean=4,1000000000,7 --set normalize.std=2.236068,2,1/);
  await assert.rejects(calibrate('array', { input, savePipeline: input }), usageError(/which this command reads/));
});
