import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import sharp from 'sharp';
import { readNameList } from '#dist/formats/tables/name-table.js';
import { labelSources } from '#dist/labels/labels.js';
import { readMask } from '#dist/labels/mask.js';
import { NameIndex } from '#dist/labels/name-index.js';
import { dataError } from '#test/cli.js';
import { folder } from '#test/scratch.js';

/** The truths of the pictures below `input`, among these files. */
function truthsOf(files, input, labels, options = {}) {
  const home = folder(files);
  const all = Object.keys(files)
    .filter((path) => path.startsWith(`${input}/`) && /(\.jpg|8bit\.png)$/.test(path))
    .map((path) => ({ name: path.slice(input.length + 1), root: join(home, input) }));
  const classes = options.classes && join(home, options.classes);
  const choice = { labels: { kind: 'file', path: join(home, labels) }, classes };
  return labelSources(all.map(Object.freeze), choice, { all, cut: false }).sources.map(({ truth }) => truth);
}
const empty = (...paths) => Object.fromEntries(paths.map((path) => [path, '']));
const row = (label) => `${label} 0.5 0.5 0.25 0.25\n`;
const classesOf = (...given) => truthsOf(...given).map(({ boxes }) => boxes.map(({ label }) => label));
const masksOf = (...given) => truthsOf(...given).map(({ path }) => path.split('/').slice(-2).join('/'));
const labelsOf = (...given) => truthsOf(...given).map(({ label }) => label);
const config = (splits) => ({ 'data.yaml': `${splits}\nnames: [ant, bee, cow]` });

test('a name finds the item with which it shares the longest ending', () => {
  const index = new NameIndex(['a.jpg', 'x/a.jpg', 'y/a.jpg'].map((name) => ({ name })));
  assert.deepEqual(index.find('C:\\export\\X\\a'), [{ name: 'x/a.jpg' }]);
});

test('matching reads each name a few times, however many share a base name', () => {
  let reads = 0;
  const items = Array.from({ length: 300 }, (_, i) => ({
    get name() {
      reads++;
      return `export/case${i}/image.png`;
    },
  }));
  const index = new NameIndex(items);
  for (const [i, item] of items.entries()) assert.equal(index.find(`case${i}/image.png`)[0], item);
  assert.ok(reads <= 6 * items.length, `${reads} reads`);
});

test("a sample does not take the row that is another sample's", () => {
  const files = { ...empty('in/1.jpg', 'in/day/1.jpg'), 't.csv': 'day/1.jpg,4' };
  assert.throws(() => labelsOf(files, 'in', 't.csv'), dataError(/no label for 1 sample: 1.jpg/));
});

test('a row that fits two samples is refused', () => {
  const files = { ...empty('in/day/1.jpg', 'in/night/1.jpg'), 't.csv': 'file,label\n1.jpg,4' };
  assert.throws(() => labelsOf(files, 'in', 't.csv'), dataError(/"1.jpg" could be day\/1.jpg or night\/1.jpg/));
});

test("the input's own folder tells the rows of two splits apart", () => {
  const files = { ...empty('test/1.jpg'), 't.csv': 'train/1.jpg,4\ntest/1.jpg,7' };
  assert.deepEqual(labelsOf(files, 'test', 't.csv'), [7]);
});

test('a column of numbers is the label only where a column of words beside it names the same classes', () => {
  const pictures = empty('in/a.jpg', 'in/b.jpg', 'in/c.jpg');
  const ofTable = (text) => labelsOf({ ...pictures, 't.csv': text }, 'in', 't.csv');
  assert.deepEqual(ofTable('a.jpg,dog,5\nb.jpg,cat,3\nc.jpg,dog,5'), [5, 3, 5]);
  assert.throws(() => ofTable('a.jpg,dog,5\nb.jpg,cat,3\nc.jpg,dog,9'), dataError(/column 1 or column 2/));
});

test('a list gives labels only where its header, if it has one, calls them so', () => {
  const isLabelled = (text) => readNameList(join(folder({ list: text }), 'list'), 'the list', () => false).labelled;
  assert.equal(isLabelled('file,label\na.jpg,1\nb.jpg,2'), true);
  assert.equal(isLabelled('file,fold\na.jpg,1\nb.jpg,2'), false);
});

test('a picture does not take the mask of its name in another folder', () => {
  const files = empty('in/a/1.jpg', 'in/b/2.jpg', 'masks/a/1.png', 'masks/a/2.png');
  assert.throws(() => masksOf(files, 'in', 'masks'), dataError(/no label for 1 sample: b\/2.jpg/));
});

test('pictures do not take the masks of the folder next to theirs', () => {
  const files = empty('in/a/1.jpg', 'in/b/1.jpg', 'masks/a/1.png');
  assert.throws(() => masksOf(files, 'in/b', 'masks'), dataError(/no label for 1 sample/));
});

test('pictures take the masks of their own split', () => {
  const files = empty('val/images/1.jpg', 'gt/training/1.png', 'gt/validation/1.png');
  assert.deepEqual(masksOf(files, 'val/images', 'gt'), ['validation/1.png']);
});

test('the trees of pictures and masks may differ in the name of one folder', () => {
  const files = empty('in/a/scan/1.jpg', 'in/b/scan/1.jpg', 'gt/a/mask/1.png', 'gt/b/mask/1.png');
  const paths = truthsOf(files, 'in', 'gt').map(({ path }) => path.split('/').at(-3));
  assert.deepEqual(paths, ['a', 'b']);
});

test('one folder of masks serves pictures in several only where their names are unique', () => {
  const files = empty('in/a/1.jpg', 'in/b/2.jpg', 'gt/1.png', 'gt/2.png');
  assert.deepEqual(masksOf(files, 'in', 'gt'), ['gt/1.png', 'gt/2.png']);
  assert.throws(() => masksOf({ ...files, 'in/b/1.jpg': '' }, 'in', 'gt'), dataError(/no label for 3 samples/));
});

test('a picture without a YOLO file has no objects, though another folder has one of its name', () => {
  const files = { ...config('val: images'), ...empty('images/a/1.jpg', 'images/b/1.jpg'), 'labels/a/1.txt': row(1) };
  assert.deepEqual(classesOf(files, 'images', 'data.yaml'), [[1], []]);
});

test("YOLO's files lie beside the pictures where no folder is called images", () => {
  const files = { ...config('val: v\ntest: t'), 't/1.jpg': '', 't/1.txt': row(2), 'v/1.txt': row(1) };
  assert.deepEqual(classesOf(files, 't', 'data.yaml'), [[2]]);
});

test("a split without YOLO files does not take another split's", () => {
  const files = { ...config('val: valid/images'), 'later/images/1.jpg': '', 'valid/labels/1.txt': row(1) };
  assert.throws(() => classesOf(files, 'later/images', 'data.yaml'), dataError(/match no sample/));
});

test('copied pictures whose names are in two splits are refused', () => {
  const files = {
    'set/data.yaml': 'train: train/images\nvalidation: valid/images\nnc: 3',
    'set/train/labels/1.txt': row(0),
    'set/valid/labels/1.txt': row(1),
    'copy/1.jpg': '',
  };
  assert.throws(() => classesOf(files, 'copy', 'set/data.yaml'), dataError(/1.jpg could be labelled by/));
});

test('a repeated YOLO row is one object', () => {
  const files = { 'images/1.jpg': '', 'labels/1.txt': `${row(1)}${row(2)}1 0.50 0.5 0.25 0.25` };
  assert.deepEqual(classesOf(files, 'images', 'labels'), [[1, 2]]);
});

test('a YOLO file whose name is a slip is refused', () => {
  const files = { ...empty('images/a.jpg', 'images/p 6.jpg'), 'labels/a.txt': row(0), 'labels/P_06.txt': row(1) };
  assert.throws(() => classesOf(files, 'images', 'labels'), dataError(/such as p 6.jpg.*such as P_06.txt/));
});

test('as many YOLO files without a picture as pictures without a file are refused', () => {
  const pictures = empty('images/a.jpg', 'images/b.jpg', 'images/c.jpg');
  const files = { ...pictures, 'labels/a.txt': row(0), 'labels/x.txt': row(1), 'labels/y.txt': row(1) };
  assert.throws(() => classesOf(files, 'images', 'labels'), dataError(/no picture for 2 label files/));
});

test("a few of a YOLO dataset's pictures may include one without objects", () => {
  const labels = Object.fromEntries([...'awxyz'].map((name) => [`labels/${name}.txt`, row(0)]));
  assert.deepEqual(classesOf({ ...empty('images/a.jpg', 'images/b.jpg'), ...labels }, 'images', 'labels'), [[0], []]);
});

function vocTruth(name, ...corners) {
  const objects = corners.map((box) => {
    const tags = ['xmin', 'ymin', 'xmax', 'ymax'].map((tag, i) => `<${tag}>${box[i]}</${tag}>`);
    return `<object><name>${name}</name><bndbox>${tags.join('')}</bndbox></object>`;
  });
  const xml = `<annotation><size><width>50</width><height>50</height></size>${objects.join('')}</annotation>`;
  const files = { 'in/1.jpg': '', 'xml/1.xml': xml, 'c.txt': 'tea\ncafé\n' };
  return truthsOf(files, 'in', 'xml', { classes: 'c.txt' })[0].boxes;
}

test("a character's number in VOC's XML is that character", () => {
  for (const name of ['caf&#233;', 'caf&#xE9;']) assert.equal(vocTruth(name, [1, 1, 2, 2])[0].label, 1);
});

test('VOC files with a corner at 0, or with fractions, count from 0', () => {
  assert.deepEqual(vocTruth('tea', [4, 4, 9, 9], [0, 4, 50, 9])[0].box, [4, 4, 5, 5]);
  assert.deepEqual(vocTruth('tea', [4.5, 4, 9, 9])[0].box, [4.5, 4, 4.5, 5]);
});

test('corners from 0 that stop one short of the edge include their last pixel', () => {
  assert.deepEqual(vocTruth('tea', [0, 0, 49, 9])[0].box, [0, 0, 50, 10]);
});

const png = (channels, ...levels) =>
  sharp(Uint8Array.from(levels), { raw: { width: levels.length / channels, height: 1, channels } })
    .toColourspace(channels === 1 ? 'b-w' : 'srgb')
    .png()
    .toBuffer();
const pixelsOf = async (...given) => [...(await readMask(truthsOf(...given)[0])).data];
const coloured = { 'in/1.jpg': '', 'gt/1_L.png': await png(3, 0, 0, 0, 128, 64, 128, 9, 9, 200) };

for (const [name, text] of Object.entries({
  'class_dict.csv': 'b;g;r;name\r\n128; 64; 128;Road 2\r\n200;9;9;Sky\r\n0;0;0;Void\r\n',
  'labelmap.txt': '# label:color_rgb:parts:actions\nRoad 2:128,64,128::\nSky:9,9,200::\nVoid:0,0,0::\n',
  'label_colors.txt': '128 64 128\tRoad 2\n9 9 200\t\tSky\n0 0 0\tVoid\n',
})) {
  test(`${name} gives the classes of a mask in colour`, async () => {
    assert.deepEqual(await pixelsOf({ ...coloured, [name]: text }, 'in', 'gt'), [2, 0, 1]);
  });
}

test('--classes orders the colours, and those that it leaves out do not count', async () => {
  const files = { ...coloured, 'labelmap.txt': 'road:128,64,128::\nsky:9,9,200::\nvoid:0,0,0::', 'c.txt': 'sky\nroad' };
  assert.deepEqual(await pixelsOf(files, 'in', 'gt', { classes: 'c.txt' }), [255, 1, 0]);
});

test('a colour that the table lacks is refused', async () => {
  const files = { ...coloured, 'labelmap.txt': 'road:128,64,128::\nvoid:0,0,0::' };
  await assert.rejects(pixelsOf(files, 'in', 'gt'), dataError(/the colour 9,9,200/));
});

test("Cityscapes' labelIds become its trainIds", async () => {
  const files = {
    ...empty('in/t/t_1_leftImg8bit.png', 'gt/t/t_1_gtFine_color.png', 'gt/t/t_1_gtFine_instanceIds.png'),
    'gt/t/t_1_gtFine_labelIds.png': await png(1, 7, 26, 33, 4),
  };
  assert.deepEqual(await pixelsOf(files, 'in', 'gt'), [0, 13, 18, 255]);
});
