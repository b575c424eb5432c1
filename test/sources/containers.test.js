import assert from 'node:assert/strict';
import { copyFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gunzipSync, gzipSync } from 'node:zlib';
import { GzipCursor } from '#dist/formats/gzip.js';
import { DataError, merge, prepare, writeMap } from '#dist/index.js';
import { readInputKind } from '#dist/inputs/input-kind.js';
import { containers } from '#dist/sources/containers/index.js';
import { findSources } from '#dist/sources/find.js';
import { beside, inReadingOrder, peek, preloaded, withOpenFiles } from '#dist/sources/source.js';
import { tarOf } from '#test/archives.js';
import { dataError, usageError } from '#test/cli.js';
import { recorded } from '#test/oracle.js';
import { seeded } from '#test/random.js';
import { contents, file, folder, newPath, text } from '#test/scratch.js';

const names = ['a.ppm', 'b.ppm', 'c d.ppm', 'sub/e.ppm', 'sub/é.ppm', 'z.ppm'];
const pictures = Object.fromEntries(
  names.map((name, i) => [name, Buffer.concat([Buffer.from('P6 2 2 255\n'), Buffer.alloc(12, 40 * i)])]),
);
const [labels, classes] = [
  [2, 0, 1, 1, 0, 2],
  ['owl', 'cat', 'dog'],
];
const packed = Object.fromEntries(
  Object.entries(recorded('packed-pictures', 'containers.packed', pictures, labels, classes)).map(([name, content]) => [
    name,
    gunzipSync(Buffer.from(content, 'base64')),
  ]),
);
const [loose, archives] = [folder(pictures), folder(packed)];
const examples = {
  folder: [loose],
  tar: [join(archives, 'all.tar')],
  'tar.gz': [join(archives, 'all.tar.gz')],
  zip: [join(archives, 'all.zip'), join(archives, 'stored.zip')],
  parquet: [join(archives, 'all.parquet'), join(archives, 'pages.parquet')],
};
const find = async (input, search) =>
  (await findSources([input].flat(), { accepts: ({ name }) => /\.(ppm|png|jpg)$/.test(name), avoid: [], ...search }))
    .sources;
const bytesOf = (source) =>
  withOpenFiles((files) => ((bytes) => Buffer.from(bytes.read(0, bytes.size)))(files.bytes(source)));
const expectedMap = names.map((name, i) => `${name}\t${labels[i]}\n`).join('');

for (const { name } of containers) {
  test(`${name}: every entry has its name and bytes, in any order and in another thread's copy`, async () => {
    for (const input of examples[name]) {
      const sources = structuredClone(await find(input));
      assert.deepEqual(
        sources.map((source) => source.name),
        names,
      );
      for (const source of [...sources, ...inReadingOrder(sources), ...preloaded(sources)])
        assert.deepEqual(await bytesOf(source), pictures[source.name]);
      assert.equal(await readInputKind({ input }), 'picture');
    }
  });

  if (name === 'folder') continue;
  test(`${name}: a cut file is refused, and a damaged one gives our own errors`, async () => {
    const random = seeded(1);
    const whole = packed[`all.${name}`];
    await assert.rejects(
      find(file(`a.${name}`, whole.subarray(0, Math.min(whole.length - 9, 1600)))),
      dataError(/truncated/),
    );
    for (let round = 0; round < 40; round++) {
      try {
        for (const source of await find(file(`a.${name}`, random.damaged(whole)))) await bytesOf(source);
      } catch (error) {
        assert.ok(error instanceof DataError, error);
      }
    }
  });
}

test("WebDataset's and Parquet's own labels need no --labels, which still overrides them", async () => {
  const mapped = async (input, options) => {
    const output = newPath('map.txt');
    return { ...(await writeMap({ input: join(archives, input), output, ...options })), map: text(output) };
  };
  assert.equal((await mapped('shards')).map, expectedMap);
  const fromParquet = await mapped('all.parquet');
  assert.deepEqual([fromParquet.map, fromParquet.classes], [expectedMap, classes]);
  assert.match((await mapped('all.parquet', { classes: file('c.txt', 'cat\ndog\nowl') })).map, /^a.ppm\t1\nb.ppm\t2\n/);
  assert.equal((await mapped('shards', { labels: 'none' })).map, `${names.join('\n')}\n`);
  assert.match((await mapped('odd/pathless.parquet')).map, /^pathless\/000000.jpg\npathless\/000001.jpg\n/);
  await assert.rejects(mapped('all.parquet', { labelColumn: 'lable' }), usageError(/Did you mean "label"/));
});

test('a run gives the tensors of the folder, resumes, shares out, and notices a replaced container', async () => {
  const [expected, output, input] = [newPath(), newPath(), file('val.parquet', packed['all.parquet'])];
  const tensors = ({ outputs }) => contents(outputs[0].folder);
  const reference = tensors(await prepare('image', { input: loose, output: expected, jobs: 1 }));
  assert.deepEqual(tensors(await prepare('image', { input, output, jobs: 1 })), reference);
  assert.equal((await prepare('image', { input, output })).reused, 6);
  copyFileSync(join(archives, 'pages.parquet'), input);
  assert.equal((await prepare('image', { input, output, jobs: 1 })).written, 6);

  const sharded = { input: join(archives, 'shards'), output: newPath(), jobs: 1 };
  await prepare('image', { ...sharded, shard: { index: 0, count: 2 } });
  const last = await prepare('image', { ...sharded, shard: { index: 1, count: 2 } });
  await merge(sharded.output);
  assert.deepEqual([tensors(last), text(sharded.output, 'val_map.txt')], [reference, expectedMap]);
});

test('shards that repeat names are kept apart, and a mixture of splits gets a warning', async () => {
  const input = folder({ 'train-0.tar': packed['all.tar'], 'test-0.zip': packed['all.zip'], 'README.md': '' });
  const { sources, strays, warnings } = await findSources([input], {
    accepts: ({ name }) => name === 'a.ppm',
    avoid: [],
  });
  assert.deepEqual(
    sources.map(({ name }) => name),
    ['test-0/a.ppm', 'train-0/a.ppm'],
  );
  assert.deepEqual([strays.length, await bytesOf(sources[0])], [11, pictures['a.ppm']]);
  assert.match(warnings.join(), /holds the splits test and train/);
});

test('an entry that climbs out, expands past the limit or cannot be expanded is refused', async () => {
  for (const name of ['climbing.zip', 'absolute.zip', 'climbing.parquet'])
    await assert.rejects(find(join(archives, 'odd', name)), dataError(/leads outside/));
  await assert.rejects(
    find(file('a.tgz', gzipSync(tarOf([['../a.ppm', pictures['a.ppm']]])))),
    dataError(/leads outside/),
  );
  await assert.rejects(find(join(archives, 'odd/bzip2.zip')), dataError(/method 12/));
  await assert.rejects(
    find(file('a.tgz', gzipSync(tarOf([['a.ppm', Buffer.alloc(9), 3e9]])))),
    dataError(/a.ppm expands to 3.0 GB; the limit/),
  );
  await assert.rejects(find(file('a.csv.bz2', 'BZh91AY&SY')), dataError(/only zip and gzip/));

  const stating = (size) => {
    const zip = Buffer.from(packed['all.zip']);
    zip.writeUInt32LE(size, zip.indexOf('PK\x01\x02') + 24);
    return file('a.zip', zip);
  };
  await assert.rejects(find(stating(3e8)), dataError(/z.ppm expands to 300.0 MB; the limit/));
  await assert.rejects(bytesOf((await find(stating(5))).at(-1)), dataError(/expands past the size/));
  const flipped = Buffer.from(packed['stored.zip']);
  flipped[flipped.indexOf('P6') + 12] ^= 1;
  await assert.rejects(bytesOf((await find(file('a.zip', flipped))).at(-1)), dataError(/checksum/));
});

test('a tar.gz is expanded once in its own order, and only a few times in the worst order', async (t) => {
  const random = seeded(2);
  const files = Array.from({ length: 60 }, (_, i) => [
    `${199 - i}.ppm`,
    Buffer.from(Array.from({ length: 9000 }, () => random.pick([1, 2, 3, 4, 250]))),
  ]);
  const sources = await find(file('a.tgz', gzipSync(tarOf(files))));
  const next = t.mock.method(GzipCursor.prototype, 'next');
  const passes = () =>
    next.mock.calls.reduce((sum, { result }) => sum + (result?.length ?? 0), 0) / tarOf(files).length;
  const expected = new Map(files);
  for (const source of inReadingOrder(sources)) assert.deepEqual(await bytesOf(source), expected.get(source.name));
  assert.ok(passes() <= 1, `${passes()} passes`);
  for (const source of sources) assert.deepEqual(await bytesOf(source), expected.get(source.name));
  assert.ok(passes() <= 6, `${passes()} passes`);
  assert.deepEqual(readdirSync(sources[0].root.replace(/a.tgz$/, '')), ['a.tgz']);
});

test('a recording in an archive finds the files beside it', async () => {
  const input = file(
    'a.tgz',
    gzipSync(
      tarOf([
        ['db/1.dat', Buffer.from('data')],
        ['db/1.hea', Buffer.from('header')],
      ]),
    ),
  );
  const [header] = await find(input, { accepts: ({ name }) => name.endsWith('.hea'), cut: true });
  assert.equal(
    peek(beside(header, '1.dat'), (bytes) => bytes.read(1, 3).toString()),
    'ata',
  );
  assert.equal(beside(header, '1.atr'), undefined);
});
