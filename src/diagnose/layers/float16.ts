// The tensors and constants of a float model that float16 cannot hold.
import type { OnnxEditor } from '../../models/onnx/editor.js';
import { FLOAT16_MAX, isFloat, type NumberArray } from '../../tensor/dtype.js';
import { consumersIn, producersIn } from './matching.js';
import { expose, type FedModel, inGroups, valuesIn, withEdited } from './probing.js';

/** From half a step above the largest float16, a value rounds to infinity. */
const OVERFLOWING = FLOAT16_MAX + 16;
/** Up to half of the smallest float16, a value rounds to zero. */
const VANISHING = 2 ** -25;
/** Nearly every tensor has some tiny values. They matter where they are this share of its energy. */
const VANISHED_ENERGY = 0.01;
/** These give sequences, maps or optional values, which have no shape. */
const NO_TENSOR = /^(Sequence(?!At|Length)|SplitToSequence$|ZipMap$|Optional$)/;

export interface Float16Fault {
  tensor: string;
  /** The node that makes it or, for constants and the model's inputs, that first takes it. */
  node: string;
  operator: string;
  kind: 'activation' | 'constant';
  fault: 'overflows' | 'vanishes';
  /** The largest finite magnitude. */
  largest: number;
  /** The share of its values that become infinite, or zero. */
  share: number;
}

class Magnitudes {
  #count = 0;
  #largest = 0;
  #overflowing = 0;
  #vanishing = 0;
  #energy = 0;
  #vanishedEnergy = 0;

  add(values: NumberArray): void {
    this.#count += values.length;
    for (let i = 0; i < values.length; i++) {
      const size = Math.abs(values[i] as number);
      // float16 has zero and infinity too.
      if (size === 0 || !Number.isFinite(size)) continue;
      this.#energy += size * size;
      if (size > this.#largest) this.#largest = size;
      if (size >= OVERFLOWING) this.#overflowing++;
      if (size > VANISHING) continue;
      this.#vanishing++;
      this.#vanishedEnergy += size * size;
    }
  }

  finish(): Pick<Float16Fault, 'fault' | 'largest' | 'share'> | undefined {
    const largest = this.#largest;
    if (this.#overflowing > 0) return { fault: 'overflows', largest, share: this.#overflowing / this.#count };
    if (this.#vanishedEnergy <= VANISHED_ENERGY * this.#energy) return undefined;
    return { fault: 'vanishes', largest, share: this.#vanishing / this.#count };
  }
}

/** In the order of the network, since the first is often the cause of the rest. */
export async function findFloat16Faults(
  fed: FedModel,
  original: OnnxEditor,
  onStep: () => void,
): Promise<Float16Fault[]> {
  const producers = producersIn(original.nodes);
  const consumers = consumersIn(original.nodes);
  const weights = new Set(original.weights.map(({ name }) => name));
  const tensors = [...new Set(original.nodes.flatMap(({ inputs, outputs }) => [...inputs, ...outputs]))]
    .filter((tensor) => tensor !== '' && !NO_TENSOR.test(producers.get(tensor)?.operator ?? ''))
    .map((tensor) => {
      const isConstant = weights.has(tensor) || producers.get(tensor)?.operator === 'Constant';
      const node = (isConstant ? undefined : producers.get(tensor)) ?? consumers(tensor)[0];
      return { tensor, isConstant, node, magnitudes: new Magnitudes() };
    })
    .filter(({ node }) => node);

  for (const group of await inGroups(fed, original, tensors)) {
    const editor = original.copy();
    const probes = group.map((each) => ({ ...each, name: expose(editor, each.tensor) }));
    await withEdited(fed.model, editor, async (session) => {
      for (const [i, inputs] of fed.inputs.entries()) {
        const outputs = await session.run(inputs);
        for (const { name, isConstant, magnitudes } of probes) {
          const batch = outputs.get(name);
          if (batch && isFloat(batch.dtype) && !(isConstant && i > 0)) magnitudes.add(valuesIn(batch));
        }
        onStep();
      }
    });
  }
  return tensors.flatMap(({ tensor, node, isConstant, magnitudes }) => {
    const found = magnitudes.finish();
    const kind = isConstant ? 'constant' : 'activation';
    return found ? { tensor, node: node?.name ?? '', operator: node?.operator ?? '', kind, ...found } : [];
  });
}
