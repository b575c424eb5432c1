import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import sharp from 'sharp';
import { prepare } from '#dist/index.js';
import { echoModel, onnxFile } from '#test/onnx.js';
import { irFile } from '#test/openvino.js';
import { file, folder, newPath } from '#test/scratch.js';
import { noise, pixels, through } from '#test/tensors.js';

const input = file('a.png', await noise(20, 12).png().toBuffer());
const x = ['float32', [1, 3, 8, 8]];
const onnxWith = (shape, properties, picture = x) =>
  onnxFile({ inputs: { x: picture }, outputs: { y: ['float32', shape] }, nodes: [], properties });

function irWith(info, beside) {
  const entries = Object.entries(info).map(([key, value]) => `<${key} value="${value}"/>`);
  const rest = `<rt_info><model_info>${entries.join('')}</model_info></rt_info>`;
  const tensors = { x, y: ['float32', [1, 9, 6]] };
  return irFile({ tensors, inputs: ['x'], outputs: ['y'], layers: [['Relu', ['x'], 'y']], rest, beside });
}

/** The chosen recipe's values, and the settings of `fit` as one line. */
async function recipeOf(model) {
  const { recipe } = await prepare({ model, input, output: newPath(), dryRun: true });
  assert.equal(recipe.evidence, 'metadata');
  const fit = recipe.set.filter((setting) => setting.startsWith('fit.')).map((setting) => setting.slice(4));
  return { values: recipe.description.split(';')[0], fit: fit.join(' ') };
}

for (const [info, fit] of [
  [{ resize_type: 'standard' }, 'method=opencv-linear mode=stretch'],
  [{ resize_type: 'standard', interpolation_mode: 'CUBIC' }, 'method=opencv-cubic mode=stretch'],
  [{ resize_type: 'crop' }, 'method=opencv-linear cropFirst=true'],
  [{ resize_type: 'fit_to_window' }, 'method=opencv-linear mode=letterbox align=top-left sizing=nearest fill=0'],
  [{ resize_type: 'fit_to_window_letterbox' }, 'method=opencv-linear mode=letterbox fill=0'],
  [{ resize_type: 'fit_to_window_letterbox', pad_value: 128 }, 'method=opencv-linear mode=letterbox fill=128'],
  [{ model_type: 'ssd' }, 'method=opencv-linear mode=stretch'],
]) {
  test(`an IR with ${JSON.stringify(info)} and no means gets BGR pixels with ${fit}`, async () => {
    assert.deepEqual(await recipeOf(irWith(info)), { values: 'BGR, 0 to 255', fit });
  });
}

test("a model_type of YOLOv8 brings the Model API's defaults for it", async () => {
  const expected = { values: 'RGB, 0 to 1', fit: 'method=opencv-linear mode=letterbox fill=114' };
  assert.deepEqual(await recipeOf(irWith({ model_type: 'YOLOv8' })), expected);
});

test("model_info is read among ONNX's properties too", async () => {
  const model = onnxWith([1, 2], { 'model_info resize_type': 'standard', 'model_info scale_values': '255' });
  assert.deepEqual(await recipeOf(model), { values: 'BGR, 0 to 1', fit: 'method=opencv-linear mode=stretch' });
});

test('cropFirst resizes only the pixels of the window', async () => {
  const levels = [255, 10, 10, 255].flatMap((level) => [level, level, level]);
  const picture = pixels(2, 4, Uint8Array.from([...levels, ...levels]));
  const { data, facts } = await through([{ fit: { size: 4, method: 'opencv-linear', cropFirst: true } }], picture);
  assert.deepEqual([new Set(data), facts.toSource], [new Set([10]), [0.5, 1, 0.5, 0]]);
});

const ultralytics = { stride: '32', names: "['cat', 'dog']", imgsz: '[8, 8]' };
const yaml = (task, more = '', side = 8) => `task: ${task}\nimgsz: [${side}, ${side}]\nnames: [cat, dog]\n${more}`;
const withYaml = (model, text) => join(folder({ 'a.onnx': readFileSync(model), 'metadata.yaml': text }), 'a.onnx');

test("Ultralytics' classifiers crop as torchvision does, and stretch to a size that is no square", async () => {
  const square = onnxWith([1, 2], { ...ultralytics, task: 'classify' });
  assert.equal((await recipeOf(square)).fit, 'method=pillow-bilinear rounding=half-even');
  const wide = onnxWith([1, 2], { ...ultralytics, task: 'classify', imgsz: '[8, 16]' }, ['float32', [1, 3, 8, 16]]);
  assert.equal((await recipeOf(wide)).fit, 'method=pillow-bilinear mode=stretch');
});

test("YOLOv5's classifiers crop before they resize", async () => {
  assert.equal((await recipeOf(onnxWith([1, 2], ultralytics))).fit, 'method=opencv-linear cropFirst=true');
});

test("RT-DETR is stretched, whatever its IR's model_info says", async () => {
  const described = { ...ultralytics, task: 'detect', description: 'Ultralytics rtdetr-l model trained on coco' };
  const beside = { 'metadata.yaml': yaml('detect', 'head: RTDETRDecoder') };
  for (const model of [onnxWith([1, 9, 6], described), irWith({ resize_type: 'fit_to_window_letterbox' }, beside)])
    assert.equal((await recipeOf(model)).fit, 'method=opencv-linear mode=stretch');
});

test('a metadata.yaml is read beside an ONNX model', async () => {
  const expected = { values: 'RGB, 0 to 1', fit: 'method=opencv-linear mode=letterbox fill=114' };
  assert.deepEqual(await recipeOf(withYaml(onnxWith([1, 6, 9]), yaml('detect'))), expected);
});

test("a metadata.yaml of another size, task or number of classes is not the model's", async () => {
  for (const [shape, text] of [
    [[1, 6, 9], yaml('detect', '', 640)],
    [[1, 2], yaml('detect')],
    [[1, 5], yaml('classify')],
  ])
    await assert.rejects(recipeOf(withYaml(onnxWith(shape), text)), /recipe is not known/);
});

/** A segmenter whose classes are red, green and blue, and a mask that counts them from 1. Its first rows are 0. */
async function reducedScore(config, options) {
  const levels = Array.from({ length: 256 }, (_, i) => Math.floor(i / 64));
  const png = (values, channels) => sharp(Uint8Array.from(values), { raw: { width: 16, height: 16, channels } });
  const colours = levels.flatMap((level) => [1, 2, 3].map((each) => (each === level ? 255 : 0)));
  const root = folder({
    'model.onnx': readFileSync(echoModel('float32', [1, 3, 16, 16])),
    'preprocessor_config.json': JSON.stringify({
      image_processor_type: 'SegformerImageProcessor',
      size: 16,
      ...config,
    }),
    'pictures/a.png': await png(colours, 3).png().toBuffer(),
    'masks/a.png': await png(levels, 1).toColourspace('b-w').png().toBuffer(),
  });
  const [model, input, labels] = ['model.onnx', 'pictures', 'masks'].map((name) => join(root, name));
  const { verification } = await prepare({ model, input, labels, output: newPath(), verify: true, ...options });
  return verification.metrics.miou;
}

test("a processor that reduces labels leaves out the masks' 0, and counts their classes from 1", async () => {
  assert.equal(await reducedScore({ do_reduce_labels: true }), 1);
  assert.equal(await reducedScore({ reduce_labels: true }), 1);
});

test('labels that the user shifts are not reduced a second time', async () => {
  assert.equal(await reducedScore({ do_reduce_labels: true }, { labelOffset: -1, set: ['segmentation.ignore=0'] }), 1);
});

test('an input with a height and a width alone takes grey pictures', async () => {
  const model = onnxWith([1, 10], {}, ['float32', [1, 28, 28]]);
  const { recipe } = await prepare({ model, input, output: newPath(), dryRun: true, assume: true });
  assert.match(recipe.description, /^grey, 0 to 1/);
});
