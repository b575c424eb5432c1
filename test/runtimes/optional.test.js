import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { inRepository, words } from '#test/cli.js';
import { file, folder, newPath } from '#test/scratch.js';
import { npyBytes } from '#test/tensors.js';
import { twins } from '#test/twins.js';

/** The command of an installation that lacks these packages. */
function installedWithout(...absent) {
  const root = folder();
  for (const name of ['bin', 'bundle', 'package.json'])
    cpSync(inRepository(name), join(root, name), { recursive: true });
  for (const name of ['dist', 'pipelines']) symlinkSync(inRepository(name), join(root, name));
  mkdirSync(join(root, 'node_modules'));
  for (const name of readdirSync(inRepository('node_modules')).filter((each) => !absent.includes(each))) {
    symlinkSync(inRepository(`node_modules/${name}`), join(root, 'node_modules', name));
  }
  return (...parts) =>
    spawnSync(process.execPath, [join(root, 'bin/tensorprep.js'), ...words(...parts)], { encoding: 'utf8' });
}

test('without LiteRT and koffi, run still prepares for their models, and verify says what to install', () => {
  const tensorprep = installedWithout('@litertjs', 'koffi');
  const input = file('a.npy', npyBytes('float32', [3], [1, 2, 3]));
  const advice = { tflite: /npm install @litertjs\/core/, openvino: /npm install koffi/ };
  for (const [format, line] of Object.entries(advice)) {
    const [options, output] = [{ model: twins([1, 3])[format](), feed: 'other=0' }, newPath()];
    const run = tensorprep('run', 'array', { input, output, ...options });
    assert.equal(run.status, 0, run.stderr);
    assert.match(run.stdout, line);
    const verify = tensorprep('verify', output, options);
    assert.equal(verify.status, 2);
    assert.match(verify.stderr, line);
    assert.equal(verify.stderr.trimEnd().split('\n').length, 1);
  }
});
