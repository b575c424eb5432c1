import { UsageError } from '../errors.js';
import type { Model } from '../models/model.js';
import { liteRt } from './litert.js';
import { onnxRuntime } from './onnx.js';
import { openVino } from './openvino.js';
import type { Runtime, RuntimeOptions, Session } from './runtime.js';

export { dequantizeOutputs } from './dequantize.js';
export type { Backend, Batch, RuntimeOptions, Session } from './runtime.js';

export const runtimes: readonly Runtime[] = [onnxRuntime, liteRt, openVino];

const DEVICE_ONLY =
  'inference needs an ONNX model, a TFLite model or an OpenVINO IR, and this model runs only on its own device';

const runtimeOf = (model: Model) => runtimes.find(({ format }) => format === model.format);

/** Why the model cannot be run here, in one line with no full stop. Undefined where nothing is known to prevent it. */
export function whyNotRunnable(model: Model): string | undefined {
  const runtime = runtimeOf(model);
  return runtime ? runtime.obstacle(model) : DEVICE_ONLY;
}

/** The runtime of a model's format. Throws where the model cannot be run here. */
export function requireRuntime(model: Model): Runtime {
  const runtime = runtimeOf(model);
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

export const isCpu = (device = 'cpu'): boolean => device.toLowerCase() === 'cpu';

export async function open(model: Model, options: RuntimeOptions = {}): Promise<Session> {
  const { device } = options;
  const runtime = requireRuntime(model);
  if (!isCpu(device) && !runtime.hasDevices) {
    throw new UsageError(`--device ${device}: ${runtime.name} runs ${model.path} only on the CPU.`);
  }
  return runtime.open(model, options);
}
