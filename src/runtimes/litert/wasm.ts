// One TFLite file, compiled by LiteRT's WebAssembly module.
import { itemAt } from '../../lists.js';
import { TfliteFile } from '../../models/tflite/schema.js';
import { isInstalled, type Runtime } from '../runtime.js';
import { type LiteRtProgram, openLiteRt, unrankedOutput } from './session.js';
import { LITERT_SCRIPT, type LiteRt, listOf, startLiteRt } from './wasm-module.js';

const OPTIONS = { accelerator: 'wasm', cpuOptions: { numThreads: 1 }, gpuOptions: {}, webNNOptions: {} };

/** The loader refuses what a fused LSTM needs. The interpreter, which reads the same memory later, runs it. */
function loadWithStateHidden(liteRt: LiteRt, environment: Parameters<LiteRt['loadModel']>[0], file: Uint8Array) {
  const address = liteRt._malloc(file.length) >>> 0;
  if (address === 0) throw new Error("it does not fit in WebAssembly's memory");
  liteRt.HEAPU8.set(file, address);
  const hidden = new TfliteFile(file).fusedStatePositions();
  for (const at of hidden) liteRt.HEAPU8[address + at] = 0;
  const loaded = liteRt.loadModel(environment, address, file.length);
  for (const at of hidden) liteRt.HEAPU8[address + at] = itemAt(file, at);
  return loaded;
}

async function compileProgram(file: Uint8Array): Promise<LiteRtProgram> {
  const parsed = new TfliteFile(file);
  const errors: string[] = [];
  const liteRt = await startLiteRt(parsed.hasFloats(), (line) => {
    if (line.startsWith('ERROR: ')) errors.push(line.replace(/^ERROR: (\[\S+\] )?/, ''));
  });
  /** What LiteRT throws names a line of its own source, and a failed run throws nothing. The reason is in its log. */
  async function withLoggedReason<T>(work: () => T | Promise<T>): Promise<T> {
    errors.length = 0;
    try {
      return await work();
    } catch (cause) {
      throw errors.length > 0 ? new Error(errors.join('\n'), { cause }) : cause;
    }
  }

  const environment = liteRt.LiteRtEnvironment.create(null);
  const loaded = await withLoggedReason(() => loadWithStateHidden(liteRt, environment, file));
  const compile = () => withLoggedReason(() => liteRt.compileModel(environment, loaded, OPTIONS));
  let compiled = await compile();
  const keepsState = parsed.keepsState();
  let isUsed = false;

  const signature = loaded.getSignature(0);
  const outputPlaces = listOf(signature.outputNames()).map(Number);
  const inputs = listOf(signature.inputNames()).map((name, i) => {
    const type = loaded.getInputTensorType(0, i);
    const kind = liteRt.LiteRtTensorBufferType.HOST_MEMORY;
    const buffer = liteRt.LiteRtTensorBuffer.createManaged(environment, kind, type, type.bytes());
    return { place: Number(name), buffer };
  });
  const buffers = inputs.map(({ buffer }) => buffer);

  const { READ, WRITE } = liteRt.LiteRtTensorBufferLockMode;
  const run: LiteRtProgram['run'] = async (given) => {
    // No sample may depend on the one before it, and compiling anew is the only reset that this build has.
    if (keepsState && isUsed) {
      compiled.delete();
      compiled = await compile();
    }
    isUsed = true;
    for (const { place, buffer } of inputs) {
      const start = buffer.lock(WRITE);
      liteRt.HEAPU8.set(given[place] ?? new Uint8Array(buffer.packedSize()), start);
      buffer.unlock();
    }
    const outputs = new Map<number, Uint8Array>();
    for (const [i, buffer] of (await withLoggedReason(() => compiled.run(0, buffers))).entries()) {
      const start = buffer.lock(READ);
      outputs.set(itemAt(outputPlaces, i), liteRt.HEAPU8.slice(start, start + buffer.packedSize()));
      buffer.unlock();
      buffer.delete();
    }
    if (errors.length > 0) throw new Error(errors.join('\n'));
    return outputs;
  };
  return { run };
}

export const liteRt: Runtime = {
  name: 'litert',
  formats: ['tflite'],
  hasDevices: false,
  obstacle: (model) =>
    isInstalled(LITERT_SCRIPT)
      ? unrankedOutput(model)
      : 'running a TFLite model needs LiteRT: npm install @litertjs/core@2.5.3',
  open: (model) => openLiteRt(model, 'litert', compileProgram),
};
