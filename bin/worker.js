require('./load.js').worker();
