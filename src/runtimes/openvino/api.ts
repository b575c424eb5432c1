// The functions of OpenVINO's C API that inference needs.
import { bindLibrary } from '../native.js';

/** OpenVINO puts the lines of its own source before the reason. */
const reasonIn = (message: string) =>
  message
    .replace(/(Exception from|Check '.*' failed at) \S+:\d+:/g, '')
    .replace(/\s+/g, ' ')
    .trim();

/** A function that fails throws OpenVINO's own reason. */
export function bindOpenVino(path: string) {
  const { koffi, func, checked, giving } = bindLibrary(
    path,
    'ov_',
    (status): Error => new Error(reasonIn(String(lastError() ?? `status ${status}`))),
  );
  const lastError = func('get_last_err_msg', 'str');
  const shapeType = koffi.struct({ rank: 'int64_t', dims: 'void *' });
  const getShape = checked('tensor_get_shape', 'void *', koffi.out(koffi.pointer(shapeType)));
  const freeShape = func('shape_free', 'int', koffi.pointer(shapeType));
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
  const free = (kind: string) => func(`${kind}_free`, 'void', 'void *');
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
