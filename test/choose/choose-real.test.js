import assert from 'node:assert/strict';
import { test } from 'node:test';
import { prepare } from '#dist/index.js';
import { needsSharedData, shared } from '#test/cli.js';
import { ask, needsPython } from '#test/oracle.js';
import { newPath } from '#test/scratch.js';

const imagenet = { input: shared('imagenet/images'), labels: shared('imagenet/val_map.txt') };
const squeezeNet = shared('models/SqueezeNet_fp16.onnx');
const oneCommand = (model, data) => prepare({ ...data, model, output: newPath(), verify: true });
const isNear = (value, wanted, by) => assert.ok(Math.abs(value - wanted) <= by, `${value} is not near ${wanted}`);

test("SqueezeNet is found to want BGR with Caffe's means", needsSharedData, async () => {
  const { recipe, outputs, verification } = await oneCommand(squeezeNet, imagenet);
  assert.deepEqual([recipe.evidence, outputs[0].channels], ['search', ['B', 'G', 'R']]);
  assert.deepEqual(outputs[0].stages.find(({ stage }) => stage === 'normalize').options.mean, [103.94, 116.78, 123.68]);
  isNear(verification.correct, 140, 3);
});

for (const [name, values] of Object.entries({
  unit: 'RGB, 0 to 1',
  centred: 'RGB, -1 to 1',
  torchvision: "RGB, torchvision's mean and deviation",
  nhwc: 'RGB, 0 to 1',
  uint8: 'RGB, raw pixels',
})) {
  const skip = needsSharedData.skip || needsPython('onnx').skip;
  test(`the ${name} variant of SqueezeNet gets ${values}`, { skip }, async () => {
    const model = newPath('variant.onnx');
    ask('variants.write', squeezeNet, name, model);
    const { recipe, verification } = await oneCommand(model, imagenet);
    assert.equal(recipe.description.split(';')[0], values);
    isNear(verification.correct, 140, 3);
  });
}

test("a quantised MobileNet gets raw pixels, from its input's scale", needsSharedData, async () => {
  const { recipe, verification } = await oneCommand(shared('models/mobilenet_v1_0.25_128_quant.tflite'), imagenet);
  assert.deepEqual([recipe.evidence, recipe.quantize], ['metadata', 'raw']);
  isNear(verification.correct, 105, 3);
});

test("a detector is letterboxed as Ultralytics' metadata says", needsSharedData, async () => {
  const coco = { input: shared('coco/images'), labels: shared('coco/instances_val2017.json') };
  const { recipe, verification } = await oneCommand(shared('models/yolox_nano_v8_layout.onnx'), coco);
  assert.equal(recipe.evidence, 'metadata');
  isNear(verification.metrics.map, 0.3659, 0.005);
});
