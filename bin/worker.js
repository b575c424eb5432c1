require('./parts.js').worker();
