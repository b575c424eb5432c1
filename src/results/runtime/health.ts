import { hasNonFiniteBySimd } from '../../kernels/scores.js';
import type { RawOutputs } from '../../tasks/outputs.js';
import { bytesOf, isFloat } from '../../tensor/dtype.js';
import type { Tensor } from '../../tensor/tensor.js';
import { counted, some } from '../../wording.js';

export const CONSTANT_OUTPUT = "the model's output is constant: the same for every sample.";

export const areFinite = (raw: RawOutputs): boolean =>
  ![...raw.values()].some(({ data, dtype }) => isFloat(dtype) && hasNonFiniteBySimd(bytesOf(data), dtype));

/** Watches a model's outputs for the signs that it was fed wrongly. */
export class Health {
  readonly #notFinite: string[] = [];
  #first?: { input: Buffer; bytes: Buffer };
  #inputsVary = false;
  #outputsVary = false;

  get hasVaried(): boolean {
    return this.#outputsVary;
  }

  noteNotFinite(name: string): void {
    this.#notFinite.push(name);
  }

  /** Sets a sample beside the first. `input` is the tensor, or any bytes that differ where tensors do. */
  compare(input: Pick<Tensor, 'data'>, raw: RawOutputs): void {
    if (this.#outputsVary) return;
    const outputs = [...raw.values()];
    const bytes = Buffer.concat(outputs.map(({ data }) => bytesOf(data)));
    this.#first ??= { input: Buffer.from(bytesOf(input.data)), bytes };
    this.#inputsVary ||= !this.#first.input.equals(bytesOf(input.data));
    // A model that gives only its choices, or only what it finds, may well say the same of every sample.
    const onlyChoices = outputs.every(
      ({ dtype, data }) => data.length === 0 || (!isFloat(dtype) && (data.length === 1 || !dtype.endsWith('int8'))),
    );
    this.#outputsVary = onlyChoices || !bytes.equals(this.#first.bytes);
  }

  get notFinite(): string | undefined {
    if (this.#notFinite.length === 0) return undefined;
    const samples = `${counted(this.#notFinite.length, 'sample')} (${some(this.#notFinite)})`;
    return `the model gave NaN or infinity for ${samples}. The input may be out of its range: check the normalisation.`;
  }

  get constant(): string | undefined {
    if (!this.#inputsVary || this.#outputsVary || this.notFinite) return undefined;
    return `${CONSTANT_OUTPUT} The input may saturate it: check the scale and normalisation.`;
  }
}
