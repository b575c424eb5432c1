// The state that a streaming model carries from each window of a source to the next.
import { UsageError } from '../../errors.js';
import type { Port } from '../../models/model.js';
import type { Batch } from '../../runtimes/index.js';
import { fromNumbers, isDType, isFloat, toNumbers } from '../../tensor/dtype.js';
import { clamp } from '../../tensor/rounding.js';
import { elementCount } from '../../tensor/tensor.js';

export interface StatePorts {
  output: Port;
  input: Port;
}

/** A float port's own quantisation lies inside the model. */
function termsOf({ dtype, quantization }: Port) {
  const own = isDType(dtype) && !isFloat(dtype) ? quantization : undefined;
  return { scale: own?.scale[0] ?? 1, zeroPoint: own?.zeroPoint[0] ?? 0 };
}

function zerosFor(input: Port): Batch {
  const { name, dtype } = input;
  if (!isDType(dtype) || !input.shape)
    throw new UsageError(`the model does not state a type and shape of its input "${name}" that --carry could fill.`);
  const shape = input.shape.map((length) => length ?? 1);
  return {
    dtype,
    shape,
    data: fromNumbers(new Float64Array(elementCount(shape)).fill(termsOf(input).zeroPoint), dtype),
  };
}

/** A quantised model may give its state with another scale than it takes. */
function asInput(state: Batch, { output, input }: StatePorts): Batch {
  const from = termsOf(output);
  const to = termsOf(input);
  if (from.scale === to.scale && from.zeroPoint === to.zeroPoint) return state;
  const levels = 2 ** (8 * state.data.BYTES_PER_ELEMENT);
  const least = state.dtype.startsWith('u') ? 0 : -levels / 2;
  const values = Float64Array.from(toNumbers(state.data, state.dtype), (level) =>
    clamp(Math.round(((level - from.zeroPoint) * from.scale) / to.scale) + to.zeroPoint, least, least + levels - 1),
  );
  return { ...state, data: fromNumbers(values, state.dtype) };
}

export class CarriedState {
  #source?: string;
  #values: Record<string, Batch> = {};

  constructor(private readonly ports: readonly StatePorts[]) {}

  /** The inputs for this source's next window. */
  inputsFor(source: string): Record<string, Batch> {
    if (source !== this.#source)
      this.#values = Object.fromEntries(this.ports.map(({ input }) => [input.name, zerosFor(input)]));
    this.#source = source;
    return this.#values;
  }

  /** Keeps the state, and returns the other outputs. An only output is both the state and the answer. */
  take(outputs: ReadonlyMap<string, Batch>): Map<string, Batch> {
    const rest = new Map(outputs);
    for (const ports of this.ports) {
      const state = outputs.get(ports.output.name) as Batch;
      this.#values = { ...this.#values, [ports.input.name]: asInput({ ...state, data: state.data.slice() }, ports) };
      rest.delete(ports.output.name);
    }
    return rest.size > 0 ? rest : new Map(outputs);
  }
}
