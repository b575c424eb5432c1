import assert from 'node:assert/strict';
import { test } from 'node:test';
import { crc32, deflateRawSync } from 'node:zlib';
import { encode } from 'flatbuffers/js/flexbuffers.js';
import { readModel } from '#dist/models/index.js';
import { needsSharedData, shared } from '#test/cli.js';
import { file } from '#test/scratch.js';
import { flatbuffer, int8Classifier, tfliteBytes, tfliteFile } from '#test/tflite.js';

const classifier = int8Classifier(2, 2, [1, 2, 3, 4]);

/** A model with a zip of one compressed file after it. Only the fields that locate and check the file are filled in. */
function withPacked(model, name, text, checksum = crc32(text)) {
  const [data, local, central, end] = [deflateRawSync(text), Buffer.alloc(30), Buffer.alloc(46), Buffer.alloc(22)];
  local.writeUInt16LE(name.length, 26);
  central.writeUInt16LE(8, 10);
  central.writeUInt32LE(checksum, 16);
  central.writeUInt32LE(data.length, 20);
  central.writeUInt16LE(name.length, 28);
  end.write('PK\x05\x06');
  end.writeUInt32LE(46 + name.length, 12);
  end.writeUInt32LE(30 + name.length + data.length, 16);
  const parts = [tfliteBytes(model), local, Buffer.from(name), data, central, Buffer.from(name), end];
  return readModel(file('model.tflite', Buffer.concat(parts)));
}

test('ports have their signature, type, scale and zero point', () => {
  const { inputs, outputs } = readModel(
    tfliteFile({ ...classifier, signature: { inputs: { features: 'x' }, outputs: { output_0: 'scores' } } }),
  );
  assert.deepEqual(inputs, [
    {
      name: 'x',
      dtype: 'int8',
      shape: [null, 2],
      bytes: null,
      sampleBytes: 2,
      aliases: ['features'],
      quantization: { dtype: 'int8', scale: [0.5], zeroPoint: [-3] },
    },
  ]);
  assert.deepEqual(outputs[0].quantization, { dtype: 'int8', scale: [2], zeroPoint: [5] });
});

test('a float input has the scale of the QUANTIZE that follows it', () => {
  const tensors = { ...classifier.tensors, real: ['float32', [null, 2]] };
  const operators = [['QUANTIZE', ['real'], 'x'], ...classifier.operators];
  const [input] = readModel(tfliteFile({ ...classifier, tensors, inputs: ['real'], operators })).inputs;
  assert.deepEqual([input.dtype, input.quantization], ['float32', { dtype: 'int8', scale: [0.5], zeroPoint: [-3] }]);
});

test('the metadata gives the normalisation, and a packed file the names', () => {
  const normalization = { 0: 1, 1: { 0: Float32Array.of(123.675, 0, 1), 1: Float32Array.of(58.395) } };
  const input = { 3: { 0: 2, 1: { 0: 1, 1: { 0: 64, 1: 32 } } }, 4: [normalization] };
  const metadata = flatbuffer({ 3: [{ 2: [input], 3: [{ 6: [{ 0: 'labels.txt', 2: 2 }] }] }] }, 'M001');
  const { inputs, classes } = withPacked({ ...classifier, metadata }, 'labels.txt', '\ufeffcat\r\nsnow leopard\r\n');
  assert.deepEqual(classes, ['cat', 'snow leopard']);
  assert.deepEqual(inputs[0].preprocessing, {
    origin: "the model's TFLite metadata",
    channels: 'RGB',
    mean: [123.675, 0, 1],
    std: [58.395],
    size: [32, 64],
  });
  const damaged = readModel(tfliteFile({ ...classifier, metadata: metadata.subarray(0, 100) }));
  assert.match(damaged.warnings[0], /metadata is damaged/);
});

test("Ultralytics' packed metadata is read", () => {
  const text = JSON.stringify({ task: 'classify', imgsz: [8, 8], names: { 0: "a (it's)", 1: 'b' } });
  const { task, classes } = withPacked(classifier, 'metadata.json', text);
  assert.deepEqual([task, classes], ['classification', ["a (it's)", 'b']]);
});

test('a packed file with a wrong checksum is not used', () => {
  const { classes, warnings } = withPacked(classifier, 'metadata.json', '{"names": {"0": "a", "1": "b"}}', 1);
  assert.equal(classes, undefined);
  assert.match(warnings[0], /metadata.json has a wrong checksum/);
});

test("SSD's outputs get the shapes that its last operator implies", () => {
  const empty = ['float32', []];
  const { head, outputs } = readModel(
    tfliteFile({
      tensors: { x: ['float32', [1, 4]], boxes: empty, classes: empty, scores: empty, count: empty },
      inputs: ['x'],
      outputs: ['scores', 'boxes', 'count', 'classes'],
      operators: [
        [
          'TFLite_Detection_PostProcess',
          ['x'],
          ['boxes', 'classes', 'scores', 'count'],
          encode({ max_detections: 25 }),
        ],
      ],
    }),
  );
  assert.deepEqual([head, outputs.map(({ shape }) => shape.join())], ['ssd', ['1,25', '1,25,4', '1', '1,25']]);
});

test("a real model's metadata is read", needsSharedData, () => {
  const { inputs, classes } = readModel(shared('models/mobilenet_v1_0.25_128_quant.tflite'));
  assert.deepEqual([inputs[0].preprocessing.mean, classes.length, classes[0]], [[127.5], 1001, 'background']);
});
