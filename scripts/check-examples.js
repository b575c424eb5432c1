// Compiles the examples of docs/library.md under `strict`, and runs them on the demo's files. The current folder must
// have tensorprep and @types/node installed.
import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const inRepository = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
const run = (...words) => execFileSync(process.execPath, words, { stdio: ['ignore', 'ignore', 'inherit'] });

cpSync(inRepository('demo/pictures'), 'val', { recursive: true });
cpSync(inRepository('demo/pictures/star_0.jpg'), 'photo.jpg');
cpSync(inRepository('demo/val_map.txt'), 'val_map.txt');
cpSync(inRepository('demo/shapes.onnx'), 'model.onnx');

const examples = [...readFileSync(inRepository('docs/library.md'), 'utf8').matchAll(/^```ts\n(.*?)^```/gms)];
const names = examples.map(([, code], i) => {
  writeFileSync(`example${i}.mts`, code);
  return `example${i}`;
});
const compilerOptions = { strict: true, module: 'nodenext', target: 'es2023', types: ['node'], skipLibCheck: true };
writeFileSync('tsconfig.json', JSON.stringify({ compilerOptions, files: names.map((name) => `${name}.mts`) }));
execFileSync(inRepository('node_modules/.bin/tsc'), { stdio: 'inherit' });
for (const name of names) run(`${name}.mjs`);
console.log(`The library's ${names.length} examples compile and run.`);
