// Builds what is stale and runs tests: node scripts/test.js [--full] [file...]. Files that are named run in full.
import { execSync, spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { neededBuild } from './stale.js';

const { values, positionals: named } = parseArgs({ options: { full: { type: 'boolean' } }, allowPositionals: true });
const script = neededBuild();
if (script) execSync(`npm run ${script}`, { stdio: 'inherit' });

const all = readdirSync('test', { recursive: true })
  .filter((name) => name.endsWith('.test.js'))
  .map((name) => join('test', name));
const flags = ['--test', `--test-concurrency=${availableParallelism()}`, '--test-reporter=spec'];
const { status } = spawnSync(process.execPath, [...flags, ...(named.length > 0 ? named : all)], {
  stdio: 'inherit',
  env: { ...process.env, TENSORPREP_TESTS: values.full || named.length > 0 ? 'full' : 'quick' },
});
process.exitCode = status ?? 1;
