// Finds the C library of the user's own OpenVINO.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';

const LIBRARY = /^(lib)?openvino_c(\.so[.\d]*|[.\d]*\.dylib|\.dll)$/;

/** Below a virtual or conda environment: pip's folders, then conda's. */
const IN_ENVIRONMENT = ['lib/*/site-packages/openvino/libs', 'Lib/site-packages/openvino/libs', 'lib', 'Library/bin'];
/** Below the folder of Intel's archive. */
const IN_ARCHIVE = ['runtime/lib/*', 'runtime/lib/*/Release', 'runtime/bin/*/Release'];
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

const libraryIn = (folders: readonly string[]) =>
  folders.flatMap((folder) => entriesOf(folder).flatMap((name) => (LIBRARY.test(name) ? join(folder, name) : [])))[0];

/** Linux's list of the system's libraries holds their paths as plain strings. */
const libraryOfLoader = () =>
  existsSync(LOADER_CACHE)
    ? readFileSync(LOADER_CACHE, 'latin1')
        .split('\0')
        .find((path) => path.startsWith('/') && LIBRARY.test(basename(path)))
    : undefined;

/** The library's path. Where TENSORPREP_OPENVINO is set, no other installation stands in for the one that it names. */
export function findOpenVino(variables: NodeJS.ProcessEnv = process.env): string | undefined {
  const named = variables.TENSORPREP_OPENVINO;
  if (named) {
    if (LIBRARY.test(basename(named)) && existsSync(named)) return named;
    return libraryIn(below(named, ['.', 'libs', ...IN_ARCHIVE, ...IN_ENVIRONMENT]));
  }
  const searched = process.platform === 'win32' ? ['PATH'] : ['LD_LIBRARY_PATH', 'DYLD_LIBRARY_PATH'];
  return (
    libraryIn([
      ...below(variables.VIRTUAL_ENV, IN_ENVIRONMENT),
      ...below(variables.CONDA_PREFIX, IN_ENVIRONMENT),
      ...below(variables.INTEL_OPENVINO_DIR, IN_ARCHIVE),
      ...searched.flatMap((name) => variables[name]?.split(delimiter) ?? []),
    ]) ??
    libraryOfLoader() ??
    libraryIn(SYSTEM_FOLDERS)
  );
}
