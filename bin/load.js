// Loads the bundle with the bytecode that the build saved for it, which spares every thread the parsing and compiling.
// V8 ignores bytecode from another version of Node, and compiles as usual.
const { existsSync, readFileSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { pathToFileURL } = require('node:url');
const { Script } = require('node:vm');
const { crc32 } = require('node:zlib');

const filename = join(__dirname, '../bundle/tensorprep.js');
const cachePath = join(__dirname, '../bundle/bytecode.bin');
const source = readFileSync(filename);

/** V8 checks neither the source's text nor its own bytecode, so the file starts with a checksum of both. */
const checksumOf = (bytecode) => crc32(bytecode, crc32(source));

function savedBytecode() {
  const saved = existsSync(cachePath) ? readFileSync(cachePath) : Buffer.alloc(0);
  const bytecode = saved.subarray(8);
  return bytecode.length > 0 && saved.readUInt32LE() === checksumOf(bytecode) ? bytecode : undefined;
}

const script = new Script(source.toString('latin1'), { filename, cachedData: savedBytecode() });
// A script has no `import()` of its own.
module.exports = script.runInThisContext()(require, (name) => import(name), pathToFileURL(filename).href);

module.exports.usesBytecode = script.cachedDataRejected === false;

/** For the build: saves every function that has been compiled so far. */
module.exports.saveBytecode = () => {
  const bytecode = script.createCachedData();
  const header = Buffer.alloc(8);
  header.writeUInt32LE(checksumOf(bytecode));
  writeFileSync(cachePath, Buffer.concat([header, bytecode]));
};
