import { findLibrary, type NativeLibrary } from '../native.js';

const OPENVINO: NativeLibrary = {
  fileName: /^(lib)?openvino_c(\.so[.\d]*|[.\d]*\.dylib|\.dll)$/,
  variable: 'TENSORPREP_OPENVINO',
  inPackage: 'openvino/libs',
  archive: {
    variable: 'INTEL_OPENVINO_DIR',
    folders: ['runtime/lib/*', 'runtime/lib/*/Release', 'runtime/bin/*/Release'],
  },
};

export const findOpenVino = (variables = process.env): string | undefined => findLibrary(OPENVINO, variables);
