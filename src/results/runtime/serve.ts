// The entry of a thread that runs a model.
import { serveJobs } from '../../workers/inference/serve.js';
import { startBatches } from './batch-work.js';

export const serve = (): void => serveJobs(startBatches);
