// Makes bundle/, which ships, and dist/, which has a module for each source file for the tests. tsc adds the types.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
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

/** Each part starts only when it is asked for. They are one file, so a user's stage shares its classes with a run. */
const PARTS = `parts = {
  library: () => require('./src/index.ts'),
  command: () => require('./src/cli/main.ts'),
  worker: () => require('./src/workers/worker.ts'),
};`;

/** The library exports all of zod, of which the stages use a fifth, so bundle/index.js takes it from the package. */
const wholeZodApart = {
  name: 'whole-zod-apart',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^zod$/ }, ({ importer }) =>
      importer === resolve('src/index.ts') ? { path: 'zod', namespace: 'apart' } : undefined,
    );
    onLoad({ filter: /^zod$/, namespace: 'apart' }, () => ({ contents: 'export let z;' }));
  },
};

const filesIn = (folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
const common = { platform: 'node', sourcemap: true, sourcesContent: false };

rmSync('bundle', { recursive: true, force: true });
// A module whose source has moved must not stay behind.
mkdirSync('dist', { recursive: true });
for (const path of filesIn('dist')) if (/\.(js|map|ts)$/.test(path)) rmSync(path);

await build({
  ...common,
  entryPoints: filesIn('src').filter((path) => /(?<!\.d)\.ts$/.test(path) && !path.includes('assembly')),
  outdir: 'dist',
  format: 'esm',
  banner: { js: "import '#test/fresh.js';" },
});

// Node takes about a millisecond to load a module, in every thread, and a run needs several hundred. One CommonJS file
// starts a small run with 28% less CPU time than ES modules in shared chunks.
const { dependencies, optionalDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
const { metafile } = await build({
  ...common,
  stdin: { contents: PARTS, resolveDir: '.' },
  outfile: 'bundle/tensorprep.cjs',
  format: 'cjs',
  bundle: true,
  external: Object.keys({ ...dependencies, ...optionalDependencies }).filter((name) => !JOINED.includes(name)),
  plugins: [wholeZodApart],
  // The caller says where the package is, because a program's bundler may move this code out of it.
  banner: {
    js: "'use strict'; let parts; module.exports = (function (require, placeInPackage) { if (parts) return parts;",
  },
  footer: { js: 'return parts; });' },
  define: { 'import.meta.url': 'placeInPackage' },
  minifyWhitespace: true,
  lineLimit: 120,
  metafile: true,
});

const names = Object.keys(createRequire(import.meta.url)('../bin/parts.js').library()).filter((name) => name !== 'z');
writeFileSync(
  'bundle/index.js',
  `import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import partsAt from './tensorprep.cjs';
const place = pathToFileURL(createRequire(import.meta.url).resolve('tensorprep')).href;
export { z } from 'zod';
export const { ${names.join(', ')} } = partsAt(createRequire(place), place).library();
`,
);

const packages = new Set(
  Object.keys(metafile.inputs).flatMap((path) => /.*node_modules\/(@.+?\/)?[^/]+/.exec(path)?.[0] ?? []),
);
const licences = [...packages].sort().map((folder) => {
  const name = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
  return `${folder.replace(/.*node_modules\//, '')}\n\n${readFileSync(`${folder}/${name}`, 'utf8')}`;
});
writeFileSync('bundle/LICENSES.txt', licences.join('\n\n'));
