// No test or script may run code that is older than its source.
import { neededBuild } from '../../scripts/stale.js';

const script = neededBuild();
if (script) throw new Error(`src/ has changed since the build. Run "npm run ${script}", or "npm test -- <file>".`);
