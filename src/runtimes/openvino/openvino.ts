import { existsSync } from 'node:fs';
import { DataError, messageOf } from '../../errors.js';
import type { Model, Port } from '../../models/model.js';
import { bytesOf, type DType, fromNumbers, isDType, sizeOf, toNumbers, viewAs } from '../../tensor/dtype.js';
import { elementCount } from '../../tensor/tensor.js';
import {
  type Batch,
  inputsOf,
  isInstalled,
  type Runtime,
  type RuntimeOptions,
  type RuntimeSession,
} from '../runtime.js';
import { bindOpenVino } from './api.js';
import { findOpenVino } from './library.js';

const OLDEST_IR = 10;

/**
 * The type that a tensor really has. OpenVINO gives the ports of a version 10 IR 32 bits, whatever the file says.
 * Its size tells, whereas the numbers of the C API's types have changed between releases.
 */
function realType(declared: DType, bytes: Uint8Array, shape: readonly number[]): DType {
  if (bytes.length === elementCount(shape) * sizeOf(declared)) return declared;
  return declared.endsWith('int64') ? 'int32' : 'float32';
}

function sessionOf(model: Model, library: string, device: string, threads?: number) {
  const api = bindOpenVino(library);
  const core = api.createCore();
  // A CPU that has bfloat16 would otherwise compute in it.
  const precision = device === 'CPU' ? ['INFERENCE_PRECISION_HINT', 'f32'] : [];
  // Sessions that each pin their threads would all choose the same cores.
  const sharing = threads ? ['INFERENCE_NUM_THREADS', String(threads), 'ENABLE_CPU_PINNING', 'NO'] : [];
  let compiled: unknown;
  try {
    compiled = api.compile(core, model.path, device, [...precision, ...sharing]);
  } finally {
    if (!compiled) api.freeCore(core);
  }
  const request = api.createRequest(compiled);

  const using = <T>(tensor: unknown, work: (tensor: unknown) => T): T => {
    try {
      return work(tensor);
    } finally {
      api.freeTensor(tensor);
    }
  };
  const write = (tensor: unknown, { dtype, shape, data }: Batch) => {
    if (api.shapeOf(tensor).join() !== shape.join()) api.reshape(tensor, shape);
    const bytes = api.bytesOf(tensor);
    const type = realType(dtype, bytes, shape);
    bytes.set(bytesOf(type === dtype ? data : fromNumbers(toNumbers(data, dtype), type)));
  };
  const read = (tensor: unknown, { dtype: declared }: Port): Batch | undefined => {
    if (!isDType(declared)) return undefined;
    const shape = api.shapeOf(tensor);
    const bytes = api.bytesOf(tensor);
    const dtype = realType(declared, bytes, shape);
    return { dtype, shape, data: viewAs(dtype, bytes.slice()) };
  };
  return {
    run(inputs: Batch[]): Map<string, Batch> {
      for (const [i, input] of inputs.entries()) using(api.input(request, i), (tensor) => write(tensor, input));
      api.infer(request);
      const outputs = new Map<string, Batch>();
      for (const [i, port] of model.outputs.entries()) {
        const batch = using(api.output(request, i), (tensor) => read(tensor, port));
        if (batch) outputs.set(port.name, batch);
      }
      return outputs;
    },
    close() {
      api.freeRequest(request);
      api.freeCompiled(compiled);
      api.freeCore(core);
    },
  };
}

async function open(model: Model, { device = 'CPU', threads }: RuntimeOptions): Promise<RuntimeSession> {
  const attempt = <T>(action: string, work: () => T): T => {
    try {
      return work();
    } catch (cause) {
      throw new DataError(`OpenVINO cannot ${action} ${model.path} on ${device}: ${messageOf(cause)}`, { cause });
    }
  };
  let native: ReturnType<typeof sessionOf> | undefined = attempt('load', () =>
    sessionOf(model, findOpenVino() ?? '', device.toUpperCase(), threads),
  );
  return {
    backend: 'openvino',
    warnings: [],
    async run(given) {
      const inputs = inputsOf(model, given);
      return attempt('run', () => {
        if (!native) throw new Error('the session is closed');
        return native.run(inputs);
      });
    },
    async close() {
      native?.close();
      native = undefined;
    },
  };
}

export const openVino: Runtime = {
  name: 'openvino',
  formats: ['openvino', 'onnx'],
  hasDevices: true,
  obstacle({ format, version = OLDEST_IR, weights }) {
    if (format === 'openvino' && version < OLDEST_IR) {
      return `inference needs an ONNX model or a newer IR: this one has version ${version}, and OpenVINO reads ${OLDEST_IR} and later`;
    }
    if (weights && !existsSync(weights)) return `running the IR needs its weights, and ${weights} does not exist`;
    if (!isInstalled('koffi')) return 'OpenVINO needs the package koffi: npm install koffi';
    if (findOpenVino()) return undefined;
    const named = process.env.TENSORPREP_OPENVINO;
    return named
      ? `TENSORPREP_OPENVINO names ${named}, which holds no openvino_c library: "pip install openvino" puts it in openvino/libs`
      : 'running this model needs OpenVINO: "pip install openvino" in an active virtual environment, or set TENSORPREP_OPENVINO to the folder of its C library';
  },
  open,
};
