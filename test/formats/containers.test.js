import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createTransform, inspect, TensorprepError } from '#dist/index.js';
import { dataError, slow, usageError } from '#test/cli.js';
import { recorded } from '#test/oracle.js';
import { seeded } from '#test/random.js';
import { file } from '#test/scratch.js';
import { unpackedFiles, windowsOf } from '#test/signals.js';
import { npyBytes } from '#test/tensors.js';

const files = unpackedFiles(recorded('containers', 'signals.containers'));
const expected = [0, 1, 2].flatMap((channel) =>
  Array.from({ length: 20 }, (_, time) => (time * 3 + channel) * 500 - 9000),
);
const read = async (bytes, reader, length = 20) => [
  ...(await windowsOf(Buffer.from(bytes), [], { length }, reader ?? {}))[0].data,
];

test('one signal reads the same from every container', async () => {
  for (const name of [
    'plain.npy',
    'channels-first.npy',
    'fortran.npy',
    'stored.npz',
    'compressed.npz',
    'pcm.wav',
    'float.wav',
  ]) {
    assert.deepEqual(await read(files[name], { pcm: 'raw' }), expected, name);
  }
  assert.deepEqual(
    await read(files['pcm.wav']),
    expected.map((value) => value / 32768),
  );
  assert.deepEqual(await inspect(file('a.wav', files['pcm.wav'])), {
    kind: 'wav',
    sampleRate: 50,
    channels: 3,
    samples: 20,
  });
  assert.deepEqual(
    (await inspect(file('a.npz', files['stored.npz']))).arrays.map(({ key, dtype }) => `${key} ${dtype}`),
    ['wave int16', 'station <U3', 'picks int64'],
  );
});

test('an unclear key or axis is asked for, and pickles, truncation and bombs are refused', async () => {
  await assert.rejects(read(files['stack.npz']), usageError(/x \(int16 \[4,5,3\]\), y .*--key/));
  await assert.rejects(read(files['stack.npz'], { key: 'X' }), dataError(/Did you mean "x"/));
  await assert.rejects(read(npyBytes('int8', [2, 3], [1, 2, 3, 4, 5, 6])), usageError(/--input-axes/));
  await assert.rejects(read(files['pickled.npz']), dataError(/pickled/));
  for (const name of ['plain.npy', 'stored.npz', 'pcm.wav'])
    await assert.rejects(read(files[name].subarray(0, -30)), dataError(/truncated/));
  const claiming = (size) => {
    const bytes = Buffer.from(files['compressed.npz']);
    bytes.writeUInt32LE(size, bytes.indexOf('PK\x01\x02') + 24);
    return bytes;
  };
  await assert.rejects(read(claiming(4e9)), dataError(/expands to 4.0 GB; the limit/));
  await assert.rejects(read(claiming(200)), dataError(/expands past the size/));
});

test('an RF64 file ends where its 64-bit size says', async () => {
  const hex = (text) => Buffer.from(text.replaceAll(' ', ''), 'hex');
  const wav = Buffer.concat(
    [
      ...['RF64', hex('ffffffff'), 'WAVEds64', hex(`1c000000 5400000000000000 0400000000000000 02${'00'.repeat(11)}`)],
      ...['fmt ', hex('10000000 0100 0100 401f0000 803e0000 0200 1000')],
      ...['data', hex('ffffffff 0040 00c0'), 'LIST', hex('00000000')],
    ].map((part) => Buffer.from(part)),
  );
  assert.deepEqual(await read(wav, {}, 2), [0.5, -0.5]);
});

test('a WAV file that was streamed, and so states no true size, is read to its end', async () => {
  for (const size of [0, 0x7fff0000, 0xffffffff]) {
    const wav = Buffer.from(files['pcm.wav']);
    wav.writeUInt32LE(Math.min(size + 36, 0xffffffff), 4);
    wav.writeUInt32LE(size, wav.indexOf('data') + 4);
    assert.deepEqual(await read(wav, { pcm: 'raw' }), expected, String(size));
  }
});

test('a changed value in an npz fails its checksum', async () => {
  const npz = Buffer.from(files['stored.npz']);
  npz[npz.indexOf('\x93NUMPY', 0, 'latin1') + 140] ^= 1;
  await assert.rejects(read(npz), dataError(/checksum/));
});

test('a CSV reads the same however a spreadsheet saved it', async () => {
  const rows = [
    ['time (s)', 'MLII', 'V5'],
    ['0', '1.5', '-2'],
    ['0.1', '1250.25', '3e-2'],
    ['0.2', '-0.125', '4'],
  ];
  const saved = (delimiter, change = (cell) => cell) => rows.map((row) => row.map(change).join(delimiter)).join('\n');
  const clean = saved(',');
  const forms = [
    clean,
    `\ufeff${clean.replaceAll('\n', '\r\n')}\r\n\r\n`,
    clean.replaceAll('\n', '\r'),
    `Patient 100, lead test\n\n${clean.replaceAll('\n', '\n,,\n')}`,
    `Recording,,\n${clean.toUpperCase().replace('\n', '\ns,mV,mV\n')}`,
    ...['-,-,-', 's,°C,kPa'].map((units) => clean.replace('\n', `\n${units}\n`)),
    `sep=;\n${saved(';', (cell) => cell.replace('.', ','))}`,
    saved(',', (cell) => `"${cell.replace('1250', '1,250')}"`),
    saved(', '),
    `# exported\n${saved('\t').replaceAll('\n', '\t\n')}\t`,
    saved('  ', (cell) => cell.replace(' (s)', '')),
  ];
  for (const text of forms) {
    assert.deepEqual(await read(text, {}, 3), [1.5, 1250.25, -0.125, -2, 0.03, 4], text);
    assert.deepEqual(await read(text, { columns: ['v5', 1] }, 3), [-2, 0.03, 4, 1.5, 1250.25, -0.125], text);
  }
  assert.deepEqual(await read('ecg\n0,5\n1,25', {}, 2), [0.5, 1.25]);
  assert.deepEqual(await read('0.5\n1.25', {}, 2), [0.5, 1.25]);
  assert.deepEqual(await read(',0,1\n0,5,6\n1,7,8', {}, 2), [5, 7, 6, 8]);
});

test('what a CSV leaves unclear or gets wrong is named with its line', async () => {
  await assert.rejects(read('a;b\n1,234;5\n2;6'), usageError(/line 2: "1,234" could be a decimal or a thousand/));
  assert.deepEqual(await read('a;b\n1,234;5\n2;6', { decimal: 'comma' }, 2), [1.234, 2, 5, 6]);
  await assert.rejects(read('1,5\n2,25'), usageError(/two columns or one/));
  await assert.rejects(read('a,b\n1,oops\n3,4\n5,6\n7,8'), dataError(/line 2: "oops" in the column b/));
  await assert.rejects(read('a,b\n1,2\n3\n5,6\n7,8'), dataError(/line 3 has 1 cells/));
  await assert.rejects(read('a,note\n1,x\n2,y', { columns: 'note' }), dataError(/text in the column note/));
  await assert.rejects(read('a,b\n1,2', { columns: 'c' }), dataError(/no column "c"/));
});

test('a damaged container is read or refused, never a crash', slow, async () => {
  const random = seeded(1);
  const transform = await createTransform('signal', { set: ['window.length=20', 'window.tail=pad'] });
  const all = [
    files['fortran.npy'],
    files['stored.npz'],
    files['compressed.npz'],
    files['pcm.wav'],
    Buffer.from('t;a;b\n0;1,5;"2"\n1;2,5;3\n2;4;5\n'),
  ];
  for (let round = 0; round < 1500; round++) {
    await transform.all(random.damaged(random.pick(all))).then(
      (windows) => assert.equal(windows.length, 1),
      (error) => assert.ok(error.cause instanceof TensorprepError, error.cause),
    );
  }
});
