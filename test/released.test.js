import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { check, verify } from '#dist/index.js';
import { bin, inRepository, slow } from '#test/cli.js';
import { echoModel } from '#test/onnx.js';
import { datasets, fixTimes, interfaceOf, RECORDED_HOME, relocate } from '#test/release.js';
import { contents, folder, text } from '#test/scratch.js';

const fixtures = inRepository('test/fixtures/released');
const offered = new Set(slow.skip ? [] : await interfaceOf(inRepository(''), folder()));

for (const release of readdirSync(fixtures).filter((name) => name !== 'inputs')) {
  test(`every export, flag, JSON key, pipeline, stage option and target of ${release} is still there`, slow, () => {
    const promised = text(fixtures, release, 'interface.txt').trimEnd().split('\n');
    assert.deepEqual(
      promised.filter((name) => !offered.has(name)),
      [],
    );
  });

  const home = folder();
  cpSync(join(fixtures, release), home, { recursive: true });
  cpSync(join(fixtures, 'inputs'), join(home, 'inputs'), { recursive: true });
  fixTimes(join(home, 'inputs'));
  relocate(home, RECORDED_HOME, home);

  test(`a stacked dataset of ${release} is verified with its labels`, async () => {
    const { samples, top1 } = await verify(join(home, 'stacked'), { model: echoModel('float32', [1, 4]) });
    assert.deepEqual([samples, top1], [4, 0.75]);
  });

  for (const [name, call] of Object.entries(datasets)) {
    test(`the dataset "${name}" of ${release} opens whole, resumes without work, and is made again to the byte`, async () => {
      const tensorsAndMaps = (output) =>
        Object.entries(contents(join(home, output))).filter(([file]) => !/\.jsonl?$/.test(file));
      const run = (output) => {
        const words = [bin, 'run', ...call.split(' '), '--output', output, '--json'];
        return JSON.parse(spawnSync(process.execPath, words, { cwd: home, encoding: 'utf8' }).stdout);
      };
      const before = tensorsAndMaps(name);
      assert.deepEqual(
        (await check(join(home, name))).findings.filter(({ kind }) => kind !== 'target'),
        [],
      );
      const { written, reused, error } = run(name);
      assert.deepEqual([error, written], [undefined, 0]);
      assert.equal(run(`${name}-again`).written, reused);
      assert.deepEqual([tensorsAndMaps(name), tensorsAndMaps(`${name}-again`)], [before, before]);
    });
  }
}
