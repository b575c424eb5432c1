import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { readModel } from '#dist/models/index.js';
import { onnxFile } from '#test/onnx.js';
import { irFile } from '#test/openvino.js';
import { folder } from '#test/scratch.js';

const [x, y] = [['float32', [1, 3, null, null]], (shape) => ['float32', shape]];
const onnxWith = (shape, properties) => onnxFile({ inputs: { x }, outputs: { y: y(shape) }, nodes: [], properties });
const irWith = (shape, more) =>
  irFile({ tensors: { x, y: y(shape) }, inputs: ['x'], outputs: ['y'], layers: [['Relu', ['x'], 'y']], ...more });

function said(path) {
  const { task, head, classes, inputs } = readModel(path);
  return JSON.parse(JSON.stringify({ task, head, classes, ...inputs[0].preprocessing }));
}

const pixels = { channels: 'RGB', mean: [0], std: [255] };

test("Ultralytics' Python literals give the recipe, the head and the names", () => {
  const names = String.raw`{0: 'a, (b): None', 1: "o'clock", 2: 'it\'s "x"\\', 3: 'caf\xe9'}`;
  const properties = {
    names,
    stride: '32',
    task: 'detect',
    imgsz: '[320, 640]',
    args: "{'nms': False, 'opset': None}",
  };
  assert.deepEqual(said(onnxWith([1, 8, 99], properties)), {
    task: 'detection',
    head: 'yolov8',
    classes: ['a, (b): None', "o'clock", 'it\'s "x"\\', 'café'],
    origin: "Ultralytics' metadata",
    ...pixels,
    size: [320, 640],
    geometry: 'letterbox',
  });
  assert.equal(said(onnxWith([1, 300, 6], { ...properties, end2end: 'True' })).head, 'end-to-end');
  assert.equal(said(onnxWith([1, 300, 6], { ...properties, args: "{'nms': True}" })).head, 'end-to-end');
  assert.equal(said(onnxWith([1, 300, 6], properties)).head, undefined);
  assert.equal(said(onnxWith([1, 40, 99], { ...properties, task: 'segment' })).task, undefined);
  assert.equal(said(onnxWith([1, 4], { ...properties, task: 'classify', imgsz: '64' })).geometry, 'center-crop');
  assert.deepEqual(said(onnxWith([1, 4], { ...properties, names: '{0: ' })), {});
});

test("YOLOv5's detectors take 0 to 1, and its classifiers torchvision's means", () => {
  const properties = { stride: '32', names: "['cat', 'dog']" };
  const { head, std } = said(onnxWith([1, 99, 7], properties));
  assert.deepEqual([head, std], ['yolov5', [255]]);
  assert.deepEqual(said(onnxWith([1, 2], properties)).mean, [123.675, 116.28, 103.53]);
});

test("ONNX's Image properties are read in any letter case", () => {
  const properties = { 'Image.BitmapPixelFormat': 'Bgr8', 'image.nominalpixelrange': 'NORMALIZED_1_1' };
  const { channels, mean, std } = said(onnxWith([1, 2], properties));
  assert.deepEqual([channels, mean, std], ['BGR', [127.5], [127.5]]);
});

test("an IR's metadata.yaml and model_info are what it asks for, not what it holds", () => {
  const rest = `<rt_info><model_info><labels value="cat dog"/><scale_values value="255"/>
    <reverse_input_channels value="True"/></model_info></rt_info>`;
  const path = irWith([1, 2], { rest });
  assert.deepEqual(said(path), { classes: ['cat', 'dog'], origin: "the IR's model_info", ...pixels });
  assert.equal(readModel(path).warnings, undefined);
  const yaml = 'task: detect\r\nstride: 32\r\nimgsz:\r\n- 64\r\n- 32\r\nnames:\r\n  0: big cat\r\n  1: no\r\n';
  const { head, classes, size } = said(irWith([1, 6, 9], { rest, beside: { 'metadata.yaml': `\ufeff${yaml}` } }));
  assert.deepEqual([head, classes, size], ['yolov8', ['big cat', 'no'], [64, 32]]);
});

test("config.json gives the names and the task, unless it is not this model's", () => {
  const beside = (config, name = 'model.onnx') => {
    const root = folder({ [name]: readFileSync(onnxWith([1, 9, 3])), 'config.json': config });
    return join(root, name);
  };
  const detr = JSON.stringify({ architectures: ['DetrForObjectDetection'], id2label: { 1: 'dog', 0: 'N/A' } });
  const expected = { task: 'detection', head: 'detr', classes: ['N/A', 'dog'] };
  assert.deepEqual(said(beside(detr)), expected);
  assert.deepEqual(said(beside(detr, 'onnx/model.onnx')), expected);
  for (const other of ['{"id2label":{"0":"a"}}', '{"id2label":{"0":"LABEL_0","1":"LABEL_1"}}', '[', 'null']) {
    assert.deepEqual(said(beside(other)), {});
    assert.equal(readModel(beside(other)).processor, undefined);
  }
  assert.match(readModel(beside('{"pretrained_cfg":{}}')).processor, /config\.json$/);
});
