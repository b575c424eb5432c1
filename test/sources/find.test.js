import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { memoryBytes } from '#dist/formats/bytes.js';
import { indexTar } from '#dist/formats/tar.js';
import { DataError, prepare } from '#dist/index.js';
import { findSources } from '#dist/sources/find.js';
import { peek } from '#dist/sources/source.js';
import { isPictureName } from '#dist/stages/read/decode-image.js';
import { dataError, demo } from '#test/cli.js';
import { recorded } from '#test/oracle.js';
import { seeded } from '#test/random.js';
import { contents, file, folder, newPath } from '#test/scratch.js';
import { unpackedFiles } from '#test/signals.js';

const tars = unpackedFiles(recorded('archives', 'arrays.archives'));
const find = (...inputs) => findSources(inputs, { accepts: ({ name }) => isPictureName(name), avoid: [] });

test('strays are passed over, extensions count in any case, and a link back up is not followed', () => {
  const path = folder({ 'a b.JPG': '', 'é/c.Png': '', '.DS_Store': '', '._a b.JPG': '', 'Thumbs.db': '', README: '' });
  symlinkSync('..', join(path, 'é/loop'));
  const { sources, strays } = find(path, file('named.dat', ''));
  assert.deepEqual([sources.map(({ name }) => name), strays.length], [['a b.JPG', 'named.dat', 'é/c.Png'], 4]);
});

test('a tar is read in place, with long names and hard links, in each of its formats', () => {
  const long = `${'long/'.repeat(25)}c.jpg`;
  for (const form of ['USTAR', 'GNU', 'PAX']) {
    const { sources, strays } = find(file('a.tar', tars[form]));
    const read = sources.map((source) => [source.name, peek(source, (bytes) => bytes.read(0, bytes.size).toString())]);
    assert.deepEqual(
      read,
      [
        ['b.jpg', './b.jpg'],
        ['link.jpg', './b.jpg'],
        [long, long],
        ['sub/é ü.JPG', 'sub/é ü.JPG'],
      ],
      form,
    );
    assert.deepEqual(strays, ['sub/._x.jpg']);
  }
});

test('a tar gives the tensors of its folder', async () => {
  const [tar, fromTar, fromFolder] = [newPath('val.tar'), newPath(), newPath()];
  execFileSync('tar', ['-cf', tar, '-C', demo.input, '.']);
  await prepare(demo.pipeline, { input: tar, output: fromTar });
  await prepare(demo.pipeline, { input: demo.input, output: fromFolder });
  assert.deepEqual(contents(join(fromTar, 'int8_linear')), contents(join(fromFolder, 'int8_linear')));
});

test('a tar that is truncated, compressed, or leads outside is refused', () => {
  for (const length of [1030, 1540, 2048])
    assert.throws(() => find(file('a.tar', tars.USTAR.subarray(0, length))), dataError(/truncated/));
  assert.throws(() => find(file('a.tar.gz', gzipSync(tars.PAX))), dataError(/is compressed/));
  assert.throws(() => find(file('a.tar', tars.escaping)), dataError(/leads outside/));
  const random = seeded(1);
  for (let round = 0; round < 1000; round++) {
    try {
      assert.ok(indexTar(memoryBytes(random.damaged(tars[random.pick(['GNU', 'PAX'])]))).size <= 5);
    } catch (error) {
      assert.ok(error instanceof DataError, error);
    }
  }
});
