import type { Model } from '../models/model.js';
import type { Tensor } from '../tensor/tensor.js';

export type Backend = 'onnxruntime-node' | 'onnxruntime-web' | 'litert' | 'openvino';

/** A model's whole input or output, with its batch axis. */
export type Batch = Omit<Tensor, 'axes'>;

export interface RuntimeOptions {
  /** The device to run on. The default is CPU, and only OpenVINO has others. */
  device?: string;
}

/** A loaded model. */
export interface Session {
  backend: Backend;
  /** What the user should know about this runtime, such as that a slower one stood in. */
  warnings: string[];
  /**
   * Takes the inputs and gives the numeric outputs under the names of the model's ports, in the model's order.
   * The outputs are the caller's to keep. Quantised ones are as the model gave them: see `dequantizeOutputs`.
   */
  run(inputs: Record<string, Batch>): Promise<Map<string, Batch>>;
  close(): Promise<void>;
}

export interface Runtime {
  /** The format of the models that it runs. */
  format: Model['format'];
  /** Whether it can run on other devices than the CPU. */
  hasDevices: boolean;
  /** One line that says what stands in the way of running this model, and what to do. It loads nothing heavy. */
  obstacle(model: Model): string | undefined;
  open(model: Model, options: RuntimeOptions): Promise<Session>;
}
