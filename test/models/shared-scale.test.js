import assert from 'node:assert/strict';
import { test } from 'node:test';
import { readModel } from '#dist/models/index.js';
import { onnxFile } from '#test/onnx.js';

function detector(scale, zeroPoint, dtype = 'float32') {
  const quantize = ['QuantizeLinear', ['table', 'scale', 'zero'], dtype === 'int8' ? 'y' : 'q'];
  return readModel(
    onnxFile({
      inputs: { x: ['float32', [1, 3, 640, 640]] },
      outputs: { y: [dtype, [1, 84, 8400]] },
      nodes: [
        ['Relu', ['x'], 'table'],
        quantize,
        ...(dtype === 'int8' ? [] : [['DequantizeLinear', ['q', 'scale', 'zero'], 'y']]),
      ],
      weights: { scale: ['float32', [], [scale]], zero: ['int8', [], [zeroPoint]] },
    }),
  );
}

for (const dtype of ['int8', 'float32']) {
  test(`a ${dtype} output whose one scale spans the boxes' pixels is said to have lost its scores`, () => {
    assert.match(detector(2.53, -128, dtype).warnings[0], /"y" has one int8 scale of 2.53 .* every score rounds to 0/);
  });
}

test('boxes as fractions leave a fine scale, and draw no warning', () => {
  assert.equal(detector(0.004, -128).warnings, undefined);
});

test('a coarse scale for logits draws no warning', () => {
  assert.equal(detector(0.31, 90).warnings, undefined);
});
