// Runs an IR through OpenVINO's C API, which koffi calls without any compiled code of ours.
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { DataError, messageOf } from '../errors.js';
import type { Model, Port } from '../models/model.js';
import { bytesOf, type DType, fromNumbers, isDType, sizeOf, toNumbers, viewAs } from '../tensor/dtype.js';
import { elementCount } from '../tensor/tensor.js';
import { findOpenVino } from './openvino-library.js';
import { type Batch, inputsOf, isInstalled, type Runtime, type RuntimeOptions, type Session } from './runtime.js';

const OLDEST_IR = 10;

/** The part of koffi that is used. It is an optional package, so its own types may be absent. */
interface Koffi {
  load(path: string): { func(name: string, result: string, parameters: unknown[]): (...values: unknown[]) => unknown };
  struct(members: Record<string, string>): unknown;
  pointer(type: unknown): unknown;
  out(type: unknown): unknown;
  view(pointer: unknown, length: number): ArrayBuffer;
}

/** OpenVINO puts the lines of its own source before the reason. */
const reasonIn = (message: string) =>
  message
    .replace(/(Exception from|Check '.*' failed at) \S+:\d+:/g, '')
    .replace(/\s+/g, ' ')
    .trim();

function bind(path: string) {
  const koffi: Koffi = createRequire(import.meta.url)('koffi');
  const library = koffi.load(path);
  const lastError = library.func('ov_get_last_err_msg', 'str', []);
  const checked = (name: string, ...parameters: unknown[]) => {
    const call = library.func(`ov_${name}`, 'int', parameters);
    return (...values: unknown[]) => {
      const status = call(...values);
      if (status !== 0) throw new Error(reasonIn(String(lastError() ?? `status ${status}`)));
    };
  };
  /** For a function that gives its result through a last parameter. */
  const giving = (type: unknown, name: string, ...parameters: unknown[]) => {
    const call = checked(name, ...parameters, koffi.out(koffi.pointer(type)));
    return (...values: unknown[]): unknown => {
      const result = [null];
      call(...values, result);
      return result[0];
    };
  };
  const shapeType = koffi.struct({ rank: 'int64_t', dims: 'void *' });
  const getShape = checked('tensor_get_shape', 'void *', koffi.out(koffi.pointer(shapeType)));
  const freeShape = library.func('ov_shape_free', 'int', [koffi.pointer(shapeType)]);
  const setShape = checked('tensor_set_shape', 'void *', shapeType);
  const byteSize = giving('size_t', 'tensor_get_byte_size', 'void *');
  const address = giving('void *', 'tensor_data', 'void *');
  const compile = checked(
    'core_compile_model_from_file',
    'void *',
    'str',
    'str',
    'size_t',
    koffi.out('void **'),
    '...',
  );
  const free = (kind: string) => library.func(`ov_${kind}_free`, 'void', ['void *']);
  return {
    createCore: giving('void *', 'core_create'),
    compile(core: unknown, model: string, device: string, properties: string[]): unknown {
      const result = [null];
      compile(core, model, device, properties.length, result, ...properties.flatMap((text) => ['str', text]));
      return result[0];
    },
    createRequest: giving('void *', 'compiled_model_create_infer_request', 'void *'),
    input: giving('void *', 'infer_request_get_input_tensor_by_index', 'void *', 'size_t'),
    output: giving('void *', 'infer_request_get_output_tensor_by_index', 'void *', 'size_t'),
    infer: checked('infer_request_infer', 'void *'),
    shapeOf(tensor: unknown): number[] {
      const shape = { rank: 0, dims: null };
      getShape(tensor, shape);
      if (Number(shape.rank) === 0) return [];
      const lengths = Array.from(new BigInt64Array(koffi.view(shape.dims, 8 * Number(shape.rank))), Number);
      freeShape(shape);
      return lengths;
    },
    reshape: (tensor: unknown, shape: readonly number[]) =>
      setShape(tensor, { rank: shape.length, dims: BigInt64Array.from(shape, BigInt) }),
    /** The tensor's own memory. */
    bytesOf(tensor: unknown): Uint8Array {
      const size = Number(byteSize(tensor));
      return size > 0 ? new Uint8Array(koffi.view(address(tensor), size)) : new Uint8Array();
    },
    freeTensor: free('tensor'),
    freeRequest: free('infer_request'),
    freeCompiled: free('compiled_model'),
    freeCore: free('core'),
  };
}

/**
 * The type that a tensor really has. OpenVINO gives the ports of a version 10 IR 32 bits, whatever the file says.
 * Its size tells, whereas the numbers of the C API's types have changed between releases.
 */
function realType(declared: DType, bytes: Uint8Array, shape: readonly number[]): DType {
  if (bytes.length === elementCount(shape) * sizeOf(declared)) return declared;
  return declared.endsWith('int64') ? 'int32' : 'float32';
}

function sessionOf(model: Model, library: string, device: string) {
  const api = bind(library);
  const core = api.createCore();
  // A CPU that has bfloat16 would otherwise compute in it.
  const precision = device === 'CPU' ? ['INFERENCE_PRECISION_HINT', 'f32'] : [];
  let compiled: unknown;
  try {
    compiled = api.compile(core, model.path, device, precision);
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
    const [shape, bytes] = [api.shapeOf(tensor), api.bytesOf(tensor)];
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

async function open(model: Model, { device = 'CPU' }: RuntimeOptions): Promise<Session> {
  const attempt = <T>(action: string, work: () => T): T => {
    try {
      return work();
    } catch (cause) {
      throw new DataError(`OpenVINO cannot ${action} ${model.path} on ${device}: ${messageOf(cause)}`, { cause });
    }
  };
  let native: ReturnType<typeof sessionOf> | undefined = attempt('load', () =>
    sessionOf(model, findOpenVino() ?? '', device.toUpperCase()),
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
  format: 'openvino',
  hasDevices: true,
  obstacle({ version = OLDEST_IR, weights }) {
    if (version < OLDEST_IR) {
      return `inference needs an ONNX model or a newer IR: this one has version ${version}, and OpenVINO reads ${OLDEST_IR} and later`;
    }
    if (weights && !existsSync(weights)) return `running the IR needs its weights, and ${weights} does not exist`;
    if (!isInstalled('koffi')) return 'running an IR needs the package koffi: npm install koffi';
    if (findOpenVino()) return undefined;
    const named = process.env.TENSORPREP_OPENVINO;
    return named
      ? `TENSORPREP_OPENVINO names ${named}, which holds no openvino_c library: "pip install openvino" puts it in openvino/libs`
      : 'running an IR needs OpenVINO: "pip install openvino" in an active virtual environment, or set TENSORPREP_OPENVINO to the folder of its C library';
  },
  open,
};
