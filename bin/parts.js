// Node has this from version 22. The cache lies in the user's temporary folder, so the package holds no compiled code.
require('node:module').enableCompileCache?.();

const place = require('node:url').pathToFileURL(__filename).href;

/** The parts in one of the files that scripts/build.js has joined. */
module.exports = (name) => require(`../bundle/joined/${name}.js`)(require, place);
