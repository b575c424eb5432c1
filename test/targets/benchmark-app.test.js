import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { test } from 'node:test';
import { prepare } from '#dist/index.js';
import { shellWord } from '#dist/wording.js';
import { demo } from '#test/cli.js';
import { needsPython } from '#test/oracle.js';
import { newPath } from '#test/scratch.js';
import { findPython } from '../../scripts/python.js';

test("OpenVINO's benchmark_app reads every file, by the command that run prints", needsPython('openvino'), async () => {
  const { input, model } = demo;
  const { usage } = await prepare('image', { input, model, limit: 3, target: 'openvino', output: newPath() });
  const program = `${shellWord(findPython(['openvino']))} -c 'from openvino.tools.benchmark.main import main; main()'`;
  const command = `${usage.replace('benchmark_app', program)} -niter 3 -nireq 3 -hint none -nthreads 1`;
  // With CI set, OpenVINO sends no telemetry.
  const { stdout, stderr, status } = spawnSync('sh', ['-c', command], {
    encoding: 'utf8',
    env: { ...process.env, CI: 'true' },
  });
  assert.equal(status, 0, stdout + stderr);
  assert.match(stdout, /Numpy arrays given for input 'picture'.*Defined 3 tensor groups/s);
  assert.equal(stdout.match(/picture: \[1,3,48,48\]/g).length, 3);
  assert.doesNotMatch(stdout, /random values|\[ ERROR \]/);
});
