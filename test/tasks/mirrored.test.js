// A negative scale in toSource says that the model saw the picture mirrored.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { locate } from '#dist/tasks/detection/locate.js';
import { onSource } from '#dist/tasks/segmentation/class-map.js';
import { picture } from '#test/tasks.js';

test('boxes come back from a mirrored and padded picture, in each kind of unit', () => {
  // 100x50 is halved, padded on the right and below to 64x32, and then mirrored both ways.
  const sample = picture(undefined, [100, 50], [64, 32]);
  sample.facts.toSource = [-2, 128, -2, 64];
  const back = (units, box) => locate(sample, units, {}, true).toSource(box).map(Math.round);
  const inSource = [10, 20, 30, 10];
  assert.deepEqual(back('input', [44, 17, 15, 5]), inSource);
  assert.deepEqual(back('fractions', [44 / 64, 17 / 32, 15 / 64, 5 / 32]), inSource);
  assert.deepEqual(back('content', [30 / 50, 10 / 25, 15 / 50, 5 / 25]), inSource);
});

test('a class map comes back from a mirrored picture, at any scale', () => {
  const map = { width: 3, height: 2, data: Uint16Array.of(1, 2, 3, 4, 5, 6) };
  const back = (width, toSource) => onSource(map, { source: { width, height: 2 }, input: map, toSource }).data.join('');
  assert.equal(back(3, [-1, 3, 1, 0]), '321654');
  assert.equal(back(3, [1, 0, -1, 2]), '456123');
  assert.equal(back(6, [-2, 6, 1, 0]), '332211665544');
});
