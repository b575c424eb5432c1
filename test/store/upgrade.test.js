// test/released.test.js continues the datasets of earlier releases.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { prepare } from '#dist/index.js';
import { dataError } from '#test/cli.js';
import { everything, prepared } from '#test/datasets.js';
import { text } from '#test/scratch.js';

test('working state of a later version is refused and left as it is, even with --overwrite', async () => {
  const options = await prepared({ a: 1 });
  const path = join(options.output, '.tensorprep/outputs/tensors/claim.json');
  const claim = JSON.parse(text(path));
  writeFileSync(path, JSON.stringify({ ...claim, version: claim.version + 1 }));
  const before = everything(options.output);
  await assert.rejects(prepare('array', { ...options, overwrite: true }), dataError(/state of version 3.*Upgrade it/));
  assert.deepEqual(everything(options.output), before);
});
