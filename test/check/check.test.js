import assert from 'node:assert/strict';
import { readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { check, createTransform, prepare } from '#dist/index.js';
import { bytesOf } from '#dist/tensor/dtype.js';
import { aippFile, jpegMatrix } from '#test/ascend.js';
import { demo, json, succeeds, tensorprep } from '#test/cli.js';
import { file, folder, newPath } from '#test/scratch.js';
import { npyBytes } from '#test/tensors.js';

const picture = readFileSync(join(demo.input, 'star_0.jpg'));
const made = async (dtype, shape = [1, 224, 224, 3]) =>
  Buffer.from(bytesOf((await (await createTransform('torchvision-imagenet', { dtype, shape }))(picture)).data));
const [f64, f32, f16] = [await made('float64'), await made('float32'), await made('float16')];
const aipp = aippFile({ input_format: 'YUV420SP_U8', ...jpegMatrix });
const source = async (config, shape = [1, 224, 224, 3]) =>
  (await (await createTransform('ascend-aipp', { aipp: config, shape }))(picture)).data;
const [nv12, rgb] = [await source(aipp), await source(aippFile({ input_format: 'RGB888_U8' }))];
const hwc = { shape: [1, 224, 224, 3], dtype: 'float32' };
const said = async (content, options, name = 'a.bin') =>
  (await check(file(name, content), options)).findings.map(({ message }) => message).join('\n');

test('float64 files for an NV12 model are explained, and the command that is given mends them', () => {
  const path = folder({ 'a.bin': f64, 'b.bin': f64, 'c.bin': Buffer.alloc(f64.length) });
  for (const options of [{ bytes: 75264 }, { aipp, shape: '1,224,224,3' }]) {
    const { status, stdout } = tensorprep('check', path, options);
    assert.equal(status, 1);
    assert.match(
      stdout,
      /a.bin \(and 1 more\) holds 1,204,224 bytes.*224x224 NV12.*\n.*224x224x3 as float64, and the content is float64/,
    );
    assert.match(stdout, /c.bin .*\n.*as float64, or a batch of 2 of 224x224x3 as float32/);
    const output = newPath();
    if (!stdout.includes(aipp)) assert.match(stdout, /again from the pictures.*--model <model.om>.*--aipp aipp.cfg/s);
    const command = /tensorprep (run ascend-aipp --aipp .*)/.exec(stdout)[1].split(' ');
    succeeds(
      ...command.map((word) => ({ 'aipp.cfg': aipp, '<pictures>': demo.input, '<folder>': output })[word] ?? word),
      { limit: 3 },
    );
    assert.equal(readFileSync(join(output, 'tensors/circle_0.bin')).length, 75264);
    for (const made of [output, join(output, 'tensors')]) assert.equal(json('check', made, options).ok, true);
  }
});

test('a file of the wrong size is named for what it is', async () => {
  const cases = [
    [f16, /224x224x3 as float16/],
    [rgb, /224x224x3 as uint8.*join 4 such files/s],
    [nv12, /224x224 NV12/],
    [await made('float32', [1, 299, 299, 3]), /299x299x3 as float32.*another resolution/],
    [Buffer.concat([f32, f32, f32]), /batch of 3 of 224x224x3 as float32/],
    [npyBytes('float32', [224, 224, 3], new Float32Array(150528)), /npy header/],
    [f32.subarray(0, 409600), /truncated: 192,512 bytes are missing/],
    [Buffer.alloc(0), /is empty/],
  ];
  for (const [content, message] of cases) assert.match(await said(content, hwc), message);
});

test('what a harness would accept in silence is reported, and good files are not', async () => {
  const chw = await made('float32', [1, 3, 224, 224]);
  assert.match(await said(f32, { ...hwc, shape: [1, 3, 224, 224] }), /lie as HWC; the model takes CHW/);
  assert.match(await said(chw, hwc), /lie as CHW/);
  assert.match(await said(Buffer.from(f32).fill(0xff, 500000, 500004), hwc), /NaN/);
  assert.match(await said(Buffer.alloc(f32.length), hwc), /all zeros/);
  assert.match(await said(Int32Array.from(rgb), hwc), /content looks like int32/);
  assert.match(await said(Buffer.concat([f16, f16]), hwc), /content looks like float16/);
  for (const options of [
    { bytes: 602112, batch: 8 },
    { aipp, shape: [8, 224, 224, 3] },
  ]) {
    assert.match(await said(f32, options), /batch of 8.*NV12.*one picture: 224x224x3 as float32/);
    assert.equal(await said(Buffer.concat(new Array(8).fill(nv12)), options), '');
    assert.equal(await said(nv12, options), '');
  }
  assert.equal(
    (await said(f32, hwc)) +
      (await said(chw, { ...hwc, shape: [4, 3, 224, 224] })) +
      (await said(f32, { bytes: 602112 })),
    '',
  );
});

test("an npy file is judged by its header, and with --target mlperf by NVIDIA's reader", async () => {
  const values = Array.from({ length: 108 }, (_, i) => i);
  const good = npyBytes('int8', [3, 6, 6], values);
  const respelled = (from, to) => Buffer.from(good.toString('latin1').replace(from, to), 'latin1');
  const options = { shape: [1, 3, 6, 6], dtype: 'int8' };
  assert.match(await said(npyBytes('int8', [6, 6, 3], values), options, 'a.npy'), /HWC for CHW/);
  assert.match(await said(npyBytes('uint8', [3, 6, 6], values), options, 'a.npy'), /is uint8/);
  assert.match(await said(good.subarray(0, 200), options, 'a.npy'), /truncated/);
  assert.match(await said(respelled('False', 'True '), options, 'a.npy'), /Fortran/);
  assert.match(await said(respelled('(3, 6, 6)', '(3,6,6)  '), { target: 'mlperf' }, 'a.npy'), /not spelled as numpy/);
  assert.match(await said(respelled('|i1', '|u1'), { target: 'mlperf' }, 'a.npy'), /is uint8, and NVIDIA/);

  const lines = ['\ufeffa 1', 'a\t2\r', '', '# note', 'a n01440764', 'b 1', `a ${' '.repeat(1023)}1`];
  const dataset = folder({ 'val_map.txt': lines.join('\n'), 'int8/a.npy': good });
  const { findings } = await check(join(dataset, 'int8'), { target: 'mlperf' });
  assert.deepEqual(
    findings.map(
      ({ files, message }) =>
        `${files[0].at(-1)} ${/byte order mark|blank|comment|not an integer|missing|1023/.exec(message)}`,
    ),
    ['1 byte order mark', '3 blank', '4 comment', '5 not an integer', '6 missing', '7 1023'],
  );
});

test('with nothing to go by, the odd file out is found, wherever it is', async () => {
  const { findings } = await check(folder({ 'a.bin': f16, 'b.bin': f32, 'c.bin': f32 }));
  assert.deepEqual(
    findings.map(({ files }) => files),
    [['a.bin']],
  );
});

test('a prepared dataset is held against its checksums and its map', async () => {
  const output = newPath();
  await prepare(demo.pipeline, { input: demo.input, limit: 4, output });
  assert.equal((await check(output, { model: demo.model })).ok, true);
  assert.match(
    (await check(output, { shape: [1, 3, 64, 64], dtype: 'int8' })).findings[0].message,
    /another resolution/,
  );
  const [a, b, c] = readdirSync(join(output, 'int8_linear')).map((name) => join(output, 'int8_linear', name));
  writeFileSync(a, readFileSync(a).fill(77, 500, 504));
  truncateSync(b, 300);
  rmSync(c);
  writeFileSync(join(output, 'val_map.txt'), '');
  assert.deepEqual((await check(output)).findings.map(({ kind }) => kind).sort(), [
    'checksum',
    'map',
    'missing',
    'truncated',
  ]);
});

test('a map that is longer, shorter, altered or missing is found', async () => {
  const output = newPath();
  await prepare(demo.pipeline, { input: demo.input, limit: 4, output });
  const path = join(output, 'val_map.txt');
  const map = readFileSync(path, 'utf8');
  const found = async () => (await check(output)).findings.map(({ kind, message }) => `${kind}: ${message}`).join();
  for (const changed of [map + map, map.slice(0, -1), `#${map.slice(1)}`]) {
    writeFileSync(path, changed);
    assert.match(await found(), /^map: has changed since the run/);
  }
  rmSync(path);
  assert.match(await found(), /^map: is missing/);
});

test('NV12 frames that a hardware scaler has aligned are not taken for truncated floats', async () => {
  const frame = (bytes) => Buffer.alloc(bytes, nv12);
  const options = { shape: [1, 3, 200, 200], dtype: 'float32' };
  for (const [bytes, message] of [
    [256 * 208 * 1.5, /200x200 padded to 256x208 NV12/],
    [208 * 200 * 1.5, /200x200 padded to 208x200 NV12/],
    [640 * 368 * 1.5, /NV12 frame aligned to 128 by 16/],
  ]) {
    assert.match(await said(frame(bytes), options), message);
    assert.doesNotMatch(await said(frame(bytes), options), /truncated/);
  }
});

test('a loose stacked array is checked sample by sample, and an extra axis elsewhere is an error', async () => {
  const values = Float32Array.from({ length: 3 * 40 }, (_, i) => i + 1);
  const options = { shape: [null, 40], dtype: 'float32' };
  const stack = npyBytes('float32', [3, 40], values);
  assert.equal(await said(stack, options, 'val.npy'), '');
  assert.match(await said(stack, options, 'stereo.wav.npy'), /batch of 3/);
  for (const target of ['mlperf', 'qnn', 'rknn', 'raw', 'npy', 'onnx-test-data'])
    assert.match(await said(stack, { ...options, target }, 'val.npy'), /batch of 3/, target);
  for (const target of ['stacked', 'c-array']) assert.equal(await said(stack, { ...options, target }, 'val.npy'), '');
  assert.match(await said(stack, { ...options, shape: [1, 50] }, 'val.npy'), /holds 160 bytes; the model takes 200/);
  const { findings } = await check(
    file('x_test.npy', npyBytes('float32', [3, 40], values.with(50, Number.NaN))),
    options,
  );
  assert.deepEqual(findings[0].files, ['x_test.npy, sample 1,']);
});
