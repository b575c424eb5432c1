import { readFileSync } from 'node:fs';
import type * as Runtime from 'onnxruntime-web';
import { DataError, messageOf, UsageError } from '../errors.js';
import type { Model } from '../models/model.js';
import { bytesOf, isDType, type TensorData, viewAs } from '../tensor/dtype.js';
import {
  type Backend,
  type Batch,
  inputsOf,
  isCpu,
  type Runtime as ModelRuntime,
  type RuntimeOptions,
  type RuntimeSession,
} from './runtime.js';

const TO_INSTALL = 'to get it: ONNXRUNTIME_NODE_INSTALL=skip npm install onnxruntime-node';
const SLOW_BACKEND_NOTE = `onnxruntime-node is absent, so onnxruntime-web ran the model, more slowly; ${TO_INSTALL}`;
const NATIVE_ABSENT = `only onnxruntime-node has devices, and it is absent; ${TO_INSTALL}`;

/**
 * The native binding misreads the Float16Array that Node 24 has (microsoft/onnxruntime#26791). The runtime looks for
 * that class once, when it makes its first tensor; not finding it, it carries float16 as Uint16Array, which works.
 */
function hideFloat16Array(runtime: typeof Runtime): void {
  const property = Object.getOwnPropertyDescriptor(globalThis, 'Float16Array');
  if (!property) return;
  Reflect.deleteProperty(globalThis, 'Float16Array');
  try {
    new runtime.Tensor('uint8', new Uint8Array(1));
  } finally {
    Object.defineProperty(globalThis, 'Float16Array', property);
  }
}

/** The native package is optional: npm drops it where its install script fails, and some platforms have no build. */
async function loadRuntime(): Promise<{ runtime: typeof Runtime; backend: Backend }> {
  // Otherwise the library starts its telemetry, which also leaves a file in the temporary folder.
  process.env.ORT_DISABLE_TELEMETRY ??= '1';
  const native: Backend = 'onnxruntime-node';
  const runtime: typeof Runtime | undefined = await import(native as string).catch(() => undefined);
  if (!runtime) return { runtime: await import('onnxruntime-web'), backend: 'onnxruntime-web' };
  hideFloat16Array(runtime);
  return { runtime, backend: native };
}

/** Only this provider is listed, so that the runtime fails where it cannot start it. */
function providerFor(device: string, runtime: typeof Runtime, backend: Backend): string {
  const provider = device.toLowerCase();
  if (isCpu(provider)) return provider;
  if (backend === 'onnxruntime-web') throw new UsageError(`--device ${device}: ${NATIVE_ABSENT}`);
  const { listSupportedBackends } = runtime as typeof Runtime & { listSupportedBackends(): { name: string }[] };
  const providers = listSupportedBackends().map(({ name }) => name);
  if (providers.includes(provider)) return provider;
  throw new UsageError([
    `--device ${device}: ONNX Runtime has no such provider on this platform. It has ${providers.join(', ')}.`,
    "For OpenVINO's devices, add --runtime openvino.",
  ]);
}

async function open(model: Model, { device = 'cpu', threads }: RuntimeOptions): Promise<RuntimeSession> {
  const { path } = model;
  const { runtime, backend } = await loadRuntime();
  const provider = providerFor(device, runtime, backend);
  const place = isCpu(device) ? '' : ` on ${device}`;
  const failed = (action: string) => (cause: unknown) => {
    throw new DataError(`${backend} cannot ${action} ${path}${place}: ${messageOf(cause)}`, { cause });
  };
  // Threads that spin while they wait for work double the CPU time, and starve each other on a busy machine.
  const options = {
    executionProviders: [provider],
    logSeverityLevel: 4,
    intraOpNumThreads: threads ?? 0,
    extra: { session: { intra_op: { allow_spinning: '0' } } },
  } as const;
  const session = await (backend === 'onnxruntime-node'
    ? runtime.InferenceSession.create(path, options)
    : runtime.InferenceSession.create(readFileSync(path), options)
  ).catch(failed('load'));

  // Maps and sequences, as in scikit-learn's probabilities, cannot be returned, and asking for one fails the run.
  const tensorOutputs = session.outputMetadata.filter(({ isTensor }) => isTensor).map(({ name }) => name);
  if (tensorOutputs.length === 0) throw new DataError(`${path} gives only maps or sequences, and no tensor.`);

  const toRuntime = ({ dtype, data, shape }: Batch) => {
    const tensor = new runtime.Tensor(dtype, data as never, shape);
    // A host program that used the runtime before us has made it see Float16Array after all.
    return backend === 'onnxruntime-node' ? Object.defineProperty(tensor, 'data', { value: data }) : tensor;
  };
  return {
    backend,
    warnings: backend === 'onnxruntime-web' ? [SLOW_BACKEND_NOTE] : [],
    close: () => session.release(),
    async run(inputs) {
      const feeds = Object.fromEntries(inputsOf(model, inputs).map((batch) => [batch.port.name, toRuntime(batch)]));
      const results = await session.run(feeds, tensorOutputs).catch(failed('run'));
      const outputs = new Map<string, Batch>();
      for (const name of tensorOutputs) {
        const result = results[name];
        if (result?.type === 'string' && model.answersByName) {
          const data = Int32Array.from(result.data as string[], (answer) => model.classes?.indexOf(answer) ?? -1);
          outputs.set(name, { dtype: 'int32', shape: result.dims, data });
        }
        if (!result || !isDType(result.type)) continue;
        const data = viewAs(result.type, bytesOf(result.data as TensorData));
        outputs.set(name, { dtype: result.type, shape: result.dims, data });
      }
      return outputs;
    },
  };
}

export const onnxRuntime: ModelRuntime = {
  name: 'onnxruntime',
  formats: ['onnx'],
  hasDevices: true,
  obstacle: () => undefined,
  open,
};
