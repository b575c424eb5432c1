import assert from 'node:assert/strict';
import { test } from 'node:test';
import { usualDetectorInput } from '#dist/tasks/detection/reading.js';

test("outputs of NanoDet's shapes point to a letterbox on black", () => {
  const outputs = [1600, 400, 100].flatMap((cells) =>
    [80, 32].map((width) => ({ name: `${cells}-${width}`, shape: [1, cells, width] })),
  );
  assert.deepEqual(usualDetectorInput({ outputs }, { width: 320, height: 320 }), {
    fit: 'letterboxed in the centre',
    fill: 0,
  });
});
