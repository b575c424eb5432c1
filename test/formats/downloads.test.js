// The formats in which benchmark datasets are distributed: idx, CIFAR's batches, headerless tensors, gzip, Parquet, UCI HAR.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { inspect, openDataset, prepare } from '#dist/index.js';
import { tarOf } from '#test/archives.js';
import { dataError, inRepository, usageError } from '#test/cli.js';
import { cifarBatch, idxBytes } from '#test/downloads.js';
import { echoModel } from '#test/onnx.js';
import { recorded } from '#test/oracle.js';
import { file, folder, newPath } from '#test/scratch.js';
import { unpackedFiles } from '#test/signals.js';
import { npyBytes } from '#test/tensors.js';

async function read(input, options = {}) {
  const output = newPath();
  const { warnings, passedOver } = await prepare('array', { input, output, jobs: 1, ...options });
  const found = { values: [], labels: [], warnings, passedOver };
  for await (const { tensor, label } of await openDataset(output)) {
    found.values.push([...tensor.data]);
    found.labels.push(label);
    found.shape = tensor.shape;
  }
  return found;
}

const floats = (...values) => Buffer.from(Float32Array.from(values).buffer);
const images = idxBytes([2, 2, 2], [1, 2, 3, 4, 5, 6, 7, 8]);
const digits = idxBytes([2], [1, 0]);
const twoSamples = [
  [1, 2, 3, 4],
  [5, 6, 7, 8],
];

test('idx pictures under gzip take the labels that lie beside them', async () => {
  const input = folder({ 'a-images-idx3-ubyte.gz': gzipSync(images), 'a-labels-idx1-ubyte.gz': gzipSync(digits) });
  const { values, labels } = await read(input);
  assert.deepEqual(values, twoSamples);
  assert.deepEqual(labels, [1, 0]);
});

test('--labels takes an idx file of any name', async () => {
  assert.deepEqual((await read(file('x', images), { labels: file('y.gz', gzipSync(digits)) })).labels, [1, 0]);
});

test("an idx file's wider values are big-endian", async () => {
  const input = file('a.idx', Buffer.from([0, 0, 11, 1, 0, 0, 0, 2, 1, 0, 255, 254]));
  assert.deepEqual((await read(input)).values, [[256, -2]]);
});

test('an idx file that is cut is refused', async () => {
  await assert.rejects(read(file('a-images-idx3-ubyte', images.subarray(0, -1))), dataError(/truncated.*24 bytes/));
});

test('npy and CSV are read inside gzip', async () => {
  const input = folder({ 'a.npy.gz': gzipSync(npyBytes('float32', [2], [1, 2])) });
  assert.deepEqual((await read(input)).values, [[1, 2]]);
  assert.deepEqual((await read(file('a.csv.gz', gzipSync('a,b,c,d\n1,2,3,4\n5,6,7,8\n')))).values, twoSamples);
});

test('a gzip file that is cut is refused', async () => {
  await assert.rejects(read(file('a.csv.gz', gzipSync('a,b\n1,2\n').subarray(0, -4))), dataError(/truncated/));
});

test('a CIFAR-10 batch gives its planes, with its own labels', async () => {
  const { values, labels, shape } = await read(file('test_batch.bin', cifarBatch([[3], [9]])));
  assert.deepEqual(labels, [3, 9]);
  assert.deepEqual(shape, [3, 32, 32]);
  assert.deepEqual([values[1][0], values[1][1024], values[1][3071]], [90, 91, 92]);
});

test("CIFAR-100 is known by its content, and gives the fine labels unless told 'coarse'", async () => {
  const input = file('test.bin', cifarBatch(Array.from({ length: 20 }, (_, i) => [i, 99 - i])));
  assert.equal((await read(input)).labels[1], 98);
  assert.equal((await read(input, { labels: 'coarse' })).labels[1], 1);
});

test('a CIFAR batch that is cut is refused', async () => {
  const input = file('test_batch.bin', cifarBatch([[3], [9]]).subarray(0, -9));
  await assert.rejects(read(input), dataError(/truncated or damaged/));
});

test("a folder with CIFAR's training and test batches says that it takes both", async () => {
  const input = folder({ 'data_batch_1.bin': cifarBatch([[1]]), 'test_batch.bin': cifarBatch([[0]]) });
  assert.match((await read(input)).warnings.join(), /splits train and test/);
});

test('a pickle is never loaded, and the error names the download to take', async () => {
  const pickle = Buffer.from([0x80, 2, 0x7d, 0x71, 1, 0]);
  for (const input of [file('test_batch', pickle), folder({ test_batch: pickle }), file('a.pkl.gz', gzipSync(pickle))])
    await assert.rejects(read(input), dataError(/never loaded.*binary version/s));
});

test("headerless files take the model's shape and type", async () => {
  const input = folder({ 'a.bin': floats(1, 2, 3, 4, 5, 6), 'b.raw': floats(0, 0, 0, 0, 0, 7) });
  const { values, shape } = await read(input, { model: echoModel('float32', [1, 2, 3]) });
  assert.deepEqual(shape, [2, 3]);
  assert.equal(values[1][5], 7);
});

test('a headerless file may start as another format does', async () => {
  const input = file('a.bin', Buffer.from([0x1f, 0x8b, 8, 0]));
  assert.deepEqual((await read(input, { model: echoModel('uint8', [1, 4]) })).values, [[0x1f, 0x8b, 8, 0]]);
});

test('a headerless file that is cut is refused', async () => {
  const input = folder({ 'a.bin': floats(1, 2, 3, 4), 'b.bin': floats(1, 2, 3) });
  await assert.rejects(read(input, { model: echoModel('float32', [1, 4]) }), dataError(/b\.bin.*truncated/));
});

test('the sign of headerless bytes is not guessed for an int8 model', async () => {
  const input = file('a.bin', Buffer.from([1, 200]));
  const model = echoModel('int8', [1, 2]);
  await assert.rejects(read(input, { model }), usageError(/int8 or uint8.*read-array\.stored/s));
  assert.deepEqual((await read(input, { model, set: ['read-array.stored=int8'] })).values, [[1, -56]]);
});

test('a .bin file among arrays is passed over', async () => {
  const { values, passedOver } = await read(folder({ 'a.npy': npyBytes('float32', [1], [5]), 'model.bin': 'weights' }));
  assert.deepEqual(values, [[5]]);
  assert.equal(passedOver, 1);
});

test("MLPerf Tiny's table gives the class in its third cell, and the type of the files", async () => {
  const bytes = Buffer.alloc(490, 200);
  const table = 'a.bin, 12, 7\r\nb.bin, 12, 2\r\n';
  const { values, labels, shape } = await read(folder({ 'a.bin': bytes, 'b.bin': bytes, 'y_labels.csv': table }));
  assert.deepEqual([labels, shape, values[0][0]], [[7, 2], [49, 10], -56]);
});

test("a row of MLPerf Tiny's table that has no class is refused by its line", async () => {
  const bytes = Buffer.alloc(490);
  const files = {
    'a.bin': bytes,
    'b.bin': bytes,
    'c.bin': bytes,
    'y_labels.csv': 'a.bin,12,7\nb.bin,12,NA\nc.bin,12,1\n',
  };
  await assert.rejects(read(folder(files)), dataError(/line 2 is "b.bin,12,NA"/));
});

test("MLPerf Tiny's table of anomalies cuts each file into overlapping windows", async () => {
  const { values } = await read(folder({ 'a.bin': floats(1, 2, 3, 4), 'y_labels.csv': 'a.bin,2,1,12,4\n' }));
  assert.deepEqual(values, [
    [1, 2, 3],
    [2, 3, 4],
  ]);
});

test('--input-shape and --input-axes give flat rows a shape, which is then fitted to the model', async () => {
  const input = file('a.csv', 'a,b,c,d,e,f\n1,2,3,4,5,6\n');
  const model = echoModel('float32', [1, 2, 3]);
  await assert.rejects(read(input, { model }), usageError(/--input-shape 2,3 or --input-shape 3,2/));
  const { values } = await read(input, { model, inputShape: [3, 2], inputAxes: ['time', 'channel'] });
  assert.deepEqual(values, [[1, 3, 5, 2, 4, 6]]);
});

test('an --input-shape of another size is refused', async () => {
  await assert.rejects(read(file('a.csv', 'a,b,c\n1,2,3\n'), { inputShape: [2, 2] }), dataError(/rows of 4 values/));
});

const tables = unpackedFiles(recorded('number-parquet', 'downloads.tables'));
const table = (name) => file(name, tables[name]);

test("a Parquet table gives its rows across row groups, without pandas' index", async () => {
  const { values, labels } = await read(table('plain.parquet'), { labels: 'column:kind' });
  assert.deepEqual(values.flat(), [1.5, 4, 2.5, 5, 3.5, 6]);
  assert.deepEqual(labels, [0, 1, 0]);
});

test("a Parquet column of lists gives each row's values", async () => {
  const { values, labels } = await read(folder({ 'a.parquet': tables['lists.parquet'] }), { labels: 'column:label' });
  assert.deepEqual(
    [values[2], labels],
    [
      [5, 6],
      [2, 0, 1],
    ],
  );
});

test('Parquet lists of different lengths are refused', async () => {
  await assert.rejects(read(table('ragged.parquet')), dataError(/lists of 2 and of 1/));
});

test('a Parquet table that is cut is refused', async () => {
  await assert.rejects(read(file('a.parquet', tables['plain.parquet'].subarray(0, -30))), dataError(/truncated/));
});

const har = (y = '  5.0e+000 -6.0e+000\n  7.0e+000  8.0e+000\n') =>
  join(
    folder({
      'activity_labels.txt': '1 WALKING\n2 SITTING\n',
      'test/y_test.txt': '2\n1\n',
      'test/Inertial Signals/acc_x_test.txt': '  1.0e+000  2.0e+000\r\n  3.0e+000  4.0e+000\r\n',
      'test/Inertial Signals/acc_y_test.txt': y,
    }),
    'test/Inertial Signals',
  );

test("one text file per channel gives windows of all channels, with UCI HAR's labels", async () => {
  const { values, labels } = await read(har());
  assert.deepEqual(values.flat(), [1, 2, 5, -6, 3, 4, 7, 8]);
  assert.deepEqual(labels, [1, 0]);
});

test('read-array.columns orders the files of channels', async () => {
  assert.deepEqual((await read(har(), { set: ['read-array.columns=acc_y,acc_x'] })).values[0], [5, -6, 1, 2]);
});

test('channels with different numbers of rows are refused', async () => {
  await assert.rejects(read(har('5.0 6.0\n')), dataError(/acc_y_test.txt has \[1,2\]/));
});

test('inspect describes a picture, an archive and each of these formats', async () => {
  assert.equal((await inspect(inRepository('test/fixtures/released/inputs/pictures/star_0.jpg'))).format, 'JPEG');
  const archive = await inspect(
    file('a.tar', tarOf(['a.png', 'b.png', 'c.md'].map((name) => [name, Buffer.from('x')]))),
  );
  assert.deepEqual([archive.format, archive.sources, archive.otherFiles], ['tar', { '.png': 2 }, 1]);
  assert.deepEqual((await inspect(file('a.gz', gzipSync(images)))).shape, [2, 2, 2]);
  assert.equal((await inspect(file('test_batch.bin', cifarBatch([[1], [2]])))).samples, 2);
  assert.equal((await inspect(table('lists.parquet'))).rows, 3);
  assert.equal((await inspect(file('a.bin', floats(1, 2)))).bytes, 8);
});
