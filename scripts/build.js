// Makes bundle/, which ships, and dist/, through which tests import any source file. tsc then adds the types to dist/.
// Node takes about a millisecond to load a module, in every thread, and a run needs several hundred. So each of the two
// joins the source into one CommonJS file, which starts a small run with 28% less CPU time than ES modules in chunks.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve, sep } from 'node:path';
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

const { dependencies, optionalDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
const namesBelow = (folder) => readdirSync(folder, { recursive: true }).map((name) => name.replaceAll(sep, '/'));

/** The library exports all of zod, of which the stages use a fifth, so its entry takes that from the package. */
const wholeZodApart = {
  name: 'whole-zod-apart',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^zod$/ }, ({ importer }) =>
      importer === resolve('src/index.ts') ? { path: 'zod', namespace: 'apart' } : undefined,
    );
    onLoad({ filter: /^zod$/, namespace: 'apart' }, () => ({ contents: 'export let z;' }));
  },
};

/** Importing a source file changes nothing outside it, so one whose exports go unused can be left out. */
const onlyWhatIsUsed = {
  name: 'only-what-is-used',
  setup({ onResolve }) {
    onResolve({ filter: /^\.\.?\// }, ({ path, importer, resolveDir }) =>
      importer.endsWith('.ts')
        ? { path: resolve(resolveDir, path.replace(/\.js$/, '.ts')), sideEffects: false }
        : undefined,
    );
  },
};

/**
 * Writes a module that exports a function. Given a place one folder deep in the package, that returns an object with a
 * function for each part, which starts it. The caller gives the place, because a bundler may move this code.
 */
function joinSources(parts, outfile, options) {
  const starters = Object.entries(parts).map(([part, source]) => `'${part}': () => require('./src/${source}')`);
  return build({
    stdin: { contents: `parts = { ${starters.join(',\n')} };`, resolveDir: '.' },
    outfile,
    bundle: true,
    format: 'cjs',
    platform: 'node',
    external: Object.keys({ ...dependencies, ...optionalDependencies }).filter((name) => !JOINED.includes(name)),
    banner: {
      js: "'use strict'; let parts; module.exports = (function (require, placeInPackage) { if (parts) return parts;",
    },
    footer: { js: 'return parts; });' },
    define: { 'import.meta.url': 'placeInPackage' },
    sourcemap: true,
    sourcesContent: false,
    metafile: true,
    ...options,
  });
}

/** The names that each source file exports, by its path below src/. */
async function readExports() {
  const sources = namesBelow('src').filter((name) => /(?<!\.d)\.ts$/.test(name) && !name.includes('assembly/'));
  const entryPoints = sources.map((name) => `src/${name}`);
  const { metafile } = await build({ entryPoints, outdir: 'dist', format: 'esm', metafile: true, write: false });
  return new Map(Object.values(metafile.outputs).map((output) => [output.entryPoint.slice(4), output.exports]));
}

async function writeDist(exported) {
  mkdirSync('dist', { recursive: true });
  // A module whose source has moved must not stay behind.
  for (const name of namesBelow('dist')) if (/\.(js|map|ts)$/.test(name)) rmSync(join('dist', name));
  await joinSources(Object.fromEntries([...exported.keys()].map((name) => [name, name])), 'dist/sources.cjs');
  for (const [source, names] of exported) {
    const path = join('dist', source.replace(/ts$/, 'js'));
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(
      path,
      `import { sources } from '#test/sources.js';\nexport const { ${names} } = sources['${source}']();\n`,
    );
  }
}

function writeLicences({ inputs }) {
  const packages = new Set(
    Object.keys(inputs).flatMap((path) => /.*node_modules\/(@.+?\/)?[^/]+/.exec(path)?.[0] ?? []),
  );
  const licences = [...packages].sort().map((folder) => {
    const name = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
    return `${folder.replace(/.*node_modules\//, '')}\n\n${readFileSync(`${folder}/${name}`, 'utf8')}`;
  });
  writeFileSync('bundle/LICENSES.txt', licences.join('\n\n'));
}

/** The parts are one file, so a user's stage that imports the library has the same classes as the run that loads it. */
async function writeBundle(names) {
  const parts = { library: 'index.ts', command: 'cli/main.ts', worker: 'workers/serve.ts' };
  const options = { plugins: [wholeZodApart], minifyWhitespace: true, lineLimit: 120 };
  writeLicences((await joinSources(parts, 'bundle/joined/tensorprep.js', options)).metafile);
  // A thread parses all of a file, so the usual workers have files of their own.
  const lean = { ...options, plugins: [onlyWhatIsUsed] };
  await joinSources({ worker: parts.worker }, 'bundle/joined/converter.js', lean);
  await joinSources({ worker: 'results/runtime/serve.ts' }, 'bundle/joined/session.js', lean);
  writeFileSync('bundle/joined/package.json', '{ "type": "commonjs" }\n');
  writeFileSync(
    'bundle/index.js',
    `import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import partsAt from './joined/tensorprep.js';
const place = pathToFileURL(createRequire(import.meta.url).resolve('tensorprep')).href;
export { z } from 'zod';
export const { ${names.filter((name) => name !== 'z').join(', ')} } = partsAt(createRequire(place), place).library();
`,
  );
}

rmSync('bundle', { recursive: true, force: true });
const exported = await readExports();
await writeDist(exported);
await writeBundle(exported.get('index.ts'));
