#!/usr/bin/env node
// CommonJS, because loading an ES module starts libuv's thread pool, and sharp decodes on that pool:
// at its default size no more than four workers would decode at once.
process.env.UV_THREADPOOL_SIZE ??= String(Math.max(4, require('node:os').availableParallelism()));

// A run's time is in the kernels, so inlining large functions costs V8's compiler more than it saves; and left alone,
// V8 lets the heap grow to four times what is live. This must come first: V8 aborts if the limit on inlining changes
// while it compiles.
if (process.argv[2] === 'run')
  require('node:v8').setFlagsFromString('--max-inlined-bytecode-size=60 --heap-growing-percent=20');

const { existsSync } = require('node:fs');
const { join } = require('node:path');

const root = join(__dirname, '..');
if (['bundle/main.js', 'dist/kernels/kernels.wasm'].every((file) => existsSync(join(root, file)))) {
  import('../bundle/main.js').then(
    ({ main }) => main(process.argv),
    (error) => {
      console.error(`error: tensorprep cannot start: ${error.message}\n  Run "npm ci" in ${root}.`);
      process.exitCode = 2;
    },
  );
} else {
  console.error(`error: tensorprep is not built.\n  Run "npm ci" (or "npm run build") in ${root}.`);
  process.exitCode = 2;
}
