// Node has this from version 22. The cache lies in the user's temporary folder, so the package holds no compiled code.
require('node:module').enableCompileCache?.();

module.exports = require('../bundle/joined/tensorprep.js')(require, require('node:url').pathToFileURL(__filename).href);
