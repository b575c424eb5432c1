// FLAC, companded WAV, HDF5, MAT, EDF and WFDB, against soundfile, h5py, SciPy, pyedflib and wfdb.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { inspect, prepare, TensorprepError } from '#dist/index.js';
import { openTensors } from '#dist/store/tensors.js';
import { dataError, slow } from '#test/cli.js';
import { valuesIn } from '#test/datasets.js';
import { recorded } from '#test/oracle.js';
import { seeded } from '#test/random.js';
import { file, folder, newPath, text } from '#test/scratch.js';
import { assertNear, doubles, unpacked, unpackedFiles } from '#test/signals.js';
import { pipelineFile } from '#test/tensors.js';

const cases = recorded('recording-formats', 'recordings.formats');
const odd = unpackedFiles(recorded('odd-hdf5', 'recordings.odd_hdf5'));
const whole = pipelineFile(['read-signal', { window: { length: 64 } }]);

/** The case's main file, with `change` made to whichever of its files holds the samples. */
function written(name, change = (bytes) => bytes) {
  const files = { [name]: unpacked(cases[name].file), ...unpackedFiles(cases[name].beside ?? {}) };
  const data = name.replace('.hea', '.dat');
  return join(folder({ ...files, [data]: change(files[data]) }), name);
}

async function samplesOf(input) {
  const output = newPath();
  await prepare(whole, { input, output });
  const dataset = openTensors(output);
  return dataset.read([...dataset.samples()][0], 'tensors').data;
}

for (const name of Object.keys(cases)) {
  test(`${name} gives its own library's samples, is described, and is refused when cut`, async () => {
    assertNear(await samplesOf(written(name)), doubles(cases[name].samples), 1e-12);
    const extension = name.replace(/.*\./, '');
    assert.equal((await inspect(written(name))).kind, { h5: 'hdf5', bdf: 'edf', hea: 'wfdb' }[extension] ?? extension);
    const cut = written(name, (bytes) => bytes.subarray(0, -20));
    await assert.rejects(samplesOf(cut), dataError(/truncated|damaged/));
  });
}

test('a changed sample is refused wherever the format has a checksum', async () => {
  const flipped = (bytes) => bytes.with(-30, bytes.at(-30) ^ 4);
  for (const name of ['pcm_16.flac', 'chunked.h5', 'compressed.mat', 'format16.hea', 'format212.hea'])
    await assert.rejects(samplesOf(written(name, flipped)), dataError(/damaged/), name);
});

test('a damaged file is read or refused, never a crash', slow, async () => {
  const random = seeded(1);
  for (const name of Object.keys(cases)) {
    for (let round = 0; round < 6; round++) {
      const damaged = written(name, random.damaged);
      for (const read of [inspect, samplesOf])
        await read(damaged).catch((error) => assert.ok(error instanceof TensorprepError, error));
    }
  }
});

test('an HDF5 compression that we lack is named, and is not read as zeros', async () => {
  await assert.rejects(samplesOf(file('lzf.h5', odd['lzf.h5'])), dataError(/lzf/i));
});

test("--key names an HDF5 dataset or a group of sources, and labels may be words in either's file", async () => {
  const [group, stack] = [newPath(), newPath()];
  const input = (name) => file(name, odd[name]);
  await prepare('array', { input: input('group.h5'), key: 'traces', labels: 'key:kind', output: group });
  assert.deepEqual(Object.values(valuesIn(group)), [1, 0]);
  assert.equal(text(group, 'val_map.txt'), 'group/a.h5\t0\ngroup/b.h5\t1\n');
  await prepare('array', { input: input('stack.h5'), key: 'x', labels: 'key:y', shape: [1, 4], output: stack });
  assert.deepEqual(Object.values(valuesIn(stack)), [0, 1, 2]);
  assert.deepEqual(text(stack, 'val_map.txt').match(/\d$/gm), ['1', '0', '1']);
});

test('the annotations of EDF+ and of WFDB place and label the windows', async () => {
  for (const [name, classes] of [
    ['plus.edf', ['blink', 'spike']],
    ['format212.hea', ['N', 'V']],
  ]) {
    const output = newPath();
    const set = ['window.mode=events', 'window.length=8'];
    await prepare('signal', { input: written(name), labels: 'annotations', set, output });
    const dataset = openTensors(output);
    assert.deepEqual(dataset.record.classes, classes);
    assert.deepEqual(
      [...dataset.samples()].flatMap(({ firstSample, label }) => [firstSample, label]),
      [12, 0, 36, 1],
    );
  }
});
