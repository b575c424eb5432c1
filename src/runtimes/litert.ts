import { readFileSync } from 'node:fs';
import { DataError, messageOf, within } from '../errors.js';
import { itemAt } from '../lists.js';
import type { Model, Port } from '../models/model.js';
import { withFixedSizes, withShapesAsOutputs } from '../models/tflite/rewrite.js';
import { TfliteFile } from '../models/tflite/schema.js';
import { bytesOf, isDType, viewAs } from '../tensor/dtype.js';
import { elementCount, isKnown } from '../tensor/tensor.js';
import { LITERT_SCRIPT } from './litert-module.js';
import { compileProgram } from './litert-program.js';
import { type Batch, inputsOf, isInstalled, type Runtime, type Session } from './runtime.js';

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

/** Runs the model with its outputs' shapes in place of its outputs. */
async function shapeFinder(file: Uint8Array, inputShapes: Shape[], outputs: readonly Port[]) {
  const ranks = outputs.map(({ shape }) => shape?.length ?? 0);
  const program = await compileProgram(withShapesAsOutputs(file, inputShapes, ranks));
  return async (inputs: Uint8Array[]): Promise<Shape[]> => {
    const found = await program(inputs);
    return ranks.map((_, place) => [...new Int32Array((found.get(place) ?? NO_BYTES).buffer)]);
  };
}

/**
 * A function that runs one sample of these shapes. This build of LiteRT allocates the outputs before it runs. So where the
 * model leaves their shapes free, they are found from the first sample, and again from any that does not fit them.
 */
function runnerFor(file: Uint8Array, inputShapes: Shape[], outputs: readonly Port[]) {
  const stated = outputs.flatMap(({ shape }) => (shape && isKnown(shape) ? [shape] : []));
  const isFixed = stated.length === outputs.length;
  let findShapes: Awaited<ReturnType<typeof shapeFinder>> | undefined;
  let current: ((inputs: Uint8Array[]) => Promise<SampleOutput[]>) | undefined;

  return async (inputs: Uint8Array[]): Promise<SampleOutput[]> => {
    try {
      if (current) return await current(inputs);
    } catch (error) {
      if (isFixed) throw error;
    }
    if (!isFixed) findShapes ??= await shapeFinder(file, inputShapes, outputs);
    const shapes = findShapes ? await findShapes(inputs) : stated;
    const sizes = shapes.map(elementCount);
    const program = sizes.some(Boolean) ? await compileProgram(withFixedSizes(file, inputShapes, sizes)) : undefined;
    const run = async (sample: Uint8Array[]) => {
      const made = await program?.(sample);
      return shapes.map((shape, place) => ({ shape, bytes: made?.get(place) ?? NO_BYTES }));
    };
    // Nothing would show that an empty output has values for a later sample.
    current = sizes.includes(0) ? undefined : run;
    return run(inputs);
  };
}

function joined({ name, dtype }: Port, parts: SampleOutput[]): Batch | undefined {
  if (!isDType(dtype)) return undefined;
  const { shape } = itemAt(parts, 0);
  if (parts.some((part) => part.shape.join() !== shape.join()))
    throw new DataError(`the output "${name}" has another shape for each sample, so they cannot share a batch.`);
  const data = viewAs(dtype, new Uint8Array(Buffer.concat(parts.map(({ bytes }) => bytes))));
  if (parts.length === 1) return { dtype, shape, data };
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

async function open(model: Model): Promise<Session> {
  const file = readFileSync(model.path);
  const customOperators = within(`LiteRT cannot load ${model.path}`, () => new TfliteFile(file).customOperators());
  const failure = (action: string, cause: unknown) =>
    new DataError(`LiteRT cannot ${action} ${model.path}: ${reasonFor(cause, customOperators)}`, { cause });
  let current: { shapes: string; run: ReturnType<typeof runnerFor> } | undefined;
  const runnerOf = (shapes: Shape[]) => {
    if (current?.shapes !== JSON.stringify(shapes))
      current = { shapes: JSON.stringify(shapes), run: runnerFor(file, shapes, model.outputs) };
    return current.run;
  };
  const declared = model.inputs.map(sampleShape);
  if (declared.every((shape) => shape !== undefined)) {
    // A missing operator shows only in the first run. A fault while it runs may be due to the zeros that it is given.
    await runnerOf(declared)([]).catch((cause) => {
      if (!/failed to invoke/i.test(messageOf(cause))) throw failure('load', cause);
    });
  }

  async function run(given: Record<string, Batch>): Promise<Map<string, Batch>> {
    const inputs = inputsOf(model, given);
    // A dynamic batch goes through one sample at a time.
    const count = Math.max(1, ...inputs.map(({ port, shape }) => (hasDynamicBatch(port) ? (shape[0] ?? 1) : 1)));
    const isSplit = ({ port, shape }: (typeof inputs)[number]) => hasDynamicBatch(port) && shape[0] === count;
    const runOne = runnerOf(inputs.map((input) => (isSplit(input) ? input.shape.with(0, 1) : input.shape)));
    const results: SampleOutput[][] = [];
    for (let i = 0; i < count; i++) {
      const sample = inputs.map((input) => {
        const bytes = bytesOf(input.data);
        const size = bytes.length / count;
        return isSplit(input) ? bytes.subarray(i * size, (i + 1) * size) : bytes;
      });
      try {
        results.push(await runOne(sample));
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
    backend: 'litert',
    warnings: [],
    run(inputs) {
      const result = queue.then(() => run(inputs));
      queue = result.catch(() => undefined);
      return result;
    },
    async close() {
      current = undefined;
    },
  };
}

export const liteRt: Runtime = {
  name: 'litert',
  format: 'tflite',
  hasDevices: false,
  obstacle({ outputs }) {
    if (!isInstalled(LITERT_SCRIPT)) return 'running a TFLite model needs LiteRT: npm install @litertjs/core@2.5.3';
    const unsized = outputs.find((output) => !output.shape);
    return (
      unsized &&
      `LiteRT's WebAssembly build must know how many axes an output has, and the model does not say for "${unsized.name}": convert the model with fixed shapes`
    );
  },
  open,
};
