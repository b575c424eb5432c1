// Joins the compiled modules into a few files. Node takes about a millisecond to load a module, in every thread, and a
// run needs some three hundred.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { build } from 'esbuild';

/** The pure JavaScript that every run loads. */
const JOINED = [
  'zod',
  'yaml',
  'commander',
  'p-queue',
  'npyjs',
  'pbf',
  'cli-progress',
  '@petamoriken/float16',
  'fastest-levenshtein',
];

/** The library exports all of zod, of which the stages use a fifth. */
const wholeZodApart = {
  name: 'whole-zod-apart',
  setup: ({ onResolve }) =>
    onResolve({ filter: /^zod$/ }, ({ importer }) =>
      importer === resolve('dist/index.js') ? { external: true } : undefined,
    ),
};

const { dependencies, optionalDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
rmSync('bundle', { recursive: true, force: true });
const { metafile } = await build({
  // The library is an entry too, so that a user's stage shares its classes with the command.
  entryPoints: { index: 'dist/index.js', main: 'dist/cli/main.js', worker: 'dist/run/worker.js' },
  outdir: 'bundle',
  external: Object.keys({ ...dependencies, ...optionalDependencies }).filter((name) => !JOINED.includes(name)),
  plugins: [wholeZodApart],
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  metafile: true,
  // CommonJS packages require Node's own modules.
  banner: { js: 'const require = process.getBuiltinModule;' },
});

const packages = new Set(
  Object.keys(metafile.inputs).flatMap((path) => /.*node_modules\/(@.+?\/)?[^/]+/.exec(path)?.[0] ?? []),
);
const licences = [...packages].sort().map((folder) => {
  const name = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
  return `${folder.replace(/.*node_modules\//, '')}\n\n${readFileSync(`${folder}/${name}`, 'utf8')}`;
});
writeFileSync('bundle/LICENSES.txt', licences.join('\n\n'));
