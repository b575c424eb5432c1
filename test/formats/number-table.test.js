// Tables of numbers as loggers and spreadsheets export them.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { prepare } from '#dist/index.js';
import { openTensors } from '#dist/store/tensors.js';
import { dataError, succeeds } from '#test/cli.js';
import { file, newPath } from '#test/scratch.js';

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

test('a clock that contradicts the stated rate, has no unit or jumps is named, and the summary prints the rate', async () => {
  const timed = (timeOf) => tableOf('time,x', (row, value) => `${timeOf(row)},${value}`);
  const steady = timed((row) => row / 50);
  assert.match((await read(steady, 'read-signal.sampleRate=100')).said, /runs at 50 Hz.*stated 100 Hz/);
  assert.match((await read(timed((row) => row * 4))).said, /names no unit; in milliseconds that is 250 Hz/);
  assert.match((await read(timed((row) => moment(row < 9 ? row : row + 500)))).said, /jumps at line 11/);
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
