import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { cpSync, readFileSync } from 'node:fs';
import { test } from 'node:test';
import { bin, inRepository, slow } from '#test/cli.js';
import { newPath } from '#test/scratch.js';

/** Times vary, and a machine without onnxruntime-node uses onnxruntime-web. */
const steady = (text) => text.replace(/in [\d.]+ s/g, 'in some s').replace(/onnxruntime-\w+/g, 'onnxruntime');

test("the tutorial's commands print what it shows", slow, () => {
  const cwd = newPath();
  cpSync(inRepository('demo'), cwd, { recursive: true });
  const blocks = readFileSync(inRepository('docs/tutorial.md'), 'utf8').matchAll(/^```console\n(.*?)^```/gms);
  const steps = [...blocks].flatMap(([, block]) => block.split(/^\$ tensorprep /m).slice(1));
  assert.ok(steps.length >= 8);
  for (const step of steps) {
    const [command, ...shown] = steady(step).trimEnd().split('\n');
    const { stdout, stderr, status } = spawnSync(process.execPath, [bin, ...command.split(' ')], { cwd });
    const printed = steady(`${stdout}${stderr}`).split('\n');
    let position = 0;
    for (const line of shown.filter((each) => each !== '...')) {
      position = printed.indexOf(line, position) + 1;
      assert.ok(position > 0, `"${command}" did not print "${line}":\n${printed.join('\n')}`);
    }
    const fails = shown.some((line) => line.startsWith('error:'));
    assert.equal(status !== 0, fails, `${command}: ${stderr}`);
  }
});
