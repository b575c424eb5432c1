// Whole-process time and peak memory beside the peers, as Markdown tables. docs/performance.md has the method.
import { existsSync, mkdtempSync, readdirSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { findPython } from '../scripts/python.js';
import { COLUMNS, compare } from './compare.js';
import { here, SHARED_PICTURES } from './inputs.js';
import { heading, remove } from './measure.js';
import { measureOverhead } from './overhead.js';

const OVERHEAD = 'overhead';

const { values, positionals: only } = parseArgs({
  allowPositionals: true,
  options: {
    pictures: { type: 'string', default: SHARED_PICTURES },
    scale: { type: 'string', default: '1' },
    runs: { type: 'string', default: '3' },
    jobs: { type: 'string', default: String(availableParallelism()) },
    baseline: { type: 'string' },
    'extra-python': { type: 'string', multiple: true, default: [] },
  },
});

/** Every module in cases/ lists some. */
async function loadCases() {
  const order = (file) => ['signals.js', 'pictures.js'].indexOf(file);
  const files = readdirSync(here('cases')).filter((file) => file.endsWith('.js'));
  const modules = await Promise.all(files.sort((a, b) => order(b) - order(a)).map((file) => import(`./cases/${file}`)));
  return modules.flatMap(({ cases }) => cases).map((each) => ({ name: each.pipeline, ...each }));
}

function refuse(message) {
  console.error(message);
  process.exit(2);
}

const cases = await loadCases();
const names = [...cases.map(({ name }) => name), OVERHEAD];
const python = findPython(['cv2', 'PIL', 'numpy', 'obspy']);
if (!python) refuse('The peers need Python: run "npm run setup:python".');
if (!existsSync(values.pictures)) refuse(`No pictures in ${values.pictures}: give --pictures <folder>.`);
for (const name of only) if (!names.includes(name)) refuse(`There is no case ${name}. The cases: ${names.join(', ')}.`);

const [scale, runs, jobs] = [values.scale, values.runs, values.jobs].map(Number);
const options = { ...values, scale, runs, jobs, pythons: [python, ...values['extra-python']] };
const isWanted = (name) => only.length === 0 || only.includes(name);
const wanted = cases.filter(({ name }) => isWanted(name));

console.log(`${cpus()[0].model}, ${jobs} threads or processes, Node ${process.versions.node}, medians of ${runs}`);
const scratch = mkdtempSync(join(tmpdir(), 'tensorprep-bench-'));
try {
  if (wanted.length > 0) heading(...COLUMNS);
  for (const [i, each] of wanted.entries()) {
    // One case that fails does not cost the figures of the others.
    await compare(each, scratch, options).catch((error) => {
      console.error(`${each.name}: ${error.message}`);
      process.exitCode = 1;
      remove(join(scratch, 'output'), join(scratch, 'reference'));
    });
    if (wanted.slice(i + 1).every(({ input }) => input.name !== each.input.name))
      remove(join(scratch, each.input.name));
  }
  if (isWanted(OVERHEAD)) await measureOverhead(scratch, options);
} finally {
  remove(scratch);
}
