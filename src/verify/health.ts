import type { Batch } from '../runtimes/onnx.js';
import { bytesOf, isFloat, toNumbers } from '../tensor/dtype.js';
import { counted, some } from '../wording.js';

/** Watches a model's outputs for the signs that it was fed wrongly. */
export class Health {
  readonly #notFinite: string[] = [];
  #first?: { input: string; outputs: Uint8Array[] };
  #inputsVary = false;
  #outputsVary = false;

  /** `input` is any string that differs where the inputs do. */
  observe(name: string, input: string, outputs: readonly Batch[]): void {
    const floats = outputs.filter(({ dtype }) => isFloat(dtype));
    if (floats.some(({ data, dtype }) => !toNumbers(data, dtype).every(Number.isFinite))) this.#notFinite.push(name);
    const bytes = outputs.map(({ data }) => bytesOf(data));
    this.#first ??= { input, outputs: bytes };
    this.#inputsVary ||= input !== this.#first.input;
    // A model that gives only its choice may well choose the same class for all.
    this.#outputsVary ||= outputs.every(({ dtype, data }) => !isFloat(dtype) && data.length === 1);
    this.#outputsVary ||= bytes.some((output, i) => Buffer.compare(output, this.#first!.outputs[i]!) !== 0);
  }

  get notFinite(): string | undefined {
    if (this.#notFinite.length === 0) return undefined;
    const samples = `${counted(this.#notFinite.length, 'sample')} (${some(this.#notFinite)})`;
    return `the model gave NaN or infinity for ${samples}. The input may be out of its range: check the normalisation.`;
  }

  get constant(): string | undefined {
    if (!this.#inputsVary || this.#outputsVary || this.notFinite) return undefined;
    return "the model's output is constant: the same for every sample. The input may saturate it: check the scale and normalisation.";
  }
}
