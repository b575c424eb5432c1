// Every module in dist/ imports this, so that no test or script runs code that is older than its source.
import { neededBuild } from '../../scripts/stale.js';

const script = neededBuild();
if (script) throw new Error(`src/ has changed since the build. Run "npm run ${script}", or "npm test -- <file>".`);
