// LiteRT's WebAssembly module. The package's public API refuses int8 and int64 tensors and wants a browser, so this
// uses the module beneath it. That interface is internal, which is why package.json pins the version.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { compileFunction } from 'node:vm';

/** The "compat" build does without relaxed SIMD, which Node 20 lacks. */
export const LITERT_SCRIPT = '@litertjs/core/wasm/litert_wasm_compat_internal.js';
const RELAXED_SCRIPT = '@litertjs/core/wasm/litert_wasm_internal.js';

/** A module whose one function calls i8x16.relaxed_swizzle. */
const RELAXED_PROBE = '0061736d010000000105016000017b030201000a0f010d004100fd0f4100fd0ffd80020b';

/** Relaxed SIMD may fuse a multiplication with an addition, which changes floats, so only models without any get it. */
const scriptFor = (hasFloats: boolean) =>
  !hasFloats && WebAssembly.validate(Buffer.from(RELAXED_PROBE, 'hex')) ? RELAXED_SCRIPT : LITERT_SCRIPT;

/** An object in the module's memory, which is not collected. */
interface Handle {
  delete(): void;
}

interface Vector<T> extends Handle {
  size(): number;
  get(index: number): T;
}

interface TensorType extends Handle {
  bytes(): number;
}

export interface TensorBuffer extends Handle {
  /** Gives the address of the data. */
  lock(mode: unknown): number;
  unlock(): void;
  packedSize(): number;
}

export interface LoadedModel extends Handle {
  getSignature(signature: number): Handle & Record<'inputNames' | 'outputNames', () => Vector<string>>;
  getInputTensorType(signature: number, input: number): TensorType;
}

export interface CompiledModel extends Handle {
  run(signature: number, inputs: TensorBuffer[]): TensorBuffer[] | Promise<TensorBuffer[]>;
}

export interface LiteRt {
  HEAPU8: Uint8Array;
  _malloc(size: number): number;
  _free(address: number): void;
  LiteRtEnvironment: { create(gpu: null): Handle };
  LiteRtTensorBuffer: {
    createManaged(environment: Handle, kind: unknown, type: TensorType, size: number): TensorBuffer;
  };
  LiteRtTensorBufferType: { HOST_MEMORY: unknown };
  LiteRtTensorBufferLockMode: { READ: unknown; WRITE: unknown };
  loadModel(environment: Handle, address: number, size: number): LoadedModel;
  compileModel(environment: Handle, model: LoadedModel, options: object): CompiledModel | Promise<CompiledModel>;
}

/** A new instance with a memory of its own, so that a model that breaks it harms no other. */
export function startLiteRt(hasFloats: boolean, log: (line: string) => void): Promise<LiteRt> {
  const path = createRequire(import.meta.url).resolve(scriptFor(hasFloats));
  // It is a CommonJS script inside an ES module package, so Node would load it neither way.
  const script = compileFunction(
    `${readFileSync(path, 'utf8')}\nreturn ModuleFactory;`,
    ['require', '__dirname', '__filename'],
    { filename: path },
  );
  return script(createRequire(path), dirname(path), path)({ print: log, printErr: log });
}

export function listOf<T>(vector: Vector<T>): T[] {
  const list = Array.from({ length: vector.size() }, (_, i) => vector.get(i));
  vector.delete();
  return list;
}
