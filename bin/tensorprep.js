#!/usr/bin/env node
// CommonJS, because loading an ES module starts libuv's thread pool, and sharp decodes on that pool:
// at its default size no more than four workers would decode at once.
process.env.UV_THREADPOOL_SIZE ??= String(Math.max(4, require('node:os').availableParallelism()));

const { existsSync } = require('node:fs');
const { join } = require('node:path');

const root = join(__dirname, '..');

function loadCommand() {
  if (!['bundle/joined/tensorprep.js', 'dist/kernels/kernels.wasm'].every((file) => existsSync(join(root, file)))) {
    console.error(`error: tensorprep is not built.\n  Run "npm ci" (or "npm run build") in ${root}.`);
    return undefined;
  }
  try {
    return require('./parts.js')('tensorprep').command();
  } catch (error) {
    console.error(`error: tensorprep cannot start: ${error.message}\n  Run "npm ci" in ${root}.`);
    return undefined;
  }
}

const command = loadCommand();
if (command) command.main(process.argv);
else process.exitCode = 2;
