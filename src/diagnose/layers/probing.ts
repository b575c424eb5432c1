// Runs changed copies of a model, and reads their inner tensors in bounded memory.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import type { Model } from '../../models/model.js';
import { type OnnxEditor, onnxNode, onnxPort } from '../../models/onnx/editor.js';
import type { ModelInputs } from '../../results/runtime/timing.js';
import { type Batch, open, type Session } from '../../runtimes/index.js';
import { toNumbers } from '../../tensor/dtype.js';
import { elementCount } from '../../tensor/tensor.js';

/** The inner tensors that one run brings out have about this many values. A larger model is read in several passes. */
const VALUES_AT_ONCE = 24e6;

/** A model with the inputs of the samples on which its layers are measured. */
export interface FedModel {
  model: Model;
  inputs: readonly ModelInputs[];
}

/** Loads `edited`, which has the inputs of `model`, for as long as `use` takes. */
export async function withEdited<T>(
  model: Model,
  edited: OnnxEditor,
  use: (session: Session) => Promise<T>,
): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), 'tensorprep-layers-'));
  let session: Session;
  try {
    const path = join(folder, basename(model.path));
    writeFileSync(path, edited.bytes());
    session = await open({ ...model, path });
  } finally {
    rmSync(folder, { recursive: true });
  }
  try {
    return await use(session);
  } finally {
    await session.close();
  }
}

/** Makes the result of `operator` on a tensor an output of the model, and returns that output's name. */
export function expose(editor: OnnxEditor, tensor: string, operator = 'Identity'): string {
  const name = editor.newName(`${tensor}_probe`);
  editor.nodes.push(onnxNode(operator, [tensor], [name]));
  editor.outputs.push(onnxPort(name));
  return name;
}

export const probed = (outputs: ReadonlyMap<string, Batch>, name: string) => outputs.get(name) as Batch;

export const valuesIn = ({ data, dtype }: Batch) => toNumbers(data, dtype);

/** Parts the items into groups whose tensors can be held together, by their sizes on the first sample. */
export async function inGroups<Item extends { tensor: string }>(
  { model, inputs }: FedModel,
  original: OnnxEditor,
  items: readonly Item[],
  mostValues = VALUES_AT_ONCE,
): Promise<Item[][]> {
  const editor = original.copy();
  const probes = items.map((item) => ({ item, shape: expose(editor, item.tensor, 'Shape') }));
  const shapes = await withEdited(model, editor, (session) => session.run(inputs[0] ?? {}));
  const groups: Item[][] = [];
  let room = -1;
  for (const { item, shape } of probes) {
    const count = elementCount([...valuesIn(probed(shapes, shape))]);
    if (count > room) {
      groups.push([]);
      room = mostValues;
    }
    groups.at(-1)?.push(item);
    room -= count;
  }
  return groups;
}
