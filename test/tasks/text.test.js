import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { planInputs } from '#dist/inputs/inputs.js';
import { readClassNames } from '#dist/labels/class-list.js';
import { readLabels } from '#dist/labels/read.js';
import { range } from '#dist/lists.js';
import { readModel } from '#dist/models/index.js';
import { dataError } from '#test/cli.js';
import { onnxFile } from '#test/onnx.js';
import { recorded } from '#test/oracle.js';
import { seeded } from '#test/random.js';
import { file, folder } from '#test/scratch.js';
import { assertClose, output, plain, scored } from '#test/tasks.js';

const stepsOf = (path, count) =>
  output(
    [path.length, count],
    path.map((best) => range(0, count - 1).map((index) => Number(index === best))),
  );
const spoken = (text) => plain({ kind: 'text', text });
async function transcript(path, classes, count = classes.length) {
  const { judgements } = await scored([[spoken('a'), stepsOf(path, count)]], { classes });
  return judgements[0].describe();
}

test("CER and WER are jiwer's", async () => {
  const classes = ['<blank>', 'a', 'b', 'é', '𠮷', ' '];
  const cases = range(1, 20).map((seed) => {
    const random = seeded(seed);
    const text = () =>
      `a${range(1, random.integer(0, 25))
        .map(() => random.pick(classes.slice(1)))
        .join('')}`;
    return [range(1, 5).map(text), range(1, 5).map(text)];
  });
  const expected = recorded('text', 'scores.text', cases);
  for (const [i, [truths, given]] of cases.entries()) {
    const paths = given.map((text) => [...text].flatMap((symbol) => [classes.indexOf(symbol), 0]));
    const pairs = truths.map((truth, line) => [spoken(truth), stepsOf(paths[line], classes.length)]);
    assertClose((await scored(pairs, { classes })).metrics, expected[i], 1e-12);
  }
});

test("repeats are merged before blanks are dropped, and wav2vec2's bar parts words", async () => {
  assert.equal(await transcript([2, 2, 0, 2, 1, 1, 3, 1], ['<pad>', '|', 'A', 'B']), 'AA B');
});

test("PaddleOCR's alphabet gets a blank before it and a space after it", async () => {
  assert.equal(await transcript([1, 0, 3, 2, 0], ['a', 'b'], 4), 'a b');
});

test('an unnamed blank is the first or the last class, whichever wins more steps', async () => {
  assert.equal(await transcript([0, 1, 0, 2, 0], ['a', 'b'], 3), 'ab');
  assert.equal(await transcript([2, 0, 2, 1, 2], ['a', 'b'], 3), 'ab');
});

test('case and punctuation count unless text.normalize says otherwise', async () => {
  const pairs = [[spoken('Ab, a!'), stepsOf([2, 3, 1, 2, 0], 4)]];
  const classes = ['<pad>', '|', 'A', 'B'];
  const strict = await scored(pairs, { classes });
  assert.equal(strict.metrics.wer, 1);
  assert.match(strict.warnings[0], /text\.normalize=all/);
  assert.equal((await scored(pairs, { classes, set: ['text.normalize=all'] })).metrics.wer, 0);
});

test('the drawing marks what was missed and what was added', async () => {
  const { judgements } = await scored([[spoken('ab'), stepsOf([1, 0, 1, 0], 3)]], { classes: ['<pad>', 'a', 'b'] });
  const pieces = [{ text: 'a' }, { text: 'b', side: 'truth' }, { text: 'a', side: 'predicted' }];
  assert.deepEqual(judgements[0].draw().text, pieces);
});

test('without an alphabet, or with one of another size, nothing is scored', async () => {
  const pairs = [[spoken('a'), stepsOf([1, 0, 0, 0, 0, 0, 0, 0], 7)]];
  await assert.rejects(scored(pairs), dataError(/--classes/));
  await assert.rejects(scored(pairs, { classes: ['a', 'b'] }), dataError(/alphabet has 2 symbols/));
});

test("an alphabet's comma, quote, hash and space are classes", () => {
  const symbols = [...'#abcdef,;" xyz'];
  assert.deepEqual(readClassNames(file('keys.txt', symbols.join('\n'))), symbols);
});

const all = [{ name: 'a.jpg' }, { name: 'b.jpg' }];
const textsIn = (path, options) => {
  const labels = readLabels({ kind: 'file', path }, options, all);
  return all.map((subject) => labels.truthOf(subject)).map((truth) => truth?.kind === 'text' && truth.text);
};

for (const [form, text] of Object.entries({
  tabs: 'a.jpg\t"No", she said; twice\nb.jpg\t007\n',
  'the names last': '"No", she said; twice\ta.jpg\n007\tb.jpg',
  'a line break in a cell': 'a.jpg,"""No"", she\nsaid; twice"\nb.jpg,007',
  spaces: 'a "No", she said; twice\r\nb 007\r\n',
  'quotes, below a title': 'My lines\n\nText,File,Fold\n"""No"", she said; twice",a.jpg,1\n007,b.jpg,2\n',
})) {
  test(`transcripts are read as written from a table with ${form}`, () => {
    assert.deepEqual(textsIn(file('lines.txt', text), { task: 'text' }), ['"No", she said; twice', '007']);
  });
}

test("a folder of LibriSpeech's files, or a column of transcripts, needs no --task", () => {
  assert.deepEqual(textsIn(folder({ '1/1.trans.txt': 'a ONE TWO', '2/2.trans.txt': 'b SIX' }), {}), ['ONE TWO', 'SIX']);
  assert.deepEqual(textsIn(file('a.csv', 'path,sentence\na.jpg,One, two\nb.jpg,Six'), {}), ['One, two', 'Six']);
});

test('a vocab.json beside the model is its alphabet, if it fits an output', () => {
  const port = ['float32', [null, null, 3]];
  const model = onnxFile({ inputs: { x: port }, outputs: { y: port }, nodes: [['Identity', ['x'], 'y']] });
  const beside = (vocabulary) =>
    readModel(join(folder({ 'm.onnx': readFileSync(model), 'vocab.json': JSON.stringify(vocabulary) }), 'm.onnx'));
  const { task, classes } = beside({ b: 2, '<pad>': 0, a: 1 });
  assert.deepEqual([task, classes], ['text', ['<pad>', 'a', 'b']]);
  assert.equal(beside({ a: 0, b: 1, c: 2, d: 3 }).classes, undefined);
});

test('a model that states its alphabet makes a plain table one of transcripts', async () => {
  const port = ['float32', [1, 3, 8, 8]];
  const graph = { inputs: { x: port }, outputs: { y: ['float32', [1, 64, 3]] }, nodes: [['Identity', ['x'], 'y']] };
  const home = folder({ 'm.onnx': readFileSync(onnxFile(graph)), 'vocab.json': '{"<pad>": 0, "a": 1, "b": 2}' });
  const call = { model: join(home, 'm.onnx'), input: folder({ 'a.jpg': '' }), labels: file('a.tsv', 'a.jpg\tab') };
  assert.deepEqual((await planInputs('image', call)).sources[0].truth, { kind: 'text', text: 'ab' });
});
