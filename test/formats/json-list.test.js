import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { memoryBytes } from '#dist/formats/bytes.js';
import { jsonItems, jsonItemsAt, jsonListIn, jsonObjectAround, rereadable } from '#dist/formats/json-list.js';
import { file } from '#test/scratch.js';

function itemsIn(text) {
  const bytes = memoryBytes(Buffer.from(text));
  return [...jsonItems(bytes, jsonListIn(bytes))];
}
const valuesIn = (text) => itemsIn(text).map(({ value }) => value);

test('the items are those of JSON.parse, however the list is laid out', () => {
  const lists = [[], [null], [1, [2, [3]], { 'a,]': '}"\\', é: ['\\"'] }, '[']];
  for (const list of lists)
    for (const text of [JSON.stringify(list), `\ufeff\r\n${JSON.stringify(list, null, '\t')}\r\n`])
      assert.deepEqual(valuesIn(text), list);
});

test('items are whole across the blocks in which the file is read', () => {
  const list = ['é\\'.repeat(700_000), ...Array.from({ length: 60_000 }, (_, id) => ({ id, name: 'é"' }))];
  assert.deepEqual(valuesIn(JSON.stringify(list)), list);
});

test('neighbouring items can be read again from their places', () => {
  const text = '["é", {"a": 1},\n2, 3]';
  const [, second, third] = itemsIn(text);
  assert.deepEqual(jsonItemsAt(memoryBytes(Buffer.from(text)), { start: second.start, end: third.end }), [{ a: 1 }, 2]);
});

test('a list that is damaged or cut short is refused', () => {
  for (const text of ['[', '[1,2', '[1,]', '[,1]', '[1 2]', '[{"a":1]]', '["a]', '[1] [2]'])
    assert.throws(() => valuesIn(text), SyntaxError, text);
});

test('an object is read around one list, wherever that stands', () => {
  const whole = { info: { list: [1] }, list: [{ a: '],' }, 2], 'é,}': [3] };
  const bytes = memoryBytes(Buffer.from(JSON.stringify(whole, null, 1)));
  const { rest, list } = jsonObjectAround(bytes, 'list');
  assert.deepEqual(rest, { ...whole, list: [] });
  assert.deepEqual(
    [...jsonItems(bytes, list)].map(({ value }) => value),
    whole.list,
  );
});

test('a large file is read again, and refused once it has changed', () => {
  const path = file('large.json', `[1]${' '.repeat(33e6)}`);
  const withBytes = rereadable(path, 'the file');
  const first = () => withBytes((bytes) => jsonItemsAt(bytes, { start: 1, end: 2 }));
  assert.deepEqual(first(), [1]);
  writeFileSync(path, '[2]');
  assert.throws(first, /large\.json changed while it was read/);
});

test('long white space and an escaped key hide nothing', () => {
  const space = ' '.repeat(70_000);
  const bytes = memoryBytes(Buffer.from(`${space}{${space}"l\\u0069st" :${space}[1]${space}}`));
  assert.equal([...jsonItems(bytes, jsonObjectAround(bytes, 'list').list)][0].value, 1);
  assert.throws(() => valuesIn(`[1]${space}x`), SyntaxError);
  assert.throws(() => jsonObjectAround(memoryBytes(Buffer.from('{"é":1}', 'latin1')), 'list'), /not UTF-8/);
});
