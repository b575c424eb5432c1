// Joins the compiled modules into one script, and saves its bytecode; bin/load.js loads both. Node takes about a
// millisecond to load a module, in every thread, and a run needs several hundred.
import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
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

/** Each part starts only when it is asked for. They are one script, so a user's stage shares its classes with a run. */
const PARTS = `module.exports = {
  library: () => require('./dist/index.js'),
  command: () => require('./dist/cli/main.js'),
  worker: () => require('./dist/workers/worker.js'),
};`;

/** The library exports all of zod, of which the stages use a fifth, so bundle/index.js takes it from the package. */
const wholeZodApart = {
  name: 'whole-zod-apart',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^zod$/ }, ({ importer }) =>
      importer === resolve('dist/index.js') ? { path: 'zod', namespace: 'apart' } : undefined,
    );
    onLoad({ filter: /^zod$/, namespace: 'apart' }, () => ({ contents: 'export let z;' }));
  },
};

const { dependencies, optionalDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
const { metafile, outputFiles } = await build({
  stdin: { contents: PARTS, resolveDir: '.' },
  external: Object.keys({ ...dependencies, ...optionalDependencies }).filter((name) => !JOINED.includes(name)),
  plugins: [wholeZodApart],
  bundle: true,
  format: 'cjs',
  platform: 'node',
  define: { 'import.meta.url': 'bundleUrl' },
  minifyWhitespace: true,
  lineLimit: 120,
  metafile: true,
  write: false,
});
const body = outputFiles[0].text
  .replace(/(?<![\w.])import\(/g, 'importModule(')
  // Text that is all ASCII needs no decoding, and half the memory. esbuild leaves regular expressions as they are.
  .replace(/[^\0-\x7f]/g, (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, '0')}`);
rmSync('bundle', { recursive: true, force: true });
mkdirSync('bundle');
writeFileSync(
  'bundle/tensorprep.js',
  `(function (require, importModule, bundleUrl) { 'use strict'; const module = {};\n${body}\nreturn module.exports; })`,
);

const names = Object.keys(createRequire(import.meta.url)('../bin/load.js').library()).filter((name) => name !== 'z');
writeFileSync(
  'bundle/index.js',
  `import parts from '../bin/load.js';\nexport { z } from 'zod';\nexport const { ${names.join(', ')} } = parts.library();\n`,
);
spawnSync(process.execPath, ['scripts/save-bytecode.js'], { stdio: ['ignore', 'ignore', 'inherit'] });

const packages = new Set(
  Object.keys(metafile.inputs).flatMap((path) => /.*node_modules\/(@.+?\/)?[^/]+/.exec(path)?.[0] ?? []),
);
const licences = [...packages].sort().map((folder) => {
  const name = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
  return `${folder.replace(/.*node_modules\//, '')}\n\n${readFileSync(`${folder}/${name}`, 'utf8')}`;
});
writeFileSync('bundle/LICENSES.txt', licences.join('\n\n'));
