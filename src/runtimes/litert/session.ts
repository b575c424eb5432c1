// What LiteRT's two builds share: both run copies of the model in which every shape is fixed.
import { readFileSync } from 'node:fs';
import { DataError, messageOf, within } from '../../errors.js';
import { itemAt } from '../../lists.js';
import type { Model, Port } from '../../models/model.js';
import { withFixedSizes, withShapesAsOutputs } from '../../models/tflite/rewrite.js';
import { TfliteFile } from '../../models/tflite/schema.js';
import { bytesOf, isDType, viewAs } from '../../tensor/dtype.js';
import { elementCount, isKnown } from '../../tensor/tensor.js';
import { type Backend, type Batch, inputsOf, type RuntimeSession } from '../runtime.js';

/** One compiled file from `models/tflite/rewrite.ts`. A failure throws LiteRT's reason. */
export interface LiteRtProgram {
  /** Turns the inputs' bytes into the outputs', each by its place in the model. An input that is left out is zeros. */
  run(inputs: readonly Uint8Array[]): Promise<Map<number, Uint8Array>>;
  close?(): void;
}

type Compile = (file: Uint8Array) => Promise<LiteRtProgram>;

type Shape = readonly number[];

/** One output for one sample. */
interface SampleOutput {
  shape: Shape;
  bytes: Uint8Array;
}

const NO_BYTES = new Uint8Array();

const hasDynamicBatch = ({ shape }: Port) => shape?.[0] === null;

/** The shape of an input for one sample, where the model leaves nothing else free. */
function sampleShape(port: Port): Shape | undefined {
  const shape = hasDynamicBatch(port) ? port.shape?.with(0, 1) : port.shape;
  return shape && isKnown(shape) ? shape : undefined;
}

/**
 * Runs one sample of these shapes. The outputs are allocated before LiteRT runs. So where the model leaves their shapes
 * free, they are found from the first sample, and again from any that does not fit them.
 */
class SampleRunner {
  /** The model with its outputs' shapes in place of its outputs. */
  #shapeFinder?: LiteRtProgram;
  #program?: LiteRtProgram;
  /** Those of the outputs that the program gives. */
  #shapes?: Shape[];

  constructor(
    private readonly file: Uint8Array,
    readonly inputShapes: Shape[],
    private readonly outputs: readonly Port[],
    private readonly compile: Compile,
  ) {}

  async #findShapes(inputs: Uint8Array[]): Promise<Shape[]> {
    const ranks = this.outputs.map(({ shape }) => shape?.length ?? 0);
    this.#shapeFinder ??= await this.compile(withShapesAsOutputs(this.file, this.inputShapes, ranks));
    const found = await this.#shapeFinder.run(inputs);
    return ranks.map((_, place) => [...new Int32Array((found.get(place) ?? NO_BYTES).buffer)]);
  }

  async #runWith(shapes: Shape[], inputs: Uint8Array[]): Promise<SampleOutput[]> {
    const made = await this.#program?.run(inputs);
    return shapes.map((shape, place) => ({ shape, bytes: made?.get(place) ?? NO_BYTES }));
  }

  async run(inputs: Uint8Array[]): Promise<SampleOutput[]> {
    try {
      if (this.#shapes) return await this.#runWith(this.#shapes, inputs);
    } catch (error) {
      if (!this.#shapeFinder) throw error;
    }
    const stated = this.outputs.flatMap(({ shape }) => (shape && isKnown(shape) ? [shape] : []));
    const shapes = stated.length === this.outputs.length ? stated : await this.#findShapes(inputs);
    const sizes = shapes.map(elementCount);
    const program = sizes.some(Boolean)
      ? await this.compile(withFixedSizes(this.file, this.inputShapes, sizes))
      : undefined;
    this.#program?.close?.();
    this.#program = program;
    // Nothing would show that an empty output has values for a later sample.
    this.#shapes = sizes.includes(0) ? undefined : shapes;
    return this.#runWith(shapes, inputs);
  }

  close(): void {
    this.#shapeFinder?.close?.();
    this.#program?.close?.();
  }
}

function joined({ name, dtype }: Port, parts: SampleOutput[]): Batch | undefined {
  if (!isDType(dtype)) return undefined;
  const { shape, bytes } = itemAt(parts, 0);
  if (parts.some((part) => part.shape.join() !== shape.join()))
    throw new DataError(`the output "${name}" has another shape for each sample, so they cannot share a batch.`);
  if (parts.length === 1) return { dtype, shape, data: viewAs(dtype, bytes) };
  const data = viewAs(dtype, new Uint8Array(Buffer.concat(parts.map((part) => part.bytes))));
  return { dtype, shape: [parts.length, ...shape.slice(shape[0] === 1 ? 1 : 0)], data };
}

/** Why LiteRT failed, in the user's terms where the model's operators tell. */
function reasonFor(cause: unknown, custom: readonly string[]): string {
  const flex = custom.find((name) => name.startsWith('Flex'));
  if (flex)
    return `it needs TensorFlow's own operators, such as ${flex.slice('Flex'.length)}, which LiteRT lacks. Convert it without SELECT_TF_OPS (an LSTM or GRU needs a batch size of 1, or unroll=True), or give it as ONNX.`;
  if (custom.includes('edgetpu-custom-op'))
    return 'it is compiled for an Edge TPU (edgetpu-custom-op). Give the model that edgetpu_compiler was given.';
  const [logged = ''] = messageOf(cause)
    .trim()
    .split(/\n| Make sure /);
  const lacking = /unresolved custom op: (\S+?)\.?$/.exec(logged)?.[1];
  return lacking ? `it needs the custom operator ${lacking}, which LiteRT lacks.` : logged;
}

export async function openLiteRt(model: Model, backend: Backend, compile: Compile): Promise<RuntimeSession> {
  const file = readFileSync(model.path);
  const customOperators = within(`LiteRT cannot load ${model.path}`, () => new TfliteFile(file).customOperators());
  const failure = (action: string, cause: unknown) =>
    new DataError(`LiteRT cannot ${action} ${model.path}: ${reasonFor(cause, customOperators)}`, { cause });
  let current: SampleRunner | undefined;
  function runnerOf(shapes: Shape[]): SampleRunner {
    if (current && JSON.stringify(current.inputShapes) === JSON.stringify(shapes)) return current;
    current?.close();
    current = new SampleRunner(file, shapes, model.outputs, compile);
    return current;
  }
  const declared = model.inputs.map(sampleShape);
  if (declared.every((shape) => shape !== undefined)) {
    // A missing operator shows only in the first run. A fault while it runs may be due to the zeros that it is given.
    await runnerOf(declared)
      .run([])
      .catch((cause) => {
        if (!/failed to invoke/i.test(messageOf(cause))) throw failure('load', cause);
      });
  }

  async function run(given: Record<string, Batch>): Promise<Map<string, Batch>> {
    const inputs = inputsOf(model, given);
    // A dynamic batch goes through one sample at a time.
    const count = Math.max(1, ...inputs.map(({ port, shape }) => (hasDynamicBatch(port) ? (shape[0] ?? 1) : 1)));
    const isSplit = ({ port, shape }: (typeof inputs)[number]) => hasDynamicBatch(port) && shape[0] === count;
    const runner = runnerOf(inputs.map((input) => (isSplit(input) ? input.shape.with(0, 1) : input.shape)));
    const results: SampleOutput[][] = [];
    for (let i = 0; i < count; i++) {
      const sample = inputs.map((input) => {
        const bytes = bytesOf(input.data);
        const size = bytes.length / count;
        return isSplit(input) ? bytes.subarray(i * size, (i + 1) * size) : bytes;
      });
      try {
        results.push(await runner.run(sample));
      } catch (cause) {
        throw failure('run', cause);
      }
    }
    const outputs = new Map<string, Batch>();
    for (const [i, port] of model.outputs.entries()) {
      const parts = results.map((result) => itemAt(result, i));
      const batch = joined(port, parts);
      if (batch) outputs.set(port.name, batch);
    }
    return outputs;
  }

  // There is one set of buffers, so calls take turns.
  let queue: Promise<unknown> = Promise.resolve();
  return {
    backend,
    warnings: [],
    run(inputs) {
      const result = queue.then(() => run(inputs));
      queue = result.catch(() => undefined);
      return result;
    },
    async close() {
      await queue;
      current?.close();
      current = undefined;
    },
  };
}

export function unrankedOutput({ outputs }: Model): string | undefined {
  const unranked = outputs.find((output) => !output.shape);
  return (
    unranked &&
    `LiteRT must know how many axes an output has, and the model does not say for "${unranked.name}": convert the model with fixed shapes`
  );
}
