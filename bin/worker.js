const { workerData: kind } = require('node:worker_threads');

const parts = require('./parts.js')(kind === 'stage-host' ? 'tensorprep' : kind);
parts.worker().serve();
