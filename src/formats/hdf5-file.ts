// Opens HDF5 files with h5wasm, which reads them a piece at a time through `Bytes`.
import type * as H5wasm from 'h5wasm';
import { DataError, messageOf, TensorprepError } from '../errors.js';
import { type Bytes, bufferOf } from './bytes.js';

const SIGNATURE = '\x89HDF\r\n\x1a\n';

export type Hdf5Library = typeof H5wasm;

/** Runs `use` on the open file. What it gets from the file must not be kept beyond the call. */
export type WithHdf5 = <T>(use: (file: H5wasm.File, library: Hdf5Library) => T) => T;

/** The signature may follow a block of the writer's own, whose size is a power of two from 512. */
export function isHdf5(bytes: Bytes): boolean {
  for (let at = 0; at + 8 <= bytes.size; at = Math.max(512, 2 * at))
    if (bufferOf(bytes.read(at, 8)).toString('latin1') === SIGNATURE) return true;
  return false;
}

interface Mount {
  identity: unknown;
  bytes: Bytes;
  path: string;
  file?: H5wasm.File;
}

/** Each thread keeps its last file open, since a group of a million datasets is slow to open again for each. */
let current: Mount | undefined;
let mounts = 0;
let loading: Promise<Hdf5Library> | undefined;

/** The build for browsers has a file system of its own, so a file's links cannot lead it to any other file. */
async function load(): Promise<Hdf5Library> {
  const library = await import('h5wasm');
  // Without this, a dataset that cannot be read comes as zeros.
  (await library.ready).activate_throwing_error_handler();
  return library;
}

/** The part of Emscripten's file node that reading goes through. */
interface FileNode {
  usedBytes: number;
  stream_ops: object;
}

function mount({ Module: { FS } }: Hdf5Library, bytes: Bytes, identity: unknown): Mount {
  const mounted = { identity, bytes, path: `/${mounts++}` };
  FS.writeFile(mounted.path, '');
  const node = FS.lookupPath(mounted.path, {}).node as unknown as FileNode;
  node.usedBytes = bytes.size;
  node.stream_ops = {
    ...node.stream_ops,
    read(_stream: unknown, heap: Int8Array, address: number, wanted: number, position: number) {
      const length = Math.min(wanted, mounted.bytes.size - position);
      if (length > 0) mounted.bytes.read(position, length, new Uint8Array(heap.buffer, address, length));
      return Math.max(length, 0);
    },
  };
  return mounted;
}

function unmount({ Module: { FS } }: Hdf5Library): void {
  const old = current;
  current = undefined;
  if (!old) return;
  FS.unlink(old.path);
  try {
    old.file?.close();
  } catch {
    // A damaged file may refuse to close, and has been reported already.
  }
}

/** The library's error is a trace of many lines, whose last entry names the cause. */
const causeOf = (error: unknown) =>
  [...messageOf(error).matchAll(/line \d+ in \w+\(\): (.*)/g)].at(-1)?.[1] ?? messageOf(error).split('\n')[0];

/** Gives a function that opens a file. Files with the same `identity` are taken to be the same file. */
export async function hdf5Opener(): Promise<(bytes: Bytes, identity?: string) => WithHdf5> {
  loading ??= load();
  const library = await loading;
  return (bytes, identity) => (use) => {
    try {
      if (current?.identity !== (identity ?? bytes)) unmount(library);
      current ??= mount(library, bytes, identity ?? bytes);
      current.bytes = bytes;
      current.file ??= new library.File(current.path, 'r');
      return use(current.file, library);
    } catch (cause) {
      if (cause instanceof TensorprepError) throw cause;
      unmount(library);
      throw new DataError(`is a truncated or damaged HDF5 file (${causeOf(cause)})`, { cause });
    }
  };
}
