import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { build } from 'esbuild';
import { demo, inRepository } from '#test/cli.js';
import { folder } from '#test/scratch.js';

/** A project that has the package installed, and this program as app.mjs. */
function project(program) {
  const root = folder({ 'app.mjs': program });
  mkdirSync(join(root, 'node_modules'));
  for (const name of readdirSync(inRepository('node_modules')))
    symlinkSync(inRepository(`node_modules/${name}`), join(root, 'node_modules', name));
  symlinkSync(inRepository(''), join(root, 'node_modules/tensorprep'));
  return root;
}

const node = (cwd, ...words) => spawnSync(process.execPath, words, { cwd, encoding: 'utf8' });

test('the bundle holds only text, so nothing in it is tied to the machine that built it', () => {
  const expected = [
    'LICENSES.txt',
    'index.js',
    'joined',
    'joined/converter.js',
    'joined/converter.js.map',
    'joined/package.json',
    'joined/session.js',
    'joined/session.js.map',
    'joined/tensorprep.js',
    'joined/tensorprep.js.map',
  ];
  assert.deepEqual(readdirSync(inRepository('bundle'), { recursive: true }).sort(), expected);
});

test('a program that a bundler has joined with the library prepares a dataset on worker threads', async () => {
  const root = project(`import { prepare } from 'tensorprep';
    const { written } = await prepare('mlperf-resnet50', { input: ${JSON.stringify(demo.input)}, output: 'out', limit: 12 });
    console.log(written);`);
  await build({
    entryPoints: [join(root, 'app.mjs')],
    outfile: join(root, 'joined.mjs'),
    bundle: true,
    format: 'esm',
    platform: 'node',
    external: ['sharp', 'onnxruntime-*', 'h5wasm'],
  });
  const { stdout, stderr } = node(root, 'joined.mjs');
  assert.equal(stdout, '12\n', stderr);
});

test('with source maps, a stack trace names the source files', () => {
  const root = project(`import { verify } from 'tensorprep';
    await verify('absent', { model: ${JSON.stringify(demo.model)} }).catch((error) => console.log(error.stack));`);
  assert.match(node(root, '--enable-source-maps', 'app.mjs').stdout, /src\/store\/records\.ts:\d+/);
});
