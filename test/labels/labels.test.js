import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { test } from 'node:test';
import { prepare, verify, writeMap } from '#dist/index.js';
import { dataError, demo, fails, needsSharedData, shared, succeeds, usageError } from '#test/cli.js';
import { recorded } from '#test/oracle.js';
import { file, folder, newPath, text } from '#test/scratch.js';
import { unpacked } from '#test/signals.js';

const empty = (...names) => folder(Object.fromEntries(names.map((name) => [name, ''])));
const validation = (count) =>
  Array.from({ length: count }, (_, i) => `ILSVRC2012_val_${String(i + 1).padStart(8, '0')}.JPEG`);
const input = empty('a 1.jpg', 'b.JPG', 'sub/c.png');

async function mapped(options) {
  const output = newPath('map.txt');
  const result = await writeMap({ input, output, ...options });
  const map = text(output);
  return { ...result, map, labels: [...map.matchAll(/\t(\d+)$/gm)].map(([, label]) => Number(label)) };
}
const labelsFrom = async (content, options) =>
  (await mapped({ labels: file('labels.txt', content), ...options })).labels;

test('a table of labels reads the same however it was saved', async () => {
  const forms = [
    'a 1.jpg\t2\nb.JPG\t0\nsub/c.png\t1\n',
    '\ufeffa 1.jpg 2\r\n\r\nb.JPG   0\r\nsub/c.png 1\r\n\r\n',
    'My labels\n\nFile;Label\nA 1.JPG;2\n;\nb.jpg;0\nSUB\\C.PNG;1',
    'Labels of 2024,,\n,image_id,label\n0,"a 1",2.0\n1,b,0.0\n2,c,1.0',
    'label,name,width\n2,/data/val/a 1.jpg,9\n0,./b.JPG,9\n1,sub/c.png,9',
    'Filename;Width;Roi.X1;ClassId\na 1.jpg;9;9;2\nb.JPG;9;9;0\nsub/c.png;9;9;1',
    'My report\t\n\t\na 1.jpg\t2\nb.JPG\t0\nsub/c.png\t1\n',
    '# a note\nname label\na 1.jpg 2\nb.JPG 0\nsub/c.png 1',
    'photo,animal\na 1.jpg,Owl\nb.JPG,"cat, small"\nsub/c.png,Dog\nd.jpg,dog',
  ];
  for (const form of forms) assert.deepEqual(await labelsFrom(form), [2, 0, 1], form);
});

test('a table that is unclear or contradicts itself names the cause', async () => {
  await assert.rejects(labelsFrom('file,x,z\na 1.jpg,1,2\nb.JPG,1,2'), dataError(/could be in "x" or "z"/));
  await assert.rejects(
    labelsFrom('a 1.jpg,1\nb.JPG,1\nc.png,1\nb.JPG,2'),
    dataError(/b.JPG two labels: 1 on line 2 and 2 on line 4/),
  );
  await assert.rejects(labelsFrom('a 1.jpg,1\nb.JPG,1.5\nc.png,1'), dataError(/line 2: the label "1.5"/));
  await assert.rejects(labelsFrom('a 1.jpg,1\nb.JPG,\nc.png,1'), dataError(/no label for 1 sample: b.JPG/));
  await assert.rejects(labelsFrom('1\n2\n0'), dataError(/labels and no names/));
  await assert.rejects(labelsFrom(Buffer.from('\ufeffa.jpg 1', 'utf16le')), dataError(/not UTF-8/));
  await assert.rejects(
    labelsFrom(Buffer.from('PK\x03\x04\xff\0', 'latin1')),
    dataError(/is a zip archive; a text file/),
  );
  await assert.rejects(labelsFrom('SQLite format 3\0'), dataError(/is an SQLite database; a text file/));
});

test('a list reads the same however it was saved, and no name in it leads anywhere but to a source', async () => {
  for (const list of [
    'sub/c.png\na 1.jpg',
    '\ufeffCalibration pictures\r\n\r\nC.PNG\r\nA 1.jpg\r\n',
    'name\nc\na 1',
    'sub/c.png; a 1.jpg',
  ]) {
    assert.equal((await mapped({ select: file('list.txt', list) })).map, 'sub/c.png\na 1.jpg\n', list);
  }
  await assert.rejects(
    mapped({ select: file('list.txt', 'b.JPG\n../../etc/x.jpg') }),
    dataError(/input lacks: \.\.\/\.\.\/etc\/x.jpg \(line 2\)/),
  );
});

test('folders are classes: sorted, or with their true ImageNet index, or as --classes says', async () => {
  const pets = empty('val/dog/1.jpg', 'val/cat/x/1.jpg', 'val/Owl/1.jpg');
  const { labels, classes } = await mapped({ input: pets, labels: 'folders', select: file('l.txt', 'val/dog/1.jpg') });
  assert.deepEqual([labels, classes], [[2], ['Owl', 'cat', 'dog']]);
  assert.deepEqual(
    (await mapped({ input: empty('n01443537/a.jpg', 'n15075141/a.jpg'), labels: 'folders' })).labels,
    [1, 999],
  );
  for (const list of [
    'dog\nant\ncat\nowl',
    '\ufeffClasses\r\n\r\nDog\r\nAnt\r\nCat\r\nOwl\r\n',
    'id;name\n0;dog\n1;ant\n2;cat\n3;owl',
    'dog,ant,cat,owl',
  ]) {
    assert.deepEqual(
      (await mapped({ input: pets, labels: 'folders', classes: file('c.txt', list) })).labels,
      [3, 2, 0],
      list,
    );
  }
  await assert.rejects(
    mapped({ input: pets, labels: 'folders', classes: file('c.txt', 'dog\ncat') }),
    dataError(/"Owl", which is not among the 2 classes/),
  );
  await assert.rejects(
    mapped({ input: pets, labels: 'folders', classes: file('c.txt', 'Pets of my street\ndog\ncat\nowl') }),
    dataError(/title or class 0/),
  );
  await assert.rejects(
    mapped({ input: empty('train/a/1.jpg', 'val/a/1.jpg'), labels: 'folders' }),
    dataError(/splits/),
  );
  await assert.rejects(mapped({ labels: 'folders' }), dataError(/a 1.jpg is in none/));
});

test("the devkit and Kaggle's CSV give the rank of the WordNet id", async () => {
  const options = { input: empty(...validation(3)) };
  const devkit = file('devkit.tar.gz', unpacked(recorded('archives', 'arrays.archives').devkit));
  assert.deepEqual((await mapped({ ...options, labels: devkit })).labels, [0, 278, 0]);
  const kaggle = `ImageId,PredictionString\n${validation(3)
    .map((name, i) => `${name.slice(0, -5)},${i ? 'n02119789' : 'n01440764'} 1 2 3 4 \n`)
    .join('')}`;
  assert.deepEqual(await labelsFrom(kaggle, options), [0, 278, 278]);
  await assert.rejects(
    mapped({ ...options, labels: file('ILSVRC2012_validation_ground_truth.txt', '490') }),
    dataError(/meta.mat is not there/),
  );
});

test('ImageNet validation names get their labels unasked, and labels that look wrong get a warning', async () => {
  const options = { input: empty(...validation(3)) };
  const output = newPath('val_map.txt');
  assert.match(succeeds('map', { ...options, output }).stdout, /built-in ImageNet validation map/);
  assert.deepEqual(text(output).match(/\d+$/gm), ['65', '970', '230']);
  await writeMap({ ...options, output });
  fails(2, /exists and says something else/, 'map', { ...options, output, labels: 'none' });
  const warned = async (...labels) =>
    (
      await mapped({
        ...options,
        labels: file(
          'm.txt',
          validation(3)
            .map((name, i) => `${name} ${labels[i]}\n`)
            .join(''),
        ),
      })
    ).warnings.join();
  assert.match(await warned(490, 361, 171), /raw devkit ids/);
  assert.match(await warned(66, 971, 231), /1-based/);
  assert.equal(await warned(65, 970, 230), '');
  assert.match((await mapped({ labels: file('m.txt', 'a 1.jpg 1\nb.JPG 2\nc.png 3') })).warnings.join(), /1-based/);
});

test('--sample draws evenly from the classes, and the same for a seed', async () => {
  const draw = (seed, sample = 20) => mapped({ input: demo.input, labels: demo.labels, sample, seed });
  const { labels, map } = await draw(1);
  assert.deepEqual(
    [0, 1, 2, 3, 4, 5, 6, 7].map((label) => labels.filter((each) => each === label).length).sort(),
    [2, 2, 2, 2, 3, 3, 3, 3],
  );
  assert.equal((await draw(1)).map, map);
  assert.notEqual((await draw(2)).map, map);
  await assert.rejects(draw(1, 65), usageError(/more than the 64/));
});

test("the class order is recorded, shown by verify, and held against the model's count", async () => {
  const names = ['circle', 'cross', 'hexagram', 'ring', 'square', 'star', 'stripe', 'triangle'];
  const options = {
    input: demo.input,
    model: demo.model,
    labels: file('l.csv', 'star_0.jpg,ring\nring_0.jpg,star'),
    select: file('s.txt', 'star_0.jpg'),
    output: newPath(),
  };
  await assert.rejects(prepare(demo.pipeline, options), dataError(/2 classes, and the model has 8/));
  await prepare(demo.pipeline, { ...options, classes: file('classes.txt', names.join('\n')) });
  assert.deepEqual(JSON.parse(text(options.output, 'manifest.json')).subsets.val.classes, names);
  assert.deepEqual((await verify(options.output, { model: demo.model })).examples, [
    { name: 'star_0.jpg', predicted: 'star (5)', label: 'ring (3)' },
  ]);
});

test("the devkit, Kaggle's files and the built-in map each give NVIDIA's maps", needsSharedData, async () => {
  const all = empty(...validation(50_000));
  const sumOf = async (options) =>
    createHash('sha256')
      .update((await mapped({ input: all, ...options })).map)
      .digest('hex');
  const kaggle = shared('labels/LOC_val_solution.csv');
  for (const options of [
    {},
    { labels: shared('labels') },
    { labels: kaggle },
    { labels: kaggle, classes: shared('labels/LOC_synset_mapping.txt') },
  ]) {
    assert.equal(await sumOf(options), '374556bb5306572a2a43fa9cf9a61d358ad29bd318e597dced696209f2d525d8');
    assert.equal(
      await sumOf({ ...options, select: shared('labels/cal_image_list_option_1.txt') }),
      'c55af4a12fc0a6f42b4baf4e16e416dc81ce2e1a977fd616920d3d4412d28f7f',
    );
  }
});
