import assert from 'node:assert/strict';
import { test } from 'node:test';
import { prepare } from '#dist/index.js';
import { labelFormats } from '#dist/labels/formats/index.js';
import { onnx } from '#dist/models/onnx/index.js';
import { onnxRuntime } from '#dist/runtimes/onnx.js';
import { containers } from '#dist/sources/containers/index.js';
import { demo } from '#test/cli.js';
import { newPath } from '#test/scratch.js';

for (const [title, more] of [
  ['run --verify', {}],
  ['run --verify --limit', { limit: 5 }],
]) {
  test(`${title} parses and loads the model once, lists the input once and reads the labels once`, async (t) => {
    const folders = containers.find(({ name }) => name === 'folder');
    const spies = {
      parsed: t.mock.method(onnx, 'read'),
      loaded: t.mock.method(onnxRuntime, 'open'),
      listed: t.mock.method(folders, 'entries'),
      labelled: t.mock.method(labelFormats[0], 'read'),
    };
    const { model, input, labels } = demo;
    const { recipe } = await prepare({ model, input, labels, output: newPath(), verify: true, ...more });
    assert.equal(recipe.evidence, 'search');
    const counts = Object.entries(spies).map(([name, spy]) => [name, spy.mock.callCount()]);
    assert.deepEqual(Object.fromEntries(counts), { parsed: 1, loaded: 1, listed: 1, labelled: 1 });
  });
}
