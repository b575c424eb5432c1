import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { memoryBytes } from '#dist/formats/bytes.js';
import { npyArray } from '#dist/formats/stored-array.js';

function valuesOf(file, name) {
  if (!name.endsWith('.npy')) return file;
  const { shape, slab } = npyArray(memoryBytes(file));
  return slab(0, 0, shape[0]);
}

/** Whether a peer's files equal ours and, if not, by how much a value differs at most. Our stack may span its files. */
export function agreement(ours, theirs) {
  const [ourNames, theirNames] = [ours, theirs].map((folder) => readdirSync(folder).sort());
  const stack = ourNames.length === 1 && valuesOf(readFileSync(join(ours, ourNames[0])), ourNames[0]);
  if (!stack && ourNames.join() !== theirNames.join()) throw new Error(`${theirs} has other files than ${ours}`);
  let [same, furthest, position] = [true, 0, 0];
  for (const name of theirNames) {
    const [file, twin] = [readFileSync(join(theirs, name)), !stack && readFileSync(join(ours, name))];
    if (twin && file.equals(twin)) continue;
    same = false;
    const values = valuesOf(file, name);
    const expected = twin ? valuesOf(twin, name) : stack.subarray(position, position + values.length);
    position += values.length;
    if (expected.length !== values.length) throw new Error(`${name} has another size in ${theirs}`);
    for (let i = 0; i < values.length; i++) furthest = Math.max(furthest, Math.abs(values[i] - expected[i]));
  }
  if (stack && position !== stack.length) throw new Error(`${theirs} has fewer values than ${ours}`);
  return { same, furthest };
}
