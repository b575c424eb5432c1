// Builds what is stale and runs tests: node scripts/test.js [--full] [file...]. Files that are named run in full.
import { execSync, spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { dirname, join, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { neededBuild } from './stale.js';

const { values, positionals: named } = parseArgs({ options: { full: { type: 'boolean' } }, allowPositionals: true });
const script = neededBuild();
if (script) execSync(`npm run ${script}`, { stdio: 'inherit' });

const all = readdirSync('test', { recursive: true })
  .filter((name) => name.endsWith('.test.js'))
  .map((name) => join('test', name));
const isFull = values.full || named.length > 0;

/** Loading the library takes longer than most files' quick tests, so the files of a folder share a process. */
function joinedByFolder(files) {
  const scratch = mkdtempSync(join(tmpdir(), 'tensorprep-tests-'));
  process.on('exit', () => rmSync(scratch, { recursive: true }));
  return [...new Set(files.map(dirname))].map((folder) => {
    const own = files.filter((file) => dirname(file) === folder);
    const path = join(scratch, `${folder.replaceAll(sep, '-')}.mjs`);
    writeFileSync(path, own.map((file) => `await import(${JSON.stringify(pathToFileURL(file))});\n`).join(''));
    return path;
  });
}

const files = named.length > 0 ? named : isFull ? all : joinedByFolder(all);
const flags = ['--test', `--test-concurrency=${availableParallelism()}`, '--test-reporter=spec'];
const { status } = spawnSync(process.execPath, [...flags, ...files], {
  stdio: 'inherit',
  env: { ...process.env, TENSORPREP_TESTS: isFull ? 'full' : 'quick' },
});
process.exitCode = status ?? 1;
