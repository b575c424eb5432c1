import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { readModel } from '#dist/models/index.js';
import { OnnxEditor, onnxNode, onnxPort } from '#dist/models/onnx/editor.js';
import { withSessions } from '#dist/workers/inference/sessions.js';
import { onnxFile } from '#test/onnx.js';
import { file } from '#test/scratch.js';

const scaling = (weight = ['float32', [2], [2, 3]]) =>
  onnxFile({
    inputs: { x: ['float32', [1, 2]] },
    outputs: { y: ['float32', [1, 2]] },
    nodes: [
      ['Mul', ['x', 'w'], 'scaled'],
      ['Neg', ['scaled'], 'y'],
    ],
    weights: { w: weight },
    properties: { author: 'é' },
  });

async function outputsOf(editor) {
  const model = readModel(file('changed.onnx', editor.bytes()));
  const x = { dtype: 'float32', shape: [1, 2], data: Float32Array.of(1, 10) };
  const outputs = await withSessions(async (sessions) => (await sessions.open({ model })).run({ x }));
  return Object.fromEntries([...outputs].map(([name, { data }]) => [name, [...data]]));
}

test('a model that is not changed gives the same outputs, and keeps its metadata', async () => {
  const editor = new OnnxEditor(scaling());
  assert.deepEqual(await outputsOf(editor), { y: [-2, -30] });
  assert.deepEqual(new OnnxEditor(file('copy.onnx', editor.bytes())).properties, { author: 'é' });
});

test('an inner tensor can become an output', async () => {
  const editor = new OnnxEditor(scaling());
  editor.outputs.push(onnxPort('scaled'));
  assert.deepEqual((await outputsOf(editor)).scaled, [2, 30]);
});

test('a node can be replaced by one with a new weight, whose name is its own', async () => {
  const editor = new OnnxEditor(scaling());
  editor.nodes[1] = onnxNode('Add', ['scaled', editor.addWeight('w', 'float32', [], [5])], ['y']);
  assert.deepEqual(await outputsOf(editor), { y: [7, 35] });
});

test('weights in another file are brought into the model', async () => {
  const external = Object.entries({ location: 'w.bin', offset: '4', length: '8' }).map(([key, value]) => ({
    1: key,
    2: value,
  }));
  const path = scaling({ 1: [2], 2: 1, 8: 'w', 13: external, 14: 1 });
  writeFileSync(join(dirname(path), 'w.bin'), Float32Array.of(9, 4, 5));
  assert.deepEqual(await outputsOf(new OnnxEditor(path)), { y: [-4, -50] });
});
