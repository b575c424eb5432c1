// Fails where a test or a script imports a file or a name that does not exist. Their other types are not checked,
// because tests pass partial and wrong values on purpose.
import { spawnSync } from 'node:child_process';

/** tsc's codes for a missing module, a missing export and a name that is declared but not exported. */
const UNRESOLVED = /error TS(2307|2305|2614|2724|2459|2460)\b/;

const { stdout, stderr } = spawnSync('tsc --project test --checkJs --pretty false', { shell: true, encoding: 'utf8' });
const faults = [stderr, ...stdout.split('\n').filter((line) => UNRESOLVED.test(line))].filter(Boolean);
for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
