import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Header } from 'tar';
import { memoryBytes } from '#dist/formats/bytes.js';
import { indexTar } from '#dist/formats/tar.js';
import { DataError, prepare, writeMap } from '#dist/index.js';
import { findSources } from '#dist/sources/find.js';
import { peek } from '#dist/sources/source.js';
import { isPictureName } from '#dist/stages/read/decode-image.js';
import { dataError, demo, usageError } from '#test/cli.js';
import { recorded } from '#test/oracle.js';
import { seeded } from '#test/random.js';
import { contents, file, folder, newPath, text } from '#test/scratch.js';
import { unpackedFiles } from '#test/signals.js';

const tars = unpackedFiles(recorded('archives', 'arrays.archives'));
const find = (...inputs) => findSources(inputs, { accepts: ({ name }) => isPictureName(name), avoid: [] });

test('strays are passed over, extensions count in any case, and a link back up is not followed', async () => {
  const path = folder({ 'a b.JPG': '', 'é/c.Png': '', '.DS_Store': '', '._a b.JPG': '', 'Thumbs.db': '', README: '' });
  symlinkSync('..', join(path, 'é/loop'));
  const { sources, strays } = await find(path, file('named.dat', ''));
  assert.deepEqual([sources.map(({ name }) => name), strays.length], [['a b.JPG', 'named.dat', 'é/c.Png'], 4]);
});

test('a tar is read in place, with long names and hard links, in each of its formats', async () => {
  const long = `${'long/'.repeat(25)}c.jpg`;
  for (const form of ['USTAR', 'GNU', 'PAX']) {
    const { sources, strays } = await find(file('a.tar', tars[form]));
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

test('a tar that is truncated or leads outside is refused', async () => {
  for (const length of [1030, 1540, 2048])
    await assert.rejects(find(file('a.tar', tars.USTAR.subarray(0, length))), dataError(/truncated/));
  await assert.rejects(find(file('a.tar', tars.escaping)), dataError(/leads outside/));
  const random = seeded(1);
  for (let round = 0; round < 1000; round++) {
    try {
      assert.ok(indexTar(memoryBytes(random.damaged(tars[random.pick(['GNU', 'PAX'])]))).size <= 5);
    } catch (error) {
      assert.ok(error instanceof DataError, error);
    }
  }
});

test('a named pipe, a name in Latin-1 and a loop of links each get a plain answer', async () => {
  const path = folder({ 'a.jpg': '' });
  execFileSync('mkfifo', [join(path, 'pipe.jpg')]);
  symlinkSync('loop', join(path, 'loop'));
  assert.deepEqual((await find(path)).strays.sort(), ['loop', 'pipe.jpg']);
  await assert.rejects(find(join(path, 'pipe.jpg')), usageError(/pipe.jpg is a named pipe/));
  await assert.rejects(find(join(path, 'loop')), usageError(/loop is in a loop of links/));
  for (const option of ['labels', 'classes', 'select'])
    await assert.rejects(
      writeMap({ input: path, output: newPath(), [option]: join(path, 'pipe.jpg') }),
      usageError(/named pipe/),
    );
  // macOS stores no such name.
  if (process.platform !== 'linux') return;
  writeFileSync(Buffer.from(join(path, 'café.jpg'), 'latin1'), '');
  await assert.rejects(find(path), dataError(/caf..jpg has a name that is not UTF-8/));
});

test('entries of a tar whose Latin-1 names would read alike are refused, not dropped', async () => {
  const entry = (name) => {
    const header = Buffer.alloc(512);
    new Header({ path: 'cafe.jpg', size: 0, type: 'File' }).encode(header);
    header.write(name, 'latin1');
    header.fill(' ', 148, 156).write(
      `${header
        .reduce((a, b) => a + b)
        .toString(8)
        .padStart(6, '0')}\0`,
      148,
    );
    return header;
  };
  const tar = file('a.tar', Buffer.concat([entry('café.jpg'), entry('cafè.jpg'), Buffer.alloc(1024)]));
  await assert.rejects(find(tar), dataError(/several names that are not UTF-8/));
});

test('a file of a kind that is not read is named for what it is', async () => {
  const heic = Buffer.from('\0\0\0\x18ftypheic\0\0\0\0mif1heic', 'latin1');
  await assert.rejects(find(folder({ 'a.heic': heic })), dataError(/a.heic is a HEIC picture/));
  await assert.rejects(
    writeMap({ input: demo.input, labels: file('l.txt', heic), output: newPath() }),
    dataError(/is a HEIC picture/),
  );
});

test('map replaces neither a sample nor a label file, even with --overwrite', async () => {
  const input = folder({ 'a.jpg': 'picture', 'b.jpg': 'picture', 'labels.csv': 'a.jpg,0\nb.jpg,1' });
  const labels = join(input, 'labels.csv');
  for (const output of [labels, join(input, 'a.jpg')])
    await assert.rejects(writeMap({ input, labels, output, overwrite: true }), usageError(/which this command reads/));
  assert.deepEqual([text(labels), text(input, 'a.jpg')], ['a.jpg,0\nb.jpg,1', 'picture']);
  const output = file('old.txt', 'old');
  await writeMap({ input, labels, output, overwrite: true });
  assert.equal(text(output), 'a.jpg\t0\nb.jpg\t1\n');
});
