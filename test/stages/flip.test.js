import assert from 'node:assert/strict';
import { test } from 'node:test';
import { pixels, through } from '#test/tensors.js';

// The channels differ, so that reversing values instead of pixels would show.
const rgb = (numbers) => numbers.flatMap((n) => [n, n + 10, n + 20]);
const picture = () => pixels(2, 3, Uint8Array.from(rgb([1, 2, 3, 4, 5, 6])));

const cases = [
  ['swaps left and right by default', {}, [3, 2, 1, 6, 5, 4], [-1, 3, 1, 0]],
  ['swaps top and bottom', { direction: 'vertical' }, [4, 5, 6, 1, 2, 3], [1, 0, -1, 2]],
  ['mirrors both ways', { direction: 'both' }, [6, 5, 4, 3, 2, 1], [-1, 3, -1, 2]],
];

for (const [behaviour, flip, expected, toSource] of cases) {
  test(`flip ${behaviour}, and says where the pixels came from`, async () => {
    const { data, facts } = await through([{ flip }], picture());
    assert.deepEqual([...data], rgb(expected));
    assert.deepEqual(facts.toSource, toSource);
  });
}

test('a crop after flip takes its window from the mirrored picture', async () => {
  const { data, facts } = await through([{ flip: {} }, { crop: { size: [1, 2], left: 1, top: 1 } }], picture());
  assert.deepEqual([...data], rgb([5, 4]));
  assert.deepEqual(facts.toSource, [-1, 2, 1, 1]);
});

test('flip mirrors a float picture', async () => {
  const { data } = await through([{ cast: { dtype: 'float32' } }, { flip: {} }], picture());
  assert.deepEqual(data, Float32Array.from(rgb([3, 2, 1, 6, 5, 4])));
});

test('flip refuses an unknown direction', async () => {
  await assert.rejects(async () => through([{ flip: { direction: 'diagonal' } }], picture()), /direction/);
});
