import assert from 'node:assert/strict';
import { closeSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { crc32 } from 'node:zlib';
import { prepare } from '#dist/index.js';
import { Journal, JournalWriter } from '#dist/store/state/journal.js';
import { writeAll } from '#dist/store/state/parts.js';
import { SampleList } from '#dist/store/state/sample-list.js';
import { filled, prepared, valuesIn } from '#test/datasets.js';
import { folder, newPath } from '#test/scratch.js';

test('sources whose names have one checksum are told apart', async () => {
  assert.equal(crc32('plumless.npy'), crc32('buckeroo.npy'));
  const options = await prepared({ plumless: 1, buckeroo: 2 });
  writeFileSync(join(options.input, 'buckeroo.npy'), filled(3));
  assert.equal((await prepare('array', options)).written, 1);
  assert.deepEqual(valuesIn(options.output), { 'buckeroo.npy': 3, 'plumless.npy': 1 });

  rmSync(join(options.input, 'plumless.npy'));
  const { warnings } = await prepare('array', options);
  assert.match(warnings.join(), /1 file that no map lists \(plumless/);
});

test('a journal gives back what was appended, however long an entry is and in whatever order it is asked for', () => {
  const state = folder({});
  const writers = [0, 1].map((shard) => new JournalWriter(join(state, `${shard}.journal`), 1));
  // The first entries of a journal are kept in memory, and the rest are read again.
  const units = [4e6, 4e6, 10, 300_000, 0, 65_500, 70_000, 5].map((length, i) => {
    const unit = { source: `é "${i}"`, stamp: 's|1', unit: 0, units: 1, warnings: ['w'.repeat(length)] };
    const samples = new SampleList([`${i}`, '.bin']);
    samples.add('_000000', 4, 0xff00000a, {});
    samples.add('_000001', 8, 1, { label: 'a b', shape: [2] });
    writers[i % 2].append(unit, samples, ['{}', `{"n":${i}}`]);
    return unit;
  });
  for (const writer of writers) writer.close();

  const journal = new Journal(state);
  for (const i of [7, 2, 5, 0, 3, 6, 1, 4]) {
    const [entry] = journal.entriesOf(units[i].source);
    assert.deepEqual([entry.warnings, entry.facts()], [units[i].warnings, ['{}', `{"n":${i}}`]]);
    assert.deepEqual(entry.samples(), [
      { suffix: '_000000', file: `${i}_000000.bin`, bytes: 4, crc32: 'ff00000a', label: undefined, shape: undefined },
      { suffix: '_000001', file: `${i}_000001.bin`, bytes: 8, crc32: '00000001', label: 'a b', shape: [2] },
    ]);
  }
  journal.close();
});

test('pieces of several megabytes are written whole, at a position or where the file stands', () => {
  const pieces = [128, 0, 2_500_001, 1 << 20].map((length) => Buffer.alloc(length, `${length} is a pattern`));
  for (const position of [null, 7]) {
    const path = newPath('large.bin');
    const descriptor = openSync(path, 'w');
    assert.equal(writeAll(descriptor, pieces, position), 3_548_705);
    closeSync(descriptor);
    assert.ok(readFileSync(path).equals(Buffer.concat([Buffer.alloc(position ?? 0), ...pieces])));
  }
});
