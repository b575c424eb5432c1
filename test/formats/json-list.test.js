import assert from 'node:assert/strict';
import { test } from 'node:test';
import { memoryBytes } from '#dist/formats/bytes.js';
import { jsonItems, jsonItemsAt, jsonListStart } from '#dist/formats/json-list.js';

function itemsIn(text) {
  const bytes = memoryBytes(Buffer.from(text));
  return [...jsonItems(bytes, jsonListStart(bytes))];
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
