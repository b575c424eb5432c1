import assert from 'node:assert/strict';
import { chmodSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { check, prepare } from '#dist/index.js';
import { demo } from '#test/cli.js';
import { folder, newPath, text } from '#test/scratch.js';
import { noise } from '#test/tensors.js';

const jpeg = await noise(8, 8).jpeg().toBuffer();

test('names survive the cut at the first dot, the map lists the files, and any umask will do', async () => {
  const names = ['a.1.jpg', 'a.2.jpg', 'cat/001.jpg', "it's a.jpg", '狗.jpg', '猫.jpg'];
  const output = newPath();
  const umask = process.umask(0);
  const { usage } = await prepare(demo.pipeline, {
    input: folder(Object.fromEntries(names.map((name) => [name, jpeg]))),
    output,
    target: 'ais-bench',
  });
  process.umask(umask);
  const files = ['a_1.bin', 'a_2.bin', 'cat__001.bin', 'it_s_a.bin', 'u72d7.bin', 'u732b.bin'];
  assert.deepEqual(readdirSync(join(output, 'int8_linear')).sort(), files);
  assert.equal(text(output, 'val_map.txt'), `${files.join('\n')}\n`);
  assert.match(usage, /ais_bench --model model.om --input \S+int8_linear/);
  assert.deepEqual((await check(output)).findings, []);
});

test('check reports what ais_bench would refuse or overwrite', async () => {
  const path = folder({ 'a.1.bin': 'ab', 'a.2.bin': 'ab', 'read me.txt': '', 'sub/b.bin': 'ab' });
  chmodSync(join(path, 'a.1.bin'), 0o664);
  symlinkSync('a.2.bin', join(path, 'link.bin'));
  const said = (await check(path, { bytes: 2, target: 'ais-bench' })).findings
    .map(({ files, message }) => `${files} ${message}`)
    .join('\n');
  for (const pattern of [
    /a.1.bin is writable/,
    /a.2.bin shares its name/,
    /read me.txt has a character/,
    /link.bin is a symbolic/,
    /sub\/b.bin is in a sub-folder/,
  ]) {
    assert.match(said, pattern);
  }
});
