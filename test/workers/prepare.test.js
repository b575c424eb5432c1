import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { createTransform, prepare } from '#dist/index.js';
import { dataError, demo, usageError } from '#test/cli.js';
import { contents, file, folder, jsonLines, newPath, text } from '#test/scratch.js';
import { decode, loadNpy, noise, pipelineFile } from '#test/tensors.js';

const jpeg = await noise(40, 50).jpeg().toBuffer();
const emit = ['int8_linear', 'int8_chw4', 'fp32'];

test('a dataset has a folder an output, a map, samples and a manifest', async () => {
  const input = folder({
    'b.JPEG': jpeg,
    'B.jpg': jpeg,
    'sub/a.jpg': jpeg,
    '\uff21.jpg': jpeg,
    '\u{1f600}.jpg': jpeg,
    'notes.txt': '',
  });
  const names = ['B.jpg', 'b.JPEG', 'sub/a.jpg', '\uff21.jpg', '\u{1f600}.jpg'];
  const labels = file(
    'map.txt',
    names
      .map((name, i) => `${name} ${i}\n`)
      .reverse()
      .join(''),
  );
  const output = newPath();
  const result = await prepare('mlperf-resnet50', { input, labels, output, emit });
  assert.deepEqual([result.written, result.reused, result.failed, result.passedOver], [5, 0, 0, 1]);
  assert.equal(text(output, 'val_map.txt'), names.map((name, i) => `${name}\t${i}\n`).join(''));
  assert.deepEqual(
    readdirSync(output).sort(),
    ['.tensorprep', ...emit, 'manifest.json', 'samples.jsonl', 'val_map.txt'].sort(),
  );
  assert.deepEqual(
    emit.map((name) => readFileSync(join(output, name, 'sub/a.jpg.npy')).length),
    [150656, 200832, 602240],
  );
  assert.deepEqual(jsonLines(output, 'samples.jsonl')[0].crop, { left: 48, top: 16, width: 224, height: 224 });
  const { formatVersion, outputs } = JSON.parse(text(output, 'manifest.json'));
  assert.deepEqual([formatVersion, outputs.int8_linear.quantization], [1, { scale: [1], zeroPoint: [0] }]);
  assert.deepEqual(
    loadNpy(output, 'int8_linear/B.jpg.npy').data,
    (await (await createTransform('mlperf-resnet50'))(jpeg)).data,
  );
});

test('nothing depends on the number of threads or the decoder', async () => {
  const made = async (options) => {
    const output = newPath();
    await prepare(demo.pipeline, { input: demo.input, labels: demo.labels, output, ...options });
    return contents(output);
  };
  assert.deepEqual(await made({ jobs: 3, decoder: 'sharp' }), await made({ jobs: 1 }));
});

test('a calibration subset joins the dataset and leaves val_map.txt alone', async () => {
  const options = { input: demo.input, labels: demo.labels, output: newPath() };
  await prepare('mlperf-resnet50', { ...options, limit: 3 });
  const before = text(options.output, 'val_map.txt');
  await prepare('mlperf-resnet50', {
    ...options,
    select: file('cal.txt', 'star_1.jpg\ncircle_0.jpg'),
    subset: 'cal',
    emit: ['fp32'],
  });
  assert.equal(text(options.output, 'cal_map.txt'), 'star_1.jpg\t5\ncircle_0.jpg\t0\n');
  assert.equal(text(options.output, 'val_map.txt'), before);
  assert.deepEqual(readdirSync(join(options.output, 'fp32')).sort(), ['circle_0.jpg.npy', 'star_1.jpg.npy']);
  assert.deepEqual(
    jsonLines(options.output, 'samples.jsonl').map(({ subset }) => subset),
    ['val', 'val', 'val', 'cal', 'cal'],
  );
});

test('the raw target writes the values alone, and the map has names alone without labels', async () => {
  const [npy, raw] = [newPath(), newPath()];
  for (const [output, target] of [[npy], [raw, 'raw']])
    await prepare(demo.pipeline, { input: demo.input, limit: 1, output, target });
  assert.deepEqual(
    readFileSync(join(raw, 'int8_linear/circle_0.bin')),
    readFileSync(join(npy, 'int8_linear/circle_0.jpg.npy')).subarray(128),
  );
  assert.equal(text(raw, 'val_map.txt'), 'circle_0.jpg\n');
});

test("the mlperf target refuses what NVIDIA's harness cannot read", async () => {
  const run = (pipeline, files) => prepare(pipeline, { input: folder(files), output: newPath(), target: 'mlperf' });
  await assert.rejects(
    run(pipelineFile([decode(), { 'center-crop': { size: 4 } }]), { 'a.jpg': jpeg }),
    usageError(/not uint8/),
  );
  await assert.rejects(run(pipelineFile([decode(), 'normalize']), { 'a.jpg': jpeg }), usageError(/size of the first/));
  await assert.rejects(run('mlperf-resnet50', { 'a b.jpg': jpeg }), dataError(/white space/));
});

test('two sources with one output name, a missing label and an empty folder write nothing', async () => {
  const output = newPath();
  const input = folder({ 'a.jpg': jpeg, 'a.png': jpeg });
  await assert.rejects(prepare(demo.pipeline, { input, output, target: 'raw' }), dataError(/both be written as a.bin/));
  await assert.rejects(
    prepare(demo.pipeline, { input, output, labels: file('m.txt', 'a.jpg 1') }),
    dataError(/no label for 1 sample: a.png/),
  );
  await assert.rejects(
    prepare(demo.pipeline, { input, output, select: file('s.txt', 'b.jpg') }),
    dataError(/input lacks: b.jpg/),
  );
  await assert.rejects(prepare(demo.pipeline, { input: folder(), output }), dataError(/holds no files/));
  await assert.rejects(prepare(demo.pipeline, { input: newPath(), output }), usageError(/does not exist/));
  await prepare(demo.pipeline, { input, output, dryRun: true });
  assert.ok(!existsSync(output));
});

test('a truncated picture fails the run, and leaves neither its file nor a map', async () => {
  for (const decoder of ['auto', 'sharp']) {
    const output = newPath();
    const input = folder({ 'a.jpg': jpeg, 'b.jpg': jpeg.subarray(0, -100) });
    await assert.rejects(
      prepare('mlperf-resnet50', { input, output, decoder, emit, jobs: 1 }),
      dataError(/b.jpg: is a corrupt or truncated/),
    );
    assert.deepEqual(
      Object.keys(contents(output)),
      emit.toSorted().map((name) => `${name}/a.jpg.npy`),
    );
  }
});

test('names with quotes, backslashes and other scripts are recorded as they are', async () => {
  const names = ['a"b.jpg', 'c\\n.jpg', 'd","label":1,"e.jpg', '\u732b.jpg'];
  const options = { input: folder(Object.fromEntries(names.map((name) => [name, jpeg]))), output: newPath() };
  await prepare('image', { ...options, shape: [1, 3, 8, 8] });
  assert.deepEqual(
    jsonLines(options.output, 'samples.jsonl').map(({ source, label, outputs }) => [
      source,
      label,
      outputs.tensors.file,
    ]),
    names.map((name) => [name, undefined, `${name}.npy`]),
  );
});
