// Where one sample's tensor lies, as plain data from which any thread can read it.
import { existsSync } from 'node:fs';
import { DataError, within } from '../errors.js';
import { type Bytes, memoryBytes, withFile } from '../formats/bytes.js';
import { targetNamed } from '../targets/index.js';
import type { Tensor } from '../tensor/tensor.js';
import { grouped } from '../wording.js';

export interface StoredTensor extends Pick<Tensor, 'dtype' | 'shape' | 'axes'> {
  path: string;
  /** Absent where the file is this sample's alone. */
  offset?: number;
  bytes: number;
  /** The name of the target that wrote it. */
  target: string;
}

/** `content` is the sample's own bytes, where the caller has read them already. */
export function readStored(stored: StoredTensor, content?: Uint8Array): Tensor {
  const { dtype, shape, axes, path, offset, bytes, target } = stored;
  function parse(held: Bytes): Tensor {
    if (offset === undefined && held.size !== bytes)
      throw new DataError(
        `holds ${grouped(held.size)} bytes, not ${grouped(bytes)}. Repeat the run command to make it again.`,
      );
    const own = held.read(content ? 0 : (offset ?? 0), bytes);
    return { dtype, shape, axes, data: targetNamed(target).read(own, { dtype, shape }) };
  }
  try {
    return within(path, () => (content ? parse(memoryBytes(content)) : withFile(path, parse)));
  } catch (error) {
    if (content || existsSync(path)) throw error;
    throw new DataError(`${path} is missing. Repeat the run command to make it again.`);
  }
}

export const loaded = (tensor: Tensor | StoredTensor): Tensor => ('data' in tensor ? tensor : readStored(tensor));
