import { suggest, UsageError } from '../errors.js';
import type { Model } from '../models/model.js';
import { liteRtNative } from './litert/native.js';
import { liteRt } from './litert/wasm.js';
import { onnxRuntime } from './onnx.js';
import { openVino } from './openvino/openvino.js';
import { isCpu, type Runtime, type RuntimeOptions, type Session } from './runtime.js';

export { dequantizeOutputs } from './dequantize.js';
export { type Backend, type Batch, isCpu, type RuntimeOptions, type Session } from './runtime.js';

/** Unless the user names one, the first that can run a model does. */
export const runtimes: readonly Runtime[] = [onnxRuntime, liteRtNative, liteRt, openVino];

const DEVICE_ONLY =
  'inference needs an ONNX model, a TFLite model or an OpenVINO IR, and this model runs only on its own device';

const namesOf = (some: readonly Runtime[]) => some.map(({ name }) => name);

/** Where none can run it, the last says why. */
function runtimeOf(model: Model, name?: string): Runtime | undefined {
  const fitting = runtimes.filter(({ formats }) => formats.includes(model.format));
  if (name === undefined || fitting.length === 0)
    return fitting.find((runtime) => runtime.isAskedFor?.() || !runtime.obstacle(model)) ?? fitting.at(-1);
  const named = fitting.find((runtime) => runtime.name === name.toLowerCase());
  if (!named) throw new UsageError(`--runtime ${name} does not run ${model.path}. ${suggest(name, namesOf(fitting))}`);
  return named;
}

/** Why the model cannot be run here, in one line with no full stop. Undefined where nothing is known to prevent it. */
export function whyNotRunnable(model: Model, name?: string): string | undefined {
  const runtime = runtimeOf(model, name);
  return runtime ? runtime.obstacle(model) : DEVICE_ONLY;
}

/** The runtime of this name, or else the best for the model's format. Throws where the model cannot be run here. */
export function requireRuntime(model: Model, name?: string): Runtime {
  const runtime = runtimeOf(model, name);
  if (!runtime) {
    throw new UsageError([
      `${DEVICE_ONLY}.`,
      `Give the one that ${model.path} was made from, or hold the files against it with "tensorprep check".`,
    ]);
  }
  const obstacle = runtime.obstacle(model);
  if (obstacle) throw new UsageError(`${obstacle}.`);
  return runtime;
}

export async function open(model: Model, options: RuntimeOptions = {}): Promise<Session> {
  const { device = 'cpu' } = options;
  const runtime = requireRuntime(model, options.runtime);
  if (!isCpu(device) && !runtime.hasDevices) {
    throw new UsageError(`--device ${device}: ${runtime.name} runs ${model.path} only on the CPU.`);
  }
  return { ...(await runtime.open(model, options)), device: isCpu(device) ? 'cpu' : device };
}
