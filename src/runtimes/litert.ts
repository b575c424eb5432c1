import { readFileSync } from 'node:fs';
import { DataError, messageOf } from '../errors.js';
import type { Model, Port } from '../models/model.js';
import { withShapes } from '../models/tflite/schema.js';
import { bytesOf, isDType, viewAs } from '../tensor/dtype.js';
import { isKnown } from '../tensor/tensor.js';
import { LITERT_SCRIPT, listOf, startLiteRt } from './litert-module.js';
import { type Batch, inputsOf, isInstalled, type Runtime, type Session } from './runtime.js';

type Shape = readonly number[];

const hasDynamicBatch = ({ shape }: Port) => shape?.[0] === null;

/** The shape of a port for one sample. This build of LiteRT makes room for the outputs before it runs, so it must know. */
function sampleShape(port: Port): Shape | undefined {
  const shape = hasDynamicBatch(port) ? port.shape?.with(0, 1) : port.shape;
  return shape && isKnown(shape) ? shape : undefined;
}

/**
 * The model, compiled for inputs of these shapes. The result turns the inputs' bytes into the outputs' bytes.
 * LiteRT tells of a failed run only in its log, and gives garbage, so the caller must look at `errors`.
 */
async function compile(model: Model, shapes: Shape[], errors: string[]) {
  const liteRt = await startLiteRt((line) => {
    if (line.startsWith('ERROR: ')) errors.push(line.replace(/^ERROR: (\[\S+\] )?/, ''));
  });
  const outputShapes = model.outputs.map((output) => sampleShape(output) ?? []);
  const file = withShapes(readFileSync(model.path), { inputs: shapes, outputs: outputShapes });
  const environment = liteRt.LiteRtEnvironment.create(null);
  const address = liteRt._malloc(file.length) >>> 0;
  if (address === 0) throw new Error("it does not fit in WebAssembly's memory");
  liteRt.HEAPU8.set(file, address);
  const loaded = liteRt.loadModel(environment, address, file.length);
  const options = { accelerator: 'wasm', cpuOptions: { numThreads: 1 }, gpuOptions: {}, webNNOptions: {} };
  const compiled = await liteRt.compileModel(environment, loaded, options);

  // A signature has its own names for the ports, and its own order.
  const signature = loaded.getSignature(0);
  const ordered = (names: string[], ports: Port[]) =>
    names.map((name, i) => ports.find(({ aliases }) => aliases?.includes(name)) ?? ports[i]);
  const outputs = ordered(listOf(signature.outputNames()), model.outputs);
  const inputs = ordered(listOf(signature.inputNames()), model.inputs).map((port, i) => {
    const type = loaded.getInputTensorType(0, i);
    const kind = liteRt.LiteRtTensorBufferType.HOST_MEMORY;
    return { port, buffer: liteRt.LiteRtTensorBuffer.createManaged(environment, kind, type, type.bytes()) };
  });

  const { READ, WRITE } = liteRt.LiteRtTensorBufferLockMode;
  const run = async (given: ReadonlyMap<Port | undefined, Uint8Array>): Promise<Map<Port | undefined, Uint8Array>> => {
    errors.length = 0;
    for (const { port, buffer } of inputs) {
      const start = buffer.lock(WRITE);
      liteRt.HEAPU8.set(given.get(port) ?? new Uint8Array(buffer.packedSize()), start);
      buffer.unlock();
    }
    const results = await compiled.run(
      0,
      inputs.map(({ buffer }) => buffer),
    );
    return new Map(
      results.map((buffer, i) => {
        const start = buffer.lock(READ);
        const bytes = liteRt.HEAPU8.slice(start, start + buffer.packedSize());
        buffer.unlock();
        buffer.delete();
        return [outputs[i], bytes];
      }),
    );
  };
  // A missing operator shows only in the first run. Any other fault may be due to the zeros that this one is given.
  await run(new Map());
  if (errors.some((error) => error.includes('Failed to allocate tensors'))) throw new Error(errors[0]);
  return run;
}

function joined(port: Port, parts: Uint8Array[]): Batch | undefined {
  const [dtype, shape] = [port.dtype, sampleShape(port)];
  if (!isDType(dtype) || !shape || parts.length === 0) return undefined;
  const data = viewAs(dtype, new Uint8Array(Buffer.concat(parts)));
  if (parts.length === 1) return { dtype, shape, data };
  return { dtype, shape: [parts.length, ...shape.slice(shape[0] === 1 ? 1 : 0)], data };
}

async function open(model: Model): Promise<Session> {
  const errors: string[] = [];
  const failed = (action: string) => (cause: unknown) => {
    // What LiteRT throws names a line of its own source. The reason is in its log.
    const [reason] = (errors.splice(0)[0] ?? messageOf(cause)).trim().split(/\n| Make sure /);
    throw new DataError(`LiteRT cannot ${action} ${model.path}: ${reason}`, { cause });
  };
  let current: { shapes: string; run: Awaited<ReturnType<typeof compile>> } | undefined;
  const compiledFor = async (shapes: Shape[]) => {
    if (current?.shapes !== JSON.stringify(shapes)) {
      current = { shapes: JSON.stringify(shapes), run: await compile(model, shapes, errors).catch(failed('load')) };
    }
    return current.run;
  };
  const declared = model.inputs.map(sampleShape);
  if (declared.every((shape) => shape !== undefined)) await compiledFor(declared);

  async function run(given: Record<string, Batch>): Promise<Map<string, Batch>> {
    const inputs = inputsOf(model, given);
    // A dynamic batch goes through one sample at a time.
    const count = Math.max(1, ...inputs.map(({ port, shape }) => (hasDynamicBatch(port) ? (shape[0] ?? 1) : 1)));
    const isSplit = ({ port, shape }: (typeof inputs)[number]) => hasDynamicBatch(port) && shape[0] === count;
    const runOne = await compiledFor(inputs.map((input) => (isSplit(input) ? input.shape.with(0, 1) : input.shape)));
    const results: Map<Port | undefined, Uint8Array>[] = [];
    for (let i = 0; i < count; i++) {
      const sample = inputs.map((input) => {
        const [bytes, size] = [bytesOf(input.data), input.data.byteLength / count];
        return [input.port, isSplit(input) ? bytes.subarray(i * size, (i + 1) * size) : bytes] as const;
      });
      results.push(await runOne(new Map(sample)).catch(failed('run')));
      if (errors.length > 0) failed('run')(undefined);
    }
    const outputs = new Map<string, Batch>();
    for (const port of model.outputs) {
      const batch = joined(
        port,
        results.flatMap((result) => result.get(port) ?? []),
      );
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
  format: 'tflite',
  hasDevices: false,
  obstacle({ outputs }) {
    if (!isInstalled(LITERT_SCRIPT)) return 'running a TFLite model needs LiteRT: npm install @litertjs/core@2.5.3';
    const unsized = outputs.find((output) => !sampleShape(output));
    return (
      unsized &&
      `LiteRT's WebAssembly build needs outputs of a fixed shape, and "${unsized.name}" has none: convert the model with fixed shapes`
    );
  },
  open,
};
