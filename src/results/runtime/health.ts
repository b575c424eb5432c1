import type { RawOutputs } from '../../tasks/outputs.js';
import { bytesOf, hasNonFinite, isFloat } from '../../tensor/dtype.js';
import type { Tensor } from '../../tensor/tensor.js';
import { counted, some } from '../../wording.js';

export const CONSTANT_OUTPUT = "the model's output is constant: the same for every sample.";

/** Watches a model's outputs for the signs that it was fed wrongly. */
export class Health {
  readonly #notFinite: string[] = [];
  #first?: { input: Buffer; bytes: Buffer };
  #inputsVary = false;
  #outputsVary = false;

  /** `input` is the tensor, or any bytes that differ where tensors do. */
  observe(name: string, input: Pick<Tensor, 'data'>, raw: RawOutputs): void {
    const outputs = [...raw.values()];
    if (outputs.some(({ data, dtype }) => isFloat(dtype) && hasNonFinite(bytesOf(data), dtype)))
      this.#notFinite.push(name);
    if (this.#outputsVary) return;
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
