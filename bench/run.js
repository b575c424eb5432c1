// Whole-process time and peak memory beside the peers, as Markdown tables. docs/performance.md has the method.
import { existsSync, mkdtempSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { findPython } from '../scripts/python.js';
import { COLUMNS, compare } from './compare.js';
import { SHARED_DATA, SHARED_PICTURES } from './inputs.js';
import { heading, remove } from './measure.js';
import { measureOverhead } from './overhead.js';

const OVERHEAD = 'overhead';

const { values, positionals: only } = parseArgs({
  allowPositionals: true,
  options: {
    pictures: { type: 'string', default: SHARED_PICTURES },
    data: { type: 'string', default: SHARED_DATA },
    models: { type: 'string', multiple: true, default: [] },
    seconds: { type: 'string', default: 'Infinity' },
    scale: { type: 'string', default: '1' },
    runs: { type: 'string', default: '3' },
    jobs: { type: 'string', default: String(availableParallelism()) },
    baseline: { type: 'string' },
    'extra-python': { type: 'string', multiple: true, default: [] },
  },
});

/** The modules in cases/ whose rows make up each table. */
const TABLES = { whole: ['whole'], conversion: ['pictures', 'signals', 'audio', 'downloads', 'detection'] };

async function loadCases([table, files]) {
  const modules = await Promise.all(files.map((file) => import(`./cases/${file}.js`)));
  return modules.flatMap(({ cases }) => cases).map((each) => ({ name: each.pipeline, table, ...each }));
}

function refuse(message) {
  console.error(message);
  process.exit(2);
}

const cases = (await Promise.all(Object.entries(TABLES).map(loadCases))).flat();
const names = [...Object.keys(TABLES), ...cases.map(({ name }) => name), OVERHEAD];
const python = findPython(['cv2', 'PIL', 'numpy', 'obspy']);
if (!python) refuse('The peers need Python: run "npm run setup:python".');
if (!existsSync(values.pictures)) refuse(`No pictures in ${values.pictures}: give --pictures <folder>.`);
for (const name of only) if (!names.includes(name)) refuse(`There is no case ${name}. The cases: ${names.join(', ')}.`);

const numbers = Object.fromEntries(['scale', 'runs', 'seconds', 'jobs'].map((name) => [name, Number(values[name])]));
const models = [...values.models, join(values.data, 'models')];
const options = { ...values, ...numbers, models, pythons: [python, ...values['extra-python']] };
// Both sides then run the same native LiteRT.
process.env.VIRTUAL_ENV = dirname(dirname(python));
const isWanted = (name) => only.length === 0 || only.includes(name);
const wanted = cases.filter(({ name, table }) => isWanted(name) || isWanted(table));

console.log(`${cpus()[0].model}, ${options.jobs} threads or processes, Node ${process.versions.node}`);
const scratch = mkdtempSync(join(tmpdir(), 'tensorprep-bench-'));
try {
  for (const [i, each] of wanted.entries()) {
    if (each.table !== wanted[i - 1]?.table) heading(...COLUMNS);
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
