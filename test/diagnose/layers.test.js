import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { test } from 'node:test';
import { inGroups } from '#dist/diagnose/layers/probing.js';
import { prepare, report, verify } from '#dist/index.js';
import { readModel } from '#dist/models/index.js';
import { OnnxEditor } from '#dist/models/onnx/editor.js';
import { dataError, demo, needsSharedData, shared, tensorprep, usageError } from '#test/cli.js';
import { onnxFile } from '#test/onnx.js';
import { ask, needsPython, recorded } from '#test/oracle.js';
import { datasetOf, floatModel, quantizedModel, rows, SCALES, weights } from '#test/quantized.js';
import { newPath, text } from '#test/scratch.js';
import { assertClose } from '#test/tasks.js';
import { int8Classifier, tfliteFile } from '#test/tflite.js';

const dataset = await datasetOf();
const unlabelled = await datasetOf(rows, null);
const float = floatModel();
/** The ReLU's values all round to zero. */
const broken = quantizedModel({ scales: { r: 4 } });

const examine = (model, more, data = dataset) =>
  verify(data, { model, against: float, layers: true, jobs: 1, ...more });
const layerOf = ({ layers }, name) => layers.find(({ tensor }) => tensor === name);

for (const form of ['qdq', 'qoperator'])
  test(`the errors of a ${form} model agree with numpy's, under the float model's names`, async () => {
    const scales = { ...SCALES, r: 0.05 };
    const expected = recorded('layer-errors', 'layers.errors', rows, weights, scales);
    const { layers } = await examine(quantizedModel({ form, scales }), {}, unlabelled);
    assert.deepEqual(layers.map(({ tensor }) => tensor).sort(), Object.keys(expected).sort());
    for (const { tensor, own, accumulated } of layers)
      assertClose([own, accumulated], [expected[tensor].own, expected[tensor].accumulated], 0.01);
  });

test('a dropped ReLU is no error, and its output is the tensor that is named', async () => {
  const { own, node, cause } = layerOf(await examine(quantizedModel()), 'r');
  assert.ok(own > 45, `${own} dB`);
  assert.deepEqual([node, cause], ['relu', 'rounding']);
});

test('values that a kept ReLU would cut off anyway are no error', async () => {
  const { own, accumulated } = layerOf(await examine(quantizedModel({ form: 'keptRelu' })), 'h');
  assert.ok(own > 45 && accumulated > 35, `${own} and ${accumulated} dB`);
});

test('a spoilt tensor comes first, wherever it lies', async () => {
  for (const [tensor, scale] of Object.entries(SCALES)) {
    const { layers } = await examine(quantizedModel({ scales: { [tensor]: 40 * scale } }), {}, unlabelled);
    assert.deepEqual([layers[0].tensor, layers[0].cause], [tensor, 'coarse step']);
  }
});

test('a scale that is too small is called clipping', async () => {
  const { layers } = await examine(quantizedModel({ scales: { r: SCALES.r / 8 } }), {}, unlabelled);
  assert.deepEqual([layers[0].tensor, layers[0].cause], ['r', 'clipping']);
});

test('one wide channel of weights is told from a coarse step, although the whole looks sound', async () => {
  const w1 = weights.w1.map((value, i) => (i % 8 === 0 ? value : value / 200));
  const result = await examine(quantizedModel({ w1 }), { against: floatModel({ w1 }) }, unlabelled);
  const { kind, own, channel, cause } = layerOf(result, 'w1');
  assert.deepEqual([kind, cause], ['weight', 'uneven channels']);
  assert.ok(own > 35 && channel < 10, `${own} and ${channel} dB`);
});

test('the two models may be given either way round', async () => {
  assert.deepEqual((await examine(float, { against: broken })).layers, (await examine(broken)).layers);
});

for (const form of ['qdq', 'qoperator'])
  test(`the remedy for a ${form} model excludes the nodes on both sides of the tensor, and is scored`, async () => {
    const { top1, remedy } = await examine(quantizedModel({ form, scales: { r: 4 } }));
    assert.equal(top1, 0.25);
    assert.deepEqual([remedy.tensors, remedy.nodesToExclude], [['r'], ['first', 'second']]);
    assert.deepEqual([remedy.metrics.top1, remedy.loss], [1, 0]);
  });

test('a float model from before the quantising operators has a remedy too', async () => {
  const { remedy } = await examine(quantizedModel({ scales: { y: 4 } }), { against: floatModel({ opset: 9 }) });
  assert.deepEqual([remedy.nodesToExclude, remedy.metrics.top1], [['second'], 1]);
});

test('the remedy leaves alone the nodes that do no harm', async () => {
  const { remedy } = await examine(quantizedModel({ scales: { y: 4 } }));
  assert.deepEqual(remedy.nodesToExclude, ['second']);
});

test('the terminal prints nodes_to_exclude ready for Python', () => {
  const { stdout } = tensorprep('verify', dataset, { model: broken, against: float, layers: true, jobs: 1 });
  assert.match(stdout, /With 2 nodes returned to float, a copy of the model scores top-1 100.00%/);
  assert.match(stdout, /^ {2}nodes_to_exclude=\["first", "second"\]$/m);
});

test('nodes without names give no list to exclude', async () => {
  const { remedy } = await examine(broken, { against: floatModel({ named: false }) });
  assert.deepEqual([remedy.nodes, remedy.nodesToExclude], [2, undefined]);
});

test('there is no remedy without labels, or within the loss that is allowed', async () => {
  assert.match((await examine(broken, {}, unlabelled)).noRemedy, /With labels/);
  assert.match((await examine(quantizedModel())).noRemedy, /within 2% of the float model's score/);
  assert.match((await examine(broken, { max: { loss: 0.8 } })).noRemedy, /within --max loss/);
});

test('weights that took in a later node are left out, and no remedy is claimed', async () => {
  const unfolded = onnxFile({
    inputs: { x: ['float32', [null, 4]] },
    outputs: { y: ['float32', [null, 4]] },
    nodes: [
      ['MatMul', ['x', 'w1'], 'half'],
      ['Mul', ['half', 'two'], 'h'],
      ['Relu', ['h'], 'r'],
      ['MatMul', ['r', 'w2'], 'y'],
    ],
    weights: {
      w1: ['float32', [4, 8], weights.w1.map((value) => value / 2)],
      two: ['float32', [], [2]],
      w2: ['float32', [8, 4], weights.w2],
    },
  });
  const { layers, warnings, noRemedy } = await examine(broken, { against: unfolded });
  assert.equal(layers[0].tensor, 'r');
  assert.match(warnings.join(), /left out 1 quantised tensor \(w1_q\)/);
  assert.match(noRemedy, /lacks some of the quantised tensors/);
});

test('tensors are read in groups that fit the memory', async () => {
  const fed = {
    model: readModel(float),
    inputs: [{ x: { dtype: 'float32', shape: [1, 4], data: new Float32Array(4) } }],
  };
  const tensors = ['x', 'h', 'r', 'y'].map((tensor) => ({ tensor }));
  const groups = await inGroups(fed, new OnnxEditor(float), tensors, 12);
  assert.deepEqual(groups, [tensors.slice(0, 2), tensors.slice(2)]);
});

test('models that --layers cannot examine are refused, with the reason', async () => {
  await assert.rejects(examine(broken, { against: undefined }), usageError(/needs the float model/));
  await assert.rejects(
    examine(float, { against: tfliteFile(int8Classifier(1, 1, [1])) }),
    usageError(/ONNX models only/),
  );
  await assert.rejects(examine(broken, { against: demo.model }), dataError(/finds only 1 of the 5 quantised tensors/));
});

test('run refuses such a model before it writes anything', async () => {
  const output = newPath();
  const options = { input: demo.input, output, model: broken, verify: true, layers: true };
  await assert.rejects(prepare(demo.pipeline, options), usageError(/needs the float model/));
  assert.equal(existsSync(output), false);
});

test('for a float model alone, what overflows or vanishes in float16 is listed in order', async () => {
  const model = onnxFile({
    inputs: { x: ['float32', [null, 4]] },
    outputs: { y: ['float32', [null, 4]] },
    nodes: [
      ['Mul', ['x', 'gain'], 'wide'],
      ['Mul', ['wide', 'wide'], 'square', {}, 'squaring'],
      ['Add', ['square', 'epsilon'], 'sum'],
      ['Sqrt', ['sum'], 'y'],
    ],
    weights: { gain: ['float32', [], [256]], epsilon: ['float32', [], [1e-12]] },
  });
  const { float16 } = await examine(model, { against: undefined }, await datasetOf([[0, 0.5, 0.999, 1]], null));
  assert.deepEqual(
    float16.map(({ tensor, kind, fault, share }) => [tensor, kind, fault, share]),
    [
      ['square', 'activation', 'overflows', 0.25],
      ['epsilon', 'constant', 'vanishes', 1],
      ['sum', 'activation', 'overflows', 0.25],
    ],
  );
  assert.deepEqual([float16[0].node, float16[0].largest], ['squaring', 65536]);
});

test('run finds nothing in a model that float16 holds, without writing tensors', async () => {
  const { pipeline, ...options } = demo;
  const { verification } = await prepare(pipeline, { ...options, verify: true, layers: true, limit: 4, jobs: 1 });
  assert.deepEqual([verification.float16, verification.examined.samples], [[], 4]);
});

test('the report has the table of models, a dot for each tensor and the remedy', async () => {
  const output = newPath('report.html');
  await report(dataset, { model: broken, against: float, layers: true, output, jobs: 1 });
  const page = text(output);
  assert.match(page, /<td>25.00%<\/td><td>75.00<\/td>/);
  assert.equal(page.match(/<path class="(activation|weight)"/g).length, 5);
  assert.match(page, /<title>r: 0.0 dB<\/title>/);
  assert.match(page, /nodes_to_exclude=/);
});

const needsQuantizer = needsPython('onnx', 'onnxruntime');

for (const options of [{}, { format: 'QOperator' }, { per_channel: true }])
  test(`quantising again scores what the remedy did, with ${JSON.stringify(options)}`, needsQuantizer, async () => {
    // One huge weight leaves the rest of its channel, and of the tensor that it makes, no resolution.
    const w1 = weights.w1.map((value, i) => (i === 7 ? 2000 : value));
    const w2 = weights.w2.map((value, i) => (i >= 28 ? 0 : value));
    const against = floatModel({ w1, w2 });
    const model = newPath('int8.onnx');
    ask('layers.quantize', against, dataset, model, options);
    const { top1, remedy } = await examine(model, { against });
    ask('layers.quantize', against, dataset, model, { ...options, nodes_to_exclude: remedy.nodesToExclude });
    assert.ok(top1 < 0.6 && remedy.metrics.top1 > 0.95, `${top1} and ${remedy.metrics.top1}`);
    assert.equal((await verify(dataset, { model })).top1, remedy.metrics.top1);
  });

test('in DeepLab, a spoilt scale is named first', { skip: needsSharedData.skip || needsQuantizer.skip }, async () => {
  const against = shared('models/deeplabv3_257.onnx');
  const output = newPath();
  await prepare({ input: shared('coco/images'), model: against, output, limit: 3, assume: true });
  const sound = newPath('int8.onnx');
  ask('layers.quantize', against, output, sound, {});
  for (const [place, factor] of [
    [0, 32],
    [0.5, 1 / 16],
    [1, 32],
  ]) {
    const model = newPath('spoilt.onnx');
    const tensor = ask('layers.spoil', sound, model, place, factor);
    assert.equal((await examine(model, { against }, output)).layers[0].tensor, tensor);
  }
});
