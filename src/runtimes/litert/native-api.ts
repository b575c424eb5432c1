// The functions of LiteRT's C API that inference needs, as version 2.4 has them.
import { bindLibrary } from '../native.js';

const POINTER = 'void *';
const CPU = 1;
const INTEGER = 2;
/** An option of the environment is a tag, the type of its value and the value, in 8 bytes each. */
const ENVIRONMENT_OPTIONS = BigInt64Array.from(
  [
    [24, INTEGER, CPU], // Which accelerators to look for.
    [25, INTEGER, 4], // The least severity to print: none.
  ].flat(),
  BigInt,
);
/** A tensor's type is only passed on. It takes fewer bytes than this. */
const TYPE_BYTES = 256;

/** Throws where the library lacks a function. */
export function bindLiteRt(path: string) {
  const { koffi, func, checked, giving } = bindLibrary(
    path,
    'LiteRt',
    (status, name) => new Error(`${name} failed with status ${status}`),
  );
  // Releases from before this function have other parameters under the same names, and calling them would crash.
  func('GetRuntimeAbiVersion', 'int');

  const createEnvironment = giving(POINTER, 'CreateEnvironment', 'int', POINTER);
  const createOptions = giving(POINTER, 'CreateOptions');
  const setAccelerators = checked('SetOptionsHardwareAccelerators', POINTER, 'int');
  const createOpaque = giving(POINTER, 'CreateOpaqueOptions', 'str', POINTER, POINTER);
  // It must be given a destructor for a text, which we free ourselves.
  const leaveAlone = koffi.register(() => {}, koffi.pointer(koffi.proto('void', [POINTER])));
  const addOpaque = checked('AddOpaqueOptions', POINTER, POINTER);
  const readType = checked('GetRankedTensorType', POINTER, POINTER);
  const createBuffer = giving(POINTER, 'CreateManagedTensorBufferFromRequirements', POINTER, POINTER, POINTER);
  const addressOf = giving(POINTER, 'GetTensorBufferHostMemory', POINTER);
  const sizeOf = giving('size_t', 'GetTensorBufferPackedSize', POINTER);
  const destroyer = (kind: string) => func(`Destroy${kind}`, 'void', POINTER);

  /** Memory that stays where it is, for as long as LiteRT points into it. */
  function pinned(bytes: Uint8Array) {
    const pointer = koffi.alloc('uint8_t', bytes.length);
    const view = new Uint8Array(koffi.view(pointer, bytes.length));
    view.set(bytes);
    return { pointer, view, free: () => koffi.free(pointer) };
  }

  function portsOf(side: 'Input' | 'Output') {
    const count = giving('size_t', `GetNumSignature${side}s`, POINTER);
    const nameOf = giving('str', `GetSignature${side}Name`, POINTER, 'size_t');
    const tensorOf = giving(POINTER, `GetSignature${side}TensorByIndex`, POINTER, 'size_t');
    const needsOf = giving(POINTER, `GetCompiledModel${side}BufferRequirements`, POINTER, 'size_t', 'size_t');
    return (environment: unknown, signature: unknown, compiled: unknown) =>
      Array.from({ length: Number(count(signature)) }, (_, i) => {
        const type = new Uint8Array(TYPE_BYTES);
        readType(tensorOf(signature, i), type);
        const buffer = createBuffer(environment, type, needsOf(compiled, 0, i));
        const bytes = new Uint8Array(koffi.view(addressOf(buffer), Number(sizeOf(buffer))));
        return { name: String(nameOf(signature, i)), buffer, bytes };
      });
  }

  return {
    pinned,
    createEnvironment: () => createEnvironment(ENVIRONMENT_OPTIONS.length / 3, ENVIRONMENT_OPTIONS),
    loadModel: giving(POINTER, 'CreateModelFromBuffer', POINTER, POINTER, 'size_t'),
    /** `settings` are pinned TOML texts, by the names of their readers. */
    createOptions(settings: Record<string, unknown>): unknown {
      const options = createOptions();
      setAccelerators(options, CPU);
      for (const [name, text] of Object.entries(settings)) addOpaque(options, createOpaque(name, text, leaveAlone));
      return options;
    },
    compile: giving(POINTER, 'CreateCompiledModel', POINTER, POINTER, POINTER),
    signatureOf: giving(POINTER, 'GetModelSignature', POINTER, 'size_t'),
    inputsOf: portsOf('Input'),
    outputsOf: portsOf('Output'),
    run: checked('RunCompiledModel', POINTER, 'size_t', 'size_t', 'void **', 'size_t', 'void **'),
    errorsOf: giving('str', 'CompiledModelGetErrorMessages', POINTER),
    clearErrors: checked('CompiledModelClearErrors', POINTER),
    destroyBuffer: destroyer('TensorBuffer'),
    destroyCompiled: destroyer('CompiledModel'),
    destroyOptions: destroyer('Options'),
    destroyModel: destroyer('Model'),
    destroyEnvironment: destroyer('Environment'),
  };
}

export type LiteRtApi = ReturnType<typeof bindLiteRt>;
