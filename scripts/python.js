import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

/** A Python that has these modules: the one that TENSORPREP_PYTHON names, else the checkout's .venv. */
export function findPython(modules) {
  const python = process.env.TENSORPREP_PYTHON ?? fileURLToPath(new URL('../.venv/bin/python', import.meta.url));
  const probe = 'import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, sys.argv[1:])))';
  return spawnSync(python, ['-c', probe, ...modules]).status === 0 ? python : undefined;
}
