import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { labelFormats } from '#dist/labels/formats/index.js';
import { labelSources, listLabels } from '#dist/labels/labels.js';
import { readMask } from '#dist/labels/mask.js';
import { parseLabels } from '#dist/labels/spec.js';
import { inPixels } from '#dist/labels/truth.js';
import { dataError, needsSharedData, shared, usageError } from '#test/cli.js';
import { recorded } from '#test/oracle.js';
import { file, folder } from '#test/scratch.js';
import { unpackedFiles } from '#test/signals.js';

/** The truths as a dataset would store them. */
function labelled(sources, labels, options = {}) {
  const all = sources.map((source) => (typeof source === 'string' ? { name: source } : { ...source }));
  const choice = { ...options, labels: parseLabels(labels, { cut: false }) };
  const { sources: labelledSources, labelling } = labelSources(all, choice, { all, cut: true });
  const labeller = labelling.forSamples(() => []);
  const truths = JSON.parse(JSON.stringify(labelledSources.map((source) => labeller.next(source, source))));
  return { ...labelling, ...labeller.finish(), truths };
}
const pictures = ['a.jpg', 'b.jpg', 'c.jpg'];
const ofTable = (content, options) => labelled(pictures, file('labels.csv', content), options);
const plain = ({ truths }) => truths.map((truth) => truth.label ?? truth.values ?? truth.events ?? truth.boxes);

test('every format has a name, and leaves alone a folder that is not its own', () => {
  const request = { path: folder({ 'notes.md': '' }), contents: ['notes.md'], all: [], isKnown: () => false };
  for (const format of labelFormats) assert.equal(format.read(request), undefined, format.name);
  assert.equal(new Set(labelFormats.map(({ name }) => name)).size, labelFormats.length);
  assert.throws(
    () => labelled(pictures, request.path),
    dataError(/holds no labels in a known format: it has notes.md/),
  );
});

test('a class list may be text or JSON, and may list any number', () => {
  for (const list of [
    '["dog", "cat", "owl"]',
    '{"2": "owl", "0": "dog", "1": "cat"}',
    '{"cat": 1, "owl": 2, "dog": 0}',
    '{"0": ["n00000001", "dog"], "1": ["n00000002", "cat"], "2": ["n00000003", "owl"]}',
    '{"architectures": ["X"], "id2label": {"0": "dog", "1": "cat", "2": "owl"}}',
    "{0: 'dog',\n 1: 'cat',\n 2: 'owl'}",
  ]) {
    const result = ofTable('a.jpg,owl\nb.jpg,dog\nc.jpg,cat', { classes: file('c', list) });
    assert.deepEqual(
      [plain(result), result.classes],
      [
        [2, 0, 1],
        ['dog', 'cat', 'owl'],
      ],
      list,
    );
  }
  for (const list of ['-1\n1', '-1,1', '[-1, 1]', '-1 normal\n+1 faulty'])
    assert.deepEqual(plain(ofTable('a.jpg,1\nb.jpg,-1\nc.jpg,1.0', { classes: file('c', list) })), [1, 0, 1], list);
  const fromOne = 'a.jpg,3\nb.jpg,1\nc.jpg,2';
  for (const list of ['1\n2\n3', '1 walk\n2 sit\n3 lie'])
    assert.deepEqual(plain(ofTable(fromOne, { classes: file('c', list) })), [2, 0, 1], list);
  assert.throws(() => ofTable(fromOne, { classes: file('c', 'walk\nsit\nlie') }), dataError(/look 1-based/));
  assert.throws(
    () => ofTable('a.jpg,0\nb.jpg,1\nc.jpg,2', { classes: file('c', '1\n2\n3') }),
    dataError(/"0", which is not among/),
  );
  assert.throws(() => ofTable('a.jpg,1\nb.jpg,-1\nc.jpg,1'), dataError(/line 2: the label "-1".*--classes/s));
  assert.throws(() => ofTable(fromOne, { classes: file('c', '{"size": 1.5}') }), dataError(/neither a list/));
});

test('--label-column names the column, and without it the label is told from what stands beside it', () => {
  const table = 'file,age,sex\na.jpg,3,f\nb.jpg,0,m\nc.jpg,1,f';
  assert.throws(() => ofTable(table), dataError(/"age" or "sex". Name the right one with --label-column/));
  for (const labelColumn of ['Sex', '2', '-1']) assert.deepEqual(plain(ofTable(table, { labelColumn })), [0, 1, 0]);
  assert.throws(() => ofTable(table, { labelColumn: 'agee' }), usageError(/Did you mean "age"/));
  assert.deepEqual(plain(ofTable('Width,ClassId,Path\n9,2,T/a.jpg\n8,0,T/b.jpg\n7,1,T/c.jpg')), [2, 0, 1]);
  assert.deepEqual(plain(ofTable('2 a.jpg\n0 b.jpg\n1 c.jpg')), [2, 0, 1]);
  assert.deepEqual(
    plain(ofTable(pictures.map((name, i) => `${name}\tn01443537\t${i}\t5\t9\t9`).join('\n'))),
    [1, 1, 1],
  );
  assert.match(labelled(['x/a.jpg', 'x/b.jpg'], 'folders').warnings.join(), /one class, "x"/);
});

test('one-hot rows are classes, and numbers with fractions are values', () => {
  const hot = ofTable('image,MEL,NV,BCC\na,0.0,0.0,1.0\nb,1.0,0.0,0.0\nc,0.0,1.0,0.0');
  assert.deepEqual(
    [plain(hot), hot.classes],
    [
      [2, 0, 1],
      ['MEL', 'NV', 'BCC'],
    ],
  );
  for (const table of [
    '0,0,1\n1,0,0\n0,1,0',
    '0 0 1\n1 0 0\n0 1 0',
    ',u,v,w\n0,False,False,True\n1,True,False,False\n2,False,True,False',
    'label\n2\n0\n1',
    'owl\ncat\ndog',
    ',0\n0,2\n1,0\n2,1',
  ])
    assert.deepEqual(plain(ofTable(table)), [2, 0, 1], table);
  assert.throws(() => ofTable('f,x,z\na.jpg,0,1\nb.jpg,1,1\nc.jpg,1,0'), dataError(/line 3: .*not one-hot/));

  for (const table of ['a.jpg,0.5\nb.jpg,-2\nc.jpg,1e-1', 'file;age\na.jpg;0,5\nb.jpg;-2\nc.jpg;0,1', '0.5\n-2\n0.1'])
    assert.deepEqual(plain(ofTable(table)), [[0.5], [-2], [0.1]], table);
  const rows = [
    [0.5, 1],
    [2, 3.5],
    [4, 5],
  ];
  for (const table of [
    'file,x,y\na.jpg,0.5,1\nb.jpg,2,3.5\nc.jpg,4,5',
    'a.jpg 0.5 1\nb.jpg 2 3.5\nc.jpg 4 5',
    '0.5,1\n2,3.5\n4,5',
  ])
    assert.deepEqual(plain(ofTable(table)), rows, table);
  assert.deepEqual(plain(ofTable('a.jpg,31\nb.jpg,7\nc.jpg,58', { task: 'regression' })), [[31], [7], [58]]);
  assert.deepEqual(plain(ofTable('f,w,x,z\na.jpg,9,1,2\nb.jpg,9,3,4\nc.jpg,9,5,6', { labelColumn: 'z,x' })), [
    [2, 1],
    [4, 3],
    [6, 5],
  ]);
  assert.throws(
    () => ofTable('a.jpg,0.5\nb.jpg,1.5\nc.jpg,none'),
    dataError(/line 3: the label "none" is not a finite/),
  );
});

test('values with a separator of thousands are refused', () => {
  assert.throws(() => ofTable('a.jpg;950\nb.jpg;1,250\nc.jpg;12,500'), dataError(/line 2: "1,250" could be a decimal/));
  assert.throws(() => ofTable('a.jpg;0,5\nb.jpg;2,25\nc.jpg;1.250'), dataError(/line 3: "1.250" could be a decimal/));
  assert.deepEqual(plain(ofTable('a.jpg;0,5\nb.jpg;1,250\nc.jpg;3')), [[0.5], [1.25], [3]]);
});

test('amounts with fractions and one unit are values', () => {
  assert.deepEqual(plain(ofTable('a.jpg;$4.50\nb.jpg;$1,200\nc.jpg;-$7')), [[4.5], [1200], [-7]]);
});

test('whole amounts that all differ could be classes or values, so the task must be stated', () => {
  const weights = 'a.jpg,4 kg\nb.jpg,12 kg\nc.jpg,7 kg';
  assert.throws(() => ofTable(weights), dataError(/"4 kg", could be names of classes or values/));
  assert.deepEqual(plain(ofTable(weights, { task: 'regression' })), [[4], [12], [7]]);
});

test('values in two units are refused', () => {
  assert.throws(() => plain(ofTable('a.jpg,4.5 kg\nb.jpg,300 g', { task: 'regression' })), dataError(/is in g/));
});

const coco = {
  images: pictures.map((name, i) => ({ id: 10 + i, file_name: name, width: 200, height: 100 })),
  categories: [
    { id: 18, name: 'dog' },
    { id: 3, name: 'car' },
  ],
  annotations: [
    { image_id: 10, category_id: 18, bbox: [20, 10, 40, 30], area: 700, iscrowd: 0 },
    { image_id: 11, category_id: 3, bbox: [0, 0, 100, 50], iscrowd: 1 },
  ],
};

test("COCO's categories are classes in the order of their ids, or in that of --classes", () => {
  const path = file('instances.json', JSON.stringify(coco));
  const { truths, classes, categoryIds } = labelled(pictures, path);
  assert.deepEqual(
    [classes, categoryIds],
    [
      ['car', 'dog'],
      [3, 18],
    ],
  );
  assert.deepEqual(truths[0], {
    kind: 'boxes',
    boxes: [{ label: 1, box: [20, 10, 40, 30], area: 700 }],
    imageId: 10,
    width: 200,
    height: 100,
  });
  assert.deepEqual([truths[1].boxes[0].ignore, truths[2].boxes], ['crowd', []]);
  const dogs = labelled(pictures, path, { classes: file('c.txt', 'dog') });
  assert.deepEqual(
    [dogs.categoryIds, plain(dogs).map((boxes) => boxes.map(({ label }) => label))],
    [[18], [[0], [], []]],
  );
  assert.throws(
    () => labelled(pictures, path, { classes: file('c.txt', 'ant\nbee') }),
    dataError(/lists none of them/),
  );
  assert.throws(() => labelled(['x.jpg'], path), dataError(/x.jpg.*names match no sample: it lists a.jpg/s));
  assert.throws(
    () => labelled(pictures, path, { task: 'segmentation' }),
    dataError(/for detection, and --task is segmentation/),
  );
  assert.throws(() => labelled(pictures, file('r.json', '[{"image_id": 1}]')), dataError(/not COCO's annotations/));
});

test("COCO's annotations find their pictures by an id in text too, and are never all lost in silence", () => {
  const withIds = (idOf) => {
    const annotations = coco.annotations.map((each) => ({ ...each, image_id: idOf(each.image_id) }));
    return labelled(pictures, file('instances.json', JSON.stringify({ ...coco, annotations })));
  };
  assert.deepEqual(withIds(String).truths, withIds(Number).truths);
  assert.throws(() => withIds((id) => id + 100), dataError(/no annotation is for one of its images/));
});

test("YOLO's boxes and polygons come from the split that the pictures are in", () => {
  const root = folder({
    'data.yaml': 'path: /elsewhere/pets\ntrain: ../train/images\nval: ../valid/images\nnames: [car, dog]\n',
    'valid/labels/a.txt': '1 0.2 0.25 0.2 0.3\r\n\r\n',
    'valid/labels/b.txt': '0 0 0 0.5 0 0.25 0.5\n',
    'train/labels/a.txt': '0 0.5 0.5 1 1\n',
    'train/labels/c.txt': '0 0.5 0.5 1 1\n',
  });
  const rounded = ({ truths }) =>
    truths.map((truth) => inPixels(truth, 200, 100).boxes.map(({ label, box }) => [label, ...box.map(Math.round)]));
  const validation = pictures.map((name) => ({ name, root: join(root, 'valid/images') }));
  for (const labels of [join(root, 'data.yaml'), root, join(root, 'valid/labels')]) {
    const result = labelled(validation, labels);
    assert.deepEqual(
      [rounded(result), result.classes],
      [
        [[[1, 20, 10, 40, 30]], [[0, 0, 0, 100, 50]], []],
        ['car', 'dog'],
      ],
      labels,
    );
  }
  const training = pictures.map((name) => ({ name, root: join(root, 'train/images') }));
  assert.deepEqual(rounded(labelled(training, root)), [[[0, 0, 0, 200, 100]], [], [[0, 0, 0, 200, 100]]]);
  assert.throws(() => labelled(['x.jpg'], root), dataError(/match no sample/));
  assert.throws(
    () => labelled(pictures, folder({ 'a.txt': '0 20 10 40 30' })),
    dataError(/a.txt: line 1: .*not in fractions/),
  );
});

test("VOC's corners count from 1, and its own classes keep their order in a subset", () => {
  const xml = (name, difficult = 0) =>
    `<annotation><size><width>200</width><height>100</height></size><object><name>${name}</name><difficult>${difficult}</difficult>
    <bndbox><xmin>21</xmin><ymin>11</ymin><xmax>60</xmax><ymax>40</ymax></bndbox><part><name>head</name></part></object></annotation>`;
  const files = {
    'a.xml': xml('dog'),
    'b.xml': xml('car', 1),
    'c.xml': '<annotation><filename>c.jpg</filename></annotation>',
  };
  const result = labelled(pictures, folder(files));
  const box = [20, 10, 40, 30];
  assert.deepEqual(plain(result), [[{ label: 11, box }], [{ label: 6, box, ignore: 'difficult' }], []]);
  assert.deepEqual([result.classes.length, result.truths[0].width], [20, 200]);
  assert.deepEqual(labelled(pictures, folder({ ...files, 'a.xml': xml('ant') })).classes, ['ant', 'car']);
  assert.throws(
    () => labelled(pictures, folder({ ...files, 'a.xml': xml('dog').slice(0, 90) })),
    dataError(/a.xml: is truncated/),
  );
});

test('a mask gives the indices or grey levels that Pillow gives', async () => {
  const { files, values } = recorded('masks', 'containers.masks');
  const path = folder(unpackedFiles(files));
  for (const [name, expected] of Object.entries(values)) {
    const [truth] = labelled([name.replace(/(_mask)?\.png$/, '.jpg')], path).truths;
    const { width, height, data } = await readMask({ ...truth, path: 'moved away' });
    assert.deepEqual([width, height, [...data]], [3, 2, expected], name);
  }
  await assert.rejects(readMask({ path: join(path, 'colour.png') }), dataError(/colour.png: is a picture in colour/));
  assert.throws(() => labelled([{ name: 'grey.png', root: path }], path), dataError(/its own mask/));
});

test('arrivals are read by file or by station, in samples or UTC', () => {
  const arrivals = [
    [
      { name: 'P', sample: 3000 },
      { name: 'S', sample: 3287 },
    ],
    [{ name: 'P', sample: 10 }],
  ];
  for (const table of [
    'fname,itp,its,channels\na.npz,3000,3287,EHZ\nb.npz,10,,EHZ',
    'Picks\n\ntrace_name;p_arrival_sample;s_arrival_sample\na;3000.0;3287.0\nb;10;NaN',
    'file,phase,sample\na.npz,Pg,3000\nb.npz,p,10\na.npz,S,3287',
  ])
    assert.deepEqual(plain(labelled(['a.npz', 'b.npz'], file('picks.csv', table))), arrivals, table);

  const midnight = Date.UTC(2024, 0, 31) * 1000;
  const day = (name, id, days) => ({
    name,
    runs: [{ id, start: midnight + days * 864e8, until: midnight + (days + 1) * 864e8 }],
  });
  const stations = [day('1', 'NC.MEM..EHZ', 0), day('2', 'NC.MEM..EHZ', 1), day('3', 'CI.MEM..HHZ', 0)];
  const picks = (...rows) => labelled(stations, file('picks.csv', ['Station,Phase,Time (UTC)', ...rows].join('\n')));
  const result = picks('NC.MEM,P,2024-01-31T00:00:01.000250Z', 'NC.MEM..EH,S,2024/02/01 01:00:00+01:00');
  assert.deepEqual(plain(result), [
    [{ name: 'P', time: midnight + 1_000_250 }],
    [{ name: 'S', time: midnight + 864e8 }],
    [],
  ]);
  assert.match(result.warnings.join(), /no row for 1 recording.*: 3/);
  assert.throws(() => picks('MEM,P,01/02/2024 00:00:01'), dataError(/line 2: "01\/02\/2024 00:00:01" is not a time/));
  assert.throws(() => picks('COLA,P,2024-01-31 00:00:01'), dataError(/match no sample.*COLA/s));
  assert.throws(() => picks('MEM,P,2020-01-31 00:00:01'), dataError(/no event .* falls within/));
});

test("COCO's own boxes and YOLO's copy of them agree", needsSharedData, () => {
  const own = listLabels({ kind: 'file', path: shared('coco/instances_val2017.json') });
  const copy = labelled(
    own.samples.map(({ name }) => name),
    shared('coco/data.yaml'),
  );
  assert.deepEqual(copy.classes, own.classes);
  for (const [i, { truth }] of own.samples.entries()) {
    const numbers = ({ boxes }) => boxes.filter(({ ignore }) => !ignore).flatMap(({ label, box }) => [label, ...box]);
    const [expected, found] = [numbers(truth), numbers(inPixels(copy.truths[i], truth.width, truth.height))];
    assert.ok(found.length === expected.length && found.every((value, at) => Math.abs(value - expected[at]) < 0.01));
  }
});

test('a column of row numbers or of timestamps does not make a table of labels one of events', () => {
  for (const table of [
    'index,filename,label\n0,a.jpg,2\n1,b.jpg,0\n2,c.jpg,1',
    'filename,label,ts\na.jpg,2,1700000000\nb.jpg,0,1700000001\nc.jpg,1,1700000002',
  ])
    assert.deepEqual(plain(ofTable(table)), [2, 0, 1], table);
  const arrival = (table, options) => plain(labelled(['a.npz'], file('picks.csv', table), options))[0].at(-1);
  assert.deepEqual(arrival('file,phase,index\na.npz,P,30'), { name: 'P', sample: 30 });
  assert.deepEqual(arrival('file,label,index\na.npz,P,30', { task: 'picks' }), { name: 'P', sample: 30 });
  assert.deepEqual(arrival('file,tp,ts\na.npz,1700000000,1700000001'), { name: 'S', time: 1_700_000_001e6 });
});
