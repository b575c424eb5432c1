// Tables of numbers as loggers and spreadsheets export them.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { prepare } from '#dist/index.js';
import { openTensors } from '#dist/store/tensors.js';
import { dataError, succeeds } from '#test/cli.js';
import { file, folder, jsonLines, newPath } from '#test/scratch.js';

const VALUES = Array.from({ length: 40 }, (_, row) => (row * 7) % 11);
const tableOf = (header, cellsOf, footer = '') =>
  file('log.csv', `${header}\n${VALUES.map((value, row) => cellsOf(row, value)).join('\n')}\n${footer}`);

async function read(input, ...set) {
  const output = newPath();
  const { outputs, warnings } = await prepare('signal', { input, output, set: ['window.mode=clip', ...set] });
  const dataset = openTensors(output);
  const values = [...dataset.read([...dataset.samples()][0], 'tensors').data];
  return { rate: outputs[0].sampleRate, values, said: warnings.join('\n') };
}

const moment = (row) => new Date(Date.UTC(2024, 0, 31, 23, 59, 59, 600 + row * 20)).toISOString();

test('a clock of numbers, dates or times of day gives the sample rate', async () => {
  const clocks = [
    ['time', (row) => (row / 50).toFixed(2)],
    ['Time (ms)', (row) => row * 20],
    ['timestamp', (row) => 1_700_000_000_000 + row * 20],
    ['timestamp', moment],
    ['time', (row) => (45_000 + row / 50).toFixed(2)],
    ['timestamp', (row) => 45_322.5 + row / 50 / 86_400],
    ['time', (row) => moment(row).slice(11, -1)],
    ['Date,Time', (row) => moment(row).replace(/(\d+)-(\d+)-(\d+)T(.*)Z/, '$3.$2.$1,$4')],
  ];
  for (const [heading, timeOf] of clocks) {
    const { rate, values, said } = await read(tableOf(`${heading},x`, (row, value) => `${timeOf(row)},${value}`));
    assert.deepEqual({ rate, values }, { rate: 50, values: VALUES }, String(timeOf(1)));
    assert.doesNotMatch(said, /jumps/);
  }
});

test('a clock that contradicts the stated rate, or has no unit, is named, and the summary prints the rate', async () => {
  const timed = (timeOf) => tableOf('time,x', (row, value) => `${timeOf(row)},${value}`);
  const steady = timed((row) => row / 50);
  assert.match((await read(steady, 'read-signal.sampleRate=100')).said, /runs at 50 Hz.*stated 100 Hz/);
  assert.match((await read(timed((row) => row * 4))).said, /names no unit; in milliseconds that is 250 Hz/);
  assert.match(succeeds('run', 'signal', { input: steady, output: newPath(), shape: '1,1,8' }).stdout, /at 50 Hz/);
});

test('a footer, remarks, an empty column and a closing separator give no values', async () => {
  const forms = [
    [tableOf('time,x', (row, value) => `${row / 50},${value}`, 'Total,200\nEnd of data\n'), /last 2 lines.*footer/],
    [tableOf('x,note', (row, value) => `${value},${row === 3 ? 'lead off, again' : ''}`), /"note" holds text/],
    [tableOf('x,spare', (_, value) => `${value},`), /"spare" is empty/],
    [tableOf('time;x;', (row, value) => `${row / 50};${value};`), /taken for a clock/],
  ];
  for (const [input, warning] of forms) {
    const { values, said } = await read(input);
    assert.deepEqual(values, VALUES);
    assert.match(said, warning);
  }
  await assert.rejects(read(forms[2][0], 'read-signal.columns=spare'), dataError(/no value in the column spare/));
});

test('Latin-1 does no harm in a header, but is refused in a label, and UTF-16 is refused', async () => {
  const saved = (content, encoding) => file('log.csv', Buffer.from(content, encoding));
  assert.deepEqual((await read(saved(`x\nµV\n${VALUES.join('\n')}`, 'latin1'))).values, VALUES);
  await assert.rejects(
    prepare('array', {
      input: saved('x,y,kind\n1,2,é\n3,4,è', 'latin1'),
      labels: 'column:kind',
      shape: [1, 2],
      output: newPath(),
    }),
    dataError(/line 2: the label .* is not UTF-8/),
  );
  await assert.rejects(read(saved('\ufeffx\n1\n2', 'utf16le')), dataError(/UTF-16.*CSV in UTF-8/s));
});

const clocked = (timeOf) => tableOf('time,x', (row, value) => `${timeOf(row)},${value}`);
const withGap = (missing) => [...VALUES.slice(0, 9), ...Array(missing).fill(0), ...VALUES.slice(9)];

test('where a clock of numbers, dates or row numbers jumps ahead, the missing rows are a gap', async () => {
  for (const missing of [1, 500]) {
    const tick = (row) => (row < 9 ? row : row + missing);
    const counted = tableOf('index,x', (row, value) => `${tick(row)},${value}`);
    for (const input of [clocked((row) => tick(row) / 50), clocked((row) => moment(tick(row))), counted]) {
      const { values, said } = await read(input);
      assert.deepEqual(values, withGap(missing));
      assert.match(said, /jumps at line 11/);
    }
  }
});

test("the labels of a table's rows stay with them across a gap", async () => {
  const input = tableOf(
    'time,x,y',
    (row, value) => `${(row < 20 ? row : row + 30) / 50},${value},${row < 20 ? 'a' : 'b'}`,
  );
  const output = newPath();
  await prepare('signal', { input, output, labels: 'column:y', set: ['window.length=10'] });
  const found = jsonLines(output, 'samples.jsonl').map(({ firstSample, label }) => `${firstSample}: ${label}`);
  assert.deepEqual(found, ['0: 0', '10: 0', '50: 1', '60: 1']);
});

test('a row that is stamped late, and a counter that wraps around, make no gap', async () => {
  assert.deepEqual((await read(clocked((row) => (row === 9 ? 9.9 : row) / 50))).values, VALUES);
  assert.deepEqual((await read(tableOf('index,x', (row, value) => `${(row + 250) % 256},${value}`))).values, VALUES);
});

test('a clock that runs back, is unsteady or leaves out days is refused, unless it is to be ignored', async () => {
  for (const [timeOf, message] of [
    [(row) => (row % 20) / 50, /jumps back at line 22/],
    [(row) => (40 - row) / 50, /jumps back at line 3/],
    [(row) => (row + 20 * Math.floor(row / 5)) / 1000, /no steady rate/],
    [(row) => row / 50 + (row < 9 ? 0 : 200_000), /gap of 200,000 s at line 11/],
  ]) {
    await assert.rejects(read(clocked(timeOf)), dataError(message));
    assert.deepEqual((await read(clocked(timeOf), 'read-signal.clock=none')).values, VALUES);
  }
});

test('a clock that changes its rate late in the table is refused', async () => {
  const rows = Array.from({ length: 14_000 }, (_, row) => `${(row + Math.min(row, 10_000)) / 100},1`);
  await assert.rejects(read(file('log.csv', `time,x\n${rows.join('\n')}`)), dataError(/changes its rate/));
});

test("a seismic pipeline resamples a table from its clock's rate", async () => {
  const rows = Array.from({ length: 6000 }, (_, row) => `${row / 200},${row % 7},${row % 5},${row % 3}`);
  const output = newPath();
  await prepare('phasenet', { input: file('shot.csv', `t (s),E,N,Z\n${rows.join('\n')}`), output });
  assert.deepEqual(
    jsonLines(output, 'samples.jsonl').map(({ sourceRate }) => sourceRate),
    [200],
  );
});

test('a first column that rises evenly is a clock without a header, and is refused under an unknown heading', async () => {
  const cellsOf = (row, value) => `${(row < 9 ? row : row + 3) / 50},${value}`;
  const { values, rate } = await read(tableOf('', cellsOf));
  assert.deepEqual({ values, rate }, { values: withGap(3), rate: undefined });
  await assert.rejects(read(tableOf('Zeit,x', cellsOf)), dataError(/"Zeit", rises evenly.*columns=x/s));
  assert.equal((await read(tableOf('', cellsOf), 'read-signal.columns=0,1')).values.length, 80);
});

test('a blank line in a single column is refused, unless every row has one', async () => {
  await assert.rejects(
    read(file('log.csv', 'v\n1.5\n2\n\n2.5')),
    dataError(/blank line among its values, near line 4/),
  );
  assert.deepEqual((await read(file('log.csv', 'v\r\r\n1.5\r\r\n2\r\r\n2.5\r\r\n'))).values, [1.5, 2, 2.5]);
});

test('a quoted remark may span lines, and a stray quote takes no rows with it', async () => {
  for (const remarks of [{ 3: '"lead off\n\n7,""again"""' }, { 3: '"lead off', 8: 'a 5" reel' }, { 3: '"lead off' }]) {
    const input = tableOf('x,note', (row, value) => `${value},${remarks[row] ?? 'fine'}`);
    assert.deepEqual((await read(input)).values, VALUES, remarks[3]);
  }
});

test('sources in different units are refused, or converted to the unit that is asked for', async () => {
  const input = folder({ 'a.csv': 'II (mV)\n1.5\n2', 'b.csv': 'II (µV)\n1500\n2000' });
  await assert.rejects(read(input), dataError(/b.csv: .* in uV, and the first source .* in mV/));
  assert.deepEqual((await read(input, 'read-signal.units=uV')).values, [1500, 2000]);
  await assert.rejects(read(input, 'read-signal.units=g'), dataError(/no unit that converts to g/));
});

test('a column of numbers with units or brackets is refused, and not left out as text', async () => {
  for (const written of ['(1.5)', '1.5-', '1.5 mV', '15%']) {
    const input = tableOf('x,y', (_, value) => `${value},${written}`);
    await assert.rejects(read(input), dataError(/line 2: .* in the column y is not a plain number/), written);
    assert.deepEqual((await read(input, 'read-signal.columns=x')).values, VALUES);
  }
});

test('bad cells in the first rows are refused, and those rows are not taken for a header', async () => {
  const input = tableOf('time,x,y', (row, value) => `${moment(row)},${row < 3 ? 'ERR,ERR' : `${value},1`}`);
  await assert.rejects(read(input), dataError(/line 2: "ERR" in the column x/));
});

test('a clock that is rounded to milliseconds gives its true rate and no gaps', async () => {
  const rows = Array.from({ length: 2000 }, (_, row) => `${(row / 800).toFixed(3)},1`);
  const { rate, values } = await read(file('log.csv', `time,x\n${rows.join('\n')}`));
  assert.deepEqual([rate, values.length], [800, 2000]);
});
