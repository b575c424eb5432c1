import assert from 'node:assert/strict';
import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { check, prepare, verify } from '#dist/index.js';
import { dataError, succeeds, usageError } from '#test/cli.js';
import { echoModel, onnxFile } from '#test/onnx.js';
import { recorded } from '#test/oracle.js';
import { seeded } from '#test/random.js';
import { contents, file, folder, jsonLines, newPath, text } from '#test/scratch.js';
import { assertNear, doubles, unpackedFiles } from '#test/signals.js';
import { loadNpy, npyBytes } from '#test/tensors.js';

const station = recorded('station', 'signals.station');
const stationFiles = unpackedFiles(station.files);
const stack = unpackedFiles(recorded('containers', 'signals.containers'))['stack.npz'];
const ramp = (length) => Array.from({ length }, (_, i) => i);

async function stacked(pipeline, options) {
  const output = newPath();
  const result = await prepare(pipeline, { output, target: 'stacked', ...options });
  return { ...result, ...loadNpy(output, 'tensors/val.npy'), output, map: text(output, 'val_map.txt') };
}

test("a station's files, apart or as one, give ObsPy's PhaseNet windows with their times", async () => {
  for (const files of [
    { ...stationFiles, 'picks.csv': 'a,b' },
    { 'all.mseed': Buffer.concat(Object.values(stationFiles)) },
  ]) {
    const { shape, data, output, outputs } = await stacked('phasenet', {
      input: folder(files),
      set: ['window.length=200'],
    });
    assert.deepEqual(shape, [4, 200, 1, 3]);
    assertNear(data, doubles(station.phasenet), 1e-6);
    assert.deepEqual(outputs[0].counts, {
      gaps: 1,
      'windows with a gap or NaN, filled with zeros': 2,
      'windows padded with zeros': 1,
    });
    const { name, start } = jsonLines(output, 'samples.jsonl')[1];
    assert.deepEqual([name, start], [`${Object.keys(files)[0]}_000001`, '2024-02-29T23:59:52.123456Z']);
  }
});

test("gpd gives ObsPy's windows, and seisbench-phasenet ends at the record's end", async () => {
  const { shape, data } = await stacked('gpd', { input: folder(stationFiles) });
  assert.deepEqual(shape, [28, 400, 3]);
  assertNear(data.subarray(-1200), doubles(station.lastGpd), 1e-6);
  const { output, shape: windows } = await stacked('seisbench-phasenet', {
    input: file('a.npy', npyBytes('float32', [5000, 3], ramp(15000))),
  });
  assert.deepEqual(
    [windows, jsonLines(output, 'samples.jsonl').map(({ firstSample }) => firstSample)],
    [
      [3, 3, 3001],
      [0, 1501, 1999],
    ],
  );
});

test('stations in one file part, and a copy of a file stays a recording of its own', async () => {
  const all = Buffer.concat(Object.values(stationFiles));
  const other = Buffer.from(all.toString('latin1').replaceAll('ABC  ', 'DEF  '), 'latin1');
  const input = folder({
    'both.mseed': Buffer.concat([all, other]),
    'copy.mseed': all,
    'z.mseed': Object.values(stationFiles)[2],
  });
  const { map, warnings } = await stacked('phasenet', { input });
  assert.equal(map, 'both_XX.ABC..HH.mseed_000000\nboth_XX.DEF..HH.mseed_000000\ncopy.mseed_000000\nz.mseed_000000\n');
  assert.match(warnings.join('\n'), /z.mseed: there is no channel E or N, so zeros stand in/);
  assert.equal((await stacked('phasenet', { input, set: ['read-signal.match=DEF..HH?'] })).map, 'both.mseed_000000\n');
});

test('a record shorter than a window is reported, and one unlike the first is refused', async () => {
  const files = { 'a.npy': npyBytes('int16', [25], ramp(25)), 'b.npy': npyBytes('int16', [5], ramp(5)) };
  const { stdout, stderr } = succeeds('run', 'signal', { input: folder(files), output: newPath(), shape: '1,10' });
  assert.match(stderr, /b.npy: is shorter than a window of 10 samples, so it gives none/);
  assert.match(stdout, /2 samples written.*dropped after the last window: 5/s);
  await assert.rejects(
    stacked('signal', { input: folder(files), shape: [1, 30] }),
    dataError(/no sample was made.*shorter/s),
  );
  await assert.rejects(
    stacked('signal', { input: folder({ ...files, 'c.npy': npyBytes('int16', [20, 2], ramp(40)) }), shape: [1, 10] }),
    dataError(/c.npy: has the channels/),
  );
});

test('a long record is shared among threads, gives the same for any number, and resumes by the unit', async () => {
  const input = file('long.npy', npyBytes('uint8', [1_500_000, 3], seeded(1).bytes(4_500_000)));
  const options = {
    input,
    set: ['window.length=10', 'window.stride=40000', 'standardize.method=none', 'detrend.type=linear'],
  };
  const [one, three] = [newPath(), newPath()];
  await prepare('phasenet', { ...options, output: one, jobs: 1 });
  await prepare('phasenet', { ...options, output: three, jobs: 3 });
  rmSync(join(three, 'tensors/long.npy_000020.npy'));
  const { written, reused } = await prepare('phasenet', { ...options, output: three });
  assert.deepEqual([written, reused], [8, 30]);
  assert.deepEqual(contents(three), contents(one));
});

test('an array is transposed to the model, never reshaped', async () => {
  const [input, output] = [file('a.npy', npyBytes('float64', [4, 3], ramp(12))), newPath()];
  await prepare('array', { input, output, model: echoModel('float32', [1, 3, 4, 1]), target: 'openvino' });
  assert.deepEqual(loadNpy(output, 'tensors/a.npy'), {
    dtype: 'float32',
    shape: [1, 3, 4, 1],
    data: Float32Array.of(0, 3, 6, 9, 1, 4, 7, 10, 2, 5, 8, 11),
  });
  await assert.rejects(stacked('array', { input, shape: [1, 2, 6] }), dataError(/No order of its axes/));
});

test('a stack is split, with labels from a key, a column or a file', async () => {
  const input = file('s.npz', stack);
  const map = [1, 0, 2, 1].map((label, i) => `s.npz_00000${i}\t${label}\n`).join('');
  const sources = [
    'y',
    'key:hot',
    file('y.npy', npyBytes('int64', [4], [1, 0, 2, 1])),
    file('y.txt', 'label\n1\n0\n2\n1\n'),
    file('m.txt', map),
    file('pandas.csv', ',label\n0,1\n1,0\n2,2\n3,1'),
    file('savetxt.txt', [1, 0, 2, 1].map((label) => label.toExponential(18)).join('\n')),
  ];
  for (const labels of sources) {
    const made = await stacked('array', { input, key: 'x', labels, shape: [1, 3, 5] });
    assert.deepEqual([made.map, made.shape, [...made.data.slice(15, 17)]], [map, [4, 3, 5], [-1500, 0]], labels);
  }
  await assert.rejects(
    stacked('array', { input, key: 'x', labels: file('y.txt', '1\n0'), shape: [1, 3, 5] }),
    dataError(/2 labels.*4 samples/),
  );
  const table = await stacked('array', {
    input: file('beats.csv', '0.5,0.25,1.0\n0.75,0.125,0.0\n'),
    labels: 'column:-1',
  });
  assert.deepEqual(
    [table.map, [...table.data]],
    ['beats.csv_000000\t1\nbeats.csv_000001\t0\n', [0.5, 0.25, 0.75, 0.125]],
  );
});

test('where the axis of samples is not clear, --input-axes is asked for', async () => {
  const options = { input: file('a.npy', npyBytes('int8', [2, 3, 2], ramp(12))), shape: [1, 2, 3] };
  await assert.rejects(stacked('array', options), usageError(/--input-axes sample,axis1,axis2 or/));
  assert.deepEqual(
    [...(await stacked('array', { ...options, inputAxes: ['channel', 'time', 'sample'] })).data],
    [0, 2, 4, 6, 8, 10, 1, 3, 5, 7, 9, 11],
  );
});

test('a stacked output is reused, remade when a source changes, checked and verified', async () => {
  const input = folder({ 'a.npy': npyBytes('float32', [4], [1, 2, 3, 4]), 'b.npy': npyBytes('float32', [2], [5, 6]) });
  const options = { input, model: echoModel('float32', [null, 2]) };
  const { output } = await stacked('signal', options);
  const again = () => prepare('signal', { ...options, output, target: 'stacked' });
  assert.equal((await again()).reused, 3);
  writeFileSync(join(input, 'b.npy'), npyBytes('float32', [4], [7, 8, 9, 10]));
  await again();
  assert.deepEqual([...loadNpy(output, 'tensors/val.npy').data], [1, 2, 3, 4, 7, 8, 9, 10]);
  assert.deepEqual((await check(output)).findings, []);
  const saveResults = newPath();
  await verify(output, { model: options.model, saveResults });
  assert.deepEqual([readdirSync(saveResults).length, [...loadNpy(saveResults, 'b.npy_000001.npy').data]], [4, [9, 10]]);
});

test("a model's other inputs come from files, folders or numbers", async () => {
  const model = onnxFile({
    inputs: { offset: ['float32', [1, 2]], x: ['float32', [1, 2]] },
    outputs: { y: ['float32', [1, 2]] },
    nodes: [['Add', ['x', 'offset'], 'y']],
  });
  const input = file('a.npy', npyBytes('float32', [2], [1, 2]));
  await assert.rejects(stacked('signal', { input, model }), usageError(/--model-input/));
  const { output, checked } = await stacked('signal', { input, model, modelInput: 'x' });
  assert.match(checked.notRun, /also takes offset/);
  await assert.rejects(verify(output, { model, modelInput: 'x' }), usageError(/--feed offset=/));
  const tens = npyBytes('float64', [2], [10, 10]);
  for (const source of ['10', file('o.npy', tens), folder({ 'a.npy_000000.npy': tens })]) {
    const saveResults = newPath();
    await verify(output, { model, modelInput: 'x', feed: [`offset=${source}`], saveResults });
    assert.deepEqual([...loadNpy(saveResults, 'a.npy_000000.npy').data], [11, 12]);
  }
});

test('tables whose columns are in another order are refused', async () => {
  const options = { input: folder({ 'a.csv': 'x,y\n1.5,2', 'b.csv': 'y,x\n2,1.5' }), set: ['window.length=1'] };
  await assert.rejects(stacked('signal', options), dataError(/b.csv: has its channels as y,x/));
  assert.deepEqual(
    [...(await stacked('signal', { ...options, set: [...options.set, 'channels.order=x,y'] })).data],
    [1.5, 2, 1.5, 2],
  );
});

test('worker threads get the events that place the windows', async () => {
  const names = ramp(9).map((i) => `${i}.npy`);
  const { shape, data } = await stacked('signal', {
    input: folder(Object.fromEntries(names.map((name) => [name, npyBytes('float32', [100, 1], ramp(100))]))),
    labels: file('picks.csv', `fname,p_idx\n${names.map((name, i) => `${name},${20 + i}`).join('\n')}\n`),
    set: ['read-signal.sampleRate=100', 'window.mode=events', 'window.length=1'],
  });
  assert.deepEqual([shape[0], [...data]], [9, ramp(9).map((i) => 20 + i)]);
});
