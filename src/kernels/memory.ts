import { readFileSync } from 'node:fs';
import { DataError, UsageError } from '../errors.js';
import { packagePath } from '../package.js';

const PAGE = 65536;
/** The start of the memory is never reserved. It holds the kernels' own tables, and then the lasting block. */
const TABLE_BYTES = 2 * PAGE;
const LASTING_BYTES = 4 * PAGE;
const MAX_PAGES = 32767;
/** Kernels read and write whole vectors, so they may pass the end of a block by less than this. */
const OVERRUN = 64;

const LONG_COPY_BYTES = 1 << 14;

type Kernel = (...addressesAndSizes: number[]) => number;
type Kernels = Record<string, Kernel>;

let memory: WebAssembly.Memory | undefined;
let buffer: ArrayBufferLike = new ArrayBuffer(0);
/** Growing makes a new buffer object for the same memory. */
const buffers = new WeakSet<object>();
let heap: Uint8Array = new Uint8Array(0);
let words: Int32Array = new Int32Array(0);
let instance: Kernels | undefined;
let bottom = TABLE_BYTES + LASTING_BYTES + OVERRUN;
let top = bottom;

/** For a kernel that gives several numbers; usable once a block has been reserved or a kernel looked up. */
export let results: Float64Array = new Float64Array(0);

function adopt(grown: ArrayBufferLike): void {
  buffer = grown;
  buffers.add(grown);
  heap = new Uint8Array(grown);
  words = new Int32Array(grown);
}

/** Made on first use, because Node sets 10 GB of addresses aside for it. */
function kernelMemory(): WebAssembly.Memory {
  if (memory) return memory;
  try {
    // Shared, though no other thread sees it: growing a shared memory leaves earlier views of it valid.
    memory = new WebAssembly.Memory({ initial: 64, maximum: MAX_PAGES, shared: true });
  } catch (cause) {
    throw new UsageError(
      [
        'the limit on virtual memory (ulimit -v) is too low. Node sets aside 10 GB of addresses in each thread, and uses few of them.',
        'Raise the limit, or set NODE_OPTIONS=--disable-wasm-trap-handler, which gives the same bytes a little more slowly.',
      ],
      { cause },
    );
  }
  adopt(memory.buffer);
  results = new Float64Array(buffer, TABLE_BYTES - 64, 8);
  return memory;
}

/** A function that `assembly/index.ts` exports. */
export function kernel(name: string): Kernel {
  instance ??= new WebAssembly.Instance(
    new WebAssembly.Module(readFileSync(packagePath('dist/kernels/kernels.wasm'))),
    { env: { memory: kernelMemory() } },
  ).exports as Kernels;
  const found = instance[name];
  if (!found) throw new Error(`kernels.wasm has no function ${name}. Run "npm run build".`);
  return found;
}

/** The address of a block that lives until the next `releaseAll`. */
export function reserve(bytes: number): number {
  const address = top;
  const end = address + Math.ceil(bytes / OVERRUN + 1) * OVERRUN;
  if (end > MAX_PAGES * PAGE) throw new DataError('needs more than the 2 GB of working memory that one sample may use');
  if (end > heap.length) {
    const growing = kernelMemory();
    growing.grow(Math.max(Math.ceil((end - buffer.byteLength) / PAGE), 0));
    adopt(growing.buffer);
  }
  top = end;
  return address;
}

/** Ends the life of every block, and of every tensor that is a view of one. */
export function releaseAll(): void {
  top = bottom;
}

/** Kernel memory for a file to be read into. */
export const kernelBytes = (bytes: number): Uint8Array => bytesAt(reserve(bytes), bytes);

/** A block that lives as long as the thread. No turn may be running. */
export function setAside(bytes: number): Uint8Array {
  releaseAll();
  const block = kernelBytes(bytes);
  bottom = top;
  return block;
}

/** Up to 256 KB that no release ends. It is the same memory each time. */
export function lastingBlock(bytes: number): Uint8Array {
  kernelMemory();
  return bytes <= LASTING_BYTES ? bytesAt(TABLE_BYTES, bytes) : new Uint8Array(bytes);
}

export const watermark = (): number => top;

/** Ends the life of the blocks reserved since the watermark was taken. */
export function releaseTo(mark: number): void {
  top = mark;
}

export function temporarily<T>(work: () => T): T {
  const mark = top;
  try {
    return work();
  } finally {
    top = mark;
  }
}

/** Not zeroed. Reusing this memory spares the page faults that fresh arrays would cost. */
export function scratchFloats(length: number): Float64Array {
  const address = reserve(length * 8);
  return new Float64Array(buffer, address, length);
}

export const isResident = (view: ArrayBufferView): boolean => buffers.has(view.buffer);

export const bytesAt = (address: number, length: number): Uint8Array => new Uint8Array(buffer, address, length);

export function copyIn(data: ArrayBufferView): number {
  // V8 copies into shared memory a byte at a time unless both ends are aligned alike.
  const address = reserve(data.byteLength + 8) + (data.byteOffset & 7);
  const bytes = data instanceof Uint8Array ? data : new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  // Even then it copies a word at a time, whereas filling with a pattern is one memcpy, and twice as fast.
  if (bytes.length >= LONG_COPY_BYTES) Buffer.from(buffer, address, bytes.length).fill(bytes);
  else heap.set(bytes, address);
  return address;
}

/** The address of these numbers as 32-bit integers, for a kernel that takes many. */
export function copyWords(values: readonly number[]): number {
  const address = reserve(values.length * 4);
  words.set(values, address / 4);
  return address;
}
