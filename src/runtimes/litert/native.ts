// The user's own LiteRT, as `pip install ai-edge-litert` brings it.
import { messageOf } from '../../errors.js';
import { itemAt } from '../../lists.js';
import { TfliteFile } from '../../models/tflite/schema.js';
import { findLibrary, type NativeLibrary } from '../native.js';
import { isInstalled, type Runtime } from '../runtime.js';
import { bindLiteRt, type LiteRtApi } from './native-api.js';
import { type LiteRtProgram, openLiteRt, unrankedOutput } from './session.js';

const LITERT: NativeLibrary = {
  fileName: /^(lib)?LiteRt\.(so|dylib|dll)$/,
  variable: 'TENSORPREP_LITERT',
  inPackage: 'ai_edge_litert',
};

export const findLiteRt = (variables = process.env): string | undefined => findLibrary(LITERT, variables);

/** Errors are kept for `errorsOf`, and not printed. */
const KEEP_ERRORS = 'error_reporter_mode = 2';

function compileProgram(api: LiteRtApi, file: Uint8Array, threads: number): LiteRtProgram {
  const releases: (() => void)[] = [];
  const close = () => {
    for (const release of releases.splice(0).reverse()) release();
  };
  function owned<Handle>(handle: Handle, destroy: (handle: Handle) => void): Handle {
    releases.push(() => destroy(handle));
    return handle;
  }
  const pinned = (bytes: Uint8Array) => owned(api.pinned(bytes), ({ free }) => free());
  const setting = (text: string) => pinned(Buffer.from(`${text}\n\0`)).pointer;

  function start(): LiteRtProgram {
    const parsed = new TfliteFile(file);
    const environment = owned(api.createEnvironment(), api.destroyEnvironment);
    const { pointer, view } = pinned(file);
    // The loader refuses what a fused LSTM needs. The interpreter, which reads the same memory later, runs it.
    const hidden = parsed.fusedStatePositions();
    for (const at of hidden) view[at] = 0;
    const model = owned(api.loadModel(environment, pointer, file.length), api.destroyModel);
    for (const at of hidden) view[at] = itemAt(file, at);
    const settings = { xnnpack: setting(`num_threads = ${threads}`), runtime_options_string: setting(KEEP_ERRORS) };
    const options = owned(api.createOptions(settings), api.destroyOptions);
    let compiled = api.compile(environment, model, options);
    releases.push(() => api.destroyCompiled(compiled));

    const signature = api.signatureOf(model, 0);
    const inputs = api.inputsOf(environment, signature, compiled);
    const outputs = api.outputsOf(environment, signature, compiled);
    const inputBuffers = inputs.map(({ buffer }) => owned(buffer, api.destroyBuffer));
    const outputBuffers = outputs.map(({ buffer }) => owned(buffer, api.destroyBuffer));
    const keepsState = parsed.keepsState();
    let isUsed = false;
    return {
      close,
      async run(given) {
        // No sample may depend on the one before it, and compiling anew is the only reset that the C API has.
        if (keepsState && isUsed) {
          const fresh = api.compile(environment, model, options);
          api.destroyCompiled(compiled);
          compiled = fresh;
        }
        isUsed = true;
        for (const { name, bytes } of inputs) bytes.set(given[Number(name)] ?? new Uint8Array(bytes.length));
        try {
          api.run(compiled, 0, inputs.length, inputBuffers, outputs.length, outputBuffers);
        } catch (cause) {
          const reasons = api.errorsOf(compiled);
          api.clearErrors(compiled);
          throw reasons ? new Error(String(reasons), { cause }) : cause;
        }
        return new Map(outputs.map(({ name, bytes }) => [Number(name), bytes.slice()]));
      },
    };
  }
  try {
    return start();
  } catch (error) {
    close();
    throw error;
  }
}

const bound = new Map<string, LiteRtApi>();

/** The bound library, or the reason why there is none. */
function loadLibrary(): LiteRtApi | string {
  const path = findLiteRt();
  const named = process.env[LITERT.variable];
  if (!path && named)
    return `${LITERT.variable} names ${named}, which holds no LiteRt library: "pip install ai-edge-litert" puts it in ai_edge_litert`;
  if (!path)
    return `native LiteRT was not found: "pip install ai-edge-litert" in an active virtual environment, or set ${LITERT.variable} to the folder of its library`;
  if (!isInstalled('koffi')) return 'native LiteRT needs the package koffi: npm install koffi';
  try {
    const api = bound.get(path) ?? bindLiteRt(path);
    bound.set(path, api);
    return api;
  } catch (error) {
    return `${path} cannot be used (${messageOf(error)}): "pip install --upgrade ai-edge-litert" brings one that can`;
  }
}

export const liteRtNative: Runtime = {
  name: 'litert-native',
  formats: ['tflite'],
  hasDevices: false,
  isAskedFor: () => Boolean(process.env[LITERT.variable]),
  obstacle(model) {
    const api = loadLibrary();
    return typeof api === 'string' ? api : unrankedOutput(model);
  },
  open(model, { threads = 1 }) {
    const api = loadLibrary() as LiteRtApi;
    return openLiteRt(model, 'litert-native', async (file) => compileProgram(api, file, threads));
  },
};
