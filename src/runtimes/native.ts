// Finds the C library of a runtime that the user has installed. koffi calls it without any compiled code of ours.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, delimiter, join } from 'node:path';

const RTLD_LAZY = 1;

type NativeFunction = (...values: unknown[]) => unknown;

/** The part of koffi that is used. It is an optional package, so its own types may be absent. */
interface Koffi {
  load(path: string | null): { func(name: string, result: string, parameters: unknown[]): NativeFunction };
  struct(members: Record<string, string>): unknown;
  pointer(type: unknown): unknown;
  out(type: unknown): unknown;
  proto(result: string, parameters: string[]): unknown;
  register(callback: () => void, type: unknown): unknown;
  alloc(type: string, length: number): unknown;
  free(pointer: unknown): void;
  view(pointer: unknown, length: number): ArrayBuffer;
}

/** `statusError` words a status that is not 0. */
export function bindLibrary(path: string, prefix: string, statusError: (status: unknown, name: string) => Error) {
  const koffi: Koffi = createRequire(import.meta.url)('koffi');
  const library = koffi.load(path);
  // koffi unloads a library when Node ends, before the exit handlers that point into it have run. This keeps it loaded.
  if (process.platform !== 'win32') koffi.load(null).func('dlopen', 'void *', ['str', 'int'])(path, RTLD_LAZY);
  const func = (name: string, result: string, ...parameters: unknown[]) =>
    library.func(prefix + name, result, parameters);
  const checked = (name: string, ...parameters: unknown[]) => {
    const call = func(name, 'int', ...parameters);
    return (...values: unknown[]) => {
      const status = call(...values);
      if (status !== 0) throw statusError(status, prefix + name);
    };
  };
  /** For a function that gives its result through a last parameter. */
  const giving = (type: unknown, name: string, ...parameters: unknown[]): NativeFunction => {
    const call = checked(name, ...parameters, koffi.out(koffi.pointer(type)));
    return (...values) => {
      const result = [null];
      call(...values, result);
      return result[0];
    };
  };
  return { koffi, func, checked, giving };
}

export interface NativeLibrary {
  fileName: RegExp;
  /** The variable that names the library or its folder. */
  variable: string;
  /** Its folder below Python's site-packages. */
  inPackage: string;
  /** The variable that names the maker's archive, and the library's folders below that. */
  archive?: { variable: string; folders: readonly string[] };
}

const SYSTEM_FOLDERS = ['/usr/local/lib', '/usr/lib', '/usr/lib64', '/opt/homebrew/lib'];
const LOADER_CACHE = '/etc/ld.so.cache';

function entriesOf(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch {
    return [];
  }
}

/** The folders below `root` that the patterns name. A `*` stands for any one folder. */
function below(root: string | undefined, patterns: readonly string[]): string[] {
  const step = (folders: string[], part: string) =>
    folders.flatMap((folder) => (part === '*' ? entriesOf(folder) : [part]).map((name) => join(folder, name)));
  return root ? patterns.flatMap((pattern) => pattern.split('/').reduce(step, [root])) : [];
}

/** Linux's list of the system's libraries holds their paths as plain strings. */
const loaderPaths = () => (existsSync(LOADER_CACHE) ? readFileSync(LOADER_CACHE, 'latin1').split('\0') : []);

/** The library's path. Where its variable is set, no other installation stands in for the one that it names. */
export function findLibrary(library: NativeLibrary, variables: NodeJS.ProcessEnv): string | undefined {
  const { fileName, inPackage, archive } = library;
  const libraryIn = (folders: readonly string[]) =>
    folders.flatMap((folder) =>
      entriesOf(folder).flatMap((name) => (fileName.test(name) ? join(folder, name) : [])),
    )[0];
  // pip's folders, then conda's.
  const inEnvironment = [`lib/*/site-packages/${inPackage}`, `Lib/site-packages/${inPackage}`, 'lib', 'Library/bin'];
  const named = variables[library.variable];
  if (named) {
    if (fileName.test(basename(named)) && existsSync(named)) return named;
    return libraryIn(below(named, ['.', 'libs', ...(archive?.folders ?? []), ...inEnvironment]));
  }
  const searched = process.platform === 'win32' ? ['PATH'] : ['LD_LIBRARY_PATH', 'DYLD_LIBRARY_PATH'];
  return (
    libraryIn([
      ...below(variables.VIRTUAL_ENV, inEnvironment),
      ...below(variables.CONDA_PREFIX, inEnvironment),
      ...(archive ? below(variables[archive.variable], archive.folders) : []),
      ...searched.flatMap((name) => variables[name]?.split(delimiter) ?? []),
    ]) ??
    loaderPaths().find((path) => path.startsWith('/') && fileName.test(basename(path))) ??
    libraryIn(SYSTEM_FOLDERS)
  );
}
