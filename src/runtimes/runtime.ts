import { createRequire } from 'node:module';
import { DataError } from '../errors.js';
import type { Model, Port } from '../models/model.js';
import { elementCount, formatShape, formatSpec, type Tensor } from '../tensor/tensor.js';

export type Backend = 'onnxruntime-node' | 'onnxruntime-web' | 'litert' | 'litert-native' | 'openvino';

/** A model's whole input or output, with its batch axis. */
export type Batch = Omit<Tensor, 'axes'>;

export interface RuntimeOptions {
  /** The runtime's name, where several can run the model. */
  runtime?: string;
  /** The device to run on, by the runtime's name for it. The default is the CPU. */
  device?: string;
  /** How many threads one run may use on the CPU. By default the runtime chooses. */
  threads?: number;
}

/** A loaded model. */
export interface Session {
  backend: Backend;
  /** As the user named it, or `cpu`. */
  device: string;
  /** What the user should know about this runtime, such as that a slower one stood in. */
  warnings: string[];
  /** How many calls of `run` should be under way at once to keep it busy. By default one. */
  readonly concurrency?: number;
  /**
   * Takes the inputs and gives the numeric outputs under the names of the model's ports, in the model's order.
   * The outputs are the caller's to keep or free, so no buffer of theirs may be used again.
   * Quantised ones are as the model gave them: see `dequantizeOutputs`.
   */
  run(inputs: Record<string, Batch>): Promise<Map<string, Batch>>;
  close(): Promise<void>;
}

export type RuntimeSession = Omit<Session, 'device'>;

export interface Runtime {
  name: string;
  /** The formats of the models that it runs. */
  formats: readonly Model['format'][];
  /** Whether it can run on other devices than the CPU. */
  hasDevices: boolean;
  /** The user has pointed to it, so no other may stand in. */
  isAskedFor?(): boolean;
  /** One line that says what stands in the way of running this model, and what to do. It loads nothing heavy. */
  obstacle(model: Model): string | undefined;
  open(model: Model, options: RuntimeOptions): Promise<RuntimeSession>;
}

export const isCpu = (device = 'cpu'): boolean => device.toLowerCase() === 'cpu';

/** Whether an optional package is there, without loading it. */
export function isInstalled(specifier: string): boolean {
  try {
    return Boolean(createRequire(import.meta.url).resolve(specifier));
  } catch {
    return false;
  }
}

function fits({ dtype, shape, data }: Batch, port: Port): boolean {
  const lengths = port.shape ?? shape;
  const shaped = lengths.length === shape.length && shape.every((length, axis) => (lengths[axis] ?? length) === length);
  return shaped && dtype === port.dtype && data.length === elementCount(shape);
}

/** The inputs in the model's order. They are checked first, because a runtime that is handed bare bytes cannot do it. */
export function inputsOf(model: Model, given: Record<string, Batch>): (Batch & { port: Port })[] {
  return model.inputs.map((port) => {
    const batch = given[port.name];
    if (batch && fits(batch, port)) return { ...batch, port };
    const wanted = port.shape ? `${port.dtype} ${formatShape(port.shape)}` : port.dtype;
    const found = batch ? formatSpec(batch) : 'nothing';
    throw new DataError(`the input "${port.name}" of ${model.path} takes ${wanted}, and was given ${found}.`);
  });
}
